// A resampling that only copies, and so works on bytes: padding, and the nearest neighbour.
#pragma once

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
    rows_.divide<std::byte>(call, [&](std::byte* y, const std::byte* x, std::int64_t begin,
                                      std::int64_t end, int thread) {
      const std::int64_t bytes = rows_.length() * element_;
      const std::int64_t source_bytes = rows_.source_length() * element_;
      std::int64_t previous = -1;
      rows_.each(begin, end, thread, [&](std::int64_t row, std::span<const Tap> taps) {
        std::byte* to = y + (row * bytes);
        const std::int64_t source = taps.empty() ? -1 : taps[0].source;
        if (source < 0 || (source == previous && bytes >= long_run && shuffles_.size() > 2)) {
          copy_bytes(to, source < 0 ? filler_.data() : to - bytes, bytes);
        } else {
          copy_row(to, (end - row) * bytes, x + (source * source_bytes),
                   source_bytes_ - (source * source_bytes));
        }
        previous = source;
      });
    });
  }

 private:
  static constexpr int window = 16;
  static constexpr std::int64_t long_run = 64;
  using Bytes = Packet<std::uint8_t, window>;

  struct Run {
    std::int64_t to;
    std::int64_t from;
    std::int64_t count;
    bool fills;  ///< `from` is in the filler.
  };
  struct Shuffle {
    Run run;
    Bytes picks;
  };

  std::vector<Run> runs_of_row() const {
    const std::int64_t unit = rows_.inner * element_;
    std::vector<Run> runs;
    for (std::int64_t place = 0; place < rows_.along.size; ++place) {
      const std::span taps = rows_.along.taps_of(place);
      const Run run{place * unit, (taps.empty() ? place : taps[0].source) * unit, unit,
                    taps.empty()};
      if (!runs.empty() && runs.back().fills == run.fills &&
          runs.back().from + runs.back().count == run.from) {
        runs.back().count += unit;
      } else {
        runs.push_back(run);
      }
    }
    return runs;
  }

  /// A shuffle takes as many of the next bytes as lie within one window of their source.
  void compile(std::vector<Run> runs) {
    for (auto next = runs.begin(); next != runs.end();) {
      if (next->count >= long_run) {
        runs_.push_back(*next++);
        continue;
      }
      Shuffle shuffle{{next->to, next->from, 0, next->fills}, {}};
      auto& [to, low, count, fills] = shuffle.run;
      std::array<std::int64_t, window> sources{};
      for (std::int64_t high = low; count < window && next != runs.end(); ++count) {
        if (next->fills != fills || next->count >= long_run) break;
        high = std::max(high, next->from);
        if (high - std::min(low, next->from) >= window) break;
        low = std::min(low, next->from);
        sources[count] = next->from++;
        ++next->to;
        if (--next->count == 0) ++next;
      }
      for (int i = 0; i < count; ++i)
        shuffle.picks[i] = static_cast<std::uint8_t>(sources[i] - low);
      shuffles_.push_back(shuffle);
    }
  }

  /// A shuffle writes past its bytes where the thread has room, so those that follow come later.
  void copy_row(std::byte* to, std::int64_t room, const std::byte* from,
                std::int64_t source_room) const {
    const std::byte* const filler = filler_.data();
    for (const auto& [run, picks] : shuffles_) {
      const std::byte* source = (run.fills ? filler : from) + run.from;
      if (run.to + window <= room && run.from + window <= source_room) [[likely]] {
        const Bytes picked = permute(load_as<Bytes>(source), picks);
        std::memcpy(to + run.to, &picked, window);
      } else {
        for (int i = 0; i < run.count; ++i) to[run.to + i] = source[picks[i]];
      }
    }
    for (const Run& run : runs_) {
      copy_bytes(to + run.to, (run.fills ? filler : from) + run.from, run.count);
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
