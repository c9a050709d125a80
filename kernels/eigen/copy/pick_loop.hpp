// The loop under gathers and scatters of single elements.
#pragma once

#include <atomic>

#include "kernels/common/moves.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {

inline constexpr double pick_grain = 1 << 14;  // Elements that repay waking a thread.

[[noreturn]] inline void refuse_index(std::int64_t limit) {
  throw std::out_of_range("an index is outside [0, " + std::to_string(limit) + ")");
}

/// Visits the pairs of a `Picks`. Threads divide one axis, so no two meet in the table.
class PickLoop {
 public:
  using Picks = moves::Picks;

  PickLoop(Picks picks, std::int64_t count, int threads) : picks_(std::move(picks)) {
    for (std::size_t d = 0; d < picks_.axes.size(); ++d) {
      if (picks_.axes[d].strides[Picks::table] == 0) continue;
      divided_ = d;
      threads_ = threads_for(static_cast<double>(count), pick_grain, threads);
    }
  }

  /// Calls `visit(listed, table)` with offsets.
  template <class Visit>
  void run(const std::int64_t* indices, const Visit& visit, bool optional = false) const {
    std::atomic<bool> valid = true;
    parallel_for(picks_.axes[divided_].size, divided_ == 0 ? 16 : 1, threads_,
                 [&](std::int64_t begin, std::int64_t end, int) {
                   if (!descend(picks_.axes.size() - 1, {}, begin, end, indices, visit))
                     valid = false;
                 });
    if (!valid && !optional) refuse_index(picks_.size);
  }

 private:
  template <class Visit>
  bool descend(std::size_t d, std::array<std::int64_t, 3> at, std::int64_t begin, std::int64_t end,
               const std::int64_t* indices, Visit visit) const {
    const auto [size, strides] = picks_.axes[d];
    const std::int64_t first = d == divided_ ? begin : 0;
    const std::int64_t last = d == divided_ ? end : size;
    bool valid = true;
    if (d > 0) {
      for (std::int64_t i = first; i < last; ++i) {
        const std::array within{at[0] + i * strides[0], at[1] + i * strides[1],
                                at[2] + i * strides[2]};
        if (!descend(d - 1, within, begin, end, indices, visit)) valid = false;
      }
      return valid;
    }
    const auto limit = static_cast<std::uint64_t>(picks_.size);
    const auto row = [&](std::array<std::int64_t, 3> by,
                         std::int64_t step) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (std::int64_t i = first; i < last; ++i) {
        const std::int64_t index = indices[at[Picks::index] + i * by[Picks::index]];
        if (static_cast<std::uint64_t>(index) >= limit) [[unlikely]] {
          valid = false;
          continue;
        }
        visit(at[Picks::listed] + i * by[Picks::listed],
              at[Picks::table] + i * by[Picks::table] + index * step);
      }
    };
    constexpr std::array<std::int64_t, 3> along_last{1, 1, 0};  // Worth a loop of its own.
    if (strides == along_last && picks_.step == 1) {
      row(along_last, 1);
    } else {
      row(strides, picks_.step);
    }
    return valid;
  }

  Picks picks_;
  std::size_t divided_ = 0;
  int threads_ = 1;
};

}  // namespace opbench::eigen
