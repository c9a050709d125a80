// An expression over one case's inputs, as steps that the built-in ops have planned.
#pragma once

#include <opbench/geometry.hpp>

#include "kernels/common/subproblem.hpp"
#include "kernels/fusion/extremes.hpp"

namespace opbench::fusion {

/// The arguments of `opbench_plan::set_fill`.
struct Fill {
  std::int32_t kind;
  double a;
  double b;
};

struct Node {
  enum class Type : std::uint8_t { input, number, absent, result };

  Type type;
  Geometry geometry;
  std::size_t index = 0;  ///< Of the problem's input, or of the step whose first output this is.
  double number = 0;
};

/// A node as one step takes or gives it.
struct Port {
  std::size_t node;
  Geometry geometry;
  std::size_t argument = 0;
  std::uint32_t flags = 0;
  std::optional<Fill> fill{};  ///< What the op asks of this input.
  std::optional<opbench_domain> domain{};

  /// Points into `geometry`, and has no data.
  opbench_tensor tensor(Device device) const {
    return to_abi(geometry, device, static_cast<std::int32_t>(argument), flags);
  }
};

struct Step {
  const opbench_op* op;
  std::vector<std::pair<std::string, Value>> attributes;
  DType dtype = f32;
  std::vector<Port> inputs{};
  std::vector<Port> outputs{};  ///< The expression uses the first.
  opbench_plan figures{};
  const Extremes* extremes = nullptr;  ///< For the reference. Null if the op states none.

  std::string_view name() const { return op->name; }
  /// Whether each element depends only on those that broadcast to it.
  bool pointwise() const;
  /// Points into this step.
  Subproblem subproblem(const Problem& parent) const;
};

/// Nodes and steps are in the order of their making.
struct Graph {
  /// Throws BadText if the expression is at fault, and Unsupported if the case's tensors are.
  explicit Graph(const Problem& problem);

  std::vector<Node> nodes;
  std::vector<Step> steps;
  std::vector<std::size_t> outputs;  ///< Distinct results of steps.
};

}  // namespace opbench::fusion
