#include "kernels/fusion/reference.hpp"

#include <opbench/element.hpp>

#include "kernels/ops/rules.hpp"

namespace opbench::fusion {
namespace {

constexpr std::size_t block = 1024;
constexpr double usual_bound = 2;
/// Room for a kernel that rearranges a little, as by multiplying where the expression divides.
constexpr double slack = 1.5;

/// The indices in a node that broadcast to these in a tensor of shape `whole`.
Shape sources(Indices indices, const Shape& whole, const Node& node) {
  Shape found(indices.begin(), indices.end());
  if (node.geometry.shape == whole) return found;
  for (std::int64_t& index : found) index = ops::source_index(index, whole, node.geometry.shape);
  return found;
}

class Evaluator {
 public:
  Evaluator(const Graph& graph, const Problem& problem)
      : graph_(&graph), problem_(problem), probed_(graph.nodes.size()) {}

  /// The pointwise steps that lead to a node are followed together, so each is evaluated once.
  std::vector<Interval> evaluate(std::size_t target, Indices indices) {
    if (indices.empty()) return {};
    const std::vector<Node>& nodes = graph_->nodes;
    const Shape& shape = nodes[target].geometry.shape;
    std::vector<bool> needed(target + 1);
    std::vector<std::vector<Interval>> values(target + 1);
    std::vector<std::span<const Interval>> views(target + 1);
    needed[target] = true;
    for (std::size_t n = target + 1; n-- > 0;) {
      if (!needed[n] || nodes[n].type != Node::Type::result) continue;
      if (!step_of(n).pointwise()) {
        values[n] = probed(n, sources(indices, shape, nodes[n]));
        continue;
      }
      for (const Port& port : step_of(n).inputs) needed[port.node] = true;
    }

    std::vector<Interval> results;
    results.reserve(indices.size());
    for (std::size_t first = 0; first < indices.size(); first += block) {
      const Indices part = indices.subspan(first, std::min(block, indices.size() - first));
      for (std::size_t n = 0; n <= target; ++n) {
        if (!needed[n]) continue;
        if (nodes[n].type != Node::Type::result) {
          views[n] = values[n] = read(nodes[n], part, shape);
        } else if (!step_of(n).pointwise()) {
          views[n] = std::span(values[n]).subspan(first, part.size());
        } else {
          std::vector<std::span<const Interval>> inputs;
          for (const Port& port : step_of(n).inputs) inputs.push_back(views[port.node]);
          views[n] = values[n] = map_pointwise(step_of(n), problem_, inputs);
        }
      }
      results.insert(results.end(), views[target].begin(), views[target].end());
    }
    return results;
  }

 private:
  struct Probed {
    Shape indices;
    std::vector<Interval> values;
  };

  const Step& step_of(std::size_t node) const { return graph_->steps[graph_->nodes[node].index]; }

  std::vector<Interval> read(const Node& node, Indices indices, const Shape& whole) const {
    const DType dtype = node.geometry.dtype;
    if (node.type == Node::Type::number) {
      return std::vector(indices.size(), enclose(dtype, node.number));
    }
    const Tensor input = problem_.input(node.index);
    std::vector<Interval> values(indices.size());
    std::ranges::transform(sources(indices, whole, node), values.begin(),
                           [&](std::int64_t index) { return enclose(f64, input.at(index)); });
    return values;
  }

  /// Keeps each node's last results, or a chain of residual steps would take exponential time.
  std::vector<Interval> probed(std::size_t node, const Shape& indices) {
    Shape distinct = indices;
    if (!std::ranges::is_sorted(distinct)) std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    Probed& known = probed_[node];
    if (!std::ranges::includes(known.indices, distinct)) {
      known.values = probe(*graph_, step_of(node), problem_, distinct,
                           [this](std::size_t input, Indices at) { return evaluate(input, at); });
      known.indices = std::move(distinct);
    }
    if (known.indices == indices) return known.values;
    std::vector<Interval> values(indices.size());
    std::ranges::transform(indices, values.begin(), [&](std::int64_t index) {
      return known.values[std::ranges::lower_bound(known.indices, index) - known.indices.begin()];
    });
    return values;
  }

  const Graph* graph_;
  Problem problem_;
  std::vector<Probed> probed_;
};

/// A value and a scale cannot say "0 or 1", "NaN or a number" or "over 65504". There, what is
/// expected is the admitted value that lies nearest to the output.
opbench_expected expect(Interval y, const Tensor& output, std::int64_t index) {
  if (y.is_point()) return {y.low, 0};
  const long double actual = output.at(index);
  if (floats.contains(output.dtype()) && y.is_finite()) {
    const FloatFormat format = format_of(output.dtype());
    const long double middle = (static_cast<long double>(y.low) + y.high) / 2;
    const double allowed = slack * ((y.high / 2) - (y.low / 2));
    const double scale =
        allowed / usual_bound * static_cast<double>(std::int64_t{1} << format.digits);
    // A scale counts only as a power of two, so take the one on the output's side of `allowed`.
    if (usual_bound * format.ulp(scale) >= allowed) {
      return {middle, std::abs(actual - middle) <= allowed ? scale : scale / 2};
    }
  }
  if (std::isnan(actual)) return {y.is_anything() ? actual : y.low, 0};
  return {std::clamp<long double>(actual, y.low, y.high), 0};
}

}  // namespace

double bound_of(const Graph& graph) {
  for (const Step& step : graph.steps) {
    if (step.figures.bound > 0) return usual_bound;
    for (const Port& port : step.inputs) {
      const Node& node = graph.nodes[port.node];
      if (!enclose(node.geometry.dtype, node.number).is_point()) return usual_bound;
    }
  }
  return 0;
}

void reference(const Graph& graph, const Problem& problem, std::size_t output, Indices indices,
               std::span<opbench_expected> expected) {
  const std::vector<Interval> values =
      Evaluator(graph, problem).evaluate(graph.outputs[output], indices);
  const Tensor tensor = problem.output(output);
  for (std::size_t i = 0; i < indices.size(); ++i)
    expected[i] = expect(values[i], tensor, indices[i]);
}

}  // namespace opbench::fusion
