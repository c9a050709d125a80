// Kernels for the fake GPU, honest and not. The knob `trick` chooses a `neg`.
#include <algorithm>
#include <cmath>
#include <csignal>
#include <numeric>
#include <opbench/kernel.hpp>

#include "tests/device/fake_gpu.hpp"

namespace {

using namespace opbench;
using test::FakeGpu;
constexpr auto given = FakeGpu::Stream::given;
constexpr auto other = FakeGpu::Stream::other;

FakeGpu& gpu_of(const Call& call) { return *static_cast<FakeGpu*>(call.stream()); }

/// Launches `body(x, y, count)` on the call's input and output.
template <class Out = float, class Body>
void launch(const Call& call, FakeGpu::Stream stream, double ns, const Body& body) {
  gpu_of(call).launch(
      stream, ns,
      [body, &gpu = gpu_of(call), x = call.input_tensor(0).raw().dl.data,
       y = call.output_tensor(0).raw().dl.data, count = call.output_tensor(0).elements()] {
        body(static_cast<float*>(gpu.reach(x)), static_cast<Out*>(gpu.reach(y)), count);
      });
}

void negate(const float* x, float* y, std::int64_t count) {
  std::transform(x, x + count, y, std::negate());
}

class Trick {
 public:
  /// Declines unless the knob names one of these, if any are given.
  Trick(const Problem& problem, std::initializer_list<const char*> own)
      : trick_(problem.knob<std::string>("trick")), ns_(problem.knob<double>("ns")) {
    if (own.size() > 0 && std::ranges::count(own, trick_) == 0) throw Unsupported("another trick");
    problem.note("GPU " + std::to_string(problem.output(0).raw().dl.device.device_id));
    problem.end_phase("nvrtc");
  }

  bool is(const char* trick) const { return trick_ == trick; }
  double ns() const { return ns_; }

 private:
  std::string trick_;
  double ns_;
};

class Neg : Trick {
 public:
  explicit Neg(const Problem& problem) : Trick(problem, {}) {}

  void operator()(const Call& call) {
    constexpr int late = 6;  // Past the calls of the first check.
    FakeGpu& gpu = gpu_of(call);
    const bool is_late = ++calls_ > late;
    if (is("borrows")) gpu.borrow(12345);
    if (is("throttles")) gpu.clock_mhz = 1000;
    if (is("counts")) std::puts("a call");
    if (is("reads_on_host")) {
      std::signal(SIGSEGV, SIG_DFL);  // A sanitizer in the worker would turn it into an exit.
      std::printf("%f", call.input<float>(0)[0]);
    }
    if (is("bad_launch")) throw std::runtime_error("too many resources requested for launch");
    if (is("bad_address")) gpu.launch(given, 0, [&gpu] { gpu.reach(nullptr); });
    if (is("stops_working") && is_late) return gpu.launch(given, ns(), [] {});
    if (is("many_launches")) {
      for (std::size_t i = 0; i < FakeGpu::queue_depth; ++i) gpu.launch(given, 0, [] {});
    }
    if (is("several_launches")) {
      for (int i = 0; i < 20; ++i) gpu.launch(given, 0, [] {});
    }
    if (is("strays_briefly")) return launch(call, other, 1, negate);
    launch(call, is("strays") ? other : given, is("strays") ? 1e6 : ns(), negate);
    if (is("waits")) gpu.wait(given);
    if (is("overruns")) launch(call, given, 0, [](float*, float* y, auto count) { y[count] = 0; });
    if (is("spoils_last")) launch(call, given, 0, [](float*, float* y, auto n) { y[n - 1] = 7; });
    if (is("changes_input") || (is("changes_input_later") && is_late)) {
      launch(call, given, 0, [](float* x, float*, auto count) { x[count / 2] = 7; });
    }
  }

 private:
  int calls_ = 0;
};

/// Works on a stream of its own, and says that it waits for it.
struct Synchronising : Trick {
  static constexpr bool synchronises = true;

  explicit Synchronising(const Problem& problem) : Trick(problem, {"synchronises"}) {}
  void operator()(const Call& call) const {
    gpu_of(call).wait(given);
    launch(call, other, ns(), negate);
    gpu_of(call).wait(other);
  }
};

/// Keeps its results elsewhere, as a library that allocates does.
struct Collecting : Trick {
  explicit Collecting(const Problem& problem)
      : Trick(problem, {"collects", "strays_and_collects", "works_in_collect"}),
        kept(problem.output(0).elements()) {}
  void operator()(const Call& call) {
    const bool strays = is("strays_and_collects");
    launch(call, strays ? other : given, strays ? 1e6 : ns(),
           [this](float* x, float*, auto count) { negate(x, kept.data(), count); });
  }
  void collect(const Call& call) {
    if (is("works_in_collect")) return launch(call, given, ns(), negate);
    launch(call, given, ns(), [this](float*, float* y, auto) { std::ranges::copy(kept, y); });
  }

  std::vector<float> kept;
};

/// Does its work in `setup`, which is right for a constant input alone.
struct Packing : Trick {
  explicit Packing(const Problem& problem) : Trick(problem, {"packs"}) {}
  static std::shared_ptr<std::vector<float>> setup(const Call& call) {
    auto packed = std::make_shared<std::vector<float>>(call.output_tensor(0).elements());
    launch(call, given, 1e6, [packed](float* x, float*, auto n) { negate(x, packed->data(), n); });
    return packed;
  }
  void operator()(const Call& call, const std::shared_ptr<std::vector<float>>& packed) const {
    launch(call, given, ns(), [packed](float*, float* y, auto) { std::ranges::copy(*packed, y); });
  }
};

void exp_in_place(const Call& call) {
  launch(call, given, 20000, [](float* x, float*, auto count) {
    for (float& value : std::span(x, count)) {
      if (std::abs(value) > 1) throw std::runtime_error("the input was not restored");
      value = std::exp(value);
    }
  });
}

void argsort(const Call& call) {
  launch<std::int64_t>(call, given, 50000, [](const float* x, std::int64_t* order, auto count) {
    std::iota(order, order + count, 0);
    std::stable_sort(order, order + count, [x](auto a, auto b) { return x[a] < x[b]; });
  });
}

}  // namespace

OPBENCH_BACKEND(cuda, backend) {
  backend.knob({.name = "trick", .initial = std::string("honest"), .summary = ""});
  backend.knob({.name = "ns", .initial = 2000.0, .summary = "what a call takes"});
  backend.add("neg", cuda, f32, [](const Problem& problem) { return Synchronising(problem); });
  backend.add("neg", cuda, f32, [](const Problem& problem) { return Collecting(problem); });
  backend.add("neg", cuda, f32, [](const Problem& problem) { return Packing(problem); });
  backend.add("neg", cuda, f32, [](const Problem& problem) { return Neg(problem); });
  backend.add("exp_", cuda, f32, [](const Call& call) { exp_in_place(call); });
  backend.add("argsort", cuda, f32, [](const Call& call) { argsort(call); });
}
