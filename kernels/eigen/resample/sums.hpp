// A resampling with weights: whole rows are summed first, and then places within that sum.
#pragma once

#include "kernels/eigen/reduce/fold_rows.hpp"
#include "kernels/eigen/resample/rows.hpp"
#include "kernels/eigen/simd/permute.hpp"

namespace opbench::eigen::resample {

/// For places of few elements. Each packet of a row is a sum of permuted packets of the source's.
template <class R>
class PacketTaps {
 public:
  PacketTaps() = default;
  explicit PacketTaps(const Rows& rows) {
    for (std::int64_t first = 0; first < rows.length(); first += lanes<R>) {
      std::array<std::span<const Tap>, lanes<R>> pending{};
      for (int i = 0; i < lanes<R> && first + i < rows.length(); ++i) {
        pending[i] = rows.along.taps_of((first + i) / rows.inner);
      }
      while (add_term(rows, first, pending)) {
      }
      ends_.push_back(std::ssize(terms_));
    }
  }

  /// `from` holds at least a packet. `room` elements may be written, which is a row or more.
  template <class T>
  void apply(T* to, std::int64_t room, const R* from) const {
    const Term* const terms = terms_.data();
    const Term* term = terms;
    for (const std::int64_t end : ends_) {
      P sum{};
      for (; term != terms + end; ++term) {
        const Picks picked = permute(load_as<Picks>(from + term->from), term->picks);
        // An idle lane must not multiply an infinity by its weight of 0.
        sum = madd((P)(picked & ~(term->picks >> 31)), term->weights, sum);
      }
      room >= lanes<R> ? store(to, sum) : store_first(to, sum, static_cast<int>(room));
      if (room <= lanes<R>) return;
      to += lanes<R>;
      room -= lanes<R>;
    }
  }

 private:
  using P = Packet<R>;
  using Picks = Packet<std::int32_t>;  // A double moves as two words.

  struct Term {
    Picks picks;
    P weights;
    std::int64_t from;
  };

  /// Takes each lane's next tap, if that lies in the packet from the lowest of them.
  bool add_term(const Rows& rows, std::int64_t first,
                std::array<std::span<const Tap>, lanes<R>>& pending) {
    constexpr int words = sizeof(R) / sizeof(std::int32_t);
    const auto next = [&](int i) {
      return (pending[i][0].source * rows.inner) + ((first + i) % rows.inner);
    };
    if (std::ranges::all_of(pending, &std::span<const Tap>::empty)) return false;
    Term term{Picks{} - 1, P{}, std::max<std::int64_t>(rows.source_length() - lanes<R>, 0)};
    for (int i = 0; i < lanes<R>; ++i) {
      if (!pending[i].empty()) term.from = std::min(term.from, next(i));
    }
    for (int i = 0; i < lanes<R>; ++i) {
      if (pending[i].empty() || next(i) >= term.from + lanes<R>) continue;
      for (int word = 0; word < words; ++word) {
        term.picks[(i * words) + word] = static_cast<int>(((next(i) - term.from) * words) + word);
      }
      term.weights[i] = static_cast<R>(pending[i][0].weight);
      pending[i] = pending[i].subspan(1);
    }
    terms_.push_back(term);
    return true;
  }

  std::vector<Term> terms_;
  std::vector<std::int64_t> ends_;  ///< Of each packet's terms.
};

template <class T>
class Sums {
 public:
  Sums(const Problem& problem, std::vector<Side> sides)
      : rows_(problem, std::move(sides)),
        wide_places_(rows_.inner % lanes<R> == 0 || rows_.inner >= 4 * lanes<R>),
        lines_(rows_.threads, std::vector<R>(rows_.source_length() + (16 * lanes<R>))) {
    if (!wide_places_) packets_ = PacketTaps<R>(rows_);
  }

  void operator()(const Call& call) {
    rows_.divide<T>(call, [&](T* y, const T* x, std::int64_t begin, std::int64_t end, int thread) {
      const std::int64_t length = rows_.length();
      rows_.each(begin, end, thread, [&](std::int64_t row, std::span<const Tap> taps) {
        const R* line = line_of(x, taps, lines_[thread].data());
        T* to = y + (row * length);
        if (!wide_places_) return packets_.apply(to, (end - row) * length, line);
        for (std::int64_t place = 0; place < rows_.along.size; ++place) {
          sum(to + (place * rows_.inner), line, rows_.inner, rows_.along.taps_of(place));
        }
      });
    });
  }

 private:
  using R = Real<T>;

  template <class To, class From>
  [[gnu::always_inline]] static void sum(To* to, const From* from, std::int64_t width,
                                         std::span<const Tap> taps) {
    fold::rows_into<fold::Sum>(to, width, [&](const auto& use) __attribute__((always_inline)) {
      for (const Tap& tap : taps) use(from + (tap.source * width), static_cast<R>(tap.weight));
    });
  }

  const R* line_of(const T* x, std::span<const Tap> taps, R* room) const {
    const std::int64_t length = rows_.source_length();
    if constexpr (std::is_same_v<T, R>) {
      if (taps.size() == 1 && taps[0].weight == 1 && length >= lanes<R>) {
        return x + (taps[0].source * length);
      }
    }
    sum(room, x, length, taps);
    return room;
  }

  Rows rows_;
  bool wide_places_;
  std::vector<std::vector<R>> lines_;
  PacketTaps<R> packets_;
};

}  // namespace opbench::eigen::resample
