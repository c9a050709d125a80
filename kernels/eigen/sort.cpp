// Sorting, as Highway's vectorised quicksort on integer keys.
#include <hwy/contrib/sort/vqsort.h>

#include <limits>

#include "kernels/eigen/families.hpp"
#include "kernels/eigen/parallel.hpp"
#include "kernels/eigen/walk.hpp"

namespace opbench::eigen {
namespace {

constexpr double grain = 1 << 12;         // Elements that repay waking a thread for whole lines.
constexpr double shared_grain = 1 << 15;  // Likewise, for a share of one line.

template <class Word>
constexpr int width = std::numeric_limits<Word>::digits;

/// Maps a float's bits to an unsigned key in the same order, with NaN last and -0 as 0.
template <class Word>
class Keys {
 public:
  static constexpr Word nan = std::numeric_limits<Word>::max();

  explicit Keys(DType dtype) {
    constexpr int fraction_bits[] = {10, 7, 23, 52};  // By dtype.
    const int shift = fraction_bits[static_cast<int>(dtype)];
    infinity_ = static_cast<Word>(Word{sign - 1} >> shift << shift);
  }

  Word encode(Word bits) const {
    const Word size = bits & (sign - 1);
    const Word key = (bits & sign) != 0 ? sign - size : sign + size;
    return size > infinity_ ? nan : key;
  }
  static Word decode(Word key) { return key >= sign ? key - sign : sign | (sign - key); }

 private:
  static constexpr Word sign = Word{1} << (width<Word> - 1);
  Word infinity_;
};

/// Sorts one array of keys, with one thread or several.
template <class Key>
class Sorter {
 public:
  Sorter(std::int64_t count, int threads)
      : keys_(count), shares_(threads > 1 ? count : 0), sorters_(threads), splitters_(threads) {}

  Key* keys() { return keys_.data(); }

  /// Returns where the sorted keys are.
  Key* sort() {
    const auto threads = static_cast<int>(sorters_.size());
    if (threads == 1) {
      sorters_[0](keys_.data(), keys_.size(), hwy::SortAscending());
      return keys_.data();
    }
    std::array<Key, 1024> sample;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[i] = keys_[(i * 0x9e3779b97f4a7c15 >> 16) % keys_.size()];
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
    for (const Key key : keys_) {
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

  std::vector<Key> keys_;
  std::vector<Key> shares_;
  std::vector<hwy::Sorter> sorters_;
  std::vector<Key> splitters_;
};

/// Calls `visit(i, x[i * stride])`, in a loop that vectorises when the stride is 1.
template <class Word, class Visit>
void for_each(const Word* x, std::int64_t stride, std::int64_t count, const Visit& visit) {
  if (stride == 1) {
    for (std::int64_t i = 0; i < count; ++i) visit(i, x[i]);
  } else {
    for (std::int64_t i = 0; i < count; ++i) visit(i, x[i * stride]);
  }
}

/// Sorts keys with the index in their low bits. Where the index displaces the end of a value, the
/// few neighbours that then look equal are put in order afterwards.
template <class Word, class Key>
class Argsort {
 public:
  Argsort(const Problem& problem, std::size_t dim, std::int64_t length)
      : keys_(problem.dtype()),
        flip_(problem.attribute<bool>("descending") ? Keys<Word>::nan : 0),
        length_(length),
        lines_(problem.input(0).elements() / length),
        index_mask_(std::bit_ceil(static_cast<std::uint64_t>(length)) - 1),
        from_(Walk::over(problem.input(0), dim)),
        to_(Walk::over(problem.output(0), dim)),
        from_stride_(length > 1 ? problem.input(0).strides()[dim] : 1),
        to_stride_(length > 1 ? problem.output(0).strides()[dim] : 1) {
    const auto size = static_cast<double>(length);
    const auto across = static_cast<int>(std::min<std::int64_t>(
        lines_, threads_for(size * static_cast<double>(lines_), grain, problem.threads())));
    const int within = threads_for(size, shared_grain, problem.threads());
    if (within > across) {
      sorters_.emplace_back(length, within);
    } else {
      for (int i = 0; i < across; ++i) sorters_.emplace_back(length, 1);
    }
  }

  void operator()(const Call& call) {
    const auto* x = static_cast<const Word*>(call.input_tensor(0).raw().dl.data);
    auto* y = call.output_tensor(0).data<std::int64_t>();
    parallel_for(lines_, 1, static_cast<int>(sorters_.size()),
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   for (std::int64_t line = begin; line < end; ++line) {
                     sort_line(x + from_.offset(line), y + to_.offset(line), sorters_[thread]);
                   }
                 });
  }

 private:
  static constexpr int spare = width<Key> - width<Word>;

  void sort_line(const Word* x, std::int64_t* y, Sorter<Key>& sorter) const {
    const Key mask = index_mask_;
    const std::int64_t length = length_;
    const auto rank = [keys = keys_, flip = flip_](Word bits) -> Word {
      return keys.encode(bits) ^ flip;
    };
    for_each(x, from_stride_, length, [=, to = sorter.keys()](std::int64_t i, Word bits) {
      to[i] = (Key{rank(bits)} << spare & ~mask) | static_cast<Key>(i);
    });
    Key* const sorted = sorter.sort();
    if (mask >> spare != 0) {
      const auto alike = [mask](Key a, Key b) { return (a ^ b) <= mask; };
      Key* const end = sorted + length;
      for (Key* first = sorted; (first = std::adjacent_find(first, end, alike)) != end;) {
        Key* const last = std::find_if_not(first, end, [&](Key k) { return alike(k, *first); });
        std::sort(first, last, [&](Key a, Key b) {
          return std::pair(rank(x[(a & mask) * from_stride_]), a) <
                 std::pair(rank(x[(b & mask) * from_stride_]), b);
        });
        first = last;
      }
    }
    const std::int64_t stride = to_stride_;
    for (std::int64_t i = 0; i < length; ++i) y[i * stride] = sorted[i] & mask;
  }

  Keys<Word> keys_;
  Word flip_;
  std::int64_t length_;
  std::int64_t lines_;
  Key index_mask_;
  Walk from_;
  Walk to_;
  std::int64_t from_stride_;
  std::int64_t to_stride_;
  std::vector<Sorter<Key>> sorters_;
};

template <class Word>
class Unique {
 public:
  explicit Unique(const Problem& problem)
      : keys_(problem.dtype()),
        count_(problem.input(0).elements()),
        walk_(Walk::over(problem.input(0))),
        sorter_(count_, threads_for(static_cast<double>(count_), shared_grain, problem.threads())) {
  }

