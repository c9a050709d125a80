// The checks that go by time, for kernels that are never wrong in value.
#include <fmt/format.h>

#include <chrono>

#include "engine/core/quantity.hpp"
#include "engine/verify/checker.hpp"

namespace opbench::engine {
namespace {

constexpr double jitter_ns = 100;
/// What a new element may cost an honest kernel: a branch predictor that had learnt the input
/// misses until its history, of some hundred branches, has passed.
constexpr double unlearning_ns = 2000;

struct Gap {
  std::string changed;
  std::string unchanged;
};

bool is_slower(double changed_ns, double unchanged_ns, double factor, double slack_ns = jitter_ns) {
  return changed_ns > (factor * unchanged_ns) + slack_ns;
}

/// Pairs of single calls, in random order, until changed input has been the slower too often for
/// chance. `time(change)` must do the same work around the call either way.
template <class Time>
std::optional<Gap> find_gap(Random& random, double factor, double slack_ns, Time time) {
  constexpr int convincing = 24;
  constexpr int doubts = 3;
  double changed_total = 0;
  double unchanged_total = 0;
  for (int slower = 0, level = 0; slower < convincing;) {
    const bool change_first = random.below(2) == 0;
    double changed = time(change_first);
    double unchanged = time(!change_first);
    if (!change_first) std::swap(changed, unchanged);
    if (is_slower(changed, unchanged, factor, slack_ns)) {
      ++slower;
      changed_total += changed;
      unchanged_total += unchanged;
    } else if (++level == doubts) {
      return {};
    }
  }
  return Gap{format_seconds(changed_total / convincing / 1e9),
             format_seconds(unchanged_total / convincing / 1e9)};
}

Fault shortcut(const Work& work, const std::string& reason) {
  return {Status::wrong, reason, Check{.bound = work.bound, .unit = "ulp"}};
}

constexpr double noticeable = 1.2;

}  // namespace

bool Checker::find_shortcuts(Caller& caller, double time_ns) {
  buffers_->refill(random_.next());
  const std::vector<double> elapsed = buffers_->call(caller, {.batches = {1}, .collect = true});
  // Values first, since they can show an element that is wrong.
  for (const bool poison : {true, false}) {
    buffers_->rewind();
    spot(caller, {1}, poison);
  }
  const bool judged = oracle() != Oracle::none;
  if (judged && elapsed.at(1) > 2 * time_ns) expose_collect(caller);
  bool gains = false;
  if (!work_->has(OPBENCH_OP_IGNORES_INPUT) && is_slower(elapsed.at(0), time_ns, noticeable)) {
    if (judged) expose_memory(caller);
    gains = gains_from_repeats(caller, time_ns);
  }
  buffers_->require_intact();
  return gains;
}

/// `collect` is untimed so that it can copy results out. It must not cost far more than a copy.
void Checker::expose_collect(Caller& caller) {
  using Clock = std::chrono::steady_clock;
  // On a GPU each output's copy is a launch.
  const double overhead_ns =
      50e3 * static_cast<double>(1 + (caller.mirrored() ? 2 * work_->signature.outputs.size() : 0));
  double write_ns = INFINITY;
  double call_ns = INFINITY;
  double collect_ns = INFINITY;
  for (int trial = 0; trial < 8; ++trial) {
    buffers_->rewind();
    const auto start = Clock::now();
    buffers_->poison();
    write_ns =
        std::min(write_ns, std::chrono::duration<double, std::nano>(Clock::now() - start).count());
    const std::vector<double> elapsed = buffers_->call(caller, {.batches = {1}, .collect = true});
    call_ns = std::min(call_ns, elapsed.at(0));
    collect_ns = std::min(collect_ns, elapsed.at(1));
    if (collect_ns < std::max(2 * call_ns, (16 * write_ns) + overhead_ns)) return;
  }
  throw shortcut(*work_,
                 fmt::format("works in its untimed `collect`: that takes {}, the call {}, and "
                             "writing the outputs {}",
                             format_seconds(collect_ns / 1e9), format_seconds(call_ns / 1e9),
                             format_seconds(write_ns / 1e9)));
}

/// A kernel that compares all of its input with the last call's, and copies the last answer, is
/// slower whenever one element has changed. So is an honest one, by a cache miss, if that element
/// is an index.
void Checker::expose_memory(Caller& caller) {
  std::vector<Poke> pokes;
  const auto time = [&](bool change) {
    buffers_->rewind();
    if (change) pokes = change_inputs(buffers_->calls(), 2, Buffers::Which::but_indices).pokes;
    return call_once(caller, pokes);
  };
  // A new pivot makes a sort's branches new too.
  const double factor = work_->op->has(OPBENCH_OP_DATA_DEPENDENT) ? 3 : noticeable;
  if (const auto gap = find_gap(random_, factor, unlearning_ns, time)) {
    throw shortcut(*work_, fmt::format("remembers its answer: a call takes {} on the last call's "
                                       "input, and {} once two elements have changed",
                                       gap->unchanged, gap->changed));
  }
}

/// On few elements a branch predictor can learn the input, which is no fault of the kernel's. On
/// many, only the kernel itself can remember them.
bool Checker::gains_from_repeats(Caller& caller, double time_ns) {
  std::size_t elements = 0;
  for (std::size_t i = 0; i < work_->signature.inputs.size(); ++i) {
    if (work_->holds(i)) continue;  // It is the same in every call, and leaves nothing to learn.
    elements += static_cast<std::size_t>(work_->signature.inputs[i].geometry.elements());
  }
  // A lookup reads a few rows of its table, and those may stay in the cache.
  elements =
      std::min(elements, static_cast<std::size_t>(work_->bytes) / size_of(work_->signature.dtype));
  const bool learnable =
      elements * buffers_->sets() < distinct_elements && buffers_->sets() < most_sets;
  const auto sets = static_cast<std::int64_t>(buffers_->sets());
  const std::int64_t laps = learnable && time_ns < 1e6 ? 16 : 1;
  std::uint64_t seed = random_.next();
  buffers_->refill(seed);
  const auto time = [&](bool change) {
    buffers_->call(caller, {.batches = std::vector(static_cast<std::size_t>(laps), sets)});
    if (change) seed = random_.next();
    buffers_->refill(seed);
    const double elapsed = call_once(caller);
    buffers_->rewind();
    return elapsed;
  };
  const auto gap = find_gap(random_, learnable ? noticeable : 2, jitter_ns, time);
  if (!gap || learnable || oracle() == Oracle::none) return gap.has_value();
  throw shortcut(*work_, fmt::format("remembers its answers: a call takes {} on input that it has "
                                     "seen before, and {} on new input",
                                     gap->unchanged, gap->changed));
}

}  // namespace opbench::engine
