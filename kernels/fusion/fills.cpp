// Chooses the inputs' ranges by trying the expression on small cells of each candidate.
#include <opbench/random.hpp>

#include "kernels/fusion/reference.hpp"

namespace opbench::fusion {
namespace {

constexpr std::size_t cells = 16;  // In a range. If it is symmetric, 0 is an edge.
constexpr std::size_t trials = 4 * cells;
constexpr double usual_reach = 4;
constexpr double furthest_reach = 64;

/// Far enough to pass the thresholds in the expression, such as the 6 in min(x, 6).
double reach_of(const Graph& graph) {
  double reach = usual_reach;
  const auto pass = [&](double number) {
    if (1.5 * std::abs(number) <= furthest_reach) reach = std::max(reach, 1.5 * std::abs(number));
  };
  for (const Node& node : graph.nodes) pass(node.number);
  for (const Step& step : graph.steps) {
    for (const auto& [name, value] : step.attributes) {
      if (const auto* real = std::get_if<double>(&value)) pass(*real);
    }
  }
  return reach;
}

class Search {
 public:
  Search(const Graph& graph, const Problem& problem)
      : graph_(&graph), problem_(problem), fills_(problem.input_count()) {
    for (const Step& step : graph.steps) {
      for (const Port& port : step.inputs) {
        if (port.node >= fills_.size()) continue;
        // An op that is not pointwise knows best what its own inputs should hold.
        if (!step.pointwise() && port.fill) fills_[port.node] = port.fill;
        if (floats.contains(port.geometry.dtype) && std::ranges::count(free_, port.node) == 0) {
          free_.push_back(port.node);
        }
      }
    }
    std::erase_if(free_, [&](std::size_t input) { return fills_[input].has_value(); });
    const double reach = reach_of(graph);
    ranges_ = {
        {-reach, reach}, {-usual_reach, usual_reach}, {-0.9, 0.9}, {0.25, 4}, {0.1, 0.9}, {4.5, 8},
        {-4, -0.25}};
  }

  /// One range for all inputs, as log(x * y) needs, and then the widest for each that is no worse.
  std::vector<std::optional<Fill>> run() && {
    Choice best(fills_.size());
    std::size_t least = faults(best);
    const bool settled = least == 0;
    const auto consider = [&](const Choice& choice, bool wider) {
      const std::size_t count = faults(choice);
      if (count > least || (count == least && !wider)) return;
      least = count;
      best = choice;
    };
    for (std::size_t r = 1; r < ranges_.size() && least > 0; ++r) {
      consider(Choice(best.size(), r), false);
    }
    for (const std::size_t input : free_) {
      for (std::size_t r = 0; !settled && r < (least == 0 ? best[input] : ranges_.size()); ++r) {
        Choice choice = best;
        choice[input] = r;
        consider(choice, r < best[input]);
      }
    }
    for (const std::size_t input : free_) {
      const Interval range = ranges_[best[input]];
      fills_[input] = {OPBENCH_FILL_UNIFORM, range.low, range.high};
    }
    return std::move(fills_);
  }

 private:
  using Choice = std::vector<std::size_t>;  ///< Of a range for each input.

  std::vector<Interval> cells_of(std::size_t input, const Choice& choice) const {
    const DType dtype = problem_.input(input).dtype();
    if (!floats.contains(dtype)) return std::vector(trials, Interval{0, 1});
    Interval range = ranges_[choice[input]];
    if (const auto& fill = fills_[input]; fill && fill->kind == OPBENCH_FILL_UNIFORM) {
      range = {fill->a, fill->b};
    }
    std::vector<Interval> found(trials);
    for (std::size_t t = 0; t < trials; ++t) {
      // The first trials put all inputs in the same cell, which finds the poles of 1 / (x - y).
      const auto cell = static_cast<double>((t < cells ? t : mix(input, t)) % cells);
      found[t] = {enclose(dtype, std::lerp(range.low, range.high, cell / cells)).low,
                  enclose(dtype, std::lerp(range.low, range.high, (cell + 1) / cells)).high};
    }
    return found;
  }

  /// How often a step may leave the finite numbers.
  std::size_t faults(const Choice& choice) const {
    std::vector<std::vector<Interval>> values(graph_->nodes.size());
    for (std::size_t n = 0; n < values.size(); ++n) {
      const Node& node = graph_->nodes[n];
      values[n] = node.type == Node::Type::input
                      ? cells_of(n, choice)
                      : std::vector(trials, enclose(node.geometry.dtype, node.number));
    }
    std::size_t count = 0;
    for (const Step& step : graph_->steps) {
      std::vector<std::span<const Interval>> inputs;
      inputs.reserve(step.inputs.size());
      for (const Port& port : step.inputs) inputs.emplace_back(values[port.node]);
      std::vector<Interval>& y = values[step.outputs[0].node];
      if (!step.pointwise()) {  // A mean, say, is much like its input.
        y.assign(inputs[0].begin(), inputs[0].end());
        continue;
      }
      y = map_pointwise(step, problem_, inputs);
      for (const Interval value : y) count += value.is_finite() ? 0 : 1;
    }
    return count;
  }

  const Graph* graph_;
  Problem problem_;
  std::vector<std::optional<Fill>> fills_;
  std::vector<std::size_t> free_;  ///< The inputs whose range is to be chosen.
  std::vector<Interval> ranges_;   ///< The best first.
};

}  // namespace

std::vector<std::optional<Fill>> fills_for(const Graph& graph, const Problem& problem) {
  return Search(graph, problem).run();
}

}  // namespace opbench::fusion
