#include "kernels/cuda/gemm/cudnn.hpp"

#ifdef OPBENCH_CUDNN
#include <cudnn.h>

#include <limits>

#include "kernels/cuda/gemm/cublas.hpp"

namespace opbench::gpu {
namespace {

constexpr std::size_t most_workspace = std::size_t{4} << 30;

void check_dnn(cudnnStatus_t status, const char* what) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  const std::string reason = std::string(what) + ": " + cudnnGetErrorString(status);
  if (status == CUDNN_STATUS_NOT_SUPPORTED) throw Unsupported(reason);
  throw std::runtime_error(reason);
}

template <class T>
std::shared_ptr<T> own(cudnnStatus_t (*create)(T**), cudnnStatus_t (*destroy)(T*)) {
  T* made = nullptr;
  check_dnn(create(&made), "making a cuDNN object");
  return {made, destroy};
}

cudnnDataType_t dnn_type(DType dtype) {
  if (dtype == f16) return CUDNN_DATA_HALF;
  if (dtype == bf16) return CUDNN_DATA_BFLOAT16;
  return dtype == f32 ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
}

/// cuDNN has no convolution along one axis, so that gets a second of size 1.
template <std::size_t N>
std::vector<int> ints(const std::array<std::int64_t, N>& values, const Convolution& conv) {
  std::vector<int> narrowed(values.begin(), values.end());
  if (conv.axes < 3) narrowed.erase(narrowed.end() - 3);
  return narrowed;
}

struct Descriptors {
  Descriptors(const Problem& problem, const std::array<Volume, 3>& volumes, bool channels_last)
      : dtype(problem.dtype()), exact_f32(dtype == f32 && !problem.attribute<bool>("allow_tf32")) {
    const Convolution conv(problem);
    for (const Volume& volume : volumes) {
      if (volume.elements() > std::numeric_limits<int>::max()) {
        throw Unsupported("cuDNN takes tensors of under 2^31 elements");
      }
    }
    const int rank = conv.axes < 3 ? 4 : 5;
    for (const std::size_t i : {0, 1}) {
      check_dnn(cudnnSetTensorNdDescriptor((i == 0 ? x : y).get(), dnn_type(dtype), rank,
                                           ints(volumes[i].sizes, conv).data(),
                                           ints(volumes[i].strides, conv).data()),
                "cudnnSetTensorNdDescriptor");
    }
    // The sizes come in this order whatever the format.
    check_dnn(cudnnSetFilterNdDescriptor(w.get(), dnn_type(dtype),
                                         channels_last ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW,
                                         rank, ints(volumes[2].sizes, conv).data()),
              "cudnnSetFilterNdDescriptor");
    check_dnn(cudnnSetConvolutionNdDescriptor(
                  convolution.get(), rank - 2, ints(conv.padding, conv).data(),
                  ints(conv.stride, conv).data(), ints(conv.dilation, conv).data(),
                  CUDNN_CROSS_CORRELATION, dnn_type(dtype == f64 ? f64 : f32)),
              "cudnnSetConvolutionNdDescriptor");
    check_dnn(cudnnSetConvolutionGroupCount(convolution.get(), static_cast<int>(conv.groups)),
              "cudnnSetConvolutionGroupCount");
    set_math(dtype == f64 ? CUDNN_DEFAULT_MATH : CUDNN_TENSOR_OP_MATH);
  }

  /// Every other math type lets f32 run as TF32.
  void set_math(cudnnMathType_t wanted) const {
    check_dnn(cudnnSetConvolutionMathType(convolution.get(), exact_f32 ? CUDNN_FMA_MATH : wanted),
              "cudnnSetConvolutionMathType");
  }

