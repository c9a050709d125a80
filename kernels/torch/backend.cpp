// The torch back end: an op is one boxed call through ATen's dispatcher, or a composite of several.
// Its backward pass is autograd's.
#include <ATen/Version.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/version.h>

#include <opbench/kernel.hpp>

#include "kernels/common/subproblem.hpp"
#include "kernels/torch/by_name.hpp"
#include "kernels/torch/survey.hpp"

namespace opbench::torch {
namespace {

struct Wrapped {
  explicit Wrapped(const Call& call)
      : inputs(wrap(call.raw().inputs, call.input_count())),
        outputs(wrap(call.raw().outputs, call.output_count())) {
    use_stream(call);
  }

  std::vector<at::Tensor> inputs;
  std::vector<at::Tensor> outputs;
};

void copy_all_out(Tensors results, Tensors outputs) {
  if (results.size() < outputs.size()) throw std::runtime_error("PyTorch gave too few results");
  for (std::size_t i = 0; i < outputs.size(); ++i) copy_out(results[i], outputs[i]);
}

class Dispatched {
 public:
  Dispatched(const Counterpart& counterpart, const Problem& problem)
      : handle_(fairest_overload(counterpart, problem.output_count())),
        arguments_(handle_.schema(), problem),
        counted_(counterpart.counted) {
    configure(problem);
    problem.note(c10::toString(handle_.operator_name()));
  }

  c10::Stack setup(const Call& call) const {
    const c10::InferenceMode inference;
    const Wrapped tensors(call);
    return arguments_.bind(tensors.inputs, tensors.outputs);
  }

  void operator()(const Call& /*call*/, const c10::Stack& arguments) {
    const c10::InferenceMode inference;
    // The last result goes first, so that its memory is free for this one, as in a Python loop.
    stack_.clear();
    stack_.insert(stack_.end(), arguments.begin(), arguments.end());
    without_backtrace([&] { handle_.callBoxed(stack_); });
  }

  void collect(const Call& call, const c10::Stack& /*arguments*/) const {
    const c10::InferenceMode inference;
    if (counted_) {
      const at::Tensor& values = stack_.front().toTensor();
      copy_out(values, wrap(call.output_tensor(0)).narrow(0, 0, values.numel()));
      wrap(call.output_tensor(1)).fill_(values.numel());
    } else if (!handle_.schema().is_mutable()) {
      copy_all_out(tensors_in(stack_), wrap(call.raw().outputs, call.output_count()));
    }
  }

 private:
  c10::OperatorHandle handle_;
  Arguments arguments_;
  bool counted_;
  c10::Stack stack_;  // Arguments going in, and results coming out.
};

class Composed {
 public:
  Composed(const Counterpart& counterpart, const Problem& problem)
      : composite_(without_backtrace([&] { return counterpart.compose(problem); })) {
    configure(problem);
  }

  Wrapped setup(const Call& call) const {
    const c10::InferenceMode inference;
    return Wrapped(call);
  }

  void operator()(const Call& /*call*/, const Wrapped& tensors) {
    const c10::InferenceMode inference;
    results_.clear();
    results_ = without_backtrace([&] { return composite_(tensors.inputs, tensors.outputs); });
  }

  void collect(const Call& /*call*/, const Wrapped& tensors) const {
    const c10::InferenceMode inference;
    copy_all_out(results_, tensors.outputs);
  }

 private:
  Composite composite_;
  std::vector<at::Tensor> results_;
};

Composite differentiable(const Counterpart& counterpart, const Problem& forward) {
  if (counterpart.compose != nullptr) return counterpart.compose(forward);
  const c10::OperatorHandle handle = find_overload(counterpart.overload);
  return [handle, arguments = Arguments(handle.schema(), forward)](Tensors inputs, Tensors) {
    std::vector operands(inputs.begin(), inputs.end());
    if (handle.schema().is_mutable()) operands[0] = operands[0].clone();
    c10::Stack stack = arguments.bind(operands, {});
    handle.callBoxed(stack);
    return tensors_in(stack);
  };
}

/// `setup` runs the forward pass, and the timed call is `torch.autograd.grad` on its graph.
class Differentiated {
 public:
  struct Graph {
    Wrapped tensors;
    std::vector<at::Tensor> leaves{};
    std::vector<at::Tensor> roots{};
    std::vector<at::Tensor> upstream{};
  };

