// The nvrtc back end: an expression, or a plain elementwise op, as one CUDA kernel compiled in this
// process. Compiling needs no driver.
#include <cuda_runtime.h>
#include <nvrtc.h>

#include <opbench/kernel.hpp>

#include "kernels/fusion/graph.hpp"
#include "kernels/nvrtc/source.hpp"

namespace opbench::nvrtc {
namespace {

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(what) + ": " + cudaGetErrorString(status));
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw std::runtime_error(nvrtcGetErrorString(result));
}

struct Target {
  int capability;
  bool present;
};

/// The current GPU or, with none, the one that the cuda back end is built for.
Target find_target() {
  int ordinal = 0;
  if (cudaGetDevice(&ordinal) != cudaSuccess) return {std::stoi(OPBENCH_ARCHITECTURES), false};
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, ordinal), "cudaDeviceGetAttribute");
    return value;
  };
  return {(10 * attribute(cudaDevAttrComputeCapabilityMajor)) +
              attribute(cudaDevAttrComputeCapabilityMinor),
          true};
}

std::vector<char> compile(const std::string& text, int capability) {
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, text.c_str(), "loop.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const std::string architecture = "--gpu-architecture=sm_" + std::to_string(capability);
  // `minimal` leaves out the built-in declarations for textures, surfaces and the device runtime.
  const std::array options{architecture.c_str(), "--no-cache", "--minimal"};
  std::size_t size = 0;
  if (nvrtcCompileProgram(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    check(nvrtcGetProgramLogSize(program, &size));
    std::string log(size, '\0');
    check(nvrtcGetProgramLog(program, log.data()));
    throw std::runtime_error("NVRTC: " + log);
  }
  check(nvrtcGetCUBINSize(program, &size));
  std::vector<char> cubin(size);
  check(nvrtcGetCUBIN(program, cubin.data()));
  return cubin;
}

class Runner {
 public:
  explicit Runner(const Problem& problem)
      : loop_(fusion::lower(problem)), source_(source_of(loop_)) {
    problem.end_phase("lower");
    static const Target target = find_target();
    cubin_ = compile(source_.text, target.capability);
    problem.note("one kernel for sm_" + std::to_string(target.capability));
    problem.end_phase("nvrtc");
    if (!target.present) return;
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, cubin_.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "cudaLibraryLoadData");
    library_.reset(library, cudaLibraryUnload);
    check(cudaLibraryGetKernel(&kernel_, library, "loop"), "cudaLibraryGetKernel");
    // Loading is lazy, and would otherwise fall to the first launch.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, static_cast<const void*>(kernel_)),
          "cudaFuncGetAttributes");
    problem.end_phase("load");
  }

  void operator()(const Call& call) const {
    if (kernel_ == nullptr) throw Unsupported("there is no GPU to run the compiled kernel on");
    if (source_.blocks == 0) return;
    std::array<void*, fusion::most_streams> addresses;
    std::array<void*, fusion::most_streams> arguments;
    for (std::size_t s = 0; s < loop_.streams.size(); ++s) {
      addresses[s] = loop_.streams[s].address(call);
      arguments[s] = &addresses[s];
      if (source_.packed && reinterpret_cast<std::uintptr_t>(addresses[s]) % pack_bytes != 0) {
        throw std::runtime_error("a tensor is not aligned to 16 bytes");
      }
    }
    check(cudaLaunchKernel(static_cast<const void*>(kernel_), source_.blocks, block_threads,
                           arguments.data(), 0, static_cast<cudaStream_t>(call.stream())),
          "cudaLaunchKernel");
  }

 private:
  fusion::Loop loop_;
  Source source_;
  std::vector<char> cubin_;
  std::shared_ptr<void> library_;
  cudaKernel_t kernel_ = nullptr;
};

}  // namespace
}  // namespace opbench::nvrtc

OPBENCH_BACKEND(nvrtc, backend) {
  using namespace opbench;
  backend.version(OPBENCH_VERSION);
  int major = 0;
  int minor = 0;
  nvrtc::check(nvrtcVersion(&major, &minor));
  backend.record("nvrtc", std::to_string(major) + "." + std::to_string(minor));
  for (const std::string& op : fusion::lowerable_ops()) {
    backend.add(op, cuda, floats, [](const Problem& problem) { return nvrtc::Runner(problem); });
  }
}
