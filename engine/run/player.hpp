// One back end's kernel on a bench. There is a kind of player for each Method.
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
class Player : public Subject {
 public:
  /// Where it plays.
  struct Seat {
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

  static std::unique_ptr<Player> make(const Method& method, const Seat& seat);
  explicit Player(const Seat& seat) : seat_(seat) {}

  /// Runs a step in which this kernel alone touches the buffers.
  template <class Step>
  auto alone(Step step) {
    try {
      return step(*seat_.worker);
    } catch (const Fault& fault) {
      throw Blame{seat_.entry, fault};
    }
  }

  std::size_t entry() const { return seat_.entry; }
  double prepare_ns() const { return seat_.prepare_ns; }

  std::vector<double> time(const Batches& batches, bool verify) final;
  Seconds now() final { return wall_time(); }
  Breakdown breakdown() const final { return breakdown_; }
  double stolen_ns() const final { return stolen_ns_; }

  /// Readies it for the buffers' values. Returns the nanoseconds that one set took.
  virtual double set_up();
  virtual Profiled profile() = 0;
  /// These two follow the first round. Returns whether the inputs must rotate.
  virtual bool find_shortcuts(double /*time_ns*/) { return false; }
  virtual std::optional<std::int64_t> count_allocations() { return {}; }
  /// The full check after the last round.
  virtual Check check_after(double time_ns) = 0;

  bool shares = false;   ///< Its memory, with another back end.
  bool watched = false;  ///< The buffers are inspected after each of its turns.

 protected:
  virtual std::vector<double> play(const Batches& batches, bool verify) = 0;
  /// Keeps what the worker said of the request that was timed.
  void note_request();

  Buffers& buffers() const { return *seat_.buffers; }
  Checker& checker() const { return *seat_.checker; }
  Worker& worker() const { return *seat_.worker; }

 private:
  Seat seat_;
  Breakdown breakdown_;
  double stolen_ns_ = 0;
};

}  // namespace opbench::engine
