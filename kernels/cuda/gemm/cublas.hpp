// Matrix products by cuBLAS, for matrices in either storage order.
#pragma once

#include "kernels/cuda/runtime/runtime.hpp"

struct cublasContext;

namespace opbench::gpu {

cudaDataType blas_type(DType dtype);

/// Strides are in elements. A `batch_stride` of 0 gives every product the same operand.
struct BlasMatrix {
  const void* data;
  DType dtype;
  std::int64_t row_stride;
  std::int64_t column_stride;
  std::int64_t batch_stride = 0;

  BlasMatrix transposed() const { return {data, dtype, column_stride, row_stride, batch_stride}; }
  /// Whether cuBLAS can address it: its rows, or its columns, are contiguous and don't overlap.
  bool suits(std::int64_t rows, std::int64_t columns) const;
};

struct BlasSize {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  std::int64_t batch = 1;
};

/// A handle and its workspace, which copies share. Make it in `prepare`.
class Blas {
 public:
  explicit Blas(bool allow_tf32 = false);

  /// Queues c = alpha * a * b + beta * c on the call's stream; with a beta of 0, `c` is not read.
  /// `a` and `b` have one dtype. f16 and bf16 are summed in f32, and their `c` may be f32.
  /// i8 needs a `c` of i32, and factors that are contiguous along a depth that 4 divides.
  void gemm(const Call& call, const BlasSize& size, const BlasMatrix& a, const BlasMatrix& b,
            const BlasMatrix& c, double alpha = 1, double beta = 0) const;

 private:
  Workspace<char> workspace_;
  std::shared_ptr<cublasContext> handle_;
  bool allow_tf32_;
};

/// A factor as cuBLAS reads it: a double for f64 tensors, an int for i8, else a float.
class HostScalar {
 public:
  HostScalar(double value, DType dtype)
      : wide_(value),
        single_(static_cast<float>(value)),
        whole_(dtype == DType::i8 ? static_cast<std::int32_t>(value) : 0),
        dtype_(dtype) {}
  const void* address() const {
    if (dtype_ == DType::i8) return &whole_;
    return dtype_ == DType::f64 ? static_cast<const void*>(&wide_) : &single_;
  }

 private:
  double wide_;
  float single_;
  std::int32_t whole_;
  DType dtype_;
};

}  // namespace opbench::gpu
