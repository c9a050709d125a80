#include "kernels/torch/table.hpp"

namespace opbench::torch {

/// The `_ex` forms do not wait for a GPU to report errors. Their results are column-major, so the
/// `out=` forms would add a copy.
Rows linalg_rows() {
  // clang-format off
  return {
      {.op = "cholesky", .overload = "linalg_cholesky_ex", .dtypes = f32 | f64, .out = false},
      {.op = "solve", .overload = "linalg_solve_ex", .dtypes = f32 | f64, .out = false},
      {.op = "inverse", .overload = "linalg_inv_ex", .dtypes = f32 | f64, .out = false},
  };
  // clang-format on
}

}  // namespace opbench::torch
