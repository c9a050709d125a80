// Sums an elementwise body's results over the dimensions along which an input was broadcast.
#pragma once

#include "kernels/eigen/elementwise/loop.hpp"

namespace opbench::eigen {

/// The terms exist a patch at a time: neighbours in the first input's memory, a tile at most.
/// Patches that add to the same elements form a group.
class BroadcastSum {
 public:
  /// The output broadcasts to the first input, and both are dense. The body is widened.
  BroadcastSum(const Body& body, std::span<const LoopOperand> operands, int threads);
  void operator()(const Loop::Bases& bases);

 private:
  struct Span {
    std::int64_t begin;
    std::int64_t count;
  };
  /// A summed dimension inside a patch.
  struct Fold {
    std::int64_t inner;  ///< The kept elements that lie within each step of it.
    std::int64_t size;
  };

  Span patch(std::int64_t group, std::int64_t step) const;
  Span results(std::int64_t group) const;
  template <class R>
  void add_up(Loop::Stage& stage, std::int64_t group, std::int64_t first, std::int64_t end,
              double* totals, std::int64_t results) const;
  template <class R>
  void write(const double* totals, Span span, void* output) const;
  template <class R>
  void run(const Loop::Bases& bases);

  Loop terms_;
  StridedAccess output_;
  std::size_t output_bytes_;
  bool wide_;

  // A patch is some whole dimensions, and a piece of the one that is cut.
  std::vector<Fold> folds_;
  std::int64_t inner_ = 1;
  std::int64_t inner_kept_ = 1;
  std::int64_t cut_size_ = 1;
  bool cut_is_kept_ = true;
  std::int64_t piece_ = 1;
  std::int64_t pieces_ = 1;

  // The other dimensions, in positions.
  Walk kept_;
  Walk summed_;
  std::int64_t groups_ = 1;
  std::int64_t steps_ = 1;  ///< The patches in a group.

  /// With too few groups for the threads, each is summed in several shares.
  std::int64_t shares_ = 1;
  std::vector<double> partial_;
};

}  // namespace opbench::eigen
