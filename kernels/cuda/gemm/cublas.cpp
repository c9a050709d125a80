#include "kernels/cuda/gemm/cublas.hpp"

#include <cublas_v2.h>

namespace opbench::gpu {
namespace {

/// What NVIDIA recommends for Hopper. The host build's stand-in uses none of it.
constexpr std::int64_t workspace_bytes = device == Device::cuda ? 32 << 20 : 16 << 10;

void check_blas(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(what) + ": " + cublasGetStatusString(status));
}

/// The leading dimension, if the matrix is in cuBLAS's own order, with contiguous columns.
std::optional<std::int64_t> leading(const BlasMatrix& m, std::int64_t rows, std::int64_t columns) {
  if (rows > 1 && columns > 0 && m.row_stride != 1) return std::nullopt;
  if (columns <= 1 || rows == 0) return std::max<std::int64_t>(rows, 1);
  if (m.column_stride < rows) return std::nullopt;
  return m.column_stride;
}

std::pair<cublasOperation_t, std::int64_t> operand(const BlasMatrix& m, std::int64_t rows,
                                                   std::int64_t columns) {
  if (const auto step = leading(m, rows, columns)) return {CUBLAS_OP_N, *step};
  return {CUBLAS_OP_T, leading(m.transposed(), columns, rows).value()};
}

}  // namespace

cudaDataType blas_type(DType dtype) {
  if (dtype == i8) return CUDA_R_8I;
  if (dtype == i32) return CUDA_R_32I;
  if (dtype == f8e4m3) return CUDA_R_8F_E4M3;
  if (dtype == f8e5m2) return CUDA_R_8F_E5M2;
  if (dtype == f16) return CUDA_R_16F;
  if (dtype == bf16) return CUDA_R_16BF;
  return dtype == f32 ? CUDA_R_32F : CUDA_R_64F;
}

bool BlasMatrix::suits(std::int64_t rows, std::int64_t columns) const {
  return leading(*this, rows, columns) || leading(transposed(), columns, rows);
}

Blas::Blas(bool allow_tf32) : workspace_(workspace_bytes), allow_tf32_(allow_tf32) {
  cublasHandle_t handle = nullptr;
  check_blas(cublasCreate(&handle), "cublasCreate");
  handle_.reset(handle, [](cublasHandle_t made) { cublasDestroy(made); });
  // Otherwise a product that is split along its depth may add the parts in f16 or bf16.
  check_blas(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
             "cublasSetMathMode");
}

void Blas::gemm(const Call& call, const BlasSize& size, const BlasMatrix& a, const BlasMatrix& b,
                const BlasMatrix& c, double alpha, double beta) const {
  const auto [m, n, k, batch] = size;
  if (m == 0 || n == 0 || batch == 0) return;
  if (!a.suits(m, k) || !b.suits(k, n) || !c.suits(m, n)) {
    throw std::logic_error("cuBLAS was given a matrix with neither rows nor columns contiguous");
  }
  const auto ldc = leading(c, m, n);
  if (!ldc) {
    return gemm(call, {n, m, k, batch}, b.transposed(), a.transposed(), c.transposed(), alpha,
                beta);
  }
  // In this order, since setting the stream discards the workspace.
  check_blas(cublasSetStream(handle_.get(), stream_of(call)), "cublasSetStream");
  check_blas(cublasSetWorkspace(handle_.get(), workspace_.data(), workspace_.bytes()),
             "cublasSetWorkspace");
  cublasComputeType_t compute = a.dtype == f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  if (a.dtype == f32 && allow_tf32_) compute = CUBLAS_COMPUTE_32F_FAST_TF32;
  if (a.dtype == i8) compute = CUBLAS_COMPUTE_32I;
  const auto [op_a, lda] = operand(a, m, k);
  const auto [op_b, ldb] = operand(b, k, n);
  const HostScalar times(alpha, a.dtype);
  const HostScalar kept(beta, a.dtype);
  void* const result = const_cast<void*>(c.data);
  if (batch == 1) {
    return check_blas(
        cublasGemmEx_64(handle_.get(), op_a, op_b, m, n, k, times.address(), a.data,
                        blas_type(a.dtype), lda, b.data, blas_type(b.dtype), ldb, kept.address(),
                        result, blas_type(c.dtype), *ldc, compute, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
  }
  check_blas(cublasGemmStridedBatchedEx_64(handle_.get(), op_a, op_b, m, n, k, times.address(),
                                           a.data, blas_type(a.dtype), lda, a.batch_stride, b.data,
                                           blas_type(b.dtype), ldb, b.batch_stride, kept.address(),
                                           result, blas_type(c.dtype), *ldc, c.batch_stride, batch,
                                           compute, CUBLAS_GEMM_DEFAULT),
             "cublasGemmStridedBatchedEx");
}

}  // namespace opbench::gpu
