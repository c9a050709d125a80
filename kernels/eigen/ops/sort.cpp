// Sorting, as Highway's vectorised quicksort on integer keys.
#include "kernels/common/ranks.hpp"
#include "kernels/common/subproblem.hpp"
#include "kernels/eigen/copy/gather_scatter.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/ops/sort_argmax.hpp"
#include "kernels/eigen/ops/vqsort.hpp"
#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/simd/packet.hpp"

namespace opbench::eigen {
namespace {

using ranks::Ranking;
using Use = Packed::Use;

constexpr double grain = 1 << 12;         // Elements that repay waking a thread for whole lines.
constexpr double shared_grain = 1 << 15;  // Likewise, for a share of one line.

template <class Word>
constexpr int width = std::numeric_limits<Word>::digits;

constexpr std::int64_t few = 48;  // Keys for which counting beats a call of vqsort.

/// Moves each key to the number of keys below it. Equals land on one place, and the running
/// maximum copies them to the places after. It reads up to a packet past the end.
template <class Key>
void sort_few(Key* keys, std::int64_t count) {
  using P = Packet<Key>;
  Key sorted[few]{};
  for (std::int64_t first = 0; first < count; first += lanes<Key>) {
    const P own = load_as<P>(keys + first);
    Signed<P> below{};
    for (std::int64_t i = 0; i < count; ++i) below -= keys[i] < own;
    for (std::int64_t i = 0; i < std::min<std::int64_t>(lanes<Key>, count - first); ++i) {
      sorted[below[i]] = own[i];
    }
  }
  Key last = 0;
  for (std::int64_t i = 0; i < count; ++i) keys[i] = last = std::max(last, sorted[i]);
}

/// Sorts one array of keys, with one thread or several.
template <class Key>
class Sorter {
 public:
  Sorter(std::int64_t count, int threads)
      : count_(count),
        keys_(count + lanes<Key>),
        shares_(threads > 1 ? count : 0),
        sorters_(threads),
        splitters_(threads) {}

  Key* keys() { return keys_.data(); }

  /// Sorts the first keys where they are, on this thread.
  Key* sort_first(std::int64_t count) {
    if (count <= few) {
      sort_few(keys_.data(), count);
    } else {
      sorters_[0](keys_.data(), count, hwy::SortAscending());
    }
    return keys_.data();
  }

  /// Returns where the sorted keys are.
  Key* sort() {
    const auto threads = static_cast<int>(sorters_.size());
    if (threads == 1) return sort_first(count_);
    std::array<Key, 1024> sample;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[i] = keys_[(i * 0x9e3779b97f4a7c15 >> 16) % count_];
    }
    sorters_[0](sample.data(), sample.size(), hwy::SortAscending());
    for (int i = 1; i < threads; ++i) splitters_[i] = sample[sample.size() * i / threads];
    parallel_for(threads, 1, threads, [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t share = begin; share < end; ++share) sort_share(share);
    });
    return shares_.data();
  }

 private:
  /// Each thread picks out the keys between its two splitters, so nothing is left to merge.
  void sort_share(std::size_t share) {
    const bool last = share + 1 == splitters_.size();
    const Key low = splitters_[share];
    if (!last && splitters_[share + 1] == low) return;
    const Key reach = (last ? std::numeric_limits<Key>::max() : splitters_[share + 1] - 1) - low;
    std::size_t before = 0;
    std::size_t count = 0;
    for (const Key key : std::span(keys_).first(count_)) {
      before += key < low;
      count += static_cast<Key>(key - low) <= reach;
    }
    Key* const to = shares_.data() + before;
    const Key* from = keys_.data();
    for (std::size_t kept = 0; kept < count; ++from) {
      to[kept] = *from;
      kept += static_cast<Key>(*from - low) <= reach;
    }
    sorters_[share](to, count, hwy::SortAscending());
  }

