// A kernel that a worker has prepared, as opbench drives it. There is a kind for each Method.
#pragma once

#include "engine/measure/timer.hpp"
#include "engine/run/method.hpp"
#include "engine/run/worker.hpp"
#include "engine/verify/checker.hpp"

namespace opbench::engine {

/// A fault that is known to be one entry's.
struct Blame {
  std::size_t entry;
  Fault fault;
};

/// Its methods throw Blame, but for `time`, which throws Fault for damage that may be another's.
class PreparedKernel : public Subject {
 public:
  /// What it works with.
  struct Parts {
    std::size_t entry;
    Worker* worker;
    Buffers* buffers;
    Checker* checker;
    double prepare_ns;
  };

  /// One call, for a profiler.
  struct Profiled {
    double time_ns = 0;
    Breakdown breakdown{};
    std::optional<Check> check{};
  };

  static std::unique_ptr<PreparedKernel> make(const Method& method, const Parts& parts);
  explicit PreparedKernel(const Parts& parts) : parts_(parts) {}

  /// Runs a step in which this kernel alone touches the buffers.
  template <class Step>
  auto alone(Step step) {
    try {
      return step(*parts_.worker);
    } catch (const Fault& fault) {
      throw Blame{parts_.entry, fault};
    }
  }

  void release() {
    alone([](Worker& worker) { worker.release(); });
  }

  std::size_t entry() const { return parts_.entry; }
  double prepare_ns() const { return parts_.prepare_ns; }

  std::vector<double> time(const Batches& batches, bool verify) final;
  Seconds now() final { return wall_time() - checker().time_aside(); }
  Breakdown breakdown() const final { return breakdown_; }
  double stolen_ns() const final { return stolen_ns_; }

  /// Readies it for the buffers' values. Returns the nanoseconds that one set took.
  virtual double set_up();
  virtual Profiled profile() = 0;
  /// These two follow the first round. Returns whether the inputs must rotate.
  virtual bool find_shortcuts(double /*time_ns*/) { return false; }
  virtual std::optional<std::int64_t> count_allocations() { return {}; }
  /// What some untimed calls run, where that can be seen.
  virtual std::vector<SampledFunction> sample(double /*time_ns*/) { return {}; }
  /// The full check after the last round.
  virtual Check check_after(double time_ns) = 0;

  bool shares = false;   ///< Its memory, with another back end.
  bool watched = false;  ///< The buffers are inspected after each of its turns.

 protected:
  virtual std::vector<double> request(const Batches& batches, bool verify) = 0;
  /// Keeps what the worker said of the request that was timed.
  void note_request();

  Buffers& buffers() const { return *parts_.buffers; }
  Checker& checker() const { return *parts_.checker; }
  Worker& worker() const { return *parts_.worker; }

 private:
  Parts parts_;
  Breakdown breakdown_;
  double stolen_ns_ = 0;
};

}  // namespace opbench::engine
