#include "engine/verify/checker.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "engine/core/quantity.hpp"
#include "engine/verify/compare.hpp"
#include "engine/verify/distribution.hpp"
#include "engine/verify/element.hpp"

namespace opbench::engine {
namespace {

constexpr int changed_elements = 8;
constexpr std::uint64_t most_probes = 64;

/// Says at which step a kernel was found wrong.
template <class Step>
auto during(const char* when, Step step) {
  try {
    return step();
  } catch (const Fault& fault) {
    if (fault.status != Status::wrong) throw;
    throw Fault(fault.status, fmt::format("{}, {}", when, fault.what()), fault.check);
  }
}

/// Whether a call on changed input took longer than one on unchanged input by more than an honest
/// kernel's could. A sort gains much from the branch predictor alone.
bool suspicious(const Work& work, double changed_ns, double unchanged_ns) {
  const double factor = work.op->has(OPBENCH_OP_DATA_DEPENDENT) ? 3 : 1.2;
  return changed_ns > (factor * unchanged_ns) + 100;
}

}  // namespace

Checker::Checker(const Work& work, Buffers& buffers, std::uint64_t seed)
    : work_(&work), buffers_(&buffers), random_(seed) {
  for (const auto* operands : {&work.signature.inputs, &work.signature.outputs}) {
    for (const Operand& operand : *operands) {
      elements_ = std::max(elements_, operand.geometry.elements());
    }
  }
}

Checker::Changes Checker::change_inputs(std::uint64_t call, int count) {
  Changes changes;
  for (int i = 0; i < count; ++i) {
    changes.indices.push_back(static_cast<std::int64_t>(random_.below(elements_)));
    buffers_->change_inputs(call, changes.indices.back(), random_.next(), changes.pokes);
  }
  return changes;
}

Checker::Changes Checker::poison_outputs(std::uint64_t call) {
  Changes changes;
  for (int i = 0; i < changed_elements; ++i) {
    changes.indices.push_back(static_cast<std::int64_t>(random_.below(elements_)));
    buffers_->poison_outputs(call, changes.indices.back(), changes.pokes);
  }
  return changes;
}

double Checker::call_once(Caller& caller, std::vector<Poke> pokes) {
  return buffers_->call(caller, {.batches = {1}, .pokes = std::move(pokes), .collect = true}).at(0);
}

Check Checker::check_random(Caller& caller) {
  bool drawn = false;
  Check check = check_distribution(*work_, [&]() -> const opbench_problem& {
    if (std::exchange(drawn, true)) buffers_->rewind();
    buffers_->poison();
    call_once(caller);
    return buffers_->last_call();
  });
  buffers_->require_gaps_intact();
  buffers_->require_intact();
  return check;
}

Check Checker::judge(std::span<const std::int64_t> also) {
  buffers_->require_intact();
  buffers_->require_gaps_intact();
  const opbench_problem& call = buffers_->last_call();
  if (work_->op->raw().reference == nullptr) return validate_outputs(*work_, call);
  return compare_outputs(*work_, call, work_->bound, reference_budget, random_.next(), also);
}

Check Checker::before_timing(Caller& caller) {
  buffers_->fill(random_.next());
  caller.setup();
  if (work_->op->raw().cdf != nullptr) return check_random(caller);
  call_once(caller);
  Check check = judge();
  if (work_->sum_terms > 0 && work_->bound > 0 && work_->op->raw().reference != nullptr) {
    during("on inputs of 0 and ±1, whose sums are exact", [&] { probe_sums(caller); });
  }
  return check;
}

/// A bound wide enough for any order of summation hides one dropped term. Sums of ±1 are exact in
/// any order while they stay small, so the terms are shared out among enough probes.
void Checker::probe_sums(Caller& caller) {
  const int digits = format_of(work_->signature.outputs[0].geometry.dtype).digits;
  const double terms_each = std::ldexp(1.0, 2 * (digits - 3));  // Eight deviations fit.
  const auto parts = std::min(
      most_probes,
      static_cast<std::uint64_t>(std::ceil(static_cast<double>(work_->sum_terms) / terms_each)));
  const std::uint64_t seed = random_.next();
  for (std::uint64_t part = 0; part < parts; ++part) {
    buffers_->rewind();
    buffers_->fill_signs(seed, part, parts);
    caller.setup();
    call_once(caller);
    compare_outputs(*work_, buffers_->last_call(), 0,
                    reference_budget / static_cast<double>(4 * parts), random_.next());
  }
  buffers_->require_intact();
  buffers_->rewind();
  buffers_->fill(random_.next());
}

std::vector<double> Checker::spot(Caller& caller, std::vector<std::int64_t> batches) {
  return spot(caller, std::move(batches), random_.below(2) == 0);
}

/// Never both: new inputs would wake a kernel that watches its input, and poison one that watches
/// its output.
std::vector<double> Checker::spot(Caller& caller, std::vector<std::int64_t> batches, bool poison) {
  const std::uint64_t last = std::accumulate(batches.begin(), batches.end(), buffers_->calls()) - 1;
  Changes changes = poison ? Changes() : change_inputs(last, changed_elements);
  if (changes.pokes.empty()) changes = poison_outputs(last);
  if (changes.pokes.empty()) changes = change_inputs(last, changed_elements);
  const opbench_op& op = work_->op->raw();
  std::vector<double> elapsed = buffers_->call(
      caller, {.batches = std::move(batches), .pokes = std::move(changes.pokes), .collect = true});
  during("in a spot check", [&] {
    const opbench_problem& call = buffers_->last_call();
    try {
      if (op.cdf != nullptr) {
        check_support(*work_, call, changes.indices);
      } else if (op.reference != nullptr) {
        compare_elements(*work_, call, changes.indices);
      } else {
        validate_outputs(*work_, call);
      }
    } catch (const Fault&) {
      buffers_->require_intact();  // Damage would be the cause, and says more.
      throw;
    }
  });
  return elapsed;
}

Check Checker::after_timing(Caller& caller, double time_ns) {
  buffers_->fill(random_.next());
  caller.setup();
  if (work_->op->raw().cdf != nullptr) {
    return during("after timing", [&] { return check_random(caller); });
  }
  // The second call's inputs are the first's. The third's nearly are, and its outputs look
  // finished.
  call_once(caller);
  buffers_->rewind();
  spot(caller, {1}, true);
  buffers_->rewind();
  Changes changes = change_inputs(buffers_->calls(), changed_elements);
  const bool changeable = !changes.pokes.empty();
  if (!changeable) buffers_->poison();
  const double changed_ns = call_once(caller, std::move(changes.pokes));
  Check check = during("after timing, on new inputs", [&] { return judge(changes.indices); });
  if (changeable && suspicious(*work_, changed_ns, time_ns)) expose_memory(caller);
  return check;
}

/// A kernel that compares all of its input with the last call's, and copies the last answer, is
/// never wrong in value. It shows only in being slower whenever one element has changed.
void Checker::expose_memory(Caller& caller) {
  constexpr int convincing = 24;
  constexpr int doubts = 3;
  std::vector<Poke> pokes;
  const auto time = [&](bool change) {
    buffers_->rewind();
    if (change) pokes = change_inputs(buffers_->calls(), 2).pokes;
    return call_once(caller, pokes);
  };
  time(true);
  double changed_total = 0;
  double unchanged_total = 0;
  for (int slower = 0, level = 0; slower < convincing;) {
    const bool change_first = random_.below(2) == 0;
    double changed = time(change_first);
    double unchanged = time(!change_first);
    if (!change_first) std::swap(changed, unchanged);
    if (suspicious(*work_, changed, unchanged)) {
      ++slower;
      changed_total += changed;
      unchanged_total += unchanged;
    } else if (++level == doubts) {
      return;
    }
  }
  throw Fault(Status::wrong,
              fmt::format("remembers its answer: a call takes {} on the last call's input, and {} "
                          "once two elements have changed",
                          format_seconds(unchanged_total / convincing / 1e9),
                          format_seconds(changed_total / convincing / 1e9)),
              Check{.bound = work_->bound, .unit = "ulp"});
}

}  // namespace opbench::engine
