// Textbook loops in the matrices' own precision, so they also try the bounds on unblocked methods.
#include <cusolverDn.h>

#include <cmath>

struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

namespace opbench::gpu::host {

template <class T>
struct ColumnMajor {
  ColumnMajor(T* elements, int rows, int leading) : data(elements), step(leading) {
    require(leading >= std::max(rows, 1), "cuSOLVER: a leading dimension is less than the rows");
  }
  T& operator()(int i, int j) const { return data[i + (j * step)]; }

  T* data;
  std::int64_t step;
};

namespace {

/// The routines that factor one matrix use a workspace of this many elements.
int work_for(int n) { return n + 3; }

cusolverDnContext on_stream_of(cublasHandle_t handle) {
  cusolverDnContext context;
  cublasGetStream(handle, &context.stream);
  return context;
}

}  // namespace

template <class T>
cusolverStatus_t Lapack<T>::potrf_size(cusolverDnHandle_t, cublasFillMode_t, int n, T*, int,
                                       int* lwork) {
  *lwork = work_for(n);
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T>
cusolverStatus_t Lapack<T>::potrf(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, T* a,
                                  int lda, T* work, int lwork, int* info) {
  require(lwork >= work_for(n), "cuSOLVER: the workspace is too small");
  std::fill_n(work, lwork, NAN);
  return potrf_batched(handle, uplo, n, &a, lda, info, 1);
}

template <class T>
cusolverStatus_t Lapack<T>::potrf_batched(cusolverDnHandle_t handle, cublasFillMode_t, int n, T** a,
                                          int lda, int* info, int count) {
  require_stream(handle->stream);
  for (int matrix = 0; matrix < count; ++matrix) {
    const ColumnMajor<T> u(a[matrix], n, lda);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i <= j; ++i) {
        T rest = u(i, j);
        for (int k = 0; k < i; ++k) rest -= u(k, i) * u(k, j);
        u(i, j) = i == j ? std::sqrt(rest) : rest / u(i, i);
        if (i < j) u(j, i) = NAN;  // The other triangle is a workspace.
      }
    }
    info[matrix] = 0;
  }
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T>
cusolverStatus_t Lapack<T>::getrf_size(cusolverDnHandle_t, int, int n, T*, int, int* lwork) {
  *lwork = work_for(n);
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T>
cusolverStatus_t Lapack<T>::getrf(cusolverDnHandle_t handle, int m, int n, T* a, int lda, T* work,
                                  int* pivots, int* info) {
  require_stream(handle->stream);
  require(m == n, "the stand-in factors square matrices");
  if (work != nullptr) std::fill_n(work, work_for(n), NAN);
  const ColumnMajor<T> lu(a, n, lda);
  for (int k = 0; k < n; ++k) {
    int pivot = k;
    for (int i = k; i < n; ++i) pivot = std::abs(lu(i, k)) > std::abs(lu(pivot, k)) ? i : pivot;
    pivots[k] = pivot + 1;
    for (int j = 0; j < n; ++j) std::swap(lu(k, j), lu(pivot, j));
    for (int i = k + 1; i < n; ++i) lu(i, k) /= lu(k, k);
    for (int j = k + 1; j < n; ++j) {
      for (int i = k + 1; i < n; ++i) lu(i, j) -= lu(i, k) * lu(k, j);
    }
  }
  *info = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t Lapack<T>::getrf_batched(cublasHandle_t handle, int n, T* const* a, int lda,
                                        int* pivots, int* info, int count) {
  cusolverDnContext context = on_stream_of(handle);
  for (int i = 0; i < count; ++i)
    getrf(&context, n, n, a[i], lda, nullptr, pivots + (i * n), info + i);
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cusolverStatus_t Lapack<T>::getrs(cusolverDnHandle_t handle, cublasOperation_t trans, int n,
                                  int sides, const T* a, int lda, const int* pivots, T* b, int ldb,
                                  int* info) {
  require_stream(handle->stream);
  const ColumnMajor<const T> lu(a, n, lda);
  const bool plain = trans == CUBLAS_OP_N;
  const auto at = [&](int i, int j) { return plain ? lu(i, j) : lu(j, i); };
  for (int side = 0; side < sides; ++side) {
    T* x = &ColumnMajor<T>(b, n, ldb)(0, side);
    for (int i = 0; plain && i < n; ++i) std::swap(x[i], x[pivots[i] - 1]);
    for (int j = 0; j < n; ++j) {
      const T known = x[j] /= plain ? 1 : lu(j, j);
      for (int i = j + 1; i < n; ++i) x[i] -= at(i, j) * known;
    }
    for (int j = n; j-- > 0;) {
      const T known = x[j] /= plain ? lu(j, j) : 1;
      for (int i = 0; i < j; ++i) x[i] -= at(i, j) * known;
    }
    for (int i = n; !plain && i-- > 0;) std::swap(x[i], x[pivots[i] - 1]);
  }
  *info = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t Lapack<T>::getrs_batched(cublasHandle_t handle, cublasOperation_t trans, int n,
                                        int sides, const T* const* a, int lda, const int* pivots,
                                        T* const* b, int ldb, int* info, int count) {
  cusolverDnContext context = on_stream_of(handle);
  for (int i = 0; i < count; ++i) {
    getrs(&context, trans, n, sides, a[i], lda, pivots + (i * n), b[i], ldb, info);
  }
  return CUBLAS_STATUS_SUCCESS;
}

template struct Lapack<float>;
template struct Lapack<double>;

}  // namespace opbench::gpu::host
