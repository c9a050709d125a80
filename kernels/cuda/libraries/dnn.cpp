#include "kernels/cuda/libraries/dnn.hpp"

#ifdef OPBENCH_CUDNN
#include <cudnn_frontend.h>

namespace opbench::gpu {
namespace {

namespace fe = cudnn_frontend;
using Node = std::shared_ptr<fe::graph::Tensor_attributes>;
using Note = fe::NumericalNote_t;

constexpr std::int64_t most_workspace = std::int64_t{4} << 30;

void require(cudnnStatus_t status, const char* what) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  const std::string reason = std::string(what) + ": " + cudnnGetErrorString(status);
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) throw Unsupported(reason);
  throw std::runtime_error(reason);
}

/// Nothing has run yet, so whatever goes wrong is a refusal.
void decline_unless(fe::error_t outcome) {
  constexpr std::size_t longest = 1500;
  if (outcome.is_bad()) throw Unsupported("cuDNN: " + outcome.get_message().substr(0, longest));
}

/// It takes milliseconds to make, so a process has one.
cudnnHandle_t handle() {
  static auto* const only = [] {
    cudnnHandle_t made = nullptr;
    require(cudnnCreate(&made), "cudnnCreate");
    return made;
  }();
  return only;
}

fe::DataType_t type_of(DType dtype) {
  if (dtype == f16) return fe::DataType_t::HALF;
  if (dtype == bf16) return fe::DataType_t::BFLOAT16;
  return dtype == f32 ? fe::DataType_t::FLOAT : fe::DataType_t::DOUBLE;
}

/// A tensor's id is one more than its place among `tensors`.
class Builder {
 public:
  Builder(DType dtype, std::span<const Strided> tensors) : tensors_(tensors) {
    const fe::DataType_t sums = type_of(dtype == f64 ? f64 : f32);
    graph_->set_io_data_type(type_of(dtype));
    graph_->set_intermediate_data_type(sums).set_compute_data_type(sums);
  }

  fe::graph::Graph* operator->() const { return graph_.get(); }

  Node input(std::size_t place) { return placed(graph_->tensor({}), place); }
  Node output(const Node& node, std::size_t place) {
    node->set_output(true);
    return placed(node, place);
  }

  /// The first of cuDNN's ranking that has none of these notes.
  LibraryPlan finish(const std::vector<Note>& barred, std::string_view other_gpu,
                     bool builds = true) && {
    decline_unless(graph_->validate());
    if (other_gpu.empty()) {
      decline_unless(graph_->build_operation_graph(handle()));
    } else {
      const auto gpu = std::make_shared<fe::DeviceProperties>();
      decline_unless(gpu->deserialize({other_gpu.begin(), other_gpu.end()}));
      decline_unless(graph_->set_device_properties(gpu).build_operation_graph());
    }
    decline_unless(graph_->create_execution_plans({fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}));
    graph_->deselect_numeric_notes(barred).deselect_workspace_greater_than(most_workspace);
    decline_unless(graph_->check_support());
    LibraryPlan plan;
    if (!builds) return plan;
    decline_unless(graph_->build_plans());
    decline_unless(graph_->get_plan_name(plan.name));
    plan.name.insert(0, "cuDNN ");
    decline_unless(graph_->get_workspace_size(plan.workspace_bytes));
    plan.queue = [graph = graph_, places = places_](cudaStream_t stream,
                                                    std::span<void* const> data, void* workspace) {
      std::unordered_map<std::int64_t, void*> by_id;
      for (const std::size_t place : places) by_id[id_of(place)] = data[place];
      require(cudnnSetStream(handle(), stream), "cudnnSetStream");
      if (fe::error_t outcome = graph->execute(handle(), by_id, workspace); outcome.is_bad()) {
        throw std::runtime_error("cuDNN: " + outcome.get_message());
      }
    };
    return plan;
  }

 private:
  static std::int64_t id_of(std::size_t place) { return static_cast<std::int64_t>(place) + 1; }

