// A kernel, prepared for one case, as the checker and the timer drive it.
#pragma once

#include <span>
#include <stdexcept>

#include "engine/result/result.hpp"

namespace opbench::engine {

/// How far beyond its bound a kernel is whose answers are right in kind.
struct Shortfall {
  double ulp = 0;  ///< Infinite if some small answer has lost its digits.
  double abs = 0;
};

/// Ends a case on one back end.
struct Fault : std::runtime_error {
  Fault(Status outcome, const std::string& reason, std::optional<Check> found = {})
      : std::runtime_error(reason), status(outcome), check(std::move(found)) {}

  Status status;
  std::optional<Check> check;
  std::optional<Shortfall> shortfall{};  ///< Unset for garbage.

  /// The same fault, with something said first.
  Fault after(const std::string& words) const {
    Fault told(status, words + ", " + what(), check);
    told.shortfall = shortfall;
    return told;
  }
};

/// Says at which step a kernel was found wrong.
template <class Step>
auto during(const char* when, Step step) {
  try {
    return step();
  } catch (const Fault& fault) {
    if (fault.status != Status::wrong) throw;
    throw fault.after(when);
  }
}

/// Bytes of the shared memory.
struct Extent {
  std::size_t begin = 0;
  std::size_t end = 0;

  auto operator<=>(const Extent&) const = default;
};

/// Overwrites one element in the shared memory.
struct Poke {
  std::size_t offset = 0;
  std::size_t size = 0;
  std::uint64_t bits = 0;
  /// Hidden from `collect`, which is untimed and so must not be where the work is done.
  bool input = false;
  /// If so, anything but `was` in the element is damage, and is left there to be found.
  bool checked = false;
  std::uint64_t was = 0;
};

/// Batches of calls, one straight after the other.
struct Calls {
  /// On a GPU: one untimed call, which is wrong if it works beyond that end of its stream.
  enum class Watch : std::uint8_t { nothing, start, end };

  std::uint64_t first = 0;  ///< The number of calls before these; it chooses their sets.
  std::vector<std::int64_t> batches{};
  /// Made just before the last batch, with no pause by which a kernel could tell.
  std::vector<Poke> pokes{};
  bool collect = false;  ///< Whether the last call's outputs will be read.
  Watch watch = Watch::nothing;
  bool timed = false;    ///< They use the copies of the weights, but for a last one that is read.
  bool metered = false;  ///< Their allocations are counted.
  bool sampled = false;  ///< The worker notes which functions they run.
  double timeout_s = INFINITY;  ///< If less than the sweep's own. The worker never sees it.
};

/// Its methods throw Fault.
class Caller {
 public:
  virtual ~Caller() = default;

  /// Follows each fill. Returns the nanoseconds that one set of buffers took.
  virtual double setup() = 0;
  /// Returns the nanoseconds that each batch took and then, if asked to collect, that took.
  virtual std::vector<double> call(const Calls& calls) = 0;

  /// Whether it works on a copy of the shared memory, which these two keep in step.
  virtual bool mirrored() const { return false; }
  virtual void upload(std::span<const Extent> /*extents*/) {}
  virtual void download(std::span<const Extent> /*extents*/) {}
};

}  // namespace opbench::engine
