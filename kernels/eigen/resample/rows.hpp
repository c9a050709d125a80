// A resampling as rows: each row of the result comes from a few of the source's, and then has its
// own places resampled.
#pragma once

#include "kernels/common/resampling.hpp"
#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen::resample {

using resampling::Side;
using resampling::Tap;
using Taps = std::span<const Tap>;

/// A row is the last resampled dimension in memory, with any that follow it.
class Rows {
 public:
  Rows(const Problem& problem, std::vector<Side> sides)
      : input_(resampling::source_input(problem)),
        from_(problem.input(input_), Packed::Use::read, problem.threads(), fastest(problem)),
        to_(problem.output(0), Packed::Use::write, problem.threads(), fastest(problem)) {
    if (fastest(problem)) std::rotate(sides.begin() + 1, sides.begin() + 2, sides.end());
    for (; !sides.empty() && !sides.back().resampled(); sides.pop_back())
      inner *= sides.back().size;
    if (!sides.empty()) {
      along = std::move(sides.back());
      sides.pop_back();
    }
    if (!sides.empty() && is_worth_joining(sides.back(), size_of(problem.dtype()))) {
      along = joined(sides.back(), along);
      sides.pop_back();
    }
    std::int64_t most_taps = 1;
    for (Side& side : sides) {
      count_ *= side.size;
      most_taps *= side.most_taps();
      if (side.resampled() || leading_.back().resampled()) {
        leading_.push_back(std::move(side));
      } else {
        leading_.back().source_size = leading_.back().size *= side.size;
      }
    }
    const auto elements = problem.input(input_).elements() + problem.output(0).elements();
    const auto bytes = static_cast<double>(elements * size_of(problem.dtype()));
    threads = threads_for(bytes, copy_grain, problem.threads());
    constexpr std::int64_t apart = 8;  // Keeps the threads' lists off each other's cache lines.
    lists_.assign(threads, std::vector<Tap>(most_taps + apart));
  }

  std::int64_t length() const { return along.size * inner; }
  std::int64_t source_length() const { return along.source_size * inner; }

  /// Calls `work(to, from, begin, end, thread)` on the packed tensors, with a range of rows each.
  template <class T, class Work>
  void divide(const Call& call, const Work& work) {
    const T* from = from_.open<const T>(call.input_tensor(input_));
    T* to = to_.open<T>(call.output_tensor(0));
    parallel_for(count_, 1, threads, [&](std::int64_t begin, std::int64_t end, int thread) {
      work(to, from, begin, end, thread);
    });
    to_.close(call.output_tensor(0));
  }

  /// Calls `visit(row, outer, own)`. The row is the sum, over each pair of a tap from both lists,
  /// of the source's row at the sum of their sources.
  template <class Visit>
  [[gnu::always_inline]] void each(std::int64_t begin, std::int64_t end, int thread,
                                   const Visit& visit) {
    Tap* const outer = lists_[thread].data();
    const Side& last = leading_.back();
    const std::int64_t size = last.size;
    const std::int64_t* const starts = last.resampled() ? last.starts.data() : nullptr;
    const Tap* const taps = last.taps.data();
    for (std::int64_t row = begin; row < end;) {
      const Taps planes(outer, list_planes(row / size, outer));
      for (std::int64_t place = row % size; place < size && row < end; ++place, ++row) {
        const Tap same{place, 1};
        visit(row, planes,
              starts == nullptr ? Taps(&same, 1)
                                : Taps(taps + starts[place], taps + starts[place + 1]));
      }
    }
  }

  Side along{1, 1, {0, 1}, {{0, 1}}};
  std::int64_t inner = 1;  ///< The elements at each of its places.
  int threads = 1;

 private:
  static std::optional<std::size_t> fastest(const Problem& problem) {
    return result_of(problem).contiguous() ? std::nullopt : std::optional<std::size_t>(1);
  }

  /// Short rows that are only copied, and seldom twice, cost less as one row for a whole plane.
  bool is_worth_joining(const Side& down, std::size_t element) const {
    return down.resampled() && down.size <= 256 && down.size < 2 * down.source_size &&
           length() * element <= 256 && down.only_copies() && along.only_copies();
  }
  static Side joined(const Side& down, const Side& across) {
    Side plane{down.size * across.size, down.source_size * across.source_size, {0}};
    for (std::int64_t place = 0; place < plane.size; ++place) {
      const Taps row = down.taps_of(place / across.size);
      const Taps column = across.taps_of(place % across.size);
      if (!row.empty() && !column.empty()) {
        plane.taps.push_back({(row[0].source * across.source_size) + column[0].source, 1});
      }
      plane.starts.push_back(std::ssize(plane.taps));
    }
    return plane;
  }

  /// The first rows of the source's planes that a plane of the result takes.
  std::int64_t list_planes(std::int64_t plane, Tap* taps) const {
    taps[0] = {0, 1};
    std::int64_t count = 1;
    std::int64_t step = leading_.back().source_size;
    for (std::size_t d = leading_.size() - 1; d-- > 0;) {
      const Side& side = leading_[d];
      const Tap same{plane % side.size, 1};
      const Taps own = side.resampled() ? side.taps_of(same.source) : Taps(&same, 1);
      for (std::int64_t t = std::ssize(own); t-- > 0;) {
        for (std::int64_t i = 0; i < count; ++i) {
          taps[(t * count) + i] = {taps[i].source + (own[t].source * step),
                                   taps[i].weight * own[t].weight};
        }
      }
      count *= std::ssize(own);
      plane /= side.size;
      step *= side.source_size;
    }
    return count;
  }

  std::size_t input_;
  Packed from_;
  Packed to_;
  std::vector<Side> leading_{Side{}};
  std::int64_t count_ = 1;
  std::vector<std::vector<Tap>> lists_;
};

}  // namespace opbench::eigen::resample
