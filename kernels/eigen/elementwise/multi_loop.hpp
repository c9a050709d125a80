// Several elementwise bodies in one call: the gradients of an op, or the steps of a chain.
#pragma once

#include <optional>

#include "kernels/eigen/elementwise/broadcast_sum.hpp"

namespace opbench::eigen {

class MultiLoop {
 public:
  /// As a source: the forward pass's result, which a backward pass has saved.
  static constexpr std::size_t result = -1;
  /// Which of the problem's inputs a body takes.
  using Sources = std::array<std::size_t, max_inputs>;
  /// For `add_gradient`: the upstream gradient as it is.
  static constexpr Body passed_on{nullptr, 1, 1, Cost::low, {}, true, true};

  explicit MultiLoop(const Problem& problem) : problem_(problem) {}

  /// Writes output 0, after the steps before it.
  void add_step(const Body& body, const Sources& sources);
  /// Writes an input's gradient, if that is wanted. The body is widened, and its first source is
  /// the upstream gradient.
  void add_gradient(std::size_t input, const Body& body, const Sources& sources);
  /// Has `setup` keep the result of this body on the first inputs.
  void save(const Body& forward);

  Saved setup(const Call& call) const;
  void operator()(const Call& call, Saved& saved);

 private:
  template <class Kernel>
  struct Wired {
    Kernel kernel;
    std::size_t output;
    std::size_t inputs;
    Sources sources;
    Loop::Bases bases{};
  };

  std::vector<LoopOperand> operands(const Tensor& output, const Body& body,
                                    const Sources& sources) const;

  Problem problem_;
  std::vector<Wired<Loop>> loops_;
  std::vector<Wired<BroadcastSum>> sums_;
  std::optional<Wired<Loop>> forward_;
};

}  // namespace opbench::eigen
