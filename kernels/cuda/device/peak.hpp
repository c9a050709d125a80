#pragma once

#include <cublas_v2.h>

#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {

/// The device's best rate of arithmetic: a square GEMM.
class Peak {
 public:
  explicit Peak(cudaStream_t stream);
  void queue(DType dtype, double flops);

 private:
  cudaStream_t stream_;
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> handle_{nullptr, cublasDestroy};
  Workspace<std::byte> matrices_;
};

}  // namespace opbench::gpu
