// The gradient of a layer's parameter, which is a sum down the columns while the driver goes along
// the rows.
#pragma once

#include <utility>

#include "kernels/eigen/reduce/reducer.hpp"

namespace opbench::eigen::reducer {

/// Each thread adds its rows' terms to a copy of its own. The copies are laid out as the gradient
/// is, so they add up element by element.
class ColumnSums {
 public:
  ColumnSums(const Problem& problem, std::int64_t columns, int slot)
      : slot_(slot),
        real_(real_dtype(problem)),
        pitch_((columns + 15) / 16 * 16),
        copies_(reals(problem, problem.threads() * pitch_)) {
    const std::array<std::int64_t, 2> shape{problem.threads(), columns};
    add_ = kernel_for(problem, {shape, 1, {{real_, {pitch_, 1}}, {problem.dtype(), {0, 1}}}},
                      [](auto& tile) { tile.write(y_slot, tile.template fold<Sum>(x_slot)); });
  }

  /// Has the kernel that is being made see the copies in the gradient's slot.
  void describe(std::vector<Operand>& operands, Options& options) const {
    operands[slot_].dtype = real_;
    options.thread_strides[slot_] = pitch_;
  }

  /// Precedes that kernel, and takes the gradient's pointer, which may be null.
  void start(Pointers& pointers) {
    std::ranges::fill(copies_, std::byte{});
    gradient_ = std::exchange(pointers[slot_], copies_.data());
  }

  void finish() {
    if (gradient_ != nullptr) add_({copies_.data(), gradient_});
  }

 private:
  int slot_;
  DType real_;
  std::int64_t pitch_;
  Buffer<std::byte> copies_;
  Kernel add_;
  void* gradient_ = nullptr;
};

}  // namespace opbench::eigen::reducer
