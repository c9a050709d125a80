#include "kernels/cuda/device/peak.hpp"

#include <cmath>
#include <string>

#include "kernels/cuda/gemm/cublas.hpp"

namespace opbench::gpu {
namespace {

void require_success(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Unsupported(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

}  // namespace

Peak::Peak(cudaStream_t stream) : stream_(stream) {
  cublasHandle_t handle = nullptr;
  require_success(cublasCreate(&handle));
  handle_.reset(handle);
  require_success(cublasSetStream(handle, stream));
}

void Peak::queue(DType dtype, double flops) {
  const auto side = static_cast<int>(std::lround(std::cbrt(flops / 2)));
  const auto bytes = std::int64_t{side} * side * static_cast<std::int64_t>(size_of(dtype));
  if (matrices_.size() < 3 * bytes) {
    matrices_ = Workspace<std::byte>(3 * bytes);
    // Constant data draws the least power, so no kernel on real data runs at a higher clock.
    check(cudaMemsetAsync(matrices_.data(), 0, matrices_.bytes(), stream_), "cudaMemsetAsync");
  }
  const cudaDataType type = blas_type(dtype);
  const cublasComputeType_t compute = dtype == f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  const HostScalar one(1, dtype);
  const HostScalar zero(0, dtype);
  std::byte* a = matrices_.data();
  require_success(cublasGemmEx(handle_.get(), CUBLAS_OP_T, CUBLAS_OP_N, side, side, side,
                               one.address(), a, type, side, a + bytes, type, side, zero.address(),
                               a + 2 * bytes, type, side, compute, CUBLAS_GEMM_DEFAULT));
}

}  // namespace opbench::gpu
