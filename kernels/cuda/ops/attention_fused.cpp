// Attention in f16 and bf16 by cuDNN's fused kernels, on the tensors where they lie.
#include "kernels/common/attention_shape.hpp"
#include "kernels/cuda/libraries/dnn.hpp"
#include "kernels/cuda/libraries/library_call.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

using enum DnnAttention::Role;
using Step = DnnAttention::Step;
using Addresses = std::array<void*, roles>;

Strided packed(const std::vector<std::int64_t>& sizes) {
  return {sizes, {sizes[1] * sizes[2] * sizes[3], sizes[2] * sizes[3], sizes[3], 1}};
}

/// With four dimensions. cuDNN moves rows 16 bytes at a time.
Strided strided(const Tensor& tensor) {
  if (tensor.rank() > 4) throw Unsupported("cuDNN's attention has one batch dimension");
  std::vector<std::int64_t> sizes(4 - tensor.rank(), 1);
  sizes.insert(sizes.end(), tensor.shape().begin(), tensor.shape().end());
  Strided made = packed(sizes);
  for (std::size_t back = 1; back <= tensor.rank(); ++back) {
    std::int64_t& stride = made.strides[4 - back];
    if (sizes[4 - back] > 1) stride = tensor.strides()[tensor.rank() - back];
    if (back == 1 ? stride != 1 : stride <= 0 || stride % 8 != 0) {
      throw Unsupported("cuDNN's attention needs contiguous rows, a multiple of 16 bytes apart");
    }
  }
  return made;
}

DnnAttention work_of(const Problem& problem, Step step) {
  const AttentionShape shape(problem);
  DnnAttention work{problem.dtype(), step, {}, shape.scale, shape.causal};
  for (const auto role : {q, k, v}) {
    work.tensors.at(role) = strided(problem.input(role));
    const auto gradient = problem.gradient_of(role);
    work.tensors.at(std::size_t{dq} + role) =
        gradient ? strided(problem.output(*gradient)) : packed(work.tensors.at(role).sizes);
  }
  work.tensors[d_o] = strided(result_of(problem));
  std::vector<std::int64_t> sizes = work.tensors[d_o].sizes;
  work.tensors[o] = step == Step::inference ? work.tensors[d_o] : packed(sizes);
  sizes.back() = 1;
  work.tensors[statistics] = packed(sizes);
  return work;
}

Addresses inputs_of(const Call& call) {
  Addresses data{};
  for (const auto role : {q, k, v}) data.at(role) = address_of(call.input_tensor(role));
  return data;
}

void require_suited(const Problem& problem) {
  const AttentionShape shape(problem);
  if (shape.masked || shape.keys == 0 || shape.width == 0 || !(shape.scale > 0) ||
      result_of(problem).elements() == 0) {
    throw Unsupported("cuDNN is given no mask, no empty tensor and no scale below zero");
  }
  // PyTorch keeps the first from cuDNN too, and cuDNN 9.18 lists the second as a known issue.
  if (shape.keys == 1 || (shape.queries == 1 && shape.causal)) {
    throw Unsupported("cuDNN is given no lone key, and no lone causal query");
  }
}

Runner forward(const Problem& problem) {
  require_suited(problem);
  return [fused = LibraryCall(problem, work_of(problem, Step::inference))](const Call& call) {
    Addresses data = inputs_of(call);
    data[o] = address_of(call.output_tensor(0));
    fused(call, data);
  };
}

/// As autograd does, it keeps the forward pass's output and statistics.
class Backward {
 public:
  struct Kept {
    Workspace<std::uint16_t> output;
    Workspace<float> statistics;
  };

  explicit Backward(const Problem& problem)
      : forward_(problem, work_of(problem, Step::training)),
        backward_(problem, work_of(problem, Step::backward)),
        upstream_(problem.forward_input_count()) {
    for (const auto role : {q, k, v}) {
      outputs_.at(role) = problem.gradient_of(role);
      if (!outputs_.at(role))
        unwanted_.at(role) = Workspace<std::uint16_t>(problem.input(role).elements());
    }
  }

  Kept setup(const Call& call) const {
    const Tensor upstream = call.input_tensor(upstream_);
    Kept kept{Workspace<std::uint16_t>(upstream.elements()),
              Workspace<float>(upstream.elements() / upstream.shape().back())};
    forward_(call, addresses(call, kept));
    return kept;
  }

  void operator()(const Call& call, const Kept& kept) const {
    backward_(call, addresses(call, kept));
  }

 private:
  Addresses addresses(const Call& call, const Kept& kept) const {
    Addresses data = inputs_of(call);
    data[o] = kept.output.data();
    data[statistics] = kept.statistics.data();
    data[d_o] = address_of(call.input_tensor(upstream_));
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const std::optional<std::size_t> output = outputs_.at(i);
      data.at(dq + i) = output ? address_of(call.output_tensor(*output)) : unwanted_.at(i).data();
    }
    return data;
  }

  LibraryCall forward_;
  LibraryCall backward_;
  std::size_t upstream_;
  std::array<std::optional<std::size_t>, 3> outputs_;
  std::array<Workspace<std::uint16_t>, 3> unwanted_;  ///< cuDNN writes all three gradients.
};

}  // namespace

std::string why_unfused(const Problem& problem) {
  if (problem.dtype() != f16 && problem.dtype() != bf16) return "only f16 and bf16 are fused";
  try {
    require_suited(problem);
    if (problem.pass() == Pass::backward) {
      const Backward tried(problem);
    } else {
      forward(problem);
    }
  } catch (const Unsupported& refusal) {
    return refusal.what();
  }
  return "cuDNN declined";
}

void add_fused_attention(Backend& backend) {
  const char* const op = "scaled_dot_product_attention";
  backend.add(op, device, f16 | bf16, forward);
  const auto backward = [](const Problem& problem) {
    require_suited(problem);
    return Backward(problem);
  };
  backend.add(op, device, f16 | bf16, backward, Pass::backward);
}

}  // namespace opbench::gpu
