#include "engine/run/prepared_kernel.hpp"

#include <numeric>

namespace opbench::engine {
namespace {

constexpr std::int64_t most_settling_calls = 32;

class CalledKernel final : public PreparedKernel {
 public:
  CalledKernel(const Parts& parts, const Method& method) : PreparedKernel(parts), method_(method) {}

  bool on_gpu() const override { return method_.on_gpu; }

  /// A timed request sets up the copies of the weights, which must not fall within the turns.
  double set_up() override {
    const double setup_ns = PreparedKernel::set_up();
    if (method_.cache == Cache::weights && !method_.on_gpu) {
      alone([](Worker& w) { return w.call({.timed = true}); });
    }
    return setup_ns;
  }

  Profiled profile() override {
    const auto [check, time_ns] = alone([&](Worker& w) { return checker().first_call(w); });
    return {time_ns, worker().breakdown(), check};
  }

  /// A checked call finds its weights in the cache, so the timed ones are no measure for it.
  bool find_shortcuts(double time_ns) override {
    set_up();  // The fixture may be new.
    if (method_.cache == Cache::weights) time_ns = 0;
    return alone([&](Worker& w) { return checker().find_shortcuts(w, time_ns); });
  }

  std::optional<std::int64_t> count_allocations() override {
    if (method_.on_gpu || !worker().usage().metered) return {};
    alone([&](Worker& w) { buffers().call(w, {.batches = {1}, .metered = true}); });
    return worker().usage().allocations;
  }

  std::vector<SampledFunction> sample(double time_ns) override {
    constexpr double sampled_ns = 30e6;
    if (method_.on_gpu) return {};
    const auto calls = static_cast<std::int64_t>(1 + (sampled_ns / std::max(time_ns, 1.0)));
    set_up();  // The fixture may be new.
    alone([&](Worker& w) {
      buffers().call(w, {.batches = {calls}, .timed = true, .sampled = true});
    });
    return worker().functions();
  }

  Check check_after(double time_ns) override {
    return alone([&](Worker& w) { return checker().after_timing(w, time_ns); });
  }

 private:
  /// glibc gives a kernel that allocates aligned results new pages for its first ten calls or more,
  /// and a long-lived program pays for those only once. Growth that begins later than the first
  /// request, which is a warm-up, or that outlasts those calls, is the kernel's own cost.
  std::vector<double> request(const Batches& batches, bool verify) override {
    constexpr double least_bytes = 256 << 10;  // Linux's count may be off by less.
    constexpr double page_ns = 1e3;
    while (settling_calls_ > 0 && !on_gpu()) {
      const double held = worker().private_bytes();
      std::vector<double> elapsed = request_once(batches, verify);
      const double grown = worker().private_bytes() - held;
      const bool is_warm_up = settling_calls_ == most_settling_calls;
      settling_calls_ -= std::reduce(batches.begin(), batches.end());
      if (is_warm_up && grown < least_bytes) settling_calls_ = 0;
      const bool matters =
          grown >= least_bytes &&
          grown / 4096 * page_ns > 0.01 * std::reduce(elapsed.begin(), elapsed.end());
      if (is_warm_up || !matters) return elapsed;
    }
    return request_once(batches, verify);
  }

  std::vector<double> request_once(const Batches& batches, bool verify) {
    Batches with_single = batches;
    if (batches.back() != 1 || method_.cache == Cache::weights) with_single.push_back(1);
    // Another process has just filled the caches, with the reference of the last spot check.
    constexpr Seconds evicting{200e-6};
    if (checker().time_aside() - std::exchange(aside_, checker().time_aside()) > evicting) {
      buffers().call(worker(), {.batches = {1}, .timed = true});
    }
    std::vector<double> elapsed =
        verify ? checker().spot(worker(), std::move(with_single))
               : buffers().call(worker(), {.batches = batches, .timed = true});
    elapsed.resize(batches.size());
    note_request();
    return elapsed;
  }

  Method method_;
  Seconds aside_{};
  std::int64_t settling_calls_ = most_settling_calls;  ///< Those that are left.
};

/// The compile pass. The kernel is called only to check it, and not at all where that cannot be.
class CompiledKernel final : public PreparedKernel {
 public:
  CompiledKernel(const Parts& parts, bool callable) : PreparedKernel(parts), callable_(callable) {}

  double set_up() override { return callable_ ? PreparedKernel::set_up() : 0; }

  Profiled profile() override {
    Profiled profiled{prepare_ns(), worker().breakdown()};
    if (callable_) profiled.check = alone([&](Worker& w) { return checker().first_call(w); }).check;
    return profiled;
  }

  /// A compile time says nothing of how many calls are affordable.
  Check check_after(double /*time_ns*/) override {
    if (!callable_) return {};
    return alone([&](Worker& w) { return checker().after_timing(w, INFINITY); });
  }

 private:
  /// The kernel that is spot-checked is the last of those that were timed.
  std::vector<double> request(const Batches& batches, bool verify) override {
    std::vector<double> elapsed = worker().compile(batches);
    note_request();
    if (verify && callable_) {
      buffers().setup(worker());
      checker().spot(worker(), {1});
    }
    return elapsed;
  }

  bool callable_;
};

}  // namespace

std::unique_ptr<PreparedKernel> PreparedKernel::make(const Method& method, const Parts& parts) {
  if (method.timed == Method::Timed::calls) return std::make_unique<CalledKernel>(parts, method);
  return std::make_unique<CompiledKernel>(parts, method.checked != Method::Checked::never);
}

std::vector<double> PreparedKernel::time(const Batches& batches, bool verify) {
  try {
    std::vector<double> elapsed = request(batches, verify);
    if (watched) buffers().require_intact();
    return elapsed;
  } catch (const Fault& fault) {
    // Another kernel's damage would make this one look wrong, or crash it.
    if (shares && !watched) buffers().require_intact();
    throw Blame{entry(), fault};
  }
}

double PreparedKernel::set_up() {
  return alone([&](Worker& w) { return buffers().setup(w); });
}

void PreparedKernel::note_request() {
  breakdown_ = worker().breakdown();
  stolen_ns_ = on_gpu() ? 0 : worker().usage().stolen_ns;
}

}  // namespace opbench::engine
