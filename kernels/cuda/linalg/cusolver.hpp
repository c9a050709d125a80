// Factorisations by cuSOLVER, and by cuBLAS for a batch of small matrices.
#pragma once

#include "kernels/cuda/gemm/cublas.hpp"

struct cusolverDnContext;

namespace opbench::gpu {

/// A batch of column-major matrices with no gaps, in device memory that copies share.
struct Matrices {
  Matrices() = default;
  Matrices(DType type, std::int64_t matrices, std::int64_t height, std::int64_t width);

  void* at(std::int64_t matrix) const {
    return elements.data() + (matrix * rows * columns * static_cast<std::int64_t>(size_of(dtype)));
  }
  BlasMatrix blas() const { return {elements.data(), dtype, 1, rows, rows * columns}; }

  DType dtype = f32;
  std::int64_t count = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  Workspace<char> elements;
  Workspace<void*> addresses;  ///< Of each matrix.
};

/// For batches like the one that it is made with, which is not empty. Its calls only queue work, so
/// nobody reads their reports of a singular matrix: the op has refused those.
class Solver {
 public:
  explicit Solver(const Matrices& a);

  /// Leaves the U of A = U^T U in the upper triangle, and anything below it.
  void cholesky(const Call& call, const Matrices& a) const;
  /// `pivots` has one number for each row of each matrix.
  void lu(const Call& call, const Matrices& a, int* pivots) const;
  /// Replaces b with A^-1 b or A^-T b.
  void solve(const Call& call, const Matrices& lu, const int* pivots, const Matrices& b,
             bool transposed = false) const;

 private:
  void use_stream(const Call& call) const;

  bool batched_;
  std::shared_ptr<cusolverDnContext> solver_;
  std::shared_ptr<cublasContext> blas_;
  int work_elements_ = 0;
  Workspace<double> work_;
  Workspace<int> reports_;
};

}  // namespace opbench::gpu
