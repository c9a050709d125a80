#include "engine/verify/checker.hpp"

#include <fmt/format.h>

#include <numeric>
#include <opbench/element.hpp>
#include <utility>

#include "engine/verify/compare.hpp"
#include "engine/verify/derived.hpp"
#include "engine/verify/distribution.hpp"
#include "engine/verify/rehearsal.hpp"

namespace opbench::engine {
namespace {

constexpr int changed_elements = 8;
constexpr double most_probes = 64;
constexpr double most_probed_elements = 1 << 27;
constexpr double costliest_spot_check = 16 * reference_budget;
/// A function computes every element, however few are wanted.
constexpr double derived_spot_check_ns = 1e6;
constexpr double ageing_ns = 5e6;
constexpr double most_ageing_calls = 1e5;

}  // namespace

Checker::Checker(const Work& work, Buffers& buffers, std::uint64_t seed, bool strict)
    : work_(&work), buffers_(&buffers), seed_(seed), strict_(strict), random_(seed) {
  for (const auto* operands : {&work.signature.inputs, &work.signature.outputs}) {
    for (const Operand& operand : *operands) {
      elements_ = std::max(elements_, operand.geometry.elements());
    }
  }
}

bool Checker::is_weak() const {
  return tally_.is_weak() || (work_->derived && work_->derived->is_weak());
}

/// A function may refuse some values, and a kernel then need not take them either.
bool Checker::has_reference_for_next_call() {
  return !work_->derived || work_->derived->takes(buffers_->next_call());
}

bool Checker::affords_spot_check() {
  if (!work_->derived) return work_->least_reference <= costliest_spot_check;
  return random_.unit() * work_->derived->cost_ns() < derived_spot_check_ns;
}

Checker::Changes Checker::change_inputs(std::uint64_t call, int count, Buffers::Which which) {
  Changes changes;
  for (int i = 0; i < count; ++i) {
    changes.indices.push_back(static_cast<std::int64_t>(random_.below(elements_)));
    buffers_->change_inputs(call, changes.indices.back(), random_.next(), changes.pokes, which);
  }
  return changes;
}

Checker::Changes Checker::poison_outputs(std::uint64_t call) {
  Changes changes;
  const std::int64_t last = work_->signature.outputs[0].geometry.elements() - 1;
  changes.indices = {std::max<std::int64_t>(last, 0)};
  while (changes.indices.size() < changed_elements) {
    changes.indices.push_back(static_cast<std::int64_t>(random_.below(elements_)));
  }
  for (const std::int64_t index : changes.indices)
    buffers_->poison_outputs(call, index, changes.pokes);
  return changes;
}

double Checker::call_once(Caller& caller, std::vector<Poke> pokes, double timeout_s) {
  try {
    const Calls one{
        .batches = {1}, .pokes = std::move(pokes), .collect = true, .timeout_s = timeout_s};
    return buffers_->call(caller, one).at(0);
  } catch (const Fault& fault) {
    // A fence cannot tell a write from a read, but a write leaves a mark.
    if (fault.status == Status::wrong && !caller.mirrored()) buffers_->require_intact();
    throw;
  }
}

Checker::Single Checker::check_random(Caller& caller) {
  bool drawn = false;
  double elapsed = 0;
  Check check = check_distribution(*work_, [&](bool poison) -> const opbench_problem& {
    if (std::exchange(drawn, true)) buffers_->rewind();
    if (poison) buffers_->poison();
    elapsed = call_once(caller);
    return buffers_->last_call();
  });
  buffers_->require_gaps_intact();
  buffers_->require_intact();
  return {std::move(check), elapsed};
}

/// Fetches the outputs too, so that `judge_outputs` needs no worker and can be rehearsed.
void Checker::require_unharmed() {
  buffers_->require_intact();
  buffers_->require_gaps_intact();
}

Check Checker::judge_outputs(CompareOptions options) {
  if (oracle() == Oracle::none) return {};
  const opbench_problem& call = buffers_->last_call();
  if (oracle() != Oracle::reference) return validate_outputs(*work_, call);
  options.tally = &tally_;
  return compare_outputs(*work_, call, random_.next(), options);
}

Checker::Single Checker::first_call(Caller& caller) {
  constexpr unsigned patience_s = 600;
  buffers_->fill(random_.next());
  buffers_->setup(caller);
  if (oracle() == Oracle::distribution) return check_random(caller);
  call_ns_ = call_once(caller);
  require_unharmed();
  if (must_rehearse() && oracle() != Oracle::none) {
    const std::string end = rehearse([&] { judge_outputs({.screened = true}); }, patience_s);
    if (!end.empty()) throw ReferenceFault("the op's reference, not the kernel, " + end);
  }
  Check check = judge_outputs({.screened = true});
  largest_answer_ = tally_.largest;
  if (work_->derived) work_->derived->assess();
  return {std::move(check), call_ns_};
}

/// New inputs, so that no earlier call's results can pass for this one's.
void Checker::watch_stream(Caller& caller) {
  for (const Calls::Watch end : {Calls::Watch::start, Calls::Watch::end}) {
    buffers_->refill(random_.next());
    buffers_->call(caller, {.batches = {1}, .watch = end});
  }
}

Check Checker::before_timing(Caller& caller) {
  const auto start = std::chrono::steady_clock::now();
  Check check = first_call(caller).check;
  first_check_ = std::chrono::steady_clock::now() - start;
  if (work_->draws) require_new_draws(caller);
  if (caller.mirrored()) {
    watch_stream(caller);
    call_once(caller);  // The first that may be a graph, and the last that may skip the case.
  }
  buffers_->rewind();
  if (!work_->has_answers()) return check;
  const Patterns patterns(*work_, largest_answer_);
  if (work_->spike != 0 && patterns.admits(0, 0) && patterns.admits(0, 1.5 * work_->spike)) {
    during("on an input of zeros and a few large values", [&] { probe_spikes(caller); });
  }
  if (work_->sum_terms > 0 && work_->bound > 0 && oracle() == Oracle::reference &&
      patterns.admits(work_->summed_input, -1) && patterns.admits(work_->summed_input, 1)) {
    during("on inputs of 0 and ±1, whose sums are exact", [&] { probe_sums(caller); });
  }
  try_patterns(caller, Patterns::core(), core_magnitudes);
  check.patterns = patterns_;
  if (tally_.at_edge) check.caveats[flag::finite_only] = caveat_of(*tally_.at_edge);
  return check;
}

/// Valid numbers that were drawn once, untimed, would pass every other check.
void Checker::require_new_draws(Caller& caller) {
  const auto digest = [&] {
    return std::hash<std::string_view>()(
        {static_cast<const char*>(buffers_->last_call().outputs[0].dl.data),
         work_->signature.outputs[0].geometry.span_bytes()});
  };
  const std::size_t first = digest();
  buffers_->rewind();
  call_once(caller);
  if (digest() != first) return;
  throw Fault(Status::wrong, "gave the same random numbers in two calls",
              Check{.max_error = 1, .unit = "valid"});
}

/// An op asks for the probes that suit it. To a function they are hard values like any others.
CompareOptions Checker::on_a_probe(CompareOptions options) const {
  options.hard = work_->derived != nullptr;
  options.excuses_edges = options.hard && !strict_;
  return options;
}

/// Among many like values, a reduction can skip hundreds and stay within its bound.
void Checker::probe_spikes(Caller& caller) {
  buffers_->fill_spikes(random_.next(), work_->spike);
  if (!has_reference_for_next_call()) return;
  buffers_->setup(caller);
  call_once(caller);
  require_unharmed();
  judge_outputs(on_a_probe({}));
  buffers_->rewind();
}

/// A bound wide enough for any order of summation hides one dropped term. Sums of ±1 are exact in
/// any order while they stay small, so the terms are shared out among enough probes.
void Checker::probe_sums(Caller& caller) {
  const int digits = format_of(work_->signature.outputs[0].geometry.dtype).digits;
  const double terms_each = std::ldexp(1.0, 2 * (digits - 3));  // Eight deviations fit.
  const auto parts = static_cast<std::uint64_t>(
      std::ceil(std::min({static_cast<double>(work_->sum_terms) / terms_each, most_probes,
                          most_probed_elements / static_cast<double>(elements_)})));
  const std::uint64_t seed = random_.next();
  for (std::uint64_t part = 0; part < parts; ++part) {
    buffers_->fill_signs(seed, part, parts);
    if (!has_reference_for_next_call()) continue;
    buffers_->setup(caller);
    call_once(caller);
    judge_outputs(on_a_probe(
        {.budget = reference_budget / 4 / static_cast<double>(parts), .exact_sums = true}));
    buffers_->rewind();
  }
  buffers_->require_intact();
}

std::vector<double> Checker::spot(Caller& caller, std::vector<std::int64_t> batches) {
  return spot(caller, std::move(batches), random_.below(2) == 0);
}

/// Never both: new inputs would wake a kernel that watches its input, and poison one that watches
/// its output.
std::vector<double> Checker::spot(Caller& caller, std::vector<std::int64_t> batches, bool poison) {
  if (oracle() == Oracle::none) {
    return buffers_->call(caller, {.batches = std::move(batches), .timed = true});
  }
  const std::uint64_t last =
      buffers_->calls() + static_cast<std::uint64_t>(std::reduce(batches.begin(), batches.end())) -
      1;
  const bool costly = !affords_spot_check();
  Changes changes = poison || costly ? Changes() : change_inputs(last, changed_elements);
  if (changes.pokes.empty()) changes = poison_outputs(last);
  if (changes.pokes.empty()) changes = change_inputs(last, changed_elements);
  std::vector<double> elapsed = buffers_->call(caller, {.batches = std::move(batches),
                                                        .pokes = std::move(changes.pokes),
                                                        .collect = true,
                                                        .timed = true});
  elapsed.pop_back();
  const auto judged_from = std::chrono::steady_clock::now();
  during("in a spot check", [&] {
    const bool reads_all = oracle() == Oracle::validity && !costly;
    const opbench_problem& call =
        reads_all ? buffers_->last_call() : buffers_->last_call(changes.indices);
    try {
      if (reads_all) {
        validate_outputs(*work_, call);
      } else if (oracle() == Oracle::distribution) {
        check_support(*work_, call, changes.indices);
      } else if (costly) {
        require_written(*work_, call, changes.indices);
      } else {
        compare_elements(*work_, call, changes.indices);
      }
    } catch (const Fault&) {
      buffers_->require_intact();  // Damage would be the cause, and says more.
      throw;
    }
  });
  if (work_->derived) time_aside_ += std::chrono::steady_clock::now() - judged_from;
  return elapsed;
}

Check Checker::after_timing(Caller& caller, double time_ns) {
  buffers_->fill(random_.next());
  buffers_->setup(caller);
  // Timed calls come long after `setup`, and a kernel's state may go stale by then.
  const auto ageing =
      static_cast<std::int64_t>(std::min(ageing_ns / std::max(time_ns, 1.0), most_ageing_calls));
  if (ageing > 0) {
    buffers_->call(caller, {.batches = {ageing}});
    buffers_->require_intact();
    buffers_->refill(random_.next());
  }
  if (oracle() == Oracle::none) {
    buffers_->require_intact();
    return {};
  }
  if (oracle() == Oracle::distribution) {
    return during("after timing", [&] { return check_random(caller).check; });
  }
  // The second call's inputs are nearly the first's, and its outputs already look finished.
  call_once(caller);
  buffers_->rewind();
  Changes changes = change_inputs(buffers_->calls(), changed_elements);
  if (changes.pokes.empty()) buffers_->poison();
  call_once(caller, std::move(changes.pokes));
  return during("after timing, on new inputs", [&] {
    require_unharmed();
    return judge_outputs({.also = changes.indices, .screened = true});
  });
}

}  // namespace opbench::engine
