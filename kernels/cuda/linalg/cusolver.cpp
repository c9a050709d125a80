#include "kernels/cuda/linalg/cusolver.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <limits>

namespace opbench::gpu {
namespace {

/// Above this order one matrix can occupy the GPU, and cuBLAS's batched routines are not for it.
constexpr std::int64_t largest_batched = 512;

/// Success is 0 in both libraries.
void check_status(int status, const char* what) {
  if (status == 0) return;
  throw std::runtime_error(std::string(what) + " failed with status " + std::to_string(status));
}

/// Calls `use(zero, routine)` with the dtype's own routine, and checks what it returns.
template <class Single, class Double, class Use>
void run(const char* what, DType dtype, Single* for_f32, Double* for_f64, const Use& use) {
  check_status(dtype == f32 ? use(float{}, for_f32) : use(double{}, for_f64), what);
}

template <class T>
T* typed(const Matrices& m, std::int64_t matrix) {
  return static_cast<T*>(m.at(matrix));
}

template <class T>
T** listed(const Matrices& m) {
  return reinterpret_cast<T**>(m.addresses.data());
}

}  // namespace

Matrices::Matrices(DType type, std::int64_t matrices, std::int64_t height, std::int64_t width)
    : dtype(type), count(matrices), rows(height), columns(width) {
  if (std::max(count, rows * columns) > std::numeric_limits<int>::max()) {
    throw Unsupported("cuSOLVER's matrices and batches end at 2^31 elements");
  }
  elements = Workspace<char>(count * rows * columns * static_cast<std::int64_t>(size_of(dtype)));
  std::vector<void*> starts(count);
  for (std::int64_t i = 0; i < count; ++i) starts[i] = at(i);
  addresses = Workspace<void*>(starts);
}

Solver::Solver(const Matrices& a)
    : batched_(a.count > 1 && a.rows <= largest_batched), reports_(a.count) {
  cusolverDnHandle_t solver = nullptr;
  check_status(cusolverDnCreate(&solver), "cusolverDnCreate");
  solver_.reset(solver, [](cusolverDnHandle_t made) { cusolverDnDestroy(made); });
  if (batched_) {
    cublasHandle_t blas = nullptr;
    check_status(cublasCreate(&blas), "cublasCreate");
    blas_.reset(blas, [](cublasHandle_t made) { cublasDestroy(made); });
    return;
  }
  const int n = static_cast<int>(a.rows);
  int for_lu = 0;
  run("potrf_bufferSize", a.dtype, cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize,
      [&]<class T>(T, auto size) {
        return size(solver, CUBLAS_FILL_MODE_UPPER, n, typed<T>(a, 0), n, &work_elements_);
      });
  run("getrf_bufferSize", a.dtype, cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize,
      [&]<class T>(T, auto size) { return size(solver, n, n, typed<T>(a, 0), n, &for_lu); });
  work_elements_ = std::max(work_elements_, for_lu);
  work_ = Workspace<double>(work_elements_);
}

void Solver::use_stream(const Call& call) const {
  check_status(cusolverDnSetStream(solver_.get(), stream_of(call)), "cusolverDnSetStream");
  if (blas_) check_status(cublasSetStream(blas_.get(), stream_of(call)), "cublasSetStream");
}

void Solver::cholesky(const Call& call, const Matrices& a) const {
  use_stream(call);
  const int n = static_cast<int>(a.rows);
  if (batched_) {
    return run("potrfBatched", a.dtype, cusolverDnSpotrfBatched, cusolverDnDpotrfBatched,
               [&]<class T>(T, auto potrf) {
                 return potrf(solver_.get(), CUBLAS_FILL_MODE_UPPER, n, listed<T>(a), n,
                              reports_.data(), static_cast<int>(a.count));
               });
  }
  for (std::int64_t i = 0; i < a.count; ++i) {
    run("potrf", a.dtype, cusolverDnSpotrf, cusolverDnDpotrf, [&]<class T>(T, auto potrf) {
      return potrf(solver_.get(), CUBLAS_FILL_MODE_UPPER, n, typed<T>(a, i), n,
                   reinterpret_cast<T*>(work_.data()), work_elements_, reports_.data());
    });
  }
}

void Solver::lu(const Call& call, const Matrices& a, int* pivots) const {
  use_stream(call);
  const int n = static_cast<int>(a.rows);
  if (batched_) {
    return run("getrfBatched", a.dtype, cublasSgetrfBatched, cublasDgetrfBatched,
               [&]<class T>(T, auto getrf) {
                 return getrf(blas_.get(), n, listed<T>(a), n, pivots, reports_.data(),
                              static_cast<int>(a.count));
               });
  }
  for (std::int64_t i = 0; i < a.count; ++i) {
    run("getrf", a.dtype, cusolverDnSgetrf, cusolverDnDgetrf, [&]<class T>(T, auto getrf) {
      return getrf(solver_.get(), n, n, typed<T>(a, i), n, reinterpret_cast<T*>(work_.data()),
                   pivots + (i * n), reports_.data());
    });
  }
}

void Solver::solve(const Call& call, const Matrices& lu, const int* pivots, const Matrices& b,
                   bool transposed) const {
  use_stream(call);
  const int n = static_cast<int>(lu.rows);
  const int sides = static_cast<int>(b.columns);
  const cublasOperation_t operation = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  if (batched_) {
    int on_host = 0;  // This routine alone reports to the host's memory.
    return run("getrsBatched", lu.dtype, cublasSgetrsBatched, cublasDgetrsBatched,
               [&]<class T>(T, auto getrs) {
                 return getrs(blas_.get(), operation, n, sides, listed<T>(lu), n, pivots,
                              listed<T>(b), n, &on_host, static_cast<int>(lu.count));
               });
  }
  for (std::int64_t i = 0; i < lu.count; ++i) {
    run("getrs", lu.dtype, cusolverDnSgetrs, cusolverDnDgetrs, [&]<class T>(T, auto getrs) {
      return getrs(solver_.get(), operation, n, sides, typed<T>(lu, i), n, pivots + (i * n),
                   typed<T>(b, i), n, reports_.data());
    });
  }
}

}  // namespace opbench::gpu