  std::int64_t count_;
  std::vector<Key> keys_;
  std::vector<Key> shares_;
  std::vector<VectorSorter> sorters_;
  std::vector<Key> splitters_;
};

/// `sort`, `argsort` and `topk`: sorts keys with the index in their low bits. Where the index
/// displaces the end of a rank, the few neighbours that then look equal are put in order
/// afterwards.
template <class Word, class Key>
class Order {
 public:
  explicit Order(const Problem& problem)
      : rank_(Ranking<Word>::best_first(problem)),
        dim_(problem.attribute<std::size_t>("dim")),
        length_(moves::Slices(problem.input(0), dim_).size),
        kept_(moves::Slices(problem.output(0), dim_).size),
        lines_(problem.input(0).elements() / length_),
        index_mask_(std::bit_ceil(static_cast<std::uint64_t>(length_)) - 1),
        groups_(
            std::llround(std::sqrt(static_cast<double>(length_) * static_cast<double>(kept_)) / 16 +
                         0.5) *
            16),
        x_(problem.input(0), Use::read, problem.threads(), dim_) {
    for (std::size_t i = 0; i < problem.output_count(); ++i) {
      outputs_.emplace_back(problem.output(i), Use::write, problem.threads(), dim_);
    }
    if (2 * groups_ > length_) groups_ = 0;
    const auto size = static_cast<double>(length_);
    const auto across = static_cast<int>(std::min<std::int64_t>(
        lines_, threads_for(size * static_cast<double>(lines_), groups_ > 0 ? 8 * grain : grain,
                            problem.threads())));
    const int within = groups_ > 0 ? 1 : threads_for(size, shared_grain, problem.threads());
    for (int i = 0; i < (within > across ? 1 : across); ++i) {
      workers_.push_back({Sorter<Key>(length_, within > across ? within : 1),
                          std::vector<Word>(groups_), std::vector<std::int64_t>(groups_)});
    }
  }

