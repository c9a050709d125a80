// The doubling timer: one round of one kernel.
#pragma once

#include <span>

#include "engine/measure/settings.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

using Batches = std::vector<std::int64_t>;

/// A slow kernel's long run has this many calls, if it can afford them.
inline constexpr std::int64_t many_calls = 32;

/// What the timer drives. Tests supply a kernel and a clock of their own.
class Subject {
 public:
  virtual ~Subject() = default;

  /// Makes the batches' calls with no pause, and returns each batch's nanoseconds. If `verify`,
  /// the end of them is spot-checked.
  virtual std::vector<double> time(const Batches& batches, bool verify) = 0;
  /// Wall time, which includes all that is untimed.
  virtual Seconds now() = 0;
  /// These two are of the last `time`.
  virtual Breakdown breakdown() const { return {}; }
  virtual double stolen_ns() const { return 0; }
  virtual bool on_gpu() const { return false; }
};

/// The last of a case's rounds that made a run of its own, or null.
const Round* last_run(std::span<const Round> rounds);

/// The calls that just fill `--min-time`: a power of two.
std::int64_t calls_in_a_run(double call_ns, const Settings& settings);

/// The untimed calls that open a round.
void warm_up(Subject& subject, const Settings& settings, const Round* earlier);

/// Warms up, then doubles the iterations until a run is significant. Returns only that last run.
Round time_run(Subject& subject, const Settings& settings);

/// The same, but the first round goes on to a long run that looks for rare costs, and the runs of a
/// kernel that has them stay that long. `earlier` are the case's rounds so far.
Round time_round(Subject& subject, const Settings& settings, std::span<const Round> earlier = {});

/// A slow call that comes at random may miss the long run. If a round has met a gross spike, this
/// gives a longer run in its place, once in a case.
Round recheck_spike(Subject& subject, std::span<const Round> earlier, Round round, double spike_ns);

/// A power of two: the calls that take up to 100 µs.
std::int64_t batch_size(double call_ns);

}  // namespace opbench::engine
