// Registers the forms of a unary row: plain, in place, and on every tensor of a list.
#include "kernels/common/foreach.hpp"

#include "kernels/eigen/elementwise/list_loop.hpp"
#include "kernels/eigen/ops/families.hpp"

namespace opbench::eigen {
namespace {

void add_row(Backend& backend, const std::string& op, const UnaryRow& row) {
  add_elementwise(
      backend, op, [row](const Problem& problem) { return row.forward_body(problem); }, row.dtypes);
  if (row.derivative.choose == nullptr) return;
  backend.add(
      op, cpu, floats, [row](const Problem& problem) { return ListLoop(row, problem, false); },
      Pass::backward);
}

}  // namespace

void add_rows(Backend& backend, const std::vector<UnaryRow>& rows) {
  for (const UnaryRow& row : rows) {
    add_row(backend, row.op, row);
    if (row.forms == Forms::both) add_row(backend, std::string(row.op) + '_', row);
  }
}

void add_foreach(Backend& backend) {
  std::vector<UnaryRow> rows = elementary_rows();
  std::ranges::copy(special_rows(), std::back_inserter(rows));
  for (const char* op : foreach_ops) {
    const UnaryRow row = row_for(plain_op(op), rows, &UnaryRow::op);
    const auto prepare = [row](const Problem& problem) {
      return ListLoop(row, problem, problem.attribute<bool>("batched"));
    };
    backend.add(op, cpu, row.dtypes, prepare);
    backend.add(op, cpu, floats, prepare, Pass::backward);
  }
}

}  // namespace opbench::eigen
