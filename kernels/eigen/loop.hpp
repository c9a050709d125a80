// The one elementwise loop. It deals with strides, broadcasting, tails and threads, so that a
// kernel's body sees only whole packets in contiguous memory.
#pragma once

#include <opbench/kernel.hpp>

#include "kernels/eigen/walk.hpp"

namespace opbench::eigen {

inline constexpr std::size_t max_inputs = 3;

/// What a body needs besides its tensors, worked out from the attributes beforehand.
struct Settings {
  std::array<double, 3> numbers{};
  void* function = nullptr;
};

struct Block {
  void* output;
  std::array<const void*, max_inputs> inputs;  ///< In place, input 0 is the output.
  std::int64_t count;                          ///< A multiple of the body's `step`.
  std::uint64_t
      position;  ///< Of element 0 in a seeded sequence that no other block or call shares.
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
  struct Operand {
    Walk walk;
    std::int64_t bytes = 0;  ///< Of one element.
  };
  using Bases = std::array<std::byte*, 1 + max_inputs>;

  void run_part(const Bases& bases, std::int64_t begin, std::int64_t end) const;
  void run_tile(const Bases& bases, std::int64_t begin, std::int64_t count) const;
  std::int64_t tile_at(std::int64_t begin) const;

  Body body_;
  std::array<Operand, 1 + max_inputs> operands_;  ///< The output, then the inputs.
  std::int64_t count_;
  std::uint64_t position_;
  int threads_;
  bool contiguous_ = true;
};

/// Registers an elementwise kernel for the floating dtypes.
void add_elementwise(Backend& backend, std::string op, std::function<Body(const Problem&)> choose);

}  // namespace opbench::eigen
