#include "engine/measure/conclude.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/measure/modes.hpp"
#include "engine/measure/ratios.hpp"
#include "engine/measure/runs.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/measure/turns.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t quick_rounds = 5;
constexpr std::size_t most_rounds_for_a_time = 32;
constexpr std::size_t most_rounds_when_slow = 8;
/// An interval this many times `--precision` is noisy, even if some rounds agree.
constexpr double wide = 10;

void set_flag(Result& result, const char* word, bool on) {
  if (on) {
    result.flags.insert(word);
  } else {
    result.flags.erase(word);
  }
}

void conclude_time(Result& result, const Settings& settings) {
  const std::vector<Round> runs = runs_of(result.rounds);
  result.status = Status::ok;
  result.reason.clear();
  const Timing& timing = result.timing.emplace(timing_of(runs, settings));
  const bool bimodal = !timing.modes.empty();
  set_flag(result, flag::bimodal, bimodal);
  set_flag(result, flag::noisy,
           timing.interval_ns && !bimodal && !settings.quick &&
               (!timing.significant ||
                timing.interval_ns->high > timing.time_ns * (1 + (wide * settings.precision))));
  set_flag(result, flag::periodic, is_periodic(runs));
  set_flag(result, flag::few_calls,
           timing.consecutive_calls < many_calls && !settings.profile && !settings.quick);
  set_flag(result, flag::quick, settings.quick);
  const auto unheld = std::ranges::count_if(runs, [](auto& run) { return run.breakdown.unheld; });
  set_flag(result, flag::unheld, 2 * unheld > std::ssize(runs));
  set_flag(result, flag::throttled, std::ranges::any_of(result.rounds, is_throttled));
}

/// A kernel of 20 s cannot have all of its rounds. Two are the fewest that give an interval.
bool too_slow(const Result& result, const Settings& settings) {
  Seconds timed{};
  for (const Round& round : result.rounds) timed += Seconds(round.elapsed_ns / 1e9);
  const Seconds patience(settings.quick ? 0.5 : 2.5);
  return result.rounds.size() >= 2 && timed > std::max(patience, 500 * settings.min_time);
}

Seconds timed_in_a_round(const Result& result, bool paired, const Settings& settings) {
  const Round& last = *last_run(result.rounds);
  const Seconds call(result.timing.value().time_ns / 1e9);
  const std::int64_t calls = result.flags.contains(flag::periodic) || settings.iterations
                                 ? last.iterations
                                 : calls_in_a_run(last.best_ns, settings);
  return (call * (1 + (1.25 * static_cast<double>(calls)))) +
         (paired ? std::max(call, time_in_turns(settings)) : Seconds());
}

std::optional<Comparison> compare_with(const Result& first, const Result& result,
                                       std::size_t comparisons, const Settings& settings) {
  const auto either = [&](const char* word) {
    return first.flags.contains(word) || result.flags.contains(word);
  };
  const auto is_paired = [&](const Round& r) {
    return r.pairing && r.pairing->to == first.backend;
  };
  if (std::ranges::none_of(result.rounds, is_paired)) return {};
  if (either(flag::bimodal)) return compare_times(result, first, settings);
  if (either(flag::periodic) || differ_in_skew(result.rounds, first.rounds)) {
    return compare_runs(result, first, comparisons, settings);
  }
  return compare_turns(result.rounds, first.backend, comparisons, settings);
}

/// What a case's entries say together.
struct State {
  std::size_t rounds = 0;
  bool paired = false;
  bool undecided = false;
  bool inconclusive = false;
  bool noisy = false;
  bool slow = false;
  std::size_t called_for = 0;  ///< The rounds that two speeds, or slow calls found late, call for.
  bool near = false;           ///< Some ratio is so near to 1 that it will take many rounds.
  double to_decide = 0;
};

/// The rounds after which the case is next judged; no more than it has, if it is done.
std::size_t rounds_wanted(const State& state, const Settings& settings) {
  if (settings.rounds) return usual_rounds(settings);
  // Two rounds could not show even a doubling, and the gate would pass it.
  if (state.slow) {
    return state.inconclusive ? std::min(most_rounds_when_slow, usual_rounds(settings)) : 0;
  }
  if (settings.quick) return usual_rounds(settings);
  const std::size_t least = std::max(usual_rounds(settings), state.called_for);
  if (!state.paired) return state.noisy && state.rounds >= least ? most_rounds_for_a_time : least;
  // A paired case is there for its ratio.
  const std::size_t next = state.rounds + (state.undecided && is_look(state.rounds) ? 1 : 0);
  return std::min(std::bit_ceil(std::max(next, least)), last_look);
}

/// A guess, for the time left and for sharing a budget.
double rounds_expected(const State& state, std::size_t wanted, const Settings& settings) {
  const auto rounds = static_cast<double>(state.rounds);
  const auto sure = static_cast<double>(wanted);
  if (settings.rounds || settings.quick || state.slow || state.called_for > 0) return sure;
  if (state.paired && state.rounds >= 3) {
    return std::clamp(1.5 * state.to_decide, sure, static_cast<double>(last_look));
  }
  if (state.paired) return state.near ? 3 * sure : sure;
  // Most cases that go on need a few more rounds, and a few need all that they can get.
  const double further = state.rounds >= usual_rounds(settings) ? (rounds + sure) / 2 : 1.5 * sure;
  return std::max(further, rounds + 1);
}

}  // namespace

std::size_t usual_rounds(const Settings& settings) {
  if (settings.rounds) return static_cast<std::size_t>(*settings.rounds);
  return settings.quick ? quick_rounds : first_look;
}

Outlook conclude(std::span<Result> results, std::size_t comparisons, const Settings& settings) {
  const Result* first = nullptr;
  State state;
  for (Result& result : results) {
    if (result.rounds.empty()) continue;
    conclude_time(result, settings);
    state.noisy = state.noisy || result.flags.contains(flag::noisy);
    state.slow = state.slow || too_slow(result, settings);
    if (const std::size_t proofs = twins_differed(result.rounds); proofs > 0) {
      state.called_for = std::max(state.called_for, most_rounds_for_a_time / (proofs > 1 ? 1 : 2));
    }
    if (const std::size_t from = suspected_from(result.rounds).value_or(0); from > 0) {
      state.called_for = std::max(state.called_for, std::min(from + first_look, last_look));
    }
    result.ratio.reset();
    const Result* rival = result.successor.empty() ? first : successor_of(result, results);
    if (first == nullptr) first = &result;
    if (rival == nullptr || rival->rounds.empty()) continue;
    if (const auto found = compare_with(*rival, result, comparisons, settings)) {
      allow_for_luck(result.ratio.emplace(found->ratio), result.rounds, settings);
      state.paired = true;
      state.near = state.near || std::abs(found->ratio.value - 1) < wide * settings.precision;
      state.inconclusive = state.inconclusive || result.ratio->verdict == Verdict::inconclusive;
      state.undecided = state.undecided || !found->decided;
      state.to_decide = std::max(state.to_decide, found->rounds_to_decide);
    }
  }
  if (first == nullptr) return {};
  state.rounds = first->rounds.size();
  const std::size_t wanted = rounds_wanted(state, settings);
  if (state.rounds >= wanted) return {.rounds = static_cast<double>(state.rounds)};
  Outlook outlook{true, rounds_expected(state, wanted, settings)};
  outlook.too_few_for_a_gate = state.rounds < std::max(first_look, state.called_for);
  for (const Result& result : results) {
    if (!result.rounds.empty()) outlook.timed += timed_in_a_round(result, state.paired, settings);
  }
  return outlook;
}

}  // namespace opbench::engine
