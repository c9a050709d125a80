// The loop IR that the jit and nvrtc back ends compile: one nest over the results' shape, with a
// straight-line body on one element.
#pragma once

#include <array>
#include <opbench/views.hpp>

namespace opbench::fusion {

// clang-format off
enum class Code : std::uint8_t {
  load, constant,
  add, sub, mul, div, madd, neg, abs, sqrt, floor, ceil, trunc, rint, call,
  less, at_most, equal, unequal, both, either, select
};
// clang-format on

/// Gives a real number or a truth value. Its operands are earlier instructions.
struct Instruction {
  Code code;
  bool truth = false;
  std::size_t arity = 0;
  std::array<std::size_t, 3> operands{};
  double number = 0;
  std::size_t stream = 0;
  /// By its name in libm, or else erfinv, digamma, sigmoid, logit or, in f32, gelu.
  std::string_view function{};

  std::span<const std::size_t> inputs() const { return std::span(operands).first(arity); }
};

/// One of a call's tensors.
struct Stream {
  std::size_t tensor;
  DType dtype;
  std::optional<std::size_t> stored{};  ///< For an output: the instruction whose value it takes.
  std::vector<std::int64_t> strides{};  ///< In elements, along each of the loop's sizes.

  void* address(const Call& call) const {
    return (stored ? call.raw().outputs : call.raw().inputs)[tensor].dl.data;
  }
};

struct Loop {
  DType real = f32;                 ///< What arithmetic is done in: f32 or f64.
  std::vector<std::int64_t> sizes;  ///< Fastest in output 0's memory first; at least one.
  std::vector<Stream> streams;      ///< The inputs that matter, and then the outputs.
  std::vector<Instruction> body;
};

inline constexpr std::size_t most_streams = 32;

/// `fused`, and those of the built-in ops that `lower` takes.
std::vector<std::string> lowerable_ops();

/// The simplified loop of an expression or a plain op. Throws Unsupported if it is not elementwise.
Loop lower(const Problem& problem);

}  // namespace opbench::fusion
