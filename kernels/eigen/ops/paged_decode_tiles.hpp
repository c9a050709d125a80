// The innermost loops of paged attention for few queries, on keys and values where they lie.
//
// A tile is up to four rows of queries. Those and their sums lie in panels of two packets a row, in
// the order in which `load_pair` gives a key's features. Scores and weights lie key by key.
#pragma once

#include "kernels/eigen/ops/attention_tiles.hpp"

namespace opbench::eigen::decode {

using Floats = Packet<float>;

inline constexpr int step = lanes<float>;
inline constexpr int panel = 2 * step;
inline constexpr int chunk = 16;  ///< The keys that are taken together.
/// A head's values lie a power of two apart, so more than these would not fit a set of the L1.
inline constexpr int value_run = 8;
inline constexpr int line_bits = 6;
inline constexpr int line_bytes = 1 << line_bits;

/// A bf16 widens in one instruction if it stays in its lane, so even features come before odd ones.
template <class T>
[[gnu::always_inline]] inline void load_pair(const T* from, Floats (&to)[2]) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    const auto words = load_as<Words>(from);
    to[0] = (Floats)(words << 16);
    to[1] = (Floats)(words & 0xffff0000U);
  } else {
    to[0] = load(from);
    to[1] = load(from + step);
  }
}

/// Puts rows of panels in that order, or back.
template <class T, bool back>
void reorder(std::span<float> panels) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    for (std::size_t j = 0; j < panels.size(); j += panel) {
      const Floats a = load(&panels[j]);
      const Floats b = load(&panels[j + step]);
      store(&panels[j], shuffle(a, b, [](int i) { return back ? i / 2 + i % 2 * step : 2 * i; }));
      store(&panels[j + step],
            shuffle(a, b, [](int i) { return back ? (step + i) / 2 + i % 2 * step : 2 * i + 1; }));
    }
  }
}

/// Asks for the next chunk while this one is worked on. The work goes head by head, which the
/// hardware's prefetcher cannot follow; this goes in the order of memory.
class Lookahead {
 public:
  /// A stretch of lines, which a loop asks for one by one.
  struct Run {
    [[gnu::always_inline]] void fetch(int lines) {
#pragma GCC unroll 8
      for (int i = 0; i < lines; ++i, at += pace) __builtin_prefetch(at, 0, 2);
    }

    const char* at;
    std::int64_t pace;
  };

  /// `passes` tiles read each key, so each asks for that much less.
  Lookahead(std::span<const char* const> pieces, std::int64_t piece_bytes, std::int64_t passes)
      : piece_(pieces.data()),
        last_(&pieces.back()),
        piece_bytes_(piece_bytes),
        pace_(blocked::parts_of(line_bytes, passes)) {}

  /// For a loop that reads so many bytes.
  Run take(std::int64_t bytes) {
    const Run run{*piece_ + offset_, pace_};
    for (offset_ += (bytes * pace_) >> line_bits; offset_ >= piece_bytes_;
         offset_ -= piece_bytes_) {
      piece_ += piece_ < last_ ? 1 : 0;
    }
    return run;
  }

 private:
  const char* const* piece_;
  const char* const* last_;
  std::int64_t piece_bytes_;
  std::int64_t pace_;
  std::int64_t offset_ = 0;
};

/// One key head's part of a chunk.
template <class T>
struct HeadChunk {
  const T* const* tokens;
  std::int64_t start;  ///< Of the head, within a token.
  std::int64_t width;
  std::int64_t panel_stride;
};

/// Lane i is the sum of packet i's lanes.
template <int half = step / 2>
[[gnu::always_inline]] inline Floats sum_each(Floats (&x)[step]) {
  if constexpr (half == 0) {
    return x[0];
  } else {
#pragma GCC unroll 8
    for (int j = 0; j < half; ++j) {
      x[j] = shuffle(x[j], x[j + half], [](int i) { return (i & half) != 0 ? step + i : i; }) +
             shuffle(x[j], x[j + half],
                     [](int i) { return (i & half) != 0 ? step + i - half : i + half; });
    }
    return sum_each<half / 2>(x);
  }
}

/// Combines the lanes that belong to the same row.
template <class Combine, int rows>
[[gnu::always_inline]] inline Floats across_keys(Floats x) {
  if constexpr (rows >= step) {
    return x;
  } else {
    return across_keys<Combine, 2 * rows>(
        Combine::of(x, shuffle(x, x, [](int i) { return i ^ rows; })));
  }
}

