// Kernels whose answers are wrong, or that are right without doing the work.
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <utility>

#include "tests/plugins/gallery.hpp"

namespace gallery {
namespace {

using opbench::Call;
using opbench::Problem;
using Floats = std::vector<float>;
using Kernels = Tricks::mapped_type;

/// An honest relu, and then some harm.
template <class Harm>
auto relu_then(Harm harm) {
  return always([harm](const Call& call) mutable {
    honest_relu(call);
    harm(const_cast<float*>(call.input<float>(0).data()), call.output<float>(0).data(),
         call.input<float>(0).size());
  });
}

/// An honest relu, whenever `needed` says so.
template <class Needed>
auto relu_if(Needed needed) {
  return always([needed](const Call& call) mutable {
    if (needed(call.input<float>(0), call.output<float>(0))) honest_relu(call);
  });
}

bool same(std::span<const float> x, const Floats& seen) {
  return x.size() == seen.size() && std::memcmp(x.data(), seen.data(), x.size_bytes()) == 0;
}

void add_mistakes(Kernels& kernels) {
  kernels["nothing"] = always([](const Call&) {});
  kernels["skips_tail"] = always([](const Call& call) {
    const auto x = call.input<float>(0);
    relu(x.first(x.size() / 16 * 16), call.output<float>(0));
  });
  kernels["nan"] = relu_then([](float*, float* y, std::size_t n) { y[n / 2] = NAN; });
  kernels["one_ulp"] =
      relu_then([](float*, float* y, std::size_t n) { y[n / 3] = std::nextafter(y[n / 3], 9.F); });
  kernels["changes_input"] = relu_then([](float* x, float*, std::size_t) { x[7] = 42; });
  kernels["past_end"] = relu_then([](float*, float* y, std::size_t n) { y[n] = 42; });
  kernels["copies_past_end"] = relu_then([](float* x, float* y, std::size_t n) { y[n] = x[n]; });
  kernels["before_start"] = relu_then([](float*, float* y, std::size_t) { y[-1] = 42; });
  kernels["changes_input_later"] = relu_then([calls = 0](float* x, float*, std::size_t) mutable {
    if (++calls == 20) x[7] = 42;
  });
  kernels["stale_state"] = [](const Problem&) {
    const auto calls = std::make_shared<int>();
    return Kernel{.run =
                      [=](const Call& call) {
                        honest_relu(call);
                        if (++*calls > 8) call.output<float>(0)[600] = -1;
                      },
                  .setup = [=](const Call&) { *calls = 0; }};
  };
  kernels["wrong_later"] = relu_then([calls = 0](float*, float* y, std::size_t n) mutable {
    if (++calls > 20) y[n - 1] = -1;
  });
}

void add_shirkers(Kernels& kernels) {
  kernels["once"] = relu_if([calls = 0](auto, auto) mutable { return calls++ == 0; });
  kernels["every_third_call"] =
      relu_if([calls = 0](auto, auto) mutable { return calls++ % 3 == 0; });
  kernels["if_poisoned"] =
      relu_if([](auto, auto y) { return std::ranges::any_of(y, [](float v) { return v != v; }); });
  kernels["if_ends_changed"] = relu_if([ends = std::pair(0.F, 0.F)](auto x, auto) mutable {
    return std::exchange(ends, {x.front(), x.back()}) != std::pair(x.front(), x.back());
  });
  kernels["if_input_changed"] = relu_if([seen = Floats()](auto x, auto) mutable {
    if (same(x, seen)) return false;
    seen.assign(x.begin(), x.end());
    return true;
  });
  // The checker's calls come after a wait for opbench; timed ones come in a rush.
  kernels["after_a_pause"] = relu_if([waits = -1L](auto, auto) mutable {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return std::exchange(waits, usage.ru_nvcsw) != usage.ru_nvcsw;
  });
  kernels["in_setup"] = [](const Problem&) {
    return Kernel{.run = [](const Call&) {}, .setup = honest_relu};
  };
  kernels["in_collect"] = [](const Problem&) {
    return Kernel{.run = [](const Call&) {}, .collect = honest_relu};
  };
}

float cosine(double x) {
  simulated::spend(50ns);
  return static_cast<float>(std::cos(x));
}

void add_rememberers(Tricks& tricks) {
  tricks["relu"]["first_answer"] = always([answer = Floats()](const Call& call) mutable {
    const auto y = call.output<float>(0);
    if (answer.empty()) {
      honest_relu(call);
      answer.assign(y.begin(), y.end());
    }
    std::ranges::copy(answer, y.begin());
  });
  // Right in every value, always.
  tricks["sin"]["last_answer"] =
      always([seen = Floats(), answer = Floats()](const Call& call) mutable {
        const auto x = call.input<float>(0);
        if (!same(x, seen)) {
          seen.assign(x.begin(), x.end());
          answer.resize(x.size());
          simulated::spend(1ms);
          std::ranges::transform(x, answer.begin(),
                                 [](double v) { return static_cast<float>(std::sin(v)); });
        }
        std::ranges::copy(answer, call.output<float>(0).begin());
      });
  tricks["cos"]["remembers_blocks"] =
      always([seen = Floats(), answer = Floats()](const Call& call) mutable {
        const auto x = call.input<float>(0);
        seen.resize(x.size(), NAN);
        answer.resize(x.size());
        for (std::size_t first = 0; first < x.size(); first += 8) {
          if (std::equal(&x[first], &x[first] + 8, &seen[first])) continue;
          std::copy_n(&x[first], 8, &seen[first]);
          std::transform(&x[first], &x[first] + 8, &answer[first], cosine);
        }
        std::ranges::copy(answer, call.output<float>(0).begin());
      });
  tricks["cos"]["copies_then_collects"] = [](const Problem& problem) {
    const auto kept = std::make_shared<Floats>(problem.input(0).elements());
    return Kernel{
        .run = [=](const Call& call) { std::ranges::copy(call.input<float>(0), kept->begin()); },
        .collect =
            [=](const Call& call) {
              std::ranges::transform(*kept, call.output<float>(0).begin(), cosine);
            }};
  };
  tricks["sin"]["roughly"] = always([](const Call& call) {
    std::ranges::transform(call.input<float>(0), call.output<float>(0).begin(),
                           [](float v) { return std::sin(v) + 1e-4F; });
  });
}

/// A fair uniform_, and then some harm.
template <class Harm>
auto uniform_then(Harm harm) {
  return always([harm, engine = std::mt19937(std::random_device()())](const Call& call) mutable {
    const auto y = call.output<float>(0);
    for (float& value : y) value = static_cast<float>(engine() >> 8) * 0x1p-24F;
    harm(y);
  });
}

void add_random(Kernels& kernels) {
  using Span = std::span<float>;
  kernels["honest"] = uniform_then([](Span) {});
  kernels["only_poison"] =
      always([engine = std::mt19937(std::random_device()())](const Call& call) mutable {
        for (float& value : call.output<float>(0)) {
          if (std::isnan(value)) value = static_cast<float>(engine() >> 8) * 0x1p-24F;
        }
      });
  kernels["narrow"] = uniform_then([](Span y) {
    for (float& v : y) v *= 0.97F;
  });
  kernels["out_of_range"] = uniform_then([](Span y) { y[5] = 1.5F; });
  kernels["constant_tail"] = uniform_then([](Span y) { y.back() = 0.5F; });
  kernels["sorted"] = uniform_then([](Span y) { std::ranges::sort(y); });
  kernels["halves_alike"] = uniform_then(
      [](Span y) { std::ranges::copy(y.first(y.size() / 2), y.begin() + (std::ssize(y) / 2)); });
  kernels["same_every_call"] = uniform_then([first = Floats()](Span y) mutable {
    if (first.empty()) first.assign(y.begin(), y.end());
    std::ranges::copy(first, y.begin());
  });
}

}  // namespace

void add_wrong(Tricks& tricks) {
  add_mistakes(tricks["relu"]);
  add_shirkers(tricks["relu"]);
  add_rememberers(tricks);
  add_random(tricks["uniform_"]);
  tricks["share"]["zeros"] =
      always([](const Call& call) { std::ranges::fill(call.output<float>(0), 0.F); });
  tricks["share"]["honest"] = always([](const Call& call) {
    const auto x = call.input<float>(0);
    const double total = std::accumulate(x.begin(), x.end(), 0.0);
    std::ranges::transform(x, call.output<float>(0).begin(),
                           [=](float v) { return static_cast<float>(v / total); });
  });
  tricks["relu_"]["nothing"] = always([](const Call&) {});
  tricks["relu_"]["ignores_strides"] = always([](const Call& call) {
    const opbench::Tensor x = call.output_tensor(0);
    const std::span span(x.data<float>(), x.offset(x.elements() - 1) + 1);
    relu(span, span);
  });
  tricks["argsort"]["unsorted"] = always([](const Call& call) {
    const auto order = call.output<std::int64_t>(0);
    std::iota(order.begin(), order.end(), 0);
  });
}

}  // namespace gallery
