// What tests/cuda/gpu/spin.cu does, on the fake GPU, so that its check script can be rehearsed.
#include <opbench/kernel.hpp>

#include "tests/device/fake_gpu.hpp"

OPBENCH_BACKEND(spin, backend) {
  using namespace opbench;
  using test::FakeGpu;
  backend.knob({"microseconds", std::int64_t{100}, "How long the kernel spins"});
  backend.knob({"fault", std::string("none"), "none, stream, launch or trap"});
  backend.add("clone", cuda, f32, [](const Problem& problem) {
    const auto ns = static_cast<double>(problem.knob<std::int64_t>("microseconds") * 1000);
    return [ns, fault = problem.knob<std::string>("fault")](const Call& call) {
      FakeGpu& gpu = *static_cast<FakeGpu*>(call.stream());
      const auto stream = fault == "stream" ? FakeGpu::Stream::other : FakeGpu::Stream::given;
      gpu.borrow(3 << 20);
      gpu.launch(stream, ns,
                 [&gpu, x = call.input<float>(0).data(), y = call.output<float>(0).data()] {
                   *static_cast<float*>(gpu.reach(y)) = *static_cast<float*>(gpu.reach(x));
                 });
      if (fault == "launch") throw std::runtime_error("CUDA's last error: invalid configuration");
      if (fault == "trap") gpu.launch(stream, 0, [&gpu] { gpu.reach(nullptr); });
    };
  });
}