  Node placed(Node node, std::size_t place) {
    node->set_uid(id_of(place)).set_dim(tensors_[place].sizes).set_stride(tensors_[place].strides);
    places_.push_back(place);
    return node;
  }

  std::shared_ptr<fe::graph::Graph> graph_ = std::make_shared<fe::graph::Graph>();
  std::span<const Strided> tensors_;
  std::vector<std::size_t> places_;
};

}  // namespace

LibraryPlan plan_of(const DnnConvolution& work, std::string_view other_gpu) {
  constexpr std::size_t x = 0;
  constexpr std::size_t y = 1;
  constexpr std::size_t w = 2;
  Builder graph(work.dtype, work.tensors);
  const auto sliding = [&](auto attributes) {
    attributes.set_padding(work.padding).set_stride(work.stride).set_dilation(work.dilation);
    return attributes;
  };
  if (work.made == ConvolutionRole::coarse) {
    const auto attributes = sliding(fe::graph::Conv_fprop_attributes());
    graph.output(graph->conv_fprop(graph.input(x), graph.input(w), attributes), y);
  } else if (work.made == ConvolutionRole::fine) {
    const auto attributes = sliding(fe::graph::Conv_dgrad_attributes());
    graph.output(graph->conv_dgrad(graph.input(y), graph.input(w), attributes), x);
  } else {
    const auto attributes = sliding(fe::graph::Conv_wgrad_attributes());
    graph.output(graph->conv_wgrad(graph.input(y), graph.input(x), attributes), w);
  }
  // The errors of Winograd's method and the FFT's follow a whole tile's values, and can exceed the
  // bound. Engines that vary from run to run add atomically, and so in the result's own dtype.
  std::vector barred{Note::WINOGRAD, Note::FFT, Note::DOWN_CONVERT_INPUTS,
                     Note::REDUCED_PRECISION_REDUCTION};
  if (size_of(work.dtype) == 2) barred.push_back(Note::NONDETERMINISTIC);
  if (work.dtype == f32 && !work.allow_tf32) barred.push_back(Note::TENSOR_CORE);
  return std::move(graph).finish(barred, other_gpu);
}

LibraryPlan plan_of(const DnnAttention& work, std::string_view other_gpu) {
  using enum DnnAttention::Role;
  Builder graph(work.dtype, work.tensors);
  const auto scaled = [&](auto attributes) {
    attributes.set_attn_scale(static_cast<float>(work.scale)).set_causal_mask(work.causal);
    return attributes;
  };
  const auto in_f32 = [](Node node) {
    node->set_data_type(fe::DataType_t::FLOAT);
    return node;
  };
  if (work.step == DnnAttention::Step::backward) {
    const auto gradients = graph->sdpa_backward(
        graph.input(q), graph.input(k), graph.input(v), graph.input(o), graph.input(d_o),
        in_f32(graph.input(statistics)), scaled(fe::graph::SDPA_backward_attributes()));
    for (std::size_t i = 0; i < gradients.size(); ++i) graph.output(gradients.at(i), dq + i);
  } else {
    const bool keeps = work.step == DnnAttention::Step::training;
    const auto [result, kept] =
        graph->sdpa(graph.input(q), graph.input(k), graph.input(v),
                    scaled(fe::graph::SDPA_attributes()).set_generate_stats(keeps));
    graph.output(result, o);
    if (keeps) in_f32(graph.output(kept, statistics));
  }
  return std::move(graph).finish({}, other_gpu, other_gpu.empty());
}

}  // namespace opbench::gpu

#else

namespace opbench::gpu {

constexpr const char* absent = "the cuda back end was built without cuDNN and its front end";

LibraryPlan plan_of(const DnnConvolution& /*work*/, std::string_view /*other_gpu*/) {
  throw Unsupported(absent);
}

LibraryPlan plan_of(const DnnAttention& /*work*/, std::string_view /*other_gpu*/) {
  throw Unsupported(absent);
}

}  // namespace opbench::gpu

#endif