  void operator()(const Call& call) {
    const auto* x = x_.open<const Word>(call.input_tensor(0));
    const std::size_t last = outputs_.size() - 1;
    Word* values = last > 0 ? outputs_[0].open<Word>(call.output_tensor(0)) : nullptr;
    auto* indices = outputs_[last].open<std::int64_t>(call.output_tensor(last));
    parallel_for(lines_, 1, static_cast<int>(workers_.size()),
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   if (length_ == 1) {
                     std::fill(indices + begin, indices + end, 0);
                     if (values != nullptr) std::copy(x + begin, x + end, values + begin);
                     return;
                   }
                   const std::int64_t kept = kept_;
                   for (std::int64_t line = begin; line < end; ++line) {
                     const Word* from = x + line * length_;
                     std::int64_t* picks = indices + line * kept;
                     order_line(from, picks, workers_[thread]);
                     if (values == nullptr) continue;
                     for (std::int64_t i = 0; i < kept; ++i)
                       values[line * kept + i] = from[picks[i]];
                   }
                 });
    for (std::size_t i = 0; i <= last; ++i) outputs_[i].close(call.output_tensor(i));
  }

 private:
  struct Worker {
    Sorter<Key> sorter;
    std::vector<Word> least;  ///< Of each group.
    std::vector<std::int64_t> chosen;
  };

  void order_line(const Word* x, std::int64_t* picks, Worker& worker) const {
    const Ranking<Word> rank = rank_;
    const Key mask = index_mask_;
    const std::int64_t length = length_;
    // Integers are often small, and only the bits in which they differ need a place in the key.
    Word low = 0;
    Word high = Ranking<Word>::highest;
    if (!rank.real() && mask >> (width<Key> - width<Word>) != 0) {
      std::swap(low, high);
      for (std::int64_t i = 0; i < length; ++i) {
        low = std::min(low, rank(x[i]));
        high = std::max(high, rank(x[i]));
      }
    }
    const int spare = std::countl_zero(static_cast<Key>(static_cast<Word>(high - low) | 1U));
    const auto key_of = [=](Word bits, std::int64_t i) {
      return (Key{static_cast<Word>(rank(bits) - low)} << spare & ~mask) | static_cast<Key>(i);
    };
    Key* sorted = worker.sorter.keys();
    std::int64_t count = length;
    if (groups_ > 0) {
      count = shortlist(x, worker, key_of);
      worker.sorter.sort_first(count);
    } else {
      for (std::int64_t i = 0; i < length; ++i) sorted[i] = key_of(x[i], i);
      sorted = worker.sorter.sort();
    }
    if (mask >> spare != 0) {
      const auto alike = [mask](Key a, Key b) { return (a ^ b) <= mask; };
      Key* const end = sorted + count;
      for (Key* first = sorted; (first = std::adjacent_find(first, end, alike)) != end;) {
        Key* const last = std::find_if_not(first, end, [&](Key k) { return alike(k, *first); });
        std::sort(first, last, [&](Key a, Key b) {
          return std::pair(rank(x[a & mask]), a) < std::pair(rank(x[b & mask]), b);
        });
        first = last;
      }
    }
    for (std::int64_t i = 0, kept = kept_; i < kept; ++i) picks[i] = sorted[i] & mask;
  }

  /// Deals a line into groups. The best of the `kept_` best groups are that many values, so nothing
  /// worse than the last of them is needed, and only those groups need a second look.
  template <class KeyOf>
  std::int64_t shortlist(const Word* x, Worker& worker, const KeyOf& key_of) const {
    const Ranking<Word> rank = rank_;
    const std::int64_t groups = groups_;
    const std::int64_t length = length_;
    Word* const least = worker.least.data();
    using P = Packet<Word, std::min(lanes<Word>, 16)>;
    constexpr std::int64_t step = sizeof(P) / sizeof(Word);
    const std::int64_t whole = length / step * step;  // The rest is looked at in any case.
    for (std::int64_t first = 0; first < whole; first += groups) {
      for (std::int64_t i = 0; i < std::min(groups, whole - first); i += step) {
        const P mine = rank(load_as<P>(x + first + i));
        const P held = first == 0 ? mine : load_as<P>(least + i);
        const P better = mine < held ? mine : held;
        std::memcpy(least + i, &better, sizeof better);
      }
    }
    Key* const keys = worker.sorter.keys();
    std::copy_n(least, groups, keys);
    const Key limit = worker.sorter.sort_first(groups)[kept_ - 1];
    std::int64_t* const picked = worker.chosen.data();
    std::int64_t chosen = 0;
    for (std::int64_t group = 0; group < groups; ++group) {
      picked[chosen] = group;
      chosen += least[group] <= limit;
    }
    std::int64_t count = 0;
    const auto consider = [&](std::int64_t i) {
      keys[count] = static_cast<Key>(i);
      count += rank(x[i]) <= limit;
    };
    std::int64_t first = 0;
    for (; first + groups <= whole; first += groups) {
      for (const std::int64_t group : std::span(picked, chosen)) consider(first + group);
    }
    for (std::int64_t i = 0; i < chosen && first + picked[i] < whole; ++i)
      consider(first + picked[i]);
    for (std::int64_t i = whole; i < length; ++i) consider(i);
    for (Key& key : std::span(keys, count)) key = key_of(x[key], key);
    return count;
  }

  Ranking<Word> rank_;
  std::size_t dim_;
  std::int64_t length_;
  std::int64_t kept_;
  std::int64_t lines_;
  Key index_mask_;
  std::int64_t groups_;  ///< 0 if whole lines are sorted.
  Packed x_;
  std::vector<Packed> outputs_;
  std::vector<Worker> workers_;
};

template <class Word>
class Unique {
  using Key = std::conditional_t<sizeof(Word) == 1, std::uint16_t, Word>;

