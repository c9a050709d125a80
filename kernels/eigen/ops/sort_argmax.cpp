// The first place of the lowest rank, which serves both ops and every dtype of a width.
#include "kernels/eigen/ops/sort_argmax.hpp"

#include "kernels/common/ranks.hpp"
#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/simd/packet.hpp"

namespace opbench::eigen {
namespace {

constexpr double grain = 1 << 16;  // Elements that repay waking a thread.
constexpr std::int64_t block =
    1024;  // Elements that are searched, or columns that are held, at once.
constexpr std::int64_t band = 256;  // Rows that even a byte can count.

template <class Word, int count>
Word least_lane(Packet<Word, count> x) {
  if constexpr (count == 2) {
    return std::min<Word>(+x[0], +x[1]);
  } else {
    Packet<Word, count / 2> halves[2];
    std::memcpy(halves, &x, sizeof x);
    return least_lane<Word, count / 2>(halves[0] < halves[1] ? halves[0] : halves[1]);
  }
}

/// The least of `f(i)`, a packet for the places from `i` on, over a packet's worth or more.
template <class Word, class F>
Word least_of(std::int64_t count, const F& f) {
  Packet<Word> least = f(count - lanes<Word>);
  for (std::int64_t i = 0; i + lanes<Word> < count; i += lanes<Word>) {
    const Packet<Word> next = f(i);
    least = next < least ? next : least;
  }
  return least_lane<Word, lanes<Word>>(least);
}

template <class Word>
class Extreme {
  using Ranking = ranks::Ranking<Word>;
  using Found = std::pair<Word, std::int64_t>;

 public:
  explicit Extreme(const Problem& problem)
      : rank_(Ranking::best_first(problem)),
        shape_(problem.input(0), problem.optional_attribute<std::size_t>("dim")),
        x_(problem.input(0), Packed::Use::read, problem.threads()),
        threads_(threads_for(static_cast<double>(problem.input(0).elements()), grain,
                             problem.threads())),
        shares_(threads_) {}

  void operator()(const Call& call) {
    const std::span y = call.output<std::int64_t>(0);
    if (shape_.size == 1) return void(std::ranges::fill(y, 0));
    const auto* x = x_.open<const Word>(call.input_tensor(0));
    if (y.size() == 1) {
      std::ranges::fill(shares_, Found{Ranking::highest, 0});
      parallel_for(shape_.size, block, threads_,
                   [&](std::int64_t begin, std::int64_t end, int thread) {
                     shares_[thread] = search(x, begin, end);
                   });
      y[0] = std::ranges::min(shares_).second;
      return;
    }
    const std::int64_t inner = shape_.inner;
    parallel_for(std::ssize(y), inner > 1 ? 16 : 1, threads_,
                 [&](std::int64_t begin, std::int64_t end, int) {
                   for (std::int64_t count = 1; begin < end; begin += count) {
                     if (inner == 1) {
                       y[begin] = search(x + begin * shape_.size, 0, shape_.size).second;
                       continue;
                     }
                     count = std::min({block, end - begin, inner - begin % inner});
                     search_columns(&y[begin],
                                    x + begin / inner * shape_.size * inner + begin % inner, count);
                   }
                 });
  }

 private:
  /// Only the best block is read twice. The last one overlaps the one before.
  Found search(const Word* x, std::int64_t begin, std::int64_t end) const {
    using P = Packet<Word>;
    const Ranking rank = rank_;
    const std::int64_t count = std::min(sizeof(Word) == 1 ? band : block, end - begin);
    Found best{Ranking::highest, begin};
    if (count < lanes<Word>) {
      for (std::int64_t i = begin; i < end; ++i) {
        if (rank(x[i]) < best.first) best = {rank(x[i]), i};
      }
      return best;
    }
    for (std::int64_t first = begin; first < end; first += count) {
      first = std::min(first, end - count);
      const Word least =
          least_of<Word>(count, [&](std::int64_t i) { return rank(load_as<P>(x + first + i)); });
      if (least < best.first) best = {least, first};
    }
    const P places = []<std::size_t... lane>(std::index_sequence<lane...>) {
      return P{lane...};
    }(std::make_index_sequence<lanes<Word>>());
    const Word place = least_of<Word>(count, [&](std::int64_t i) {
      const P ranked = rank(load_as<P>(x + best.second + i));
      return ranked == best.first ? places + static_cast<Word>(i) : ~P{};
    });
    return {best.first, best.second + place};
  }

  void search_columns(std::int64_t* y, const Word* x, std::int64_t count) const {
    const Ranking rank = rank_;
    alignas(64) Word least[block];
    alignas(64) Word before[block];
    alignas(64) Word rows[block];
    std::fill_n(least, count, Ranking::highest);
    std::fill_n(rows, count, 0);
    std::fill_n(y, count, 0);
    for (std::int64_t first = 0; first < shape_.size; first += band) {
      std::copy_n(least, count, before);
      for (std::int64_t row = 0; row < std::min(band, shape_.size - first); ++row) {
        const Word* values = x + (first + row) * shape_.inner;
#pragma omp simd
        for (std::int64_t i = 0; i < count; ++i) {
          const Word mine = rank(values[i]);
          const Word held = least[i];
          const Word where = rows[i];
          rows[i] = mine < held ? static_cast<Word>(row) : where;
          least[i] = mine < held ? mine : held;
        }
      }
      for (std::int64_t i = 0; i < count; ++i) {
        if (least[i] != before[i]) y[i] = first + rows[i];
      }
    }
  }

  Ranking rank_;
  moves::Slices shape_;
  Packed x_;
  int threads_;
  std::vector<Found> shares_;
};

}  // namespace

AnyKernel extreme_index(const Problem& problem) {
  return with_word(problem.dtype(),
                   [&]<class Word>(Word) { return any_kernel<Extreme<Word>>(problem); });
}

}  // namespace opbench::eigen
