#include "engine/run/derive.hpp"

#include "engine/core/error.hpp"
#include "engine/core/quantity.hpp"
#include "engine/core/random.hpp"
#include "engine/data/fill.hpp"
#include "engine/registry/foreign.hpp"

namespace opbench::engine {
namespace {

void fill_inputs(Function& function, const Work& work, std::uint64_t seed) {
  for (std::size_t i = 0; i < work.fills.size(); ++i) {
    try {
      fill_tensor(function.input(i), work.signature.inputs[i].geometry, work.fills[i],
                  mix(seed, i));
    } catch (const InputError& unreadable) {
      throw Fault(Status::failed, unreadable.what());
    }
  }
}

/// By more than another order of summation could explain.
bool differ(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = 0;
  double gap = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) != std::isfinite(b[i])) return true;
    if (!std::isfinite(a[i])) continue;
    largest = std::max(largest, std::abs(a[i]));
    gap = std::max(gap, std::abs(a[i] - b[i]));
  }
  return gap > largest / 4;
}

/// A result that nothing wrote holds what the heap did, so two runs on different heaps disagree.
std::vector<bool> find_meaningful(Function& function) {
  std::vector<std::vector<double>> first;
  for (const auto& result : function.evaluate({.heap_fill = 0x55})) {
    first.push_back(values_of(result));
  }
  std::vector<bool> meaningful;
  for (const auto& result : function.evaluate({.heap_fill = 0xAA})) {
    meaningful.push_back(!differ(first[meaningful.size()], values_of(result)));
  }
  return meaningful;
}

/// On a small case, random indices could stay in range by luck, and leave it in a later check.
void try_ends_of_ranges(EvaluatedFunction& function, Work work) {
  const std::vector<Fill> ranges = work.fills;
  for (const bool highest : {false, true}) {
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      if (ranges[i].kind != Fill::Kind::randint) continue;
      const std::vector<double>& ends = ranges[i].numbers;
      work.fills[i] = {Fill::Kind::values, {highest ? ends.back() - 1 : ends.front()}};
    }
    if (work.fills == ranges) return;
    fill_inputs(function, work, 2);
    function.describe({});
  }
}

/// Returns false, with the reason in the work, if they have no fixed shapes.
bool find_outputs(Work& work, const Case& c, Evaluator& evaluator) {
  Work forward = work;
  forward.signature.pass = Pass::forward;
  EvaluatedFunction function(evaluator, forward);
  fill_inputs(function, work, 1);
  Reply first = function.describe({Precision::traced});
  take_survey(work, c, first.survey);
  fill_inputs(function, work, 2);
  if (first.results.empty()) {
    work.no_reference = "it gives no tensor";
  } else if (!have_same_shapes(first.results, function.describe({}).results)) {
    work.no_reference = "the size of its result depends on the inputs' values";
  } else {
    if (!is_foreign(c.op)) try_ends_of_ranges(function, work);
    take_results(work, std::move(first.results));
    return true;
  }
  return false;
}

Derivation derive_or_throw(Work work, const Case& c, Evaluator& evaluator) {
  if (!find_outputs(work, c, evaluator) || !work.no_reference.empty()) return {std::move(work)};
  // Each element is held in f64 some eight times: as computed and handed over, and for its bound.
  double bytes = 0;
  for (const Operand& output : work.signature.outputs) {
    bytes += 8 * sizeof(double) * static_cast<double>(output.geometry.elements());
  }
  if (bytes > evaluator.memory_limit()) {
    work.no_reference =
        "its reference needs " + format_bytes(bytes) + " of memory (--memory-limit)";
    return {std::move(work)};
  }
  EvaluatedFunction function(evaluator, work);
  fill_inputs(function, work, 3);
  std::vector<bool> meaningful = find_meaningful(function);
  if (!meaningful.front()) {
    work.no_reference = "its result is uninitialised, or differs from call to call";
    return {std::move(work)};
  }
  try {
    function.evaluate({Precision::wide});
  } catch (const Fault& fault) {
    work.no_reference = std::string("it cannot be run in f64: ") + fault.what();
    return {std::move(work)};
  }
  work.oracle = Oracle::reference;
  work.bound = work.sum_bound = derived_bound(work.signature.outputs[0].geometry.dtype);
  return {std::move(work), std::move(meaningful)};
}

}  // namespace

void take_survey(Work& work, const Case& c, const Survey& survey) {
  if (survey.data_dependent) work.flags |= OPBENCH_OP_DATA_DEPENDENT;
  if (survey.elementwise) work.flags |= OPBENCH_OP_ELEMENTWISE;
  if (!survey.no_reference.empty()) work.no_reference = survey.no_reference;
  work.flops = survey.flops;
  work.sum_terms = survey.sum_terms;
  std::vector<Operand>& inputs = work.signature.inputs;
  for (std::size_t i = 0; i < std::min(inputs.size(), survey.inputs.size()); ++i) {
    const InputUse& use = survey.inputs[i];
    if (use.written) inputs[i].flags |= written_input;
    if (use.no_grad) inputs[i].flags |= OPBENCH_TENSOR_NO_GRAD;
    if (c.inputs[static_cast<std::size_t>(inputs[i].argument)].fill) continue;
    std::optional<opbench_domain>& domain = work.domains[i];
    if (use.low < use.high) {
      work.own_fills[i] = work.fills[i] = {Fill::Kind::uniform, {use.low, use.high}};
      if (domain) domain = domain_of(work.fills[i]);
    }
    if (use.masked_dim >= 0 && domain) {
      domain->flags |= OPBENCH_DOMAIN_MASKS;
      domain->dim = use.masked_dim;
    }
  }
}

Derivation derive(Work work, const Case& c, Evaluator& evaluator) {
  if (!work.no_reference.empty()) return {std::move(work)};
  if (!is_foreign(c.op)) return derive_or_throw(std::move(work), c, evaluator);
  try {
    Derivation derivation = derive_or_throw(work, c, evaluator);
    if (derivation.work.oracle != Oracle::none) return derivation;
    work.no_reference = derivation.work.no_reference;
  } catch (const Fault& fault) {
    work.no_reference = fault.what();
  } catch (const Unsupported& refusal) {
    work.no_reference = refusal.what();
  }
  return {std::move(work)};
}

Work with_reference(const Derivation& derivation, Evaluator& evaluator) {
  Work work = derivation.work;
  if (work.oracle == Oracle::none) return work;
  work.derived = std::make_shared<DerivedReference>(
      work.signature, std::make_unique<EvaluatedFunction>(evaluator, work), derivation.meaningful,
      work.bound);
  return work;
}

}  // namespace opbench::engine
