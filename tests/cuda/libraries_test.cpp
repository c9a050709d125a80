// NVIDIA's real libraries judge our descriptions of work, as far as they will with no GPU.
#include "kernels/cuda/libraries/blas_lt.hpp"
#include "kernels/cuda/libraries/dnn.hpp"
#include "tests/support/catch.hpp"

// cuDNN's front end asks the runtime for the GPU even when it is given a description of one.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" cudaError_t __wrap_cudaGetDevice(int* ordinal) {
  *ordinal = 0;
  return cudaSuccess;
}
extern "C" cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp* properties, int /*ordinal*/) {
  *properties = {};
  properties->major = 9;
  return cudaSuccess;
}
extern "C" cudaError_t __wrap_cudaDriverGetVersion(int* version) {
  *version = 0;
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace opbench::gpu {
namespace {

using Sizes = std::vector<std::int64_t>;

constexpr std::string_view h100 = R"({
  "deviceName": "NVIDIA H100 80GB HBM3", "deviceVer": 900, "driverVer": 13000, "cudaDeviceId": 0,
  "pciDeviceId": 0, "isTccDriver": 0, "supportCoopLaunch": 1, "multiProcessorCount": 132,
  "warpSize": 32, "maxSharedMemoryPerBlock": 49152, "maxSharedMemoryPerBlockOptin": 232448,
  "reservedSharedMemoryPerBlock": 1024, "maxRegistersPerSM": 65536, "regsPerBlock": 65536,
  "maxCtasPerSM": 32, "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048,
  "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535],
  "totalGlobalMem": 85029158912, "l2CacheSize": 52428800,
  "smClockRateKHz": 1980000, "memClockRateKHz": 2619000})";

Strided packed(const Sizes& sizes, bool channels_last = false) {
  Strided made{sizes, sizes};
  std::int64_t stride = channels_last ? sizes[1] : 1;
  for (std::size_t d = sizes.size(); d-- > 0;) {
    made.strides[d] = channels_last && d == 1 ? 1 : std::exchange(stride, stride * sizes[d]);
  }
  return made;
}

DnnConvolution convolution(DType dtype, ConvolutionRole made, bool last, std::int64_t groups) {
  return {dtype,
          false,
          made,
          {packed({8, 64, 28, 28}, last), packed({8, 64, 28, 28}, last),
           packed({64, 64 / groups, 3, 3}, last)},
          {1, 1},
          {1, 1},
          {1, 1}};
}

TEST_CASE("cuDNN has a plan for each pass of a convolution on an H100") {
  using enum ConvolutionRole;
  const DType dtype = GENERATE(f16, bf16, f32, f64);
  const ConvolutionRole made = GENERATE(fine, coarse, filter);
  const bool channels_last = GENERATE(false, true);
  const std::int64_t groups = GENERATE(1, 64);
  CAPTURE(dtype, made, channels_last, groups);
  CHECK_THAT(plan_of(convolution(dtype, made, channels_last, groups), h100).name,
             ContainsSubstring("cuDNN eng"));
}

TEST_CASE("cuDNN refuses a convolution whose sizes do not fit") {
  DnnConvolution work = convolution(f16, ConvolutionRole::coarse, true, 1);
  work.stride = {2, 2};
  CHECK_THROWS_AS(plan_of(work, h100), Unsupported);
}

DnnAttention attention(DType dtype, DnnAttention::Step step, bool causal, std::int64_t width) {
  const Strided queries = packed({2, 32, 512, width});
  const Strided keys = packed({2, 8, 512, width});
  return {dtype,
          step,
          {queries, keys, keys, queries, packed({2, 32, 512, 1}), queries, queries, keys, keys},
          0.125,
          causal};
}

TEST_CASE("cuDNN has an engine for each step of attention on an H100") {
  using enum DnnAttention::Step;
  const DnnAttention::Step step = GENERATE(inference, training, backward);
  const bool causal = GENERATE(false, true);
  CAPTURE(step, causal);
  CHECK_NOTHROW(plan_of(attention(f16, step, causal, 64), h100));
  CHECK_NOTHROW(plan_of(attention(bf16, step, causal, 128), h100));
  CHECK_THROWS_AS(plan_of(attention(bf16, step, causal, 20), h100), Unsupported);
}

TEST_CASE("cuBLASLt takes our descriptors, and only then is a GPU missed") {
  using Scales = FusedProduct::Scales;
  const auto [factors, result, scales] =
      GENERATE(table<DType, DType, Scales>({{f32, f32, Scales::none},
                                            {f64, f64, Scales::none},
                                            {bf16, bf16, Scales::none},
                                            {f8e4m3, bf16, Scales::whole},
                                            {f8e4m3, bf16, Scales::outer}}));
  const FusedProduct work{64,     128,  256,   {factors, false, 256}, {factors, true, 256},
                          result, true, scales};
  CHECK_THROWS_WITH(plan_of(work), ContainsSubstring("no NVIDIA driver"));
}

}  // namespace
}  // namespace opbench::gpu
