// Where `swiglu` finds its two operands, and puts their gradients, on any device.
#pragma once

#include "kernels/common/tensors.hpp"

namespace opbench::gated {

enum class Part : std::uint8_t { gate, value };

/// Elements in the result's shape, within one of the problem's inputs or outputs.
struct Slice {
  std::byte* start(const Tensor& whole) const {
    return static_cast<std::byte*>(address_of(whole)) + offset_bytes;
  }

  std::size_t tensor = 0;
  std::int64_t offset_bytes = 0;
};

inline bool takes_halves(const Problem& problem) { return !given(problem, 1); }

inline std::int64_t half_way(const Tensor& whole) {
  return whole.shape().back() / 2 * whole.strides().back() *
         static_cast<std::int64_t>(size_of(whole.dtype()));
}

inline Slice input_of(const Problem& problem, Part part) {
  if (part == Part::gate) return {};
  return takes_halves(problem) ? Slice{0, half_way(problem.input(0))} : Slice{1};
}

/// Among the outputs, if that gradient is wanted.
inline std::optional<Slice> gradient_of(const Problem& problem, Part part) {
  const auto output = problem.gradient_of(input_of(problem, part).tensor);
  if (!output) return std::nullopt;
  const bool second_half = part == Part::value && takes_halves(problem);
  return Slice{*output, second_half ? half_way(problem.output(*output)) : 0};
}

}  // namespace opbench::gated
