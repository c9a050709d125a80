// A kernel and a clock that exist only as arithmetic.
#pragma once

#include <cmath>
#include <functional>

#include "engine/measure/conclude.hpp"
#include "engine/measure/modes.hpp"
#include "engine/measure/ratios.hpp"
#include "engine/measure/runs.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/measure/turns.hpp"
#include "tests/support/catch.hpp"

namespace opbench::test {

using namespace engine;

struct FakeClock {
  double ns = 0;
  double slice_ns = 0;  ///< Another process has the CPU for every other stretch of this length.
};

class Fake final : public Subject {
 public:
  /// The nanoseconds of a kernel's nth call since it was prepared. Each preparation has a copy.
  using Cost = std::function<double(std::int64_t n)>;

  Fake(FakeClock& clock, Cost cost) : clock_(&clock), cost_(std::move(cost)) {}

  std::vector<double> time(const Batches& batches, bool verify) override {
    std::vector<double> elapsed;
    const std::int64_t before = calls;
    stolen_ns_ = 0;
    for (const std::int64_t size : batches) {
      const double start = clock_->ns;
      for (std::int64_t i = 0; i < size; ++i) clock_->ns += cost_(calls++);
      if (const double slice = clock_->slice_ns;
          slice > 0 && std::fmod(clock_->ns, 2 * slice) > slice) {
        clock_->ns += 1.02 * slice;
        stolen_ns_ += slice;
      }
      elapsed.push_back(clock_->ns - start);
      clock_->ns += untimed_ns * static_cast<double>(size);
    }
    (verify ? runs : unverified).push_back(calls - before);
    return elapsed;
  }
  Seconds now() override { return Seconds(clock_->ns / 1e9); }
  double stolen_ns() const override { return stolen_ns_; }
  bool on_gpu() const override { return gpu; }

  bool gpu = false;
  double untimed_ns = 0;  ///< For each call.
  std::int64_t calls = 0;
  Batches runs;
  Batches unverified;

 private:
  FakeClock* clock_;
  Cost cost_;
  double stolen_ns_ = 0;
};

inline Fake::Cost steady(double ns) {
  return [=](std::int64_t) { return ns; };
}

inline double every_eighth_slow(std::int64_t n) { return n % 8 == 7 ? 480e3 : 80e3; }

inline Fake::Cost with_rare_cost(double ns, double extra_ns, std::int64_t every,
                                 std::int64_t phase = 0) {
  return [=](std::int64_t n) { return ns + ((n + phase + 1) % every == 0 ? extra_ns : 0); };
}

inline Settings with_min_time(double seconds) {
  Settings settings;
  settings.min_time = Seconds(seconds);
  return settings;
}

/// One case, round by round until it is done, as a sweep would take it.
inline std::vector<Result> measure(FakeClock& clock, const std::vector<Fake::Cost>& costs,
                                   const Settings& settings = {}, std::uint64_t seed = 1,
                                   std::size_t comparisons = 20) {
  std::vector<Result> results(costs.size());
  Random random(seed);
  do {
    std::vector<Fake> kernels;
    std::vector<Contender> contenders;
    kernels.reserve(costs.size());
    for (std::size_t i = 0; i < costs.size(); ++i) {
      results[i].backend = std::to_string(i);
      contenders.push_back(
          {&kernels.emplace_back(clock, costs[i]), results[i].backend, results[i].rounds});
    }
    std::vector<Round> rounds = take_turns(contenders, settings, random);
    for (std::size_t i = 0; i < costs.size(); ++i) {
      rounds[i].at_s = clock.ns / 1e9;
      results[i].rounds.push_back(rounds[i]);
      Round& round = results[i].rounds.back();
      for (int left = twins_to_try(results[i].rounds); left > 0 && round.twin_ratio == 0; --left) {
        Fake twin(clock, costs[i]);
        round.twin_ratio = ratio_to_twin(kernels[i], twin, round, random);
      }
    }
    clock.ns += 2e8;
  } while (conclude(results, comparisons, settings).wants_more);
  return results;
}

}  // namespace opbench::test
