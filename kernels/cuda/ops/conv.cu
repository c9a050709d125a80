// Convolutions and their transposes: cuDNN on packed tensors, and the bias by kernels of our own.
#include "kernels/common/convolution.hpp"
#include "kernels/cuda/gemm/transfer.hpp"
#include "kernels/cuda/libraries/dnn.hpp"
#include "kernels/cuda/libraries/library_call.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

/// Each block sums a slice of the positions of `width` channels, which is 1 unless they are last.
template <class T>
struct ChannelSums {
  static constexpr int threads = 256;
  const T* x;
  Wide<T>* sums;  ///< By slice, then by channel.
  Indexer<1> positions;
  std::int64_t channels;
  std::int64_t channel_stride;
  std::int64_t slices;
  int width;

  __device__ void operator()(const Block& block) const {
    auto& parts = shared<std::array<Wide<T>, threads>>();
    const std::int64_t first = block.index() / slices * width;
    const std::int64_t slice = block.index() % slices;
    const int height = threads / width;
    block.each([&](int thread) {
      const std::int64_t channel = first + thread % width;
      Wide<T> sum = 0;
      if (channel < channels) {
#pragma unroll 4
        for (std::int64_t i = slice * height + thread / width; i < positions.count();
             i += slices * height) {
          sum += wide(x[channel * channel_stride + positions.offset(i)]);
        }
      }
      parts[thread] = sum;
    });
    for (int half = threads / 2; half >= width; half /= 2) {
      block.each([&](int thread) {
        if (thread < half) parts[thread] += parts[thread + half];
      });
    }
    block.each_unsynced([&](int thread) {
      if (thread < width && first + thread < channels) {
        sums[slice * channels + first + thread] = parts[thread];
      }
    });
  }
};

template <class T>
struct SumSlices {
  const Wide<T>* sums;
  T* y;
  std::int64_t channels;
  std::int64_t slices;

  __device__ void operator()(std::int64_t channel) const {
    Wide<T> sum = 0;
    for (std::int64_t slice = 0; slice < slices; ++slice) sum += sums[slice * channels + channel];
    y[channel] = narrow<T>(sum);
  }
};

template <class T>
Runner bias_gradient(const Problem& problem, std::size_t output) {
  const Volume x = Convolution(problem).volume(problem.upstream());
  ChannelSums<T> kernel{};
  for (const std::size_t d : {4, 3, 2, 0}) kernel.positions.add_outer(x.sizes[d], {x.strides[d]});
  kernel.channels = x.sizes[1];
  kernel.channel_stride = x.strides[1];
  kernel.width = x.strides[1] == 1 && x.sizes[1] > 1 ? warp_size : 1;
  const std::int64_t groups = divide_up(kernel.channels, kernel.width);
  kernel.slices = std::min(divide_up(8 * multiprocessors(), groups),
                           divide_up(kernel.positions.count() * kernel.width, 16 * kernel.threads));
  const Workspace<Wide<T>> sums(kernel.slices * kernel.channels);
  return [=, input = problem.forward_input_count()](const Call& call) {
    ChannelSums<T> bound = kernel;
    bound.x = call.input_tensor(input).data<const T>();
    bound.sums = sums.data();
    launch(call, groups * kernel.slices, bound);
    launch_each(call, kernel.channels,
                SumSlices<T>{sums.data(), call.output_tensor(output).data<T>(), kernel.channels,
                             kernel.slices});
  };
}

Runner add_bias(const Problem& problem) {
  const Volume y = Convolution(problem).volume(problem.output(0));
  std::vector<TransferAxis> axes;
  axes.reserve(y.sizes.size());
  for (std::size_t d = 0; d < y.sizes.size(); ++d) {
    axes.push_back({y.sizes[d], y.strides[d], d == 1 ? problem.input(2).strides()[0] : 0});
  }
  return [transfer = make_transfer(problem.dtype(), axes, 1, true)](const Call& call) {
    transfer(call, address_of(call.output_tensor(0)), address_of(call.input_tensor(2)));
  };
}

/// A tensor as cuDNN sees it: where it lies if it is already packed so, and otherwise a copy, which
/// unlike `moving::Packed`'s may be padded with zeros.
class DnnTensor {
 public:
  DnnTensor(DType dtype, const Volume& given, const Volume& packed, bool is_output)
      : padded_(given.sizes != packed.sizes) {
    std::vector<TransferAxis> axes;
    bool same = !padded_;
    for (std::size_t d = 0; d < given.sizes.size(); ++d) {
      same = same && (given.sizes[d] == 1 || given.strides[d] == packed.strides[d]);
      axes.push_back({given.sizes[d], packed.strides[d], given.strides[d]});
      if (is_output) std::swap(axes.back().to, axes.back().from);
    }
    if (same) return;
    copy_ = Workspace<char>(packed.elements() * static_cast<std::int64_t>(size_of(dtype)));
    transfer_ = make_transfer(dtype, axes);
  }

  void* at(const Tensor& tensor) const { return transfer_ ? copy_.data() : address_of(tensor); }
  void* read(const Call& call, const Tensor& input) const {
    if (padded_) fill_bytes(call, copy_.data(), 0, copy_.bytes());
    if (transfer_) transfer_(call, copy_.data(), address_of(input));
    return at(input);
  }
  void write(const Call& call, const Tensor& output) const {
    if (transfer_) transfer_(call, address_of(output), copy_.data());
  }

