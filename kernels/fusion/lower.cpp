#include <opbench/element.hpp>
#include <opbench/host.hpp>

#include "kernels/common/tensors.hpp"
#include "kernels/fusion/formulas.hpp"
#include "kernels/fusion/graph.hpp"

namespace opbench::fusion {
namespace {

Tensor tensor_of(const Stream& stream, const Problem& problem) {
  return stream.stored ? problem.output(stream.tensor) : problem.input(stream.tensor);
}

/// Orders the dimensions as output 0 lies in memory, and joins those that lie end to end in every
/// tensor.
void nest(Loop& loop, const Problem& problem) {
  const Tensor y = problem.output(0);
  std::vector<std::size_t> backs;  // Dimensions, counted from the end.
  for (std::size_t back = 1; back <= y.rank() && y.elements() > 0; ++back) {
    if (y.shape()[y.rank() - back] > 1) backs.push_back(back);
  }
  std::ranges::sort(backs, {}, [&](std::size_t back) { return broadcast_stride(y, back); });
  for (const std::size_t back : backs) {
    const auto stride_of = [&](const Stream& stream) {
      return broadcast_stride(tensor_of(stream, problem), back);
    };
    const std::int64_t size = y.shape()[y.rank() - back];
    if (!loop.sizes.empty() && std::ranges::all_of(loop.streams, [&](const Stream& stream) {
          return stride_of(stream) == loop.sizes.back() * stream.strides.back();
        })) {
      loop.sizes.back() *= size;
      continue;
    }
    loop.sizes.push_back(size);
    for (Stream& stream : loop.streams) stream.strides.push_back(stride_of(stream));
  }
  if (!loop.sizes.empty()) return;
  loop.sizes = {y.elements()};
  for (Stream& stream : loop.streams) stream.strides = {1};
}

Ref inline_op(Builder& builder, const Problem& problem, std::vector<Ref> inputs) {
  const Formula formula = formula_for(problem.op());
  if (formula == nullptr) throw Unsupported(std::string(problem.op()) + " is not elementwise");
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    if (integers.contains(problem.input(i).dtype()) || problem.input(i).absent()) {
      throw Unsupported("a compiled loop computes on floating and bool tensors only");
    }
  }
  return formula({&builder, std::move(inputs), problem});
}

std::vector<Ref> inline_steps(Builder& builder, const Problem& problem, const Graph& graph,
                              std::vector<Ref> values) {
  values.resize(graph.nodes.size());
  for (const Step& step : graph.steps) {
    std::vector<Ref> inputs;
    inputs.reserve(step.inputs.size());
    for (const Port& port : step.inputs) {
      const Node& node = graph.nodes[port.node];
      inputs.push_back(node.type != Node::Type::number
                           ? values[port.node]
                           : builder.constant(rounded(node.geometry.dtype, node.number)));
    }
    Subproblem own = step.subproblem(problem);
    values[step.outputs[0].node] = inline_op(builder, own.problem(), std::move(inputs));
  }
  std::vector<Ref> results;
  results.reserve(graph.outputs.size());
  for (const std::size_t node : graph.outputs) results.push_back(values[node]);
  return results;
}

}  // namespace

std::vector<std::string> lowerable_ops() {
  std::vector<std::string> names{"fused"};
  for (const opbench_op* op : built_in_ops()) {
    if (formula_for(op->name) != nullptr) names.emplace_back(op->name);
  }
  return names;
}

Loop lower(const Problem& problem) {
  Loop loop;
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    loop.streams.push_back({i, problem.input(i).dtype()});
  }
  if (problem.dtype() == f64 || std::ranges::count(loop.streams, f64, &Stream::dtype) > 0) {
    loop.real = f64;
  }
  Builder builder(loop.real);
  std::vector<Ref> inputs;
  inputs.reserve(loop.streams.size());
  for (const Stream& stream : loop.streams)
    inputs.push_back(builder.load(stream.tensor, stream.dtype));
  const std::vector<Ref> results = problem.op() == "fused"
                                       ? inline_steps(builder, problem, Graph(problem), inputs)
                                       : std::vector{inline_op(builder, problem, inputs)};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Tensor y = problem.output(i);
    if (!std::ranges::equal(y.shape(), problem.output(0).shape())) {
      throw Unsupported("one loop cannot give results of different shapes");
    }
    loop.streams.push_back({i, y.dtype(), builder.as(results[i], y.dtype() == boolean).index});
  }
  builder.finish(loop);
  if (loop.streams.size() > most_streams) {
    throw Unsupported("a compiled loop takes at most " + std::to_string(most_streams) + " tensors");
  }
  nest(loop, problem);
  return loop;
}

}  // namespace opbench::fusion
