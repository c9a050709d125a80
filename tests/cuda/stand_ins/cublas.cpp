#include <cublas_v2.h>

#include "library_elements.hpp"

using namespace opbench;
using namespace opbench::gpu;

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  bool has_workspace = false;
};

namespace {

DType dtype_for(cudaDataType type) {
  if (type == CUDA_R_8I) return i8;
  if (type == CUDA_R_32I) return i32;
  if (type == CUDA_R_16F) return f16;
  if (type == CUDA_R_16BF) return bf16;
  return type == CUDA_R_32F ? f32 : f64;
}

/// One matrix of a batch, after its operation: `rows` by `columns`.
struct Operand {
  Operand(cublasOperation_t op, std::int64_t rows, std::int64_t columns, const void* data,
          DType dtype, std::int64_t first, std::int64_t leading, bool tf32)
      : down(op == CUBLAS_OP_N ? 1 : leading), across(op == CUBLAS_OP_N ? leading : 1) {
    host::require(leading >= std::max<std::int64_t>(1, op == CUBLAS_OP_N ? rows : columns),
                  "cuBLAS: a leading dimension is less than the stored rows");
    if (rows == 0 || columns == 0) return;
    values = host::read_elements(static_cast<const char*>(data) + first * size_of(dtype), dtype,
                                 (rows - 1) * down + (columns - 1) * across + 1, tf32);
  }

  std::int64_t down;
  std::int64_t across;
  std::vector<double> values;
};

}  // namespace

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "success"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  handle->math = mode;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  *stream = handle->stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  handle->has_workspace = false;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  host::require(reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0 && bytes >= 16 << 10,
                "cuBLAS: a workspace needs 16 KiB, aligned to 256 bytes");
  handle->has_workspace = true;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, std::int64_t m,
    std::int64_t n, std::int64_t k, const void* alpha, const void* a, cudaDataType a_type,
    std::int64_t lda, long long a_stride, const void* b, cudaDataType b_type, std::int64_t ldb,
    long long b_stride, const void* beta, void* c, cudaDataType c_type, std::int64_t ldc,
    long long c_stride, std::int64_t batch, cublasComputeType_t compute,
    cublasGemmAlgo_t /*algo*/) {
  const DType dtype = dtype_for(a_type);
  const bool narrow = size_of(dtype) == 2;
  const bool tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  host::require_stream(handle->stream);
  host::require(handle->has_workspace, "cuBLAS would allocate in the timed call");
  const bool whole = dtype == i8;
  host::require(!whole || (transa == CUBLAS_OP_T && transb == CUBLAS_OP_N && lda % 4 == 0 &&
                           ldb % 4 == 0 && reinterpret_cast<std::uintptr_t>(a) % 4 == 0 &&
                           reinterpret_cast<std::uintptr_t>(b) % 4 == 0),
                "cuBLAS: factors of i8 must lie along their depth, aligned to 4 bytes");
  host::require(
      a_type == b_type && (compute == CUBLAS_COMPUTE_32I) == whole &&
          (whole ? c_type == CUDA_R_32I : c_type == a_type || (narrow && c_type == CUDA_R_32F)) &&
          (compute == CUBLAS_COMPUTE_64F) == (dtype == f64) && (!tf32 || dtype == f32),
      "cuBLAS has no product of these types");
  host::require(!narrow || handle->math == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION,
                "cuBLAS may sum in the result's dtype");
  host::require(ldc >= std::max<std::int64_t>(m, 1), "cuBLAS: ldc is less than m");
  host::require(batch <= 1 || c_stride != 0, "cuBLAS: the results of a batch overlap");
  for (std::int64_t matrix = 0; matrix < batch; ++matrix) {
    const Operand left(transa, m, k, a, dtype, matrix * a_stride, lda, tf32);
    const Operand right(transb, k, n, b, dtype, matrix * b_stride, ldb, tf32);
    const double* x = left.values.data();
    const double* y = right.values.data();
    for (std::int64_t j = 0; j < n; ++j) {
      for (std::int64_t i = 0; i < m; ++i) {
        double sum = 0;
        for (std::int64_t p = 0; p < k; ++p) {
          sum += x[i * left.down + p * left.across] * y[p * right.down + j * right.across];
        }
        host::blend(c, dtype_for(c_type), matrix * c_stride + j * ldc + i, sum, alpha, beta);
      }
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}