 private:
  bool padded_;
  Workspace<char> copy_;
  Transfer transfer_;
};

DnnConvolution work_of(const Problem& problem, const std::array<Volume, 3>& volumes,
                       ConvolutionRole made) {
  const Convolution conv(problem);
  // cuDNN has no convolution along one axis, so that gets a second of size 1.
  const auto listed = [&](const auto& values) {
    std::vector<std::int64_t> list(values.begin(), values.end());
    if (conv.axes < 3) list.erase(list.end() - 3);
    return list;
  };
  DnnConvolution work{problem.dtype(),
                      problem.attribute<bool>("allow_tf32"),
                      made,
                      {},
                      listed(conv.padding),
                      listed(conv.stride),
                      listed(conv.dilation)};
  for (std::size_t role = 0; role < volumes.size(); ++role) {
    work.tensors.at(role) = {listed(volumes.at(role).sizes), listed(volumes.at(role).strides)};
  }
  return work;
}

/// The output or the gradients, but for the bias.
class Convolve {
 public:
  Convolve(const Problem& problem, bool channels_last) {
    const Convolution conv(problem);
    const bool backward = problem.pass() == Pass::backward;
    const std::size_t in = conv.transposed ? coarse : fine;
    const std::size_t out = conv.transposed ? fine : coarse;
    std::array<Volume, 3> given;
    given[in] = conv.volume(problem.input(0));
    given[out] = conv.volume(result_of(problem));
    given[filter] = conv.volume(problem.input(1));
    const std::array<Volume, 3> packed = pack(conv, given, channels_last);

    const auto read = [&](std::size_t role, std::size_t input) {
      inputs_.push_back({role, input, {problem.dtype(), given[role], packed[role], false}});
    };
    const auto make = [&](std::size_t role, std::size_t output) {
      runners_.emplace_back(problem, work_of(problem, packed, static_cast<ConvolutionRole>(role)));
      const Volume volume = conv.volume(problem.output(output));
      outputs_.push_back({role, output, {problem.dtype(), volume, packed[role], true}});
    };
    if (!backward) {
      make(out, 0);
      read(in, 0);
      read(filter, 1);
      return;
    }
    if (const auto output = problem.gradient_of(0)) {
      make(in, *output);
      read(filter, 1);
    }
    if (const auto output = problem.gradient_of(1)) {
      make(filter, *output);
      read(in, 0);
    }
    if (!outputs_.empty()) read(out, problem.forward_input_count());
  }

  void operator()(const Call& call) const {
    std::array<void*, 3> inputs{};
    for (const Use& use : inputs_) {
      inputs[use.role] = use.staged.read(call, call.input_tensor(use.tensor));
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const Use& use = outputs_[i];
      std::array<void*, 3> data = inputs;
      data[use.role] = use.staged.at(call.output_tensor(use.tensor));
      runners_[i](call, data);
      use.staged.write(call, call.output_tensor(use.tensor));
    }
  }

 private:
  static constexpr auto fine = static_cast<std::size_t>(ConvolutionRole::fine);
  static constexpr auto coarse = static_cast<std::size_t>(ConvolutionRole::coarse);
  static constexpr auto filter = static_cast<std::size_t>(ConvolutionRole::filter);

  struct Use {
    std::size_t role;
    std::size_t tensor;
    DnnTensor staged;
  };

  static std::array<Volume, 3> pack(const Convolution& conv, std::array<Volume, 3> volumes,
                                    bool channels_last) {
    // cuDNN derives the coarse sizes, and an `output_padding` as large as the stride adds to them.
    for (std::size_t d = 0; d < 3; ++d) {
      const std::size_t axis = Volume::first_axis + d;
      const std::int64_t reach = (volumes[filter].sizes[axis] - 1) * conv.dilation[d] + 1;
      volumes[coarse].sizes[axis] =
          (volumes[fine].sizes[axis] + 2 * conv.padding[d] - reach) / conv.stride[d] + 1;
    }
    using Order = std::array<std::size_t, 5>;
    for (Volume& volume : volumes) {
      std::int64_t stride = 1;
      for (const std::size_t d : channels_last ? Order{1, 4, 3, 2, 0} : Order{4, 3, 2, 1, 0}) {
        volume.strides[d] = stride;
        stride *= volume.sizes[d];
      }
    }
    return volumes;
  }

  std::vector<Use> inputs_;
  std::vector<Use> outputs_;
  std::vector<LibraryCall> runners_;
};

Runner prepare(const Problem& problem) {
  const bool backward = problem.pass() == Pass::backward;
  const Tensor result = result_of(problem);
  if (result.elements() == 0) return zero_outputs;
  const Convolve convolve(problem, !result.contiguous());
  Runner bias;
  if (!backward && Convolution(problem).has_bias) bias = add_bias(problem);
  if (const auto output = backward ? problem.gradient_of(2) : std::nullopt) {
    bias =
        with_float(problem.dtype(), [&]<class T>(T) { return bias_gradient<T>(problem, *output); });
  }
  return [convolve, bias](const Call& call) {
    convolve(call);
    if (bias) bias(call);
  };
}

}  // namespace

void add_conv(Backend& backend) {
  for (const char* op : convolution_ops) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
      backend.add(op, device, floats, prepare, pass);
    }
  }
}

}  // namespace opbench::gpu
