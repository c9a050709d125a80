#include "kernels/ops/unary_row.hpp"

namespace opbench::ops::elementwise {
namespace {

Settings settings_of(const UnaryRow& row, const Problem& problem) {
  return row.read != nullptr ? row.read(problem) : Settings{};
}

Range range_of(const UnaryRow& row, const Problem& problem) {
  const Settings settings = settings_of(row, problem);
  const Range unit = row.spread != nullptr ? row.spread(settings) : Range{0, 1};
  const Range range =
      problem.pass() == Pass::backward ? row.derivative->range.value_or(row.range) : row.range;
  return {std::lerp(unit.low, unit.high, range.low), std::lerp(unit.low, unit.high, range.high)};
}

void plan_row(const UnaryRow& row, bool in_place, const Problem& problem, Plan& plan) {
  const DType dtype = problem.dtype();
  const DType result = row.output.value_or(dtype);
  const Range range = range_of(row, problem);
  const bool stepwise = problem.pass() == Pass::backward && row.derivative->bound.in(dtype) > 0;
  Domain domain = stepwise ? values_for(problem, 3) : any_value(problem);
  if (row.domain_start != nullptr) domain.low = row.domain_start(settings_of(row, problem));
  set_domains(problem, plan, domain);
  double count = 0;
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    if (!in_place) output_like(plan, problem.input(i), result);
    if (floats.contains(dtype)) {
      plan.uniform(i, range.low, range.high);
    } else if (row.spread != nullptr) {
      plan.randint(i, std::floor(range.low) - 2, std::ceil(range.high) + 3);
    }
    count += count_of(problem.input(i).shape());
  }
  if (problem.pass() != Pass::backward) {
    plan.flops(row.flops * count);
    plan.bound(row.bound.in(dtype, problem.device()));
    return;
  }
  const int reads = row.derivative->reads;
  plan.flops(reads == 2 ? 2 * count : 0);
  plan.bound(row.derivative->bound.in(dtype));
  if (reads < 2) plan.bytes(count * static_cast<double>(size_of(dtype) + reads * size_of(result)));
}

void evaluate(const UnaryRow& row, const Problem& problem, std::size_t output, Sizes indices,
              std::span<Expected> expected) {
  const DType dtype = problem.dtype();
  const Tensor x = problem.input(output);
  const Settings settings = settings_of(row, problem);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const long double value = x.at(indices[i]);
    expected[i] = row.formula(dtype, {value}, settings);
    if (floats.contains(dtype)) continue;
    expected[i] = wrapped(dtype, row.whole != nullptr ? row.whole(static_cast<Whole>(value))
                                                      : static_cast<Whole>(expected[i].value));
  }
}

void differentiate(const UnaryRow& row, const Problem& problem, std::size_t output, Sizes indices,
                   std::span<Expected> expected) {
  const Tensor x = problem.input(output);
  const Tensor upstream = problem.upstream(output);
  const bool stepwise = problem.arbitrary_values() && row.derivative->bound.in(x.dtype()) > 0;
  const Settings settings = settings_of(row, problem);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const long double at = x.at(indices[i]);
    Expected slope = row.derivative->slope(x.dtype(), {at}, settings);
    if (stepwise)
      slope = within_steps(x.dtype(), slope, row.formula(x.dtype(), {at}, settings).value);
    const long double g = upstream.at(indices[i]);
    expected[i] = std::isinf(slope.scale) ? left_out(g * slope.value)
                                          : scaled(g * slope.value, g * slope.scale);
  }
}

void require_one_input(const Problem& problem) { require_inputs(problem, 1); }

}  // namespace

OpDefinition definition_of(const UnaryRow& row, void (*check)(const Problem&),
                           std::uint32_t flags) {
  OpDefinition op{.name = row.name,
                  .summary = row.summary,
                  .bound_summary = row.bound.summary,
                  .dtypes = row.dtypes,
                  .flags = flags | OPBENCH_OP_ELEMENTWISE,
                  .attributes = row.attributes,
                  .drawn_args = row.drawn_args};
  if (row.derivative) {
    op.flags |= OPBENCH_OP_BACKWARD;
    op.bound_summary += std::string(". Backward: ") + row.derivative->bound.summary;
  }
  op.plan = [row, check, flags](const Problem& problem, Plan& plan) {
    check(problem);
    plan_row(row, (flags & OPBENCH_OP_IN_PLACE) != 0, problem, plan);
  };
  op.reference = [row](const Problem& problem, std::size_t output, Sizes indices,
                       std::span<Expected> expected) {
    (problem.pass() == Pass::backward ? differentiate : evaluate)(row, problem, output, indices,
                                                                  expected);
  };
  return op;
}

void define_rows(Backend& backend, const char* family, const std::vector<UnaryRow>& rows) {
  for (const UnaryRow& row : rows) {
    OpDefinition op = definition_of(row, require_one_input);
    op.family = family;
    backend.define(std::move(op));
    if (row.forms == plain) continue;
    op = definition_of(row, require_one_input, OPBENCH_OP_IN_PLACE);
    op.family = family;
    backend.define(in_place_form(std::move(op)));
  }
}

}  // namespace opbench::ops::elementwise
