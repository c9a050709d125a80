// A resampling that only copies, and so works on bytes: padding, and the nearest neighbour.
#pragma once

#include <utility>

#include "kernels/eigen/resample/rows.hpp"
#include "kernels/eigen/simd/permute.hpp"

namespace opbench::eigen::resample {

/// Every row is made by one program, of long runs and of 16-byte shuffles for the rest.
class Copies {
 public:
  Copies(const Problem& problem, std::vector<Side> sides)
      : rows_(problem, std::move(sides)),
        element_(static_cast<std::int64_t>(size_of(problem.dtype()))),
        source_bytes_(problem.input(resampling::source_input(problem)).elements() * element_),
        filler_((rows_.length() * element_) + window) {
    const auto filler = resampling::filler_of(problem);
    for (std::size_t i = 0; i < filler_.size(); ++i) filler_[i] = filler[i & (element_ - 1)];
    compile(runs_of_row());
  }

  void operator()(const Call& call) {
    rows_.divide<std::byte>(
        call, [&](std::byte* y, const std::byte* x, std::int64_t begin, std::int64_t end,
                  int thread) { copy(y, x, begin, end, thread); });
  }

 private:
  static constexpr int window = 16;
  static constexpr std::int64_t long_run = 64;
  static constexpr std::int8_t none = -1;  ///< As a source, the filler.
  using Bytes = Packet<std::int8_t, window>;

  struct Run {
    std::int64_t to;
    std::int64_t from;
    std::int64_t count;
  };
  struct Shuffle {
    Bytes picks;
    std::int64_t to;
    std::int64_t from;
  };

  std::vector<Run> runs_of_row() const {
    const std::int64_t unit = rows_.inner * element_;
    std::vector<Run> runs;
    std::int64_t continued = -2;  // The source that would lengthen the last run.
    for (std::int64_t place = 0; place < rows_.along.size; ++place) {
      const Taps taps = rows_.along.taps_of(place);
      const std::int64_t from = taps.empty() ? none : taps[0].source * unit;
      if (from != continued) runs.push_back({place * unit, from, 0});
      runs.back().count += unit;
      continued = from == none ? none : from + unit;
    }
    return runs;
  }

  /// A shuffle takes as many of the next bytes as lie within one window of the source.
  void compile(std::vector<Run> runs) {
    for (auto next = runs.begin(); next != runs.end();) {
      if (next->count >= long_run) {
        runs_.push_back(*next++);
        continue;
      }
      Shuffle shuffle{Bytes{} + none, next->to, none};
      std::array<std::int64_t, window> sources{};
      std::int64_t high = 0;
      int count = 0;
      for (; count < window && next != runs.end() && next->count < long_run; ++count) {
        sources[count] = next->from;
        if (next->from != none) {
          const std::int64_t low =
              shuffle.from == none ? next->from : std::min(shuffle.from, next->from);
          high = std::max(high, next->from);
          if (high - low >= window) break;
          shuffle.from = low;
          ++next->from;
        }
        ++next->to;
        if (--next->count == 0) ++next;
      }
      shuffle.from = std::max<std::int64_t>(shuffle.from, 0);
      for (int i = 0; i < count; ++i) {
        if (sources[i] != none)
          shuffle.picks[i] = static_cast<std::int8_t>(sources[i] - shuffle.from);
      }
      shuffles_.push_back(shuffle);
    }
  }

  /// A shuffle writes past its own bytes, so what follows them must be written later. Members are
  /// read once, since a store of bytes might change any of them.
  void copy(std::byte* y, const std::byte* x, std::int64_t begin, std::int64_t end, int thread) {
    const std::int64_t bytes = rows_.length() * element_;
    const std::int64_t source_bytes = rows_.source_length() * element_;
    const std::int64_t source_end = source_bytes_;
    const std::span<const Shuffle> shuffles = shuffles_;
    const std::span<const Run> runs = runs_;
    const std::byte* const filler = filler_.data();
    const auto fill = load_as<Bytes>(filler);
    const bool repeats_rows = bytes >= long_run && shuffles.size() > 2;
    std::int64_t previous = none;
    rows_.each(begin, end, thread,
               [&](std::int64_t row, Taps outer, Taps own) __attribute__((always_inline)) {
                 std::byte* to = y + (row * bytes);
                 if (outer.empty() || own.empty()) {
                   previous = none;
                   return copy_bytes(to, filler, bytes);
                 }
                 const std::int64_t source = (outer[0].source + own[0].source) * source_bytes;
                 if (std::exchange(previous, source) == source && repeats_rows)
                   return copy_bytes(to, to - bytes, bytes);
                 const std::byte* from = x + source;
                 const std::int64_t room = (end - row) * bytes;
                 if (room >= bytes + window && source + source_bytes + window <= source_end)
                     [[likely]] {
#pragma GCC unroll 2
                   for (const Shuffle& shuffle : shuffles) apply(shuffle, to, from, fill);
                 } else {
                   shuffle_within(to, room, from, source_end - source);
                 }
                 for (const Run& run : runs) {
                   copy_bytes(to + run.to, run.from == none ? filler : from + run.from, run.count);
                 }
               });
  }

  static void apply(const Shuffle& shuffle, std::byte* to, const std::byte* from, Bytes fill) {
    const Bytes picked = permute(load_as<Bytes>(from + shuffle.from), shuffle.picks);
    const Bytes filled = shuffle.picks < 0 ? fill : picked;
    std::memcpy(to + shuffle.to, &filled, window);
  }

  /// At the end of the source, or of a thread's part of the result.
  [[gnu::noinline]] void shuffle_within(std::byte* to, std::int64_t room, const std::byte* from,
                                        std::int64_t source_room) const {
    for (const Shuffle& shuffle : shuffles_) {
      if (shuffle.to + window <= room && shuffle.from + window <= source_room) {
        apply(shuffle, to, from, load_as<Bytes>(filler_.data()));
        continue;
      }
      for (int i = 0; i < window && shuffle.to + i < room; ++i) {
        to[shuffle.to + i] =
            shuffle.picks[i] < 0 ? filler_[i] : from[shuffle.from + shuffle.picks[i]];
      }
    }
  }

  Rows rows_;
  std::int64_t element_;
  std::int64_t source_bytes_;
  std::vector<std::byte> filler_;  ///< A row of elements that have no source.
  std::vector<Run> runs_;
  std::vector<Shuffle> shuffles_;
};

}  // namespace opbench::eigen::resample
