// A relu whose costs, in time and in memory, are whatever its knobs say, on either clock.
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <opbench/kernel.hpp>
#include <random>
#include <set>

#include "tests/support/simulated_clock.hpp"

namespace {

using opbench::Call;
using opbench::Problem;

constexpr std::chrono::microseconds usual_cost{20};

void relu(const Call& call) {
  std::ranges::transform(call.input<float>(0), call.output<float>(0).begin(),
                         [](float x) { return x < 0 ? 0 : x; });
}

void use(const void* block) { asm volatile("" : : "r"(block) : "memory"); }

auto prepare_relu(const Problem& problem) {
  const auto size = [&](const char* name) { return problem.knob<std::size_t>(name); };
  static std::mt19937 random(std::random_device{}());
  const bool slow = std::bernoulli_distribution(problem.knob<double>("slow_share"))(random);
  if (problem.knob<bool>("tells_its_pid")) std::printf("pid %d\n", getpid());
  return [held = std::vector<char>(size("held")), each = size("each"), mapped = size("mapped"),
          kept = size("kept_an_element"), us = size("us") * (slow ? 3 : 1), rare = size("rare_us"),
          every = size("every"), calls = std::size_t{0}](const Call& call) mutable {
    const std::chrono::microseconds cost(us + (++calls % every == 0 ? rare : 0));
    const auto end = std::chrono::steady_clock::now() + cost;
    static std::vector<char> cache;
    cache.reserve(kept * call.input<float>(0).size());
    use(std::vector<char>(each).data());
    if (mapped > 0) {
      munmap(mmap(nullptr, mapped, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), mapped);
    }
    relu(call);
    simulated::spend(cost);
    while (std::chrono::steady_clock::now() < end) {
    }
  };
}

/// Each of its first calls, and then `every` so many, takes a megabyte of new pages and `rare_us`
/// more.
auto prepare_neg(const Problem& problem) {
  return [most = problem.knob<std::size_t>("growing_calls"),
          every = problem.knob<std::size_t>("every"), rare = problem.knob<std::size_t>("rare_us"),
          calls = std::size_t{0},
          blocks = std::vector<std::vector<char>>()](const Call& call) mutable {
    const bool grows = ++calls <= most || (every > 1 && calls % every == 0);
    if (grows) use(blocks.emplace_back(1 << 20, 1).data());
    std::ranges::transform(call.input<float>(0), call.output<float>(0).begin(), std::negate());
    simulated::spend(std::chrono::microseconds(1000 + (grows ? rare : 0)));
  };
}

/// Adds its two inputs, and says when it is released at how many places it met each.
struct Sum {
  struct Seen {
    ~Seen() { std::printf("%zu activations, %zu weights\n", places[0].size(), places[1].size()); }

    std::array<std::set<const float*>, 2> places;
  };

  /// With `packs_once`, it has one place for the weights of every set of buffers.
  bool setup(const Call& call) const {
    if (packs_once) packed->assign(call.input<float>(1).begin(), call.input<float>(1).end());
    return packs_once;
  }

  void operator()(const Call& call, bool is_packed) const {
    simulated::spend(usual_cost);
    for (const std::size_t i : {0, 1}) seen->places.at(i).insert(call.input<float>(i).data());
    std::ranges::transform(call.input<float>(0),
                           is_packed ? std::span<const float>(*packed) : call.input<float>(1),
                           call.output<float>(0).begin(), std::plus());
  }

  bool packs_once;
  std::shared_ptr<Seen> seen = std::make_shared<Seen>();
  std::shared_ptr<std::vector<float>> packed = std::make_shared<std::vector<float>>();
};

}  // namespace

OPBENCH_BACKEND(costs, backend) {
  simulated::spend();
  backend.knob({"us", std::int64_t{usual_cost.count()}});
  for (const char* name :
       {"rare_us", "held", "each", "mapped", "kept_an_element", "growing_calls"}) {
    backend.knob({name, std::int64_t{0}});
  }
  backend.knob({"every", std::int64_t{1}});
  backend.knob({"slow_share", 0.0});
  backend.knob({"tells_its_pid", false});
  backend.knob({"packs_once", false});
  backend.add("relu", opbench::cpu, opbench::f32, prepare_relu);
  backend.add("neg", opbench::cpu, opbench::f32, prepare_neg);
  backend.add("abs", opbench::cpu, opbench::f32, [](const Call& call) {
    simulated::spend(usual_cost);
    std::ranges::transform(call.input<float>(0), call.output<float>(0).begin(),
                           [](float x) { return std::abs(x); });
  });
  backend.add("add", opbench::cpu, opbench::f32,
              [](const Problem& problem) { return Sum{problem.knob<bool>("packs_once")}; });
}
