// An expression, one ATen call per op. Where an op has no `out=` form of its own, the next one
// takes the tensor that it returns: nothing is copied.
#include <ATen/ops/empty.h>
#include <ATen/ops/pow.h>

#include "kernels/fusion/eager.hpp"
#include "kernels/torch/overload.hpp"

namespace opbench::torch {
namespace {

using fusion::Node;
using fusion::Port;
using fusion::Step;

const Counterpart& counterpart_of(const Step& step) {
  static const Rows all = all_rows();
  for (const Counterpart& row : all) {
    if (step.name() == row.op && row.dtypes.contains(step.dtype)) return row;
  }
  throw Unsupported("no kernel for " + std::string(step.name()) + " in this dtype");
}

Composite composite_of(const Counterpart& row, const Problem& problem) {
  if (row.compose != nullptr) return row.compose(problem);
  return row_binding(fairest_overload(row, problem.output_count()), problem);
}

/// As `x ** 2` is written. The overload for two tensors has no shortcut for squares or roots.
Composite power(const at::Scalar& exponent) {
  return [exponent](Tensors inputs, Tensors outputs) {
    at::Tensor out = outputs[0];
    return std::vector{at::pow_out(out, inputs[0], exponent)};
  };
}

class Expression {
 public:
  explicit Expression(const Problem& problem)
      : graph_(problem), homes_(graph_.nodes.size()), values_(homes_.size()) {
    const fusion::Arena arena(graph_);
    const at::Tensor numbers = at::empty(std::ssize(arena.numbers()), at::kByte);
    std::ranges::copy(arena.numbers(), static_cast<std::byte*>(numbers.data_ptr()));
    block_ = at::empty(static_cast<std::int64_t>(arena.bytes()),
                       at::device(device_of(problem.output(0))).dtype(at::kByte));
    block_.narrow(0, 0, numbers.numel()).copy_(numbers);
    for (const Step& step : graph_.steps) {
      for (const auto* ports : {&step.inputs, &step.outputs}) {
        for (const Port& port : *ports) {
          const auto offset = arena.offset(port.node);
          if (!offset) continue;
          opbench_tensor raw = port.tensor(problem.device());
          raw.dl.device = problem.output(0).raw().dl.device;
          raw.dl.data = static_cast<std::byte*>(block_.data_ptr()) + *offset;
          homes_[port.node] = wrap(Tensor(raw));
          if (stays_on_host(step, port)) homes_[port.node] = homes_[port.node].to(at::kCPU);
        }
      }
      Subproblem& own = problems_.emplace_back(step.subproblem(problem));
      composites_.push_back(raises_to_number(step)
                                ? power(homes_[step.inputs[1].node].item())
                                : composite_of(counterpart_of(step), own.problem()));
    }
  }

  std::vector<at::Tensor> operator()(Tensors inputs, Tensors outputs) {
    values_ = homes_;
    std::ranges::copy(inputs, values_.begin());
    for (std::size_t i = 0; i < outputs.size(); ++i) values_[graph_.outputs[i]] = outputs[i];
    for (std::size_t s = 0; s < composites_.size(); ++s) {
      const Step& step = graph_.steps[s];
      operands_.clear();
      for (const auto* ports : {&step.inputs, &step.outputs}) {
        for (const Port& port : *ports) operands_.push_back(values_[port.node]);
      }
      const Tensors all(operands_);
      values_[step.outputs[0].node] =
          composites_[s](all.first(step.inputs.size()), all.subspan(step.inputs.size())).at(0);
    }
    operands_.clear();
    std::vector<at::Tensor> results;
    results.reserve(outputs.size());
    for (const std::size_t node : graph_.outputs) results.push_back(std::move(values_[node]));
    return results;
  }

 private:
  bool raises_to_number(const Step& step) const {
    return step.name() == "pow" && floats.contains(step.dtype) &&
           graph_.nodes[step.inputs[1].node].type == Node::Type::number;
  }

  /// As a Python number does. A GPU kernel then gets it by value, and keeps its vectorised form.
  bool stays_on_host(const Step& step, const Port& port) const {
    const auto is_number = [&](const Port& input) {
      return graph_.nodes[input.node].type == Node::Type::number;
    };
    return step.pointwise() && step.inputs.size() == 2 && is_number(port) &&
           !std::ranges::all_of(step.inputs, is_number);
  }

  fusion::Graph graph_;
  at::Tensor block_;
  std::vector<at::Tensor> homes_;  ///< Of the numbers and temporaries, by node.
  std::vector<at::Tensor> values_;
  std::vector<at::Tensor> operands_;
  std::list<Subproblem> problems_;
  std::vector<Composite> composites_;
};

Composite compose(const Problem& problem) {
  return [expression = std::make_shared<Expression>(problem)](Tensors inputs, Tensors outputs) {
    return (*expression)(inputs, outputs);
  };
}

}  // namespace

Rows fusion_rows() { return {{.op = "fused", .backward = false, .compose = compose}}; }

}  // namespace opbench::torch