  DType dtype;
  bool exact_f32;
  std::shared_ptr<cudnnContext> handle = own(cudnnCreate, cudnnDestroy);
  std::shared_ptr<cudnnTensorStruct> x =
      own(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  std::shared_ptr<cudnnTensorStruct> y =
      own(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  std::shared_ptr<cudnnFilterStruct> w =
      own(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  std::shared_ptr<cudnnConvolutionStruct> convolution =
      own(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
};

/// cuDNN's three calls for one direction. Each takes two operands, the convolution and the result.
template <class Rank, class Measure, class Run>
struct Direction {
  Rank rank;
  Measure measure;
  Run run;
  std::array<std::size_t, 3> roles;
};

/// The first of cuDNN's ranking that is among the `plain` algorithms, which just sum the products.
/// The errors of Winograd's and the FFT's follow a whole tile's values, and can exceed the bound.
template <class Perf, class... Calls, class A, class B, class C>
DnnRunner choose(const Descriptors& d, const Direction<Calls...>& direction, A* a, B* b, C* c,
                 std::initializer_list<decltype(Perf::algo)> plain) {
  std::array<Perf, 32> ranking{};
  int count = 0;
  check_dnn(direction.rank(d.handle.get(), a, b, d.convolution.get(), c,
                           static_cast<int>(ranking.size()), &count, ranking.data()),
            "ranking cuDNN's algorithms");
  for (const Perf& perf : std::span(ranking).first(static_cast<std::size_t>(count))) {
    if (perf.status != CUDNN_STATUS_SUCCESS || std::ranges::count(plain, perf.algo) == 0) continue;
    // Those that vary from run to run add atomically, and so in the result's own dtype.
    if (size_of(d.dtype) == 2 && perf.determinism != CUDNN_DETERMINISTIC) continue;
    // This one would run f32 as f16.
    if (d.dtype == f32 && perf.mathType == CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION) continue;
    d.set_math(perf.mathType);
    std::size_t bytes = 0;
    if (direction.measure(d.handle.get(), a, b, d.convolution.get(), c, perf.algo, &bytes) !=
            CUDNN_STATUS_SUCCESS ||
        bytes > most_workspace) {
      continue;
    }
    return
        [=, algorithm = perf.algo, workspace = Workspace<char>(static_cast<std::int64_t>(bytes))](
            const Call& call, const std::array<void*, 3>& data) {
          const HostScalar one(1, d.dtype);
          const HostScalar zero(0, d.dtype);
          check_dnn(cudnnSetStream(d.handle.get(), stream_of(call)), "cudnnSetStream");
          check_dnn(direction.run(d.handle.get(), one.address(), a, data[direction.roles[0]], b,
                                  data[direction.roles[1]], d.convolution.get(), algorithm,
                                  workspace.data(), workspace.bytes(), zero.address(), c,
                                  data[direction.roles[2]]),
                    "cuDNN's convolution");
        };
  }
  throw Unsupported("cuDNN has no algorithm for this case that is exact enough");
}

template <class... Calls>
Direction<Calls...> direction_of(std::array<std::size_t, 3> roles, Calls... calls) {
  return {calls..., roles};
}

}  // namespace

DnnRunner prepare_dnn(const Problem& problem, const std::array<Volume, 3>& volumes,
                      bool channels_last, ConvolutionRole made) {
  const Descriptors d(problem, volumes, channels_last);
  if (made == ConvolutionRole::coarse) {
    return choose<cudnnConvolutionFwdAlgoPerf_t>(
        d,
        direction_of({0, 2, 1}, cudnnGetConvolutionForwardAlgorithm_v7,
                     cudnnGetConvolutionForwardWorkspaceSize, cudnnConvolutionForward),
        d.x.get(), d.w.get(), d.y.get(),
        {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
         CUDNN_CONVOLUTION_FWD_ALGO_GEMM});
  }
  if (made == ConvolutionRole::fine) {
    return choose<cudnnConvolutionBwdDataAlgoPerf_t>(
        d,
        direction_of({2, 1, 0}, cudnnGetConvolutionBackwardDataAlgorithm_v7,
                     cudnnGetConvolutionBackwardDataWorkspaceSize, cudnnConvolutionBackwardData),
        d.w.get(), d.y.get(), d.x.get(),
        {CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, CUDNN_CONVOLUTION_BWD_DATA_ALGO_1});
  }
  return choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
      d,
      direction_of({0, 1, 2}, cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                   cudnnGetConvolutionBackwardFilterWorkspaceSize, cudnnConvolutionBackwardFilter),
      d.x.get(), d.y.get(), d.w.get(),
      {CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1,
       CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3});
}

}  // namespace opbench::gpu

#else

namespace opbench::gpu {

DnnRunner prepare_dnn(const Problem& /*problem*/, const std::array<Volume, 3>& /*volumes*/,
                      bool /*channels_last*/, ConvolutionRole /*made*/) {
  throw Unsupported("the cuda back end was built without cuDNN, which convolutions need");
}

}  // namespace opbench::gpu

#endif
