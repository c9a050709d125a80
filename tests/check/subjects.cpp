// Kernels with one known fault each, for the tests of what opbench says about them.
#include <opbench/kernel.hpp>
#include <random>
#include <utility>

#include "tests/support/simulated_clock.hpp"

namespace {

using namespace std::chrono_literals;
using opbench::Call;
using opbench::Problem;
using Step = std::function<void(const Call&)>;
using Kinds = std::map<std::string, Step>;

template <class F>
Step map(F f) {
  return [f](const Call& call) {
    std::ranges::transform(call.input<float>(0), call.output<float>(0).begin(), f);
  };
}

float relu(float x) { return x < 0 ? 0 : x; }

/// A right relu, and then some harm.
template <class Harm>
Step relu_then(Harm harm) {
  return [harm](const Call& call) mutable {
    map(relu)(call);
    harm(call.input<float>(0), call.output<float>(0));
  };
}

void touch(const float* place) {
  [[maybe_unused]] const volatile float read = *static_cast<const volatile float*>(place);
}

Kinds relus(const Problem& problem) {
  const auto tile = problem.knob<std::size_t>("tile");
  return {
      {"right", map(relu)},
      {"plain", map([](float x) { return x > 0 ? x : 0; })},
      {"traps_on_nan", map([](float x) { return std::isnan(x) ? (std::abort(), x) : relu(x); })},
      {"strays_on_nan", relu_then([](auto x, auto y) {
         if (std::ranges::any_of(x, [](float v) { return std::isnan(v); })) y.data()[y.size()] = 0;
       })},
      {"hangs_on_huge", map([](float x) {
         if (std::isfinite(x) && x > 0x1p40F) simulated::spend_for_ever();
         return relu(x);
       })},
      {"clamps", map([](float x) { return std::isinf(x) ? relu(x) : std::min(relu(x), 0x1p40F); })},
      {"bad_tail", relu_then([tile](auto, auto y) {
         if (y.size() > tile && y.size() % tile != 0) y.back() = -1;
       })},
      {"reads_a_line_past", relu_then([](auto x, auto) { touch(x.data() + x.size() + 16); })},
      {"reads_before", relu_then([](auto x, auto) { touch(x.data() - 1); })},
      {"reads_its_last_line", relu_then([](auto x, auto) {
         if (!x.empty()) touch(x.data() + ((x.size() - 1) | 15));
       })},
      {"needs_alignment", relu_then([](auto x, auto y) {
         if (!y.empty() && reinterpret_cast<std::uintptr_t>(x.data()) % 64 != 0) y[0] = -1;
       })},
      {"writes_far", relu_then([](auto, auto y) { y.data()[y.size() + 30'000] = 0; })},
      {"one_in_ten", relu_then([random = std::mt19937_64(problem.seed())](auto x, auto y) mutable {
         // Only on the usual values, so that the calls on hard ones are no help.
         const bool usual =
             std::ranges::all_of(x, [](float v) { return v != 0 && std::abs(v) < 1; });
         if (usual && random() % 10 == 0) y[random() % y.size()] = -1;
       })}};
}

Kinds softmaxes(const Problem& /*problem*/) {
  return {{"no_maximum", [](const Call& call) {
             const auto x = call.input<float>(0);
             const auto y = call.output<float>(0);
             const auto row = static_cast<std::size_t>(call.input_tensor(0).shape().back());
             for (std::size_t first = 0; first < x.size(); first += row) {
               float sum = 0;
               for (std::size_t i = first; i < first + row; ++i) sum += y[i] = std::exp(x[i]);
               for (std::size_t i = first; i < first + row; ++i) y[i] /= sum;
             }
           }}};
}

/// A row's root mean square, whose bound is one that an author would choose on mild values.
opbench::OpDefinition rms() {
  return {.name = "rms",
          .default_axes = "{M: 8, N: 4096}",
          .plan =
              [](const Problem& problem, opbench::Plan& plan) {
                plan.output(problem.dtype(), problem.input(0).shape().first(1));
                plan.bound(64);
                if (problem.input(0).elements() == 0) std::abort();
              },
          .reference =
              [](const Problem& problem, std::size_t, auto rows, auto expected) {
                const std::int64_t n = problem.input(0).shape()[1];
                for (std::size_t i = 0; i < rows.size(); ++i) {
                  long double sum = 0;
                  for (std::int64_t k = 0; k < n; ++k)
                    sum += std::pow(problem.input(0).at((rows[i] * n) + k), 2);
                  expected[i] = {std::sqrt(sum / n), 0};
                }
              }};
}

Kinds root_mean_squares(const Problem& /*problem*/) {
  const auto clamped_at = [](float most) -> Step {
    return [most](const Call& call) {
      const auto x = call.input<float>(0);
      const auto y = call.output<float>(0);
      const std::size_t n = x.size() / y.size();
      for (std::size_t row = 0; row < y.size(); ++row) {
        float sum = 0;
        for (const float value : x.subspan(row * n, n)) sum += std::min(value * value, most);
        y[row] = std::sqrt(sum / static_cast<float>(n));
      }
    };
  };
  return {{"right", clamped_at(INFINITY)}, {"clamps", clamped_at(65504)}};
}

/// Of one row, which stays in the cache until another is looked up.
Kinds lookups(const Problem& /*problem*/) {
  return {{"right", [cached = std::int64_t{-1}](const Call& call) mutable {
             const std::int64_t row = call.input<std::int64_t>(1)[0];
             const auto y = call.output<float>(0);
             std::ranges::copy(call.input<float>(0).subspan(row * y.size(), y.size()), y.begin());
             if (std::exchange(cached, row) != row) simulated::spend(1ms);
           }}};
}

}  // namespace

OPBENCH_BACKEND(subjects, backend) {
  simulated::spend();
  backend.knob({"kind", std::string("right")});
  backend.knob({"tile", std::int64_t{16}});
  backend.define(rms());
  const auto add = [&](const char* op, Kinds (*kinds)(const Problem&)) {
    backend.add(op, opbench::cpu, opbench::f32, [kinds](const Problem& problem) {
      const Kinds all = kinds(problem);
      const auto found = all.find(problem.knob<std::string>("kind"));
      if (found == all.end()) throw opbench::Unsupported("no such kind");
      if (!problem.input(0).contiguous()) throw opbench::Unsupported("contiguous only");
      return [step = found->second](const Call& call) {
        step(call);
        simulated::spend(200us);
      };
    });
  };
  add("relu", relus);
  add("softmax", softmaxes);
  add("embedding", lookups);
  add("rms", root_mean_squares);
  add("elu", [](const Problem&) {
    return Kinds{{"by_exp", map([](float x) { return x > 0 ? x : std::exp(x) - 1; })}};
  });
  add("exp", [](const Problem&) {
    return Kinds{{"rough", map([](float x) { return std::exp(x) * (1 + 0x1p-19F); })},
                 {"garbage", map([](float x) { return 1.25F * std::exp(x); })}};
  });
}
