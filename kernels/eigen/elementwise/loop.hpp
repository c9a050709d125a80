// The one elementwise loop. It deals with strides, broadcasting, tails and threads, so that a
// kernel's body sees only whole packets in contiguous memory.
#pragma once

#include <functional>
#include <opbench/kernel.hpp>

#include "kernels/common/dtypes.hpp"
#include "kernels/eigen/elementwise/strided_access.hpp"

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
  bool flat = false;     ///< It takes neither `repeated` nor `rows`.
  bool widened = false;  ///< It is flat, and takes f32 in place of f16 and bf16.
  bool ragged = false;   ///< Unless it is in place, it takes any `count` of at least a step.
};

inline constexpr std::int64_t max_step = 64;

/// A tensor without its data.
struct LoopOperand {
  LoopOperand(const Tensor& tensor)
      : dtype(tensor.dtype()), shape(tensor.shape()), strides(tensor.strides()) {}
  LoopOperand(DType type, std::span<const std::int64_t> sizes, std::span<const std::int64_t> steps)
      : dtype(type), shape(sizes), strides(steps) {}

  /// Of the dimension `back` places from the end, or 0 if it broadcasts along that.
  std::int64_t stride(std::size_t back) const {
    return back > shape.size() || shape[shape.size() - back] == 1 ? 0
                                                                  : strides[shape.size() - back];
  }

  DType dtype;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;
};

/// Runs a body over an output, and inputs that broadcast to it.
class Loop {
 public:
  using Bases = PerOperand<void*>;
  enum class Order : std::uint8_t { fastest, of_output };

  /// Over output 0 and the first inputs.
  Loop(const Problem& problem, const Body& body);
  void operator()(const Call& call);

  /// Operands beyond the body's inputs are ignored.
  Loop(const Body& body, std::span<const LoopOperand> operands, int threads,
       Order order = Order::fastest);
  void operator()(const Bases& bases) const;
  /// Some positions, on this thread.
  void run(const Bases& bases, std::int64_t begin, std::int64_t end) const;

  std::int64_t count() const { return count_; }
  int threads() const { return threads_; }

  /// One thread's copies of whatever is not whole packets in a row. Each call takes up to a tile.
  class Stage {
   public:
    Stage(const Loop& loop, const Bases& bases) : loop_(&loop), bases_(&bases) {}

    void run(std::int64_t begin, std::int64_t count);
    /// The results, in `scratch` instead of the output. A body with no `run` gives its input,
    /// wherever that lies.
    const void* evaluate(std::int64_t begin, std::int64_t count, StridedAccess::Buffer& scratch);

   private:
    const void* input(std::size_t i, std::int64_t begin, std::int64_t count, std::int64_t padded);
    void run_into(void* output, std::int64_t begin, std::int64_t count);

    PerOperand<StridedAccess::Buffer> buffers_;
    const Loop* loop_;
    const Bases* bases_;
    PerOperand<std::int64_t> held_{};  ///< Of an input with a short period, from position 0.
  };

 private:
  void run_rows(const Bases& bases, std::int64_t begin, std::int64_t end) const;

  Body body_;
  Dimension row_;
  Dimension next_;
  std::int64_t count_ = 1;
  std::uint64_t position_ = 0;
  int threads_;
  bool by_rows_;  ///< Whether the body can work on rows where they lie.
  PerOperand<StridedAccess> access_;
};

/// Memory for what a forward pass keeps for its backward pass.
struct alignas(64) CacheLine {
  std::byte bytes[64];
};
using Saved = std::vector<CacheLine>;

inline std::size_t lines_for(const Tensor& dense) {
  return (dense.elements() * size_of(dense.dtype()) + 63) / 64;
}

/// Registers an elementwise kernel.
void add_elementwise(Backend& backend, std::string op, std::function<Body(const Problem&)> choose,
                     DTypes dtypes = floats);

}  // namespace opbench::eigen
