#include "kernels/common/foreach.hpp"

#include "kernels/common/elementwise_rows.hpp"
#include "kernels/torch/rows/elementwise.hpp"

namespace opbench::torch {

Rows foreach_rows() {
  const Rows plain = unary_rows();
  Rows rows;
  for (const char* op : foreach_ops) {
    const DTypes dtypes = row_for(plain_op(op), plain, &Counterpart::op).dtypes;
    rows.push_back({.op = op, .dtypes = dtypes, .compose = compose_foreach});
  }
  return rows;
}

}  // namespace opbench::torch
