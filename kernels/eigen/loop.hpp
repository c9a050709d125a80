// The one elementwise loop. It deals with strides, broadcasting, tails and threads, so that a
// kernel's body sees only whole packets in contiguous memory.
#pragma once

#include <functional>
#include <opbench/kernel.hpp>

#include "kernels/eigen/walk.hpp"

namespace opbench::eigen {

inline constexpr std::size_t max_inputs = 3;

/// What a body needs besides its tensors, worked out from the attributes beforehand.
struct Settings {
  std::array<double, 3> numbers{};
  void* function = nullptr;
};

/// Operand 0 is the output, and the inputs follow.
template <class T>
using PerOperand = std::array<T, 1 + max_inputs>;

struct Dimension {
  std::int64_t size = 1;
  PerOperand<std::int64_t> strides{1, 1, 1, 1};
};

struct Block {
  void* output;
  std::array<const void*, max_inputs> inputs;  ///< In place, input 0 is the output.
  std::int64_t count;                          ///< A multiple of the body's `step`.
  /// Of element 0, in a seeded sequence that no other block or call shares.
  std::uint64_t position;

  // Only bodies with several inputs meet these, which make broadcasting cheap.
  std::array<bool, max_inputs> repeated{};  ///< The input has one value for a whole row.
  Dimension rows{};                         ///< Each of `count` elements.
};

/// The elements that make waking a thread worth while.
enum class Cost : std::int64_t { low = 1 << 15, high = 1 << 12 };

struct Body {
  void (*run)(const Block&, const Settings&);
  std::int64_t step;  ///< A power of two, 64 at most.
  std::size_t inputs;
  Cost cost;
  Settings settings{};
};

/// Runs a body over output 0 and the first inputs of a problem.
class Loop {
 public:
  Loop(const Problem& problem, const Body& body);
  void operator()(const Call& call);

 private:
  using Bases = PerOperand<std::byte*>;

  void run_rows(const Bases& bases, std::int64_t begin, std::int64_t end) const;
  void run_staged(const Bases& bases, std::int64_t begin, std::int64_t count) const;

  Body body_;
  std::vector<Dimension> dimensions_;  ///< Fastest first; two or more.
  PerOperand<Walk> walks_;
  PerOperand<std::int64_t> bytes_{};  ///< Of one element.
  std::int64_t count_;
  std::uint64_t position_;
  int threads_;
  bool by_rows_;  ///< Whether the body can work on rows where they lie.
};

/// Registers an elementwise kernel for the floating dtypes.
void add_elementwise(Backend& backend, std::string op, std::function<Body(const Problem&)> choose);

}  // namespace opbench::eigen