  void operator()(const Call& call) {
    const auto* x = static_cast<const Word*>(call.input_tensor(0).raw().dl.data);
    auto* y = static_cast<Word*>(call.output_tensor(0).raw().dl.data);
    std::int64_t distinct = 0;
    if (const std::int64_t count = count_; count > 0) {
      walk_.rows(0, count, [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
        for_each(x + offset, walk_.row_stride(), length,
                 [keys = keys_, to = sorter_.keys() + done](std::int64_t i, Word bits) {
                   to[i] = keys.encode(bits);
                 });
      });
      const Word* sorted = sorter_.sort();
      const std::int64_t numbers =
          std::lower_bound(sorted, sorted + count, Keys<Word>::nan) - sorted;
      Word previous = Keys<Word>::nan;
      for (std::int64_t i = 0; i < numbers; ++i) {
        y[distinct] = sorted[i];
        distinct += sorted[i] != previous;
        previous = sorted[i];
      }
      std::fill_n(y + distinct, count - numbers, Keys<Word>::nan);  // No NaN equals another.
      distinct += count - numbers;
      std::transform(y, y + distinct, y, [](Word key) { return Keys<Word>::decode(key); });
    }
    *call.output_tensor(1).data<std::int64_t>() = distinct;
  }

 private:
  Keys<Word> keys_;
  std::int64_t count_;
  Walk walk_;
  Sorter<Word> sorter_;
};

using Runner = std::function<void(const Call&)>;

/// std::function needs something that it can copy.
template <class Kernel, class... Arguments>
Runner make(const Arguments&... arguments) {
  return [kernel = std::make_shared<Kernel>(arguments...)](const Call& call) { (*kernel)(call); };
}

Runner argsort(const Problem& problem) {
  using std::uint16_t, std::uint32_t, std::uint64_t;
  const Tensor x = problem.input(0);
  if (x.elements() == 0) return [](const Call&) {};
  const auto dim = problem.attribute<std::size_t>("dim");
  const std::int64_t length = x.rank() == 0 ? 1 : x.shape()[dim];
  if (x.dtype() == f64) return make<Argsort<uint64_t, uint64_t>>(problem, dim, length);
  // Short keys sort twice as fast, while the index leaves them enough of the value.
  if (x.dtype() == f32) {
    return length <= 1024 ? make<Argsort<uint32_t, uint32_t>>(problem, dim, length)
                          : make<Argsort<uint32_t, uint64_t>>(problem, dim, length);
  }
  return length <= 65536 ? make<Argsort<uint16_t, uint32_t>>(problem, dim, length)
                         : make<Argsort<uint16_t, uint64_t>>(problem, dim, length);
}

Runner unique(const Problem& problem) {
  if (problem.dtype() == f64) return make<Unique<std::uint64_t>>(problem);
  if (problem.dtype() == f32) return make<Unique<std::uint32_t>>(problem);
  return make<Unique<std::uint16_t>>(problem);
}

}  // namespace

void add_sort(Backend& backend) {
  backend.add("argsort", cpu, floats, argsort);
  backend.add("unique", cpu, floats, unique);
}

}  // namespace opbench::eigen
