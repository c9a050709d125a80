#include "kernels/cuda/libraries/blas_lt.hpp"

#include <cublasLt.h>

#include "kernels/cuda/gemm/cublas.hpp"

namespace opbench::gpu {
namespace {

/// What NVIDIA recommends for Hopper.
constexpr std::uint64_t most_workspace = 32 << 20;

void require(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(what) + ": " + cublasLtGetStatusString(status));
}

template <class T, class... Parameters, class... Arguments>
std::shared_ptr<T> own(cublasStatus_t (*create)(T**, Parameters...), cublasStatus_t (*destroy)(T*),
                       Arguments... arguments) {
  T* made = nullptr;
  require(create(&made, arguments...), "making a cuBLASLt descriptor");
  return {made, destroy};
}

cublasLtHandle_t handle() {
  static auto* const only = [] {
    cublasLtHandle_t made = nullptr;
    require_gpu();
    require(cublasLtCreate(&made), "cublasLtCreate");
    return made;
  }();
  return only;
}

/// cuBLASLt's matrices have contiguous columns, so it works out c's transpose: its first factor is
/// b's transpose, and its second is a's.
class Descriptors {
 public:
  explicit Descriptors(const FusedProduct& work)
      : sums(work.result == f64 ? f64 : f32),
        product(own(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, compute_type(work),
                    blas_type(sums))),
        first(layout_of(work.right, work.columns, work.depth)),
        second(layout_of(work.left, work.depth, work.rows)),
        result(layout_of({work.result, false, work.columns}, work.columns, work.rows)),
        work_(work) {
    set<std::int32_t>(CUBLASLT_MATMUL_DESC_TRANSA,
                      work.right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    set<std::int32_t>(CUBLASLT_MATMUL_DESC_TRANSB,
                      work.left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (work.has_bias) {
      set<std::uint32_t>(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      set<std::int32_t>(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, blas_type(work.result));
    }
    if (work.scales != FusedProduct::Scales::outer) return;
    for (const auto mode : {CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_DESC_B_SCALE_MODE}) {
      set<std::int32_t>(mode, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
    }
  }

  void aim(const void* bias, const void* a_scale, const void* b_scale) const {
    if (work_.has_bias) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    if (work_.scales == FusedProduct::Scales::none) return;
    set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, b_scale);
    set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, a_scale);
  }

  using Layout = std::shared_ptr<cublasLtMatrixLayoutOpaque_t>;
  DType sums;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> product;
  Layout first;
  Layout second;
  Layout result;

 private:
  static cublasComputeType_t compute_type(const FusedProduct& work) {
    if (work.result == f64) return CUBLAS_COMPUTE_64F;
    return work.left.dtype == f32 && work.allow_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                     : CUBLAS_COMPUTE_32F;
  }

  static Layout layout_of(const FusedProduct::Factor& factor, std::int64_t rows,
                          std::int64_t columns) {
    if (factor.transposed) std::swap(rows, columns);
    return own(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, blas_type(factor.dtype),
               static_cast<std::uint64_t>(rows), static_cast<std::uint64_t>(columns), factor.step);
  }

  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) const {
    require(cublasLtMatmulDescSetAttribute(product.get(), attribute,
                                           static_cast<const void*>(&value), sizeof value),
            "cublasLtMatmulDescSetAttribute");
  }

  FusedProduct work_;
};

std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> preferences() {
  const auto made = own(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    require(cublasLtMatmulPreferenceSetAttribute(made.get(), attribute, &value, sizeof value),
            "cublasLtMatmulPreferenceSetAttribute");
  };
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, most_workspace);
  // Otherwise a product that is split along its depth may add the parts in the result's dtype.
  set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
      std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  for (const auto operand :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    set(operand, std::uint32_t{LibraryPlan::alignment});
  }
  return made;
}

}  // namespace

LibraryPlan plan_of(const FusedProduct& work) {
  using enum FusedProduct::Role;
  const Descriptors d(work);
  // The ranking looks at these addresses, and reads nothing from them.
  alignas(LibraryPlan::alignment) static const char somewhere = 0;
  d.aim(&somewhere, &somewhere, &somewhere);
  const auto wishes = preferences();
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle(), d.product.get(), d.first.get(), d.second.get(), d.result.get(), d.result.get(),
      wishes.get(), 1, &best, &found);
  if (status != CUBLAS_STATUS_SUCCESS || found == 0) {
    throw Unsupported(std::string("cuBLASLt has no kernel: ") + cublasLtGetStatusString(status));
  }
  return {"cuBLASLt", static_cast<std::int64_t>(best.workspaceSize),
          [d, best](cudaStream_t stream, std::span<void* const> data, void* workspace) {
            const HostScalar one(1, d.sums);
            const HostScalar zero(0, d.sums);
            d.aim(data[bias], data[a_scale], data[b_scale]);
            require(cublasLtMatmul(handle(), d.product.get(), one.address(), data[b], d.first.get(),
                                   data[a], d.second.get(), zero.address(), data[c], d.result.get(),
                                   data[c], d.result.get(), &best.algo, workspace,
                                   best.workspaceSize, stream),
                    "cublasLtMatmul");
          }};
}

}  // namespace opbench::gpu
