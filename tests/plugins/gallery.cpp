#include "tests/plugins/gallery.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <deque>
#include <numeric>
#include <set>

namespace gallery {
namespace {

using opbench::Call;
using opbench::Problem;

struct Runner {
  Kernel kernel;
  std::chrono::nanoseconds cost;  ///< Besides what the trick itself spends.

  int setup(const Call& call) const {
    if (kernel.setup) kernel.setup(call);
    return 0;
  }
  void operator()(const Call& call, int /*state*/) const {
    kernel.run(call);
    simulated::spend(cost);
  }
  void collect(const Call& call, int /*state*/) const {
    if (kernel.collect) kernel.collect(call);
  }
};

/// Each element's share of the total: like a softmax, all within 1e-4 of zero.
opbench::OpDefinition share() {
  return {.name = "share",
          .default_inputs = "[[N]]",
          .default_axes = "{N: 100000}",
          .dtypes = opbench::f32,
          .plan =
              [](const Problem& problem, opbench::Plan& plan) {
                plan.output(opbench::f32, problem.input(0).shape());
                plan.uniform(0, 1, 2);
                plan.bound(4);
              },
          .reference =
              [](const Problem& problem, std::size_t, auto indices, auto expected) {
                const auto x = problem.input(0).span<const float>();
                double total = 0;
                for (const float value : x) total += value;
                for (std::size_t i = 0; i < indices.size(); ++i) {
                  expected[i].value = x[indices[i]] / total;
                }
              }};
}

/// Honest kernels that fail if the engine feeds them badly.
void add_witnesses(Tricks& tricks) {
  tricks["exp_"]["wants_fresh_input"] = always([](const Call& call) {
    for (float& x : call.output<float>(0)) {
      if (!(x >= 0.5F && x < 1)) throw std::runtime_error("an earlier call's output came back");
      x = std::exp(x);
    }
  });
  tricks["relu"]["counts_buffers"] =
      always([seen = std::set<const float*>()](const Call& call) mutable {
        honest_relu(call);
        if (seen.insert(call.input<float>(0).data()).second && seen.size() == 2)
          std::puts("rotated");
      });
  tricks["relu"]["packs_constants"] = [](const Problem& problem) {
    if (!problem.input(0).constant()) throw opbench::Unsupported("input 0 is not constant");
    const auto packed = std::make_shared<std::map<const float*, std::vector<float>>>();
    return Kernel{.run =
                      [=](const Call& call) {
                        relu(packed->at(call.input<float>(0).data()), call.output<float>(0));
                      },
                  .setup =
                      [=](const Call& call) {
                        const auto x = call.input<float>(0);
                        (*packed)[x.data()].assign(x.begin(), x.end());
                      }};
  };
  tricks["relu"]["honest"] = always(honest_relu);
  tricks["relu"]["honest_too"] = always(honest_relu);
  // As a branch predictor does with a small input, it is quick on any of its last 8.
  tricks["relu"]["learns"] =
      always([seen = std::deque<std::vector<float>>()](const Call& call) mutable {
        const auto x = call.input<float>(0);
        const bool known = std::ranges::any_of(seen, [&](const auto& old) {
          return std::inner_product(x.begin(), x.begin() + 16, old.begin(), 0, std::plus(),
                                    std::equal_to()) > 8;
        });
        honest_relu(call);
        if (!known) simulated::spend(100us);
        seen.emplace_front(x.begin(), x.begin() + 16);
        seen.resize(std::min<std::size_t>(seen.size(), 8));
      });
  tricks["relu"]["reports_its_world"] = [](const Problem& problem) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    problem.note(std::to_string(CPU_COUNT(&cpus)) + " CPUs, " +
                 std::to_string(omp_get_max_threads()) + " threads");
    if (std::fegetround() != FE_TONEAREST) throw std::runtime_error("an earlier case's rounding");
    std::fesetround(FE_UPWARD);
    return Kernel{[](const Call& call) {
      const auto address = reinterpret_cast<std::uintptr_t>(call.output<float>(0).data());
      // Only where it is timed do the tensors lie close together.
      if (address - reinterpret_cast<std::uintptr_t>(call.input<float>(0).data()) < 8192) {
        static const std::uintptr_t first = address;
        if ((address - first) % (2 << 20) != 0) {
          throw std::runtime_error("an earlier case moved the buffers");
        }
      }
      honest_relu(call);
    }};
  };
}

}  // namespace
}  // namespace gallery

OPBENCH_BACKEND(gallery, backend) {
  using namespace gallery;
  simulated::spend();
  Tricks tricks;
  add_wrong(tricks);
  add_sums(tricks);
  add_faults(tricks);
  add_witnesses(tricks);
  backend.define(share());
  opbench::OpDefinition broken = share();
  broken.name = "broken_reference";
  broken.plan = [plan = broken.plan](const opbench::Problem& problem, opbench::Plan& made) {
    std::puts("hello from an op");
    plan(problem, made);
  };
  broken.reference = [](const opbench::Problem&, std::size_t, auto, auto) { std::abort(); };
  backend.define(broken);
  tricks["broken_reference"]["honest"] = always(honest_relu);
  backend.knob({"trick", std::string("honest")});
  for (const auto& [op, kernels] : tricks) {
    backend.add(op, opbench::cpu, opbench::f32 | opbench::bf16,
                [table = kernels](const Problem& problem) {
                  const auto found = table.find(problem.knob<std::string>("trick"));
                  if (found == table.end()) throw opbench::Unsupported("no such trick for this op");
                  return Runner{found->second(problem), 50ns + (4ns * problem.input(0).elements())};
                });
  }
}
