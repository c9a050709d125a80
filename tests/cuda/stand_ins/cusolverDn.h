// The cuSOLVER calls that the kernels use, and cuBLAS's batched LU, on the host.
#pragma once

#include <cublas_v2.h>

enum cusolverStatus_t { CUSOLVER_STATUS_SUCCESS = 0 };
enum cublasFillMode_t { CUBLAS_FILL_MODE_UPPER = 1 };
using cusolverDnHandle_t = struct cusolverDnContext*;

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle);
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle);
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream);

namespace opbench::gpu::host {

template <class T>
struct Lapack {
  static cusolverStatus_t potrf_size(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, T* a,
                                     int lda, int* lwork);
  static cusolverStatus_t potrf(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, T* a,
                                int lda, T* work, int lwork, int* info);
  static cusolverStatus_t potrf_batched(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n,
                                        T** a, int lda, int* info, int count);
  static cusolverStatus_t getrf_size(cusolverDnHandle_t handle, int m, int n, T* a, int lda,
                                     int* lwork);
  static cusolverStatus_t getrf(cusolverDnHandle_t handle, int m, int n, T* a, int lda, T* work,
                                int* pivots, int* info);
  static cublasStatus_t getrf_batched(cublasHandle_t handle, int n, T* const* a, int lda,
                                      int* pivots, int* info, int count);
  static cusolverStatus_t getrs(cusolverDnHandle_t handle, cublasOperation_t trans, int n,
                                int sides, const T* a, int lda, const int* pivots, T* b, int ldb,
                                int* info);
  static cublasStatus_t getrs_batched(cublasHandle_t handle, cublasOperation_t trans, int n,
                                      int sides, const T* const* a, int lda, const int* pivots,
                                      T* const* b, int ldb, int* info, int count);
};

}  // namespace opbench::gpu::host

#define OPBENCH_LAPACK(letter, T)                                                          \
  inline constexpr auto cusolverDn##letter##potrf_bufferSize =                             \
      &opbench::gpu::host::Lapack<T>::potrf_size;                                          \
  inline constexpr auto cusolverDn##letter##potrf = &opbench::gpu::host::Lapack<T>::potrf; \
  inline constexpr auto cusolverDn##letter##potrfBatched =                                 \
      &opbench::gpu::host::Lapack<T>::potrf_batched;                                       \
  inline constexpr auto cusolverDn##letter##getrf_bufferSize =                             \
      &opbench::gpu::host::Lapack<T>::getrf_size;                                          \
  inline constexpr auto cusolverDn##letter##getrf = &opbench::gpu::host::Lapack<T>::getrf; \
  inline constexpr auto cusolverDn##letter##getrs = &opbench::gpu::host::Lapack<T>::getrs; \
  inline constexpr auto cublas##letter##getrfBatched =                                     \
      &opbench::gpu::host::Lapack<T>::getrf_batched;                                       \
  inline constexpr auto cublas##letter##getrsBatched =                                     \
      &opbench::gpu::host::Lapack<T>::getrs_batched;
OPBENCH_LAPACK(S, float)
OPBENCH_LAPACK(D, double)
#undef OPBENCH_LAPACK
