// Elementwise ops on every tensor of a list.
#include "kernels/common/foreach.hpp"

#include "kernels/ops/families.hpp"
#include "kernels/ops/unary_row.hpp"

namespace opbench::ops {
namespace {

void require_list(const Problem& problem) {
  require(problem.input_count() > 0, problem, "a list of tensors");
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor input = problem.input(i);
    require(input.in_list() && input.argument() == 0, problem,
            "one list of tensors, as in [{shape: [8, 8], count: 4}]");
    require(input.dtype() == problem.dtype(), problem, "every input in the case's dtype");
  }
}

}  // namespace

void define_foreach(Backend& backend) {
  using elementwise::UnaryRow;
  const std::vector<UnaryRow> rows = elementwise::unary_rows();
  for (const char* name : foreach_ops) {
    const UnaryRow row = row_for(plain_op(name), rows, &UnaryRow::name);
    OpDefinition op = definition_of(row, require_list);
    op.name = name;
    op.family = "foreach";
    op.summary = "for each tensor of a list: " + op.summary;
    op.default_inputs = "[{shape: [M, N], count: T}]";
    op.default_axes = "{M: 64, N: 64, T: 6}";
    op.attributes.push_back({"batched", true, "one pass over the list, or else a call per tensor"});
    backend.define(std::move(op));
  }
}

}  // namespace opbench::ops