 public:
  explicit Unique(const Problem& problem)
      : rank_(problem.dtype()),
        count_(problem.input(0).elements()),
        x_(problem.input(0), Use::read, problem.threads()),
        sorter_(count_, threads_for(static_cast<double>(count_), shared_grain, problem.threads())) {
  }

  void operator()(const Call& call) {
    const auto* x = x_.open<const Word>(call.input_tensor(0));
    auto* y = words_of<Word>(call.output_tensor(0));
    std::int64_t distinct = 0;
    if (const std::int64_t count = count_; count > 0) {
      constexpr Word nan = Ranking<Word>::highest;
      std::transform(x, x + count, sorter_.keys(), rank_);
      const Key* sorted = sorter_.sort();
      const std::int64_t numbers =
          rank_.real() ? std::lower_bound(sorted, sorted + count, nan) - sorted : count;
      Key previous = sorted[0] ^ 1U;
      for (std::int64_t i = 0; i < numbers; ++i) {
        y[distinct] = sorted[i];
        distinct += sorted[i] != previous;
        previous = sorted[i];
      }
      std::fill_n(y + distinct, count - numbers, nan);  // No NaN equals another.
      distinct += count - numbers;
      std::transform(y, y + distinct, y, [rank = rank_](Word key) { return rank.value_of(key); });
    }
    *call.output_tensor(1).data<std::int64_t>() = distinct;
  }

 private:
  Ranking<Word> rank_;
  std::int64_t count_;
  Packed x_;
  Sorter<Key> sorter_;
};

AnyKernel order(const Problem& problem) {
  if (problem.output(0).elements() == 0) return [](const Call&) {};
  const std::int64_t length =
      moves::Slices(problem.input(0), problem.attribute<std::size_t>("dim")).size;
  return with_word(problem.dtype(), [&]<class Word>(Word) {
    // Short keys sort twice as fast, while the index leaves them enough of the rank.
    if constexpr (sizeof(Word) < 8) {
      if (length <= (sizeof(Word) == 4 ? 1024 : 65536))
        return any_kernel<Order<Word, std::uint32_t>>(problem);
    }
    return any_kernel<Order<Word, std::uint64_t>>(problem);
  });
}

AnyKernel unique(const Problem& problem) {
  return with_word(problem.dtype(),
                   [&]<class Word>(Word) { return any_kernel<Unique<Word>>(problem); });
}

/// `setup` keeps the forward pass's indices.
class OrderBackward {
 public:
  using Indices = std::vector<std::int64_t>;

  explicit OrderBackward(const Problem& problem)
      : problem_(Subproblem::forward_of(problem)),
        scatter_(scatter_add(problem, problem.upstream().strides(),
                             problem.attribute<std::size_t>("dim"))) {
    opbench_tensor indices = problem.upstream().raw();
    indices.dtype = OPBENCH_I64;
    problem_.add_output(indices);
    forward_ = order(problem_.problem());
  }

  Indices setup(const Call& call) {
    Indices indices(call.input_tensor(1).elements());
    std::vector<std::byte> values(indices.size() * size_of(call.input_tensor(1).dtype()));
    problem_.aim_inputs(call);
    problem_.aim_output(0, values.data());
    problem_.aim_output(1, indices.data());
    forward_(problem_.call(call));
    return indices;
  }

  void operator()(const Call& call, const Indices& indices) const {
    scatter_(call, indices.data());
  }

 private:
  Subproblem problem_;
  ScatterAdd scatter_;
  AnyKernel forward_;
};

}  // namespace

void add_sort(Backend& backend) {
  for (const char* op : {"sort", "argsort", "topk"}) backend.add(op, cpu, numeric, order);
  for (const char* op : {"sort", "topk"}) {
    backend.add(
        op, cpu, floats, [](const Problem& problem) { return OrderBackward(problem); },
        Pass::backward);
  }
  for (const char* op : {"argmax", "argmin"}) backend.add(op, cpu, numeric, extreme_index);
  backend.add("unique", cpu, numeric, unique);
}

}  // namespace opbench::eigen
