// The one reduction driver. A kernel is a few traversals over a tile of groups, each a function of
// packets. The driver deals with strides, dtypes, tails, threads and the accuracy of long sums.
//
// R is the type that arithmetic happens in: float, double or std::int64_t.
#pragma once

#include <functional>
#include <opbench/kernel.hpp>

#include "kernels/common/layer_groupings.hpp"
#include "kernels/eigen/reduce/inner_loops.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen::reducer {

using namespace grouping;

template <class T>
using Buffer = std::vector<T, Eigen::aligned_allocator<T>>;

/// Indices of operands.
template <class... Slot>
constexpr std::array<int, sizeof...(Slot)> slots(Slot... slot) {
  return {slot...};
}

template <class R>
class Driver;

/// Some groups, as one thread sees them. `Values` hold a number for each, and last until the tile
/// is done. Threads that share a tile divide its members, and all see the same values.
template <class R>
class Tile {
 public:
  using P = Packet<R>;
  using Values = R*;

  /// `f` takes a packet of each input and of each of the `values`. It returns a packet for each
  /// output and then for each total: one, or `several`. The result is the totals' `Values`.
  template <class Combine, std::size_t ins, std::size_t outs, class F, class... V>
  auto traverse(std::array<int, ins> in, std::array<int, outs> out, const F& f, V... values) {
    using Loops = InnerLoops<R, Combine, F, ins, outs, sizeof...(V)>;
    Traversal traversal{across_ ? Loops::across : Loops::along, in, out, Loops::totals};
    if constexpr (std::is_same_v<R, float>) {
      using Narrow = InnerLoops<R, Combine, F, ins, outs, sizeof...(V), BFloat16>;
      traversal.bf16_loop = across_ ? Narrow::across : Narrow::along;
    }
    Patch<R> patch{.function = &f, .values = {values...}};
    if constexpr (Loops::totals > 0) {
      traversal.merge = merge<Combine, R>;
      traversal.identity = Combine::template identity<R>;
    }
    const auto totals = run(traversal, patch);
    if constexpr (Loops::totals == 1) return totals[0];
    if constexpr (Loops::totals > 1) return totals;
  }
  template <class Combine, std::size_t ins, class F, class... V>
  auto fold(std::array<int, ins> in, const F& f, V... values) {
    return traverse<Combine>(in, slots(), f, values...);
  }
  template <class Combine>
  Values fold(int in) {
    return fold<Combine>(slots(in), Same{});
  }
  template <std::size_t ins, class F, class... V>
  void map(std::array<int, ins> in, int out, const F& f, V... values) {
    traverse<void>(in, slots(out), f, values...);
  }
  /// Writes the running sums of each group's members.
  void scan(int in, int out);

  template <class F, class... V>
  Values derive(const F& f, V... values) {
    Values result = allocate();
    for (std::int64_t i = 0, n = count_; i < n; i += lanes<R>) {
      store(result + i, f(load_as<P>(values + i)...));
    }
    return result;
  }
  Values allocate();
  /// These are for operands with one element a group. A null one reads as `absent`, and takes
  /// no writes.
  Values read(int slot, R absent = 0);
  void write(int slot, const R* values);

  bool has(int slot) const { return (*pointers_)[slot] != nullptr; }
  std::int64_t count() const { return count_; }
  int thread() const { return thread_; }
  /// Waits for the threads that share the tile, and is true in one of them.
  bool finish() const;
  /// Single elements, where the members lie along one dimension.
  R get(int slot, std::int64_t group, std::int64_t member) const;
  void set(int slot, std::int64_t group, std::int64_t member, R value) const;
  std::int64_t index(int slot, std::int64_t group) const {
    return static_cast<const std::int64_t*>((*pointers_)[slot])[offset(slot, group, 0)];
  }

 private:
  friend class Driver<R>;