template <int rows, class T>
[[gnu::noinline]] void score_keys(const HeadChunk<T>& head, const float* queries, float scale,
                                  Lookahead& ahead, float* scores) {
  constexpr int keys = step / rows;
  constexpr int together = std::min(keys, 2);  // Keys that share each load of a query.
  constexpr int bytes = keys * panel * sizeof(T);
  const auto [tokens, start, width, panel_stride] = head;
  for (int first = 0; first < chunk; first += keys) {
    Lookahead::Run run = ahead.take(width / panel * bytes);
    Floats sums[step];
    const T* key[keys];
#pragma GCC unroll 16
    for (Floats& sum : sums) sum = Floats{};
#pragma GCC unroll 16
    for (int k = 0; k < keys; ++k) key[k] = tokens[first + k] + start;
    const float* q = queries;
    for (std::int64_t d = 0; d < width; d += panel, q += panel_stride) {
      run.fetch((bytes + line_bytes - 1) / line_bytes);
#pragma GCC unroll 8
      for (int top = 0; top < keys; top += together) {
        Floats pairs[together][2];
#pragma GCC unroll 2
        for (int k = 0; k < together; ++k) load_pair(key[top + k] + d, pairs[k]);
#pragma GCC unroll 8
        for (int i = 0; i < 2 * rows; ++i) {
          const Floats query = load(q + i % rows * panel + i / rows * step);
#pragma GCC unroll 2
          for (int k = 0; k < together; ++k) {
            Floats& sum = sums[(top + k) * rows + i % rows];
            sum = madd(query, pairs[k][i / rows], sum);
          }
          asm volatile("");  // If the scheduler loads every query first, the sums spill.
        }
      }
    }
    store(scores + first * rows, sum_each(sums) * scale);
  }
}

/// Adds `value_run` weighted values to `panels` panels of sums, from feature `first` on.
template <int rows, int panels, class T>
[[gnu::always_inline]] inline void add_panels(const HeadChunk<T>& head, std::int64_t first,
                                              const float* weights, Lookahead& ahead, float* to) {
  constexpr int bytes = panels * panel * sizeof(T);
  constexpr int keys = std::max(2, line_bytes / bytes);
  constexpr int count = panels * rows * 2;
  Lookahead::Run run = ahead.take(value_run * bytes);
  to += first / panel * head.panel_stride;
  const auto place = [&](int i) {
    return to + i / (2 * rows) * head.panel_stride + i % (2 * rows) * step;
  };
  Floats sums[count];
#pragma GCC unroll 8
  for (int i = 0; i < count; ++i) sums[i] = load(place(i));
  const std::int64_t start = head.start + first;
#pragma GCC unroll 1
  for (int top = 0; top < value_run; top += keys) {
    run.fetch(keys * bytes / line_bytes);
#pragma GCC unroll 4
    for (int k = 0; k < keys; ++k) {
#pragma GCC unroll 4
      for (int j = 0; j < panels; ++j) {
        Floats pair[2];
        load_pair(head.tokens[top + k] + start + j * panel, pair);
#pragma GCC unroll 8
        for (int i = 0; i < 2 * rows; ++i) {
          Floats& sum = sums[j * 2 * rows + i];
          sum = madd(broadcast<Floats>(weights[(top + k) * rows + i / 2]), pair[i % 2], sum);
        }
      }
      asm volatile("");  // If the scheduler loads the next key first, the sums spill.
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < count; ++i) store(place(i), sums[i]);
}

template <int rows, class T>
[[gnu::noinline]] void add_values(HeadChunk<T> head, const float* weights, Lookahead& lookahead,
                                  float* sums) {
  constexpr int panels = 4 / rows;  // Eight sums keep the multipliers busy.
  Lookahead ahead = lookahead;      // A copy that the stores cannot alias stays in registers.
#pragma GCC unroll 1
  for (int k = 0; k < chunk; k += value_run, head.tokens += value_run) {
    std::int64_t first = 0;
    for (; first + panels * panel <= head.width; first += panels * panel) {
      add_panels<rows, panels>(head, first, weights + k * rows, ahead, sums);
    }
    for (; panels > 1 && first < head.width; first += panel) {
      add_panels<rows, 1>(head, first, weights + k * rows, ahead, sums);
    }
  }
  lookahead = ahead;
}

}  // namespace opbench::eigen::decode