  Differentiated(const Counterpart& counterpart, const Problem& problem)
      : problem_(Subproblem::forward_of(problem)),
        forward_(differentiable(counterpart, problem_.problem())),
        forward_inputs_(problem.forward_input_count()) {
    configure(problem);
    problem.note("torch.autograd.grad");
  }

  Graph setup(const Call& call) const {
    Graph graph{Wrapped(call)};
    const Tensors inputs(graph.tensors.inputs);
    for (std::size_t i = 0; i < call.output_count(); ++i) {
      graph.leaves.push_back(inputs[call.output_tensor(i).argument()].requires_grad_());
    }
    const auto results =
        without_backtrace([&] { return forward_(inputs.first(forward_inputs_), {}); });
    for (std::size_t i = forward_inputs_; i < inputs.size(); ++i) {
      const at::Tensor& result = results.at(call.input_tensor(i).argument());
      if (!result.requires_grad()) continue;
      graph.roots.push_back(result);
      graph.upstream.push_back(inputs[i]);
    }
    if (graph.roots.empty()) throw Unsupported("PyTorch has no gradient for this case");
    return graph;
  }

  void operator()(const Call& /*call*/, const Graph& graph) {
    results_.clear();
    results_ = without_backtrace([&] {
      return ::torch::autograd::grad(graph.roots, graph.leaves, graph.upstream,
                                     /*retain_graph=*/true);
    });
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (is_own(results_[i], graph.upstream)) continue;
      copy_out(results_[i], graph.tensors.outputs[i]);
      results_[i] = graph.tensors.outputs[i];
    }
  }

  void collect(const Call& /*call*/, const Graph& graph) const {
    copy_all_out(results_, graph.tensors.outputs);
  }

 private:
  Subproblem problem_;
  Composite forward_;
  std::size_t forward_inputs_;
  std::vector<at::Tensor> results_;
};

template <class Runner>
void add(Backend& backend, const Counterpart& counterpart, DTypes dtypes, Pass pass) {
  const auto prepare = [=](const Problem& problem) { return Runner(counterpart, problem); };
  backend.add(counterpart.op, cpu, dtypes, prepare, pass);
#ifdef OPBENCH_TORCH_CUDA
  backend.add(counterpart.op, cuda, dtypes, prepare, pass);
#endif
}

void describe(Backend& backend) {
  all_op_names();
  backend.version(TORCH_VERSION);
  backend.record("instruction_set", at::get_cpu_capability());
  backend.record("configuration", at::show_config());
  const Counterpart aten{"aten::"};
  add<ByName>(backend, aten, floats | integers | boolean, Pass::forward);
  add<DifferentiatedByName>(backend, aten, floats, Pass::backward);
  for (const auto rows : families) {
    for (const Counterpart& row : rows()) {
      (row.compose == nullptr ? add<Dispatched> : add<Composed>)(backend, row, row.dtypes,
                                                                 Pass::forward);
      if (!row.backward) continue;
      add<Differentiated>(backend, row, DTypes(row.dtypes.bits & floats.bits), Pass::backward);
    }
  }
}

}  // namespace
}  // namespace opbench::torch

OPBENCH_BACKEND(torch, backend) { opbench::torch::describe(backend); }

extern "C" const opbench_foreign* opbench_foreign_entry() {
  static constexpr opbench_foreign table{sizeof(opbench_foreign), opbench::torch::all_schemas,
                                         opbench::torch::survey};
  return &table;
}