  struct Same {
    P operator()(P x) const { return x; }
  };
  struct Traversal {
    void (*loop)(const Patch<R>&);
    std::span<const int> in;
    std::span<const int> out;
    std::size_t totals;
    void (*merge)(R* high, R* low, const R* part, std::int64_t count) = nullptr;
    R identity = 0;
    R* carried = nullptr;      ///< A scan's start. Its loop reads the totals so far as value 0.
    bool before_only = false;  ///< Of the threads that share the tile, total the earlier ones.
    /// For operands that are all rows of bf16, where they lie.
    void (*bf16_loop)(const Patch<R>&) = nullptr;
  };

  std::int64_t offset(int slot, std::int64_t group, std::int64_t member) const;
  std::array<Values, max_totals> run(const Traversal& traversal, Patch<R>& patch);
  void run_patch(const Traversal& traversal, bool in_bf16, Patch<R>& patch,
                 const std::array<std::int64_t, max_operands>& offsets, std::int64_t members);
  void join(const Traversal& traversal, const std::array<Values, max_totals>& totals);

  Driver<R>* driver_ = nullptr;
  const Pointers* pointers_ = nullptr;
  std::array<std::int64_t, max_operands> offsets_{};
  std::array<std::int64_t, max_operands> group_strides_{};
  std::int64_t count_ = 0;
  std::int64_t first_member_ = 0;
  std::int64_t last_member_ = 0;  ///< One past it.
  R* scratch_ = nullptr;
  std::int64_t used_ = 0;
  int thread_ = 0;
  int sharers_ = 1;
  bool across_ = false;
};

/// Runs over every group.
using Kernel = std::function<void(const Pointers&)>;

struct Options {
  /// No element is read twice, so a tile need not fit in the cache.
  bool streams = false;
  /// For operands that have a copy for each thread: the elements between copies.
  std::array<std::int64_t, max_operands> thread_strides{};
};
inline constexpr Options streaming{.streams = true};

template <class R>
Kernel make_kernel(Grouping grouping, int threads, const Options& options,
                   std::function<void(Tile<R>&)> steps);

/// `steps` takes a tile of whichever type the problem's arithmetic happens in.
template <bool integers_too = false, class Steps>
Kernel kernel_for(const Problem& problem, Grouping grouping, const Steps& steps,
                  const Options& options = {}) {
  const auto make = [&]<class R>(R) {
    return make_kernel<R>(std::move(grouping), problem.threads(), options, steps);
  };
  if constexpr (integers_too) {
    if (!floats.contains(problem.dtype())) return make(std::int64_t{});
  }
  return problem.dtype() == f64 ? make(0.0) : make(0.0F);
}

/// Memory for numbers of the problem's `real_dtype`.
Buffer<std::byte> reals(const Problem& problem, std::int64_t count, double value = 0);

// ---- Ops of one tensor ----

using Preparer = Kernel (*)(const Problem&, Grouping);

struct Unary {
  const char* op;
  Grouping (*group)(const Problem&);
  Preparer forward;
  Preparer backward;
  bool keeps_output;  ///< Whether autograd does, so that the backward kernel may read it.
  DTypes dtypes = floats;
};

void add(Backend& backend, const Unary& unary);

// ---- Steps that several ops take ----

template <class R>
auto mean_of(Tile<R>& tile, std::int64_t members) {
  using P = Packet<R>;
  return tile.derive([n = static_cast<R>(members)](P sum) { return sum / n; },
                     tile.template fold<Sum>(x_slot));
}

/// The sum of (x - mean)^2. A pass of its own keeps it accurate however large the mean.
template <class R>
auto squares_about(Tile<R>& tile, R* mean) {
  using P = Packet<R>;
  return tile.template fold<Sum>(slots(x_slot), [](P x, P m) { return (x - m) * (x - m); }, mean);
}

/// The sum of exp(x - peak).
template <class R>
auto exponentials_below(Tile<R>& tile, R* peak) {
  using P = Packet<R>;
  return tile.template fold<Sum>(slots(x_slot), [](P x, P top) { return exp(x - top); }, peak);
}

}  // namespace opbench::eigen::reducer
