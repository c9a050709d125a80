// An expression over the other ops.
#include <numeric>

#include "kernels/fusion/reference.hpp"
#include "kernels/ops/domains.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/unary_row.hpp"

namespace opbench::ops {
namespace {

/// The expression, with the extremes that each step's row states.
fusion::Graph graph_of(const Problem& problem) {
  static const auto by_op = [] {
    auto extremes = binary_extremes();
    for (const auto rows : {elementwise::unary_rows, elementwise::activation_rows}) {
      for (const elementwise::UnaryRow& row : rows()) extremes[row.name] = row.extremes;
    }
    return extremes;
  }();
  fusion::Graph graph(problem);
  for (fusion::Step& step : graph.steps) {
    if (const auto found = by_op.find(step.name()); found != by_op.end())
      step.extremes = &found->second;
  }
  return graph;
}

/// The least that a kernel must move: what the steps read of the inputs, and the results.
double bytes_of(const fusion::Graph& graph) {
  std::vector<double> moved(graph.nodes.size());
  for (const fusion::Step& step : graph.steps) {
    // An op such as `embedding` reads only part of an input, and says so.
    const double most = step.figures.bytes > 0 ? step.figures.bytes : fusion::infinity;
    for (const fusion::Port& port : step.inputs) {
      if (graph.nodes[port.node].type != fusion::Node::Type::input) continue;
      moved[port.node] =
          std::max(moved[port.node], std::min(most, static_cast<double>(port.geometry.bytes())));
    }
  }
  for (const std::size_t node : graph.outputs) {
    moved[node] = static_cast<double>(graph.nodes[node].geometry.bytes());
  }
  return std::reduce(moved.begin(), moved.end());
}

/// Intervals follow any value through a pointwise op. The other ops say what they take, and what
/// reaches them through pointwise ones starts small enough that most of it stays inside that.
void set_domains(const fusion::Graph& graph, const Problem& problem, Plan& plan) {
  const bool pointwise = std::ranges::all_of(graph.steps, &fusion::Step::pointwise);
  const Domain usual = pointwise ? any_value(problem) : Domain{-0x1p10, 0x1p10, 0x1p-10};
  std::vector<std::vector<const fusion::Port*>> uses(problem.input_count());
  for (const fusion::Step& step : graph.steps) {
    for (const fusion::Port& port : step.inputs) {
      if (port.node < uses.size() && !step.pointwise()) uses[port.node].push_back(&port);
    }
  }
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].empty() && floats.contains(problem.input(i).dtype())) plan.domain(i, usual);
    if (uses[i].size() != 1 || !uses[i][0]->domain) continue;
    const auto& [low, high, least, flags, dim, marker] = *uses[i][0]->domain;
    plan.domain(i,
                {low, high, least, flags & ~std::uint32_t{OPBENCH_DOMAIN_NON_FINITE}, dim, marker});
  }
}

void plan_fused(const fusion::Graph& graph, const Problem& problem, Plan& plan) {
  for (const std::size_t node : graph.outputs) {
    const Geometry& output = graph.nodes[node].geometry;
    plan.output(output.dtype, output.shape, output.strides);
  }
  const auto fills = fusion::fills_for(graph, problem);
  for (std::size_t i = 0; i < fills.size(); ++i) {
    if (const auto& fill = fills[i])
      plan.raw().set_fill(&plan.raw(), i, fill->kind, fill->a, fill->b);
  }
  set_domains(graph, problem, plan);
  double flops = 0;
  double least = 0;
  for (const fusion::Step& step : graph.steps) {
    flops += step.figures.flops;
    for (std::size_t i = 0; i < std::min<std::size_t>(step.inputs.size(), 64); ++i) {
      const std::size_t node = step.inputs[i].node;
      if (((step.figures.weights >> i) & 1) != 0 && node < problem.input_count()) plan.weight(node);
    }
    if (!step.pointwise()) least += fusion::least_probe(graph, step);
  }
  plan.flops(flops);
  plan.bytes(bytes_of(graph));
  plan.least_reference(least);
  plan.bound(fusion::bound_of(graph));
}

}  // namespace

void define_fusion(Backend& backend) {
  backend.define(
      {.name = "fused",
       .family = "fusion",
       .summary = "an expression over the inputs x, y, z (or x0, x1...) and the other ops",
       .bound_summary = "each op's own bound, carried through the later ops as an interval, with "
                        "or without rounding between them; at least 2 ulp unless all are exact",
       .attributes = {{"expr", std::string("x * (min(relu(x), 6) + 3) / 6"),
                       "as in `s = x + y; rms_norm(s, z), s`"}},
       .plan = [](const Problem& problem,
                  Plan& plan) { plan_fused(graph_of(problem), problem, plan); },
       .reference =
           [](const Problem& problem, std::size_t output, fusion::Indices indices,
              std::span<Expected> expected) {
             fusion::reference(graph_of(problem), problem, output, indices, expected);
           }});
}

}  // namespace opbench::ops
