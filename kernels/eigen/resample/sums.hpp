// A resampling with weights. Whole rows are summed into a line, and then the places within that
// line, unless places hold whole packets and too few of them share the line to repay it.
#pragma once

#include "kernels/eigen/reduce/fold_rows.hpp"
#include "kernels/eigen/resample/rows.hpp"
#include "kernels/eigen/simd/permute.hpp"

namespace opbench::eigen::resample {

/// For places of few elements. Each packet of a row is a sum of permuted packets of the source's.
template <class R>
class PacketTaps {
 public:
  explicit PacketTaps(const Rows& rows) {
    for (std::int64_t first = 0; first < rows.length(); first += lanes<R>) {
      std::array<Taps, lanes<R>> pending{};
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
  [[gnu::noinline]] void apply(T* to, std::int64_t room, const R* from) const {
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
  bool add_term(const Rows& rows, std::int64_t first, std::array<Taps, lanes<R>>& pending) {
    constexpr int words = sizeof(R) / sizeof(std::int32_t);
    const auto next = [&](int i) {
      return (pending[i][0].source * rows.inner) + ((first + i) % rows.inner);
    };
    if (std::ranges::all_of(pending, &Taps::empty)) return false;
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
  Sums(const Problem& problem, std::vector<Side> sides) : rows_(problem, std::move(sides)) {
    if (rows_.inner % lanes<R> != 0 && rows_.inner < 4 * lanes<R>) {
      packets_.emplace(rows_);
    } else if (std::ssize(rows_.along.taps) <= 2 * rows_.along.source_size) {
      return;
    }
    line_stride_ = ((rows_.source_length() / lanes<R>)+1) * lanes<R>;
    lines_.assign(rows_.threads, std::vector<R>((2 * line_stride_) + 64));
  }

  void operator()(const Call& call) {
    rows_.divide<T>(call, [&](T* y, const T* x, std::int64_t begin, std::int64_t end, int thread) {
      lines_.empty() ? by_places(y, x, begin, end, thread) : by_lines(y, x, begin, end, thread);
    });
  }

 private:
  using R = Real<T>;

  [[gnu::flatten]] void by_places(T* y, const T* x, std::int64_t begin, std::int64_t end,
                                  int thread) {
    const std::int64_t width = rows_.inner;
    const std::int64_t places = rows_.along.size;
    const std::int64_t length = rows_.source_length();
    const std::int64_t* const starts = rows_.along.starts.data();
    const Tap* const taps = rows_.along.taps.data();
    rows_.each(begin, end, thread, [=](std::int64_t row, Taps outer, Taps own) {
      for (std::int64_t place = 0; place < places; ++place) {
        const Taps along(taps + starts[place], taps + starts[place + 1]);
        fold::rows_into<fold::Sum>(y + (((row * places) + place) * width), width,
                                   [=](const auto& use) {
                                     each_pair(outer, own, [&](std::int64_t source, double weight) {
                                       for (const Tap& tap : along) {
                                         use(x + (source * length) + (tap.source * width),
                                             static_cast<R>(weight * tap.weight));
                                       }
                                     });
                                   });
      }
    });
  }

  /// A line is used after the next one is made: a load that spans two fresh stores would stall.
  [[gnu::flatten]] void by_lines(T* y, const T* x, std::int64_t begin, std::int64_t end,
                                 int thread) {
    const std::int64_t length = rows_.length();
    const R* waiting = nullptr;
    rows_.each(begin, end, thread, [&](std::int64_t row, Taps outer, Taps own) {
      const R* line = line_of(x, outer, own, lines_[thread].data() + (row % 2 * line_stride_));
      if (row > begin) finish(y + ((row - 1) * length), (end - row + 1) * length, waiting);
      waiting = line;
    });
    finish(y + ((end - 1) * length), length, waiting);
  }

  [[gnu::noinline, gnu::flatten]] void finish(T* to, std::int64_t room, const R* line) const {
    if (packets_) return packets_->apply(to, room, line);
    const std::int64_t width = rows_.inner;
    const Tap* const taps = rows_.along.taps.data();
    const Tap* first = taps;
    for (const std::int64_t end : std::span(rows_.along.starts).subspan(1)) {
      fold::rows_into<fold::Sum>(to, width, [=](const auto& use) {
        for (const Tap& tap : Taps(first, taps + end))
          use(line + (tap.source * width), static_cast<R>(tap.weight));
      });
      first = taps + end;
      to += width;
    }
  }

  template <class Use>
  static void each_pair(Taps outer, Taps own, const Use& use) {
    for (const Tap& a : outer) {
      for (const Tap& b : own) use(a.source + b.source, a.weight * b.weight);
    }
  }

  const R* line_of(const T* x, Taps outer, Taps own, R* room) const {
    const std::int64_t length = rows_.source_length();
    if constexpr (std::is_same_v<T, R>) {
      if (outer.size() * own.size() == 1 && outer[0].weight * own[0].weight == 1 &&
          length >= lanes<R>) {
        return x + ((outer[0].source + own[0].source) * length);
      }
    }
    // A last, partial packet is made whole by overlapping the one before.
    const std::int64_t whole = length < lanes<R> ? length : length - (length % lanes<R>);
    for (std::int64_t first = 0, count = whole;; first = length - lanes<R>, count = lanes<R>) {
      fold::rows_into<fold::Sum>(room + first, count, [=](const auto& use) {
        each_pair(outer, own, [&](std::int64_t source, double weight) {
          use(x + (source * length) + first, static_cast<R>(weight));
        });
      });
      if (first + count == length) return room;
    }
  }

  Rows rows_;
  std::optional<PacketTaps<R>> packets_;
  std::int64_t line_stride_ = 0;
  std::vector<std::vector<R>> lines_;  ///< Two for each thread.
};

}  // namespace opbench::eigen::resample
