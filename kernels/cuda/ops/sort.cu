// Sorting. A line that fits in shared memory gets a bitonic network, and so do the rounds of a
// top-k's tournament. Other lines go through CUB's radix sort, all at once.
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/ops/sort_order.hpp"

namespace opbench::gpu::ordering {
namespace {

using ranks::Ranking;

constexpr std::int64_t longest_tile = 4096;

/// The input's elements. Their width is a branch that all threads take alike.
struct Words {
  explicit Words(const Problem& problem)
      : bytes(static_cast<int>(size_of(problem.dtype()))),
        of1(ranking<std::uint8_t>(problem)),
        of2(ranking<std::uint16_t>(problem)),
        of4(ranking<std::uint32_t>(problem)),
        of8(ranking<std::uint64_t>(problem)) {}

  template <class Word>
  static Ranking<Word> ranking(const Problem& problem) {
    return problem.op() == "unique" ? Ranking<Word>(problem.dtype())
                                    : Ranking<Word>::best_first(problem);
  }

  template <class F>
  __device__ auto with_words(const F& f) const {
    if (bytes == 4) return f(static_cast<const std::uint32_t*>(data), of4);
    if (bytes == 2) return f(static_cast<const std::uint16_t*>(data), of2);
    if (bytes == 8) return f(static_cast<const std::uint64_t*>(data), of8);
    return f(static_cast<const std::uint8_t*>(data), of1);
  }
  __device__ std::uint64_t rank(std::int64_t offset) const {
    return with_words(
        [&](const auto* x, const auto& of) -> std::uint64_t { return of(x[offset]); });
  }
  __device__ void copy(void* y, std::int64_t to, std::int64_t from) const {
    with_words([&](const auto* x, const auto&) {
      static_cast<std::remove_cv_t<std::remove_pointer_t<decltype(x)>>*>(y)[to] = x[from];
    });
  }

  const void* data = nullptr;
  int bytes;
  Ranking<std::uint8_t> of1;
  Ranking<std::uint16_t> of2;
  Ranking<std::uint32_t> of4;
  Ranking<std::uint64_t> of8;
};

/// The lines of the input and of the outputs, which share one layout.
struct Lines {
  Lines(const Problem& problem, const Tensor& y) : x(problem) {
    const Tensor input = problem.input(0);
    if (input.rank() == 0) return;
    const auto dim = problem.attribute<std::size_t>("dim");
    starts = Indexer<2>::over({input, y}, 1U << dim);
    length = input.shape()[dim];
    kept = y.shape()[dim];
    x_step = input.strides()[dim];
    y_step = y.strides()[dim];
  }

  __device__ std::uint64_t rank(std::int64_t line, std::int64_t i) const {
    return x.rank(starts.offset(line) + i * x_step);
  }
  __device__ void put(std::int64_t line, std::int64_t place, std::int64_t index) const {
    const auto start = starts.offsets(line);
    indices[start[1] + place * y_step] = index;
    if (values != nullptr) x.copy(values, start[1] + place * y_step, start[0] + index * x_step);
  }

  Words x;
  Indexer<2> starts;
  std::int64_t length = 1;
  std::int64_t kept = 1;
  std::int64_t x_step = 0;
  std::int64_t y_step = 0;
  void* values = nullptr;
  std::int64_t* indices = nullptr;
};

using Orderer = std::function<void(const Call&, const Lines&)>;

/// Cuts each line's `length` entries into `parts` of 2^`bits`, and keeps the best of each part.
struct Round {
  std::int64_t length;
  Divider parts;
  int bits;

  __host__ __device__ int tile() const { return bits < 10 ? 1024 : 1 << bits; }
};

/// `Entry` is a `Ranked`, or its halves in one word where they fit.
template <class Entry>
struct SortParts {
  static constexpr int threads = 512;
  static constexpr bool whole = std::is_class_v<Entry>;
  Lines lines;
  Round round;
  const Entry* from;  ///< Null in the first round.
  Entry* to;          ///< Null in the last.

  __device__ static Entry entry_of(std::uint64_t rank, std::uint64_t index) {
    if constexpr (whole) {
      return {rank, index};
    } else {
      return rank << 32 | index;
    }
  }
  __device__ static std::int64_t index_of(const Entry& entry) {
    if constexpr (whole) {
      return static_cast<std::int64_t>(entry.index);
    } else {
      return static_cast<std::uint32_t>(entry);
    }
  }

  __device__ void operator()(const Block& block) const {
    auto* entries = dynamic_shared<Entry>();
    const int tile = round.tile();
    const int span = 1 << round.bits;
    const std::int64_t first_part = block.index() * (tile >> round.bits);
    block.each([&](int thread) {
#pragma unroll 1
      for (int slot = thread; slot < tile; slot += threads) {
        const auto [line, part] = round.parts.divide(first_part + (slot >> round.bits));
        const std::int64_t i = part * span + (slot & (span - 1));
        Entry entry = entry_of(~std::uint64_t{0}, ~std::uint64_t{0});
        if (line < lines.starts.count() && i < round.length) {
          entry =
              from != nullptr ? from[line * round.length + i] : entry_of(lines.rank(line, i), i);
        }
        entries[slot] = entry;
      }
    });
    for (int run = 2; run <= span; run *= 2) {
      for (int gap = run / 2; gap > 0; gap /= 2) {
        block.each([&](int thread) {
          for (int pair = thread; pair < tile / 2; pair += threads) {
            const int low = 2 * pair - (pair & (gap - 1));
            const Entry a = entries[low];
            const Entry b = entries[low + gap];
            if ((b < a) != ((low & run & (span - 1)) == 0)) continue;
            entries[low] = b;
            entries[low + gap] = a;
          }
        });
      }
    }
    block.each_unsynced([&](int thread) {
#pragma unroll 1
      for (int slot = thread; slot < tile; slot += threads) {
        const std::int64_t part = first_part + (slot >> round.bits);
        const int place = slot & (span - 1);
        if (place >= lines.kept || part >= lines.starts.count() * round.parts.size()) continue;
        if (to != nullptr) {
          to[part * lines.kept + place] = entries[slot];
        } else {
          lines.put(part, place, index_of(entries[slot]));
        }
      }
    });
  }
};

template <class Entry>
Orderer tournament(const Lines& shape) {
  std::vector<Round> rounds;
  std::vector<Workspace<Entry>> winners;
  for (std::int64_t length = shape.length;;) {
    const std::int64_t parts = divide_up(length, longest_tile);
    const auto span = static_cast<std::uint64_t>(parts > 1 ? longest_tile : length);
    rounds.push_back({length, Divider(parts), static_cast<int>(std::bit_width(span - 1))});
    if (parts == 1) break;
    length = parts * shape.kept;
    winners.emplace_back(shape.starts.count() * length);
  }
  return [=](const Call& call, const Lines& lines) {
    for (std::size_t i = 0; i < rounds.size(); ++i) {
      const Round& round = rounds[i];
      launch(call, divide_up(lines.starts.count() * round.parts.size(), round.tile() >> round.bits),
             SortParts<Entry>{lines, round, i > 0 ? winners[i - 1].data() : nullptr,
                              i < winners.size() ? winners[i].data() : nullptr},
             round.tile() * sizeof(Entry));
    }
  };
}

/// CUB's stable sort of keys, each with a value. A `Word` of 32 bits halves its traffic.
template <class Word>
class RadixSort {
 public:
  static constexpr int width = 8 * sizeof(Word);

  /// All of the bits take the most passes, and so the most memory.
  explicit RadixSort(std::int64_t count)
      : keys(count),
        values(count),
        sorted_keys(count),
        sorted_values(count),
        scratch_(static_cast<std::int64_t>(sort_pairs(nullptr, 0, width, nullptr))) {}

  /// Sorts `keys` and `values` into the other two, by the keys' lowest bits.
  void operator()(const Call& call, int bits) const {
    sort_pairs(scratch_.data(), scratch_.bytes(), bits, stream_of(call));
  }

  Workspace<Word> keys;
  Workspace<Word> values;
  Workspace<Word> sorted_keys;
  Workspace<Word> sorted_values;

 private:
  /// With no scratch memory, it only says how much it needs. It never waits for the stream.
  std::size_t sort_pairs(void* scratch, std::size_t bytes, int bits, cudaStream_t stream) const {
    check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data(), sorted_keys.data(),
                                          values.data(), sorted_values.data(),
                                          static_cast<Word>(keys.size()), 0, bits, stream),
          "cub::DeviceRadixSort::SortPairs");
    return bytes;
  }

  Workspace<std::byte> scratch_;
};

/// Whether 32 bits hold each rank and each place.
bool is_small(const Words& x, std::int64_t count) {
  return x.bytes <= 4 && count < std::int64_t{1} << 32;
}

/// The line goes above the rank, if there is room. The value is the place among all lines.
template <class Word>
struct KeyByRank {
  Lines lines;
  Divider length;
  Word* keys;
  Word* values;
  bool with_line;

  __device__ void operator()(std::int64_t i) const {
    const auto [line, index] = length.divide(i);
    keys[i] = static_cast<Word>(
        lines.rank(line, index) |
        (with_line ? static_cast<std::uint64_t>(line) << (8 * lines.x.bytes) : 0));
    values[i] = static_cast<Word>(i);
  }
};

template <class Word>
struct KeyByLine {
  Divider length;
  const Word* sorted;
  Word* keys;
  Word* values;

  __device__ void operator()(std::int64_t i) const {
    keys[i] = static_cast<Word>(length.divide(static_cast<std::int64_t>(sorted[i])).quotient);
    values[i] = sorted[i];
  }
};

template <class Word>
struct PutSorted {
  Lines lines;
  Divider kept;
  const Word* sorted;

  __device__ void operator()(std::int64_t i) const {
    const auto [line, place] = kept.divide(i);
    const std::int64_t first = line * lines.length;
    lines.put(line, place, static_cast<std::int64_t>(sorted[first + place]) - first);
  }
};

template <class Word>
Orderer radix(const Lines& shape) {
  const std::int64_t count = shape.starts.count() * shape.length;
  const int rank_bits = 8 * shape.x.bytes;
  const auto line_bits =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(shape.starts.count() - 1)));
  const bool with_line = line_bits > 0 && rank_bits + line_bits <= RadixSort<Word>::width;
  return [=, sort = RadixSort<Word>(count), length = Divider(shape.length),
          kept = Divider(shape.kept)](const Call& call, const Lines& lines) {
    launch_each(call, count,
                KeyByRank<Word>{lines, length, sort.keys.data(), sort.values.data(), with_line});
    sort(call, rank_bits + (with_line ? line_bits : 0));
    if (line_bits > 0 && !with_line) {
      launch_each(
          call, count,
          KeyByLine<Word>{length, sort.sorted_values.data(), sort.keys.data(), sort.values.data()});
      sort(call, line_bits);
    }
    launch_each(call, lines.starts.count() * lines.kept,
                PutSorted<Word>{lines, kept, sort.sorted_values.data()});
  };
}

/// Runs on input 0. `values` may be null.
auto orderer(const Problem& problem, const Tensor& y) {
  const Lines shape(problem, y);
  Orderer run = [](const Call&, const Lines&) {};
  if (y.elements() > 0 && shape.length > longest_tile && 4 * shape.kept > longest_tile) {
    run = is_small(shape.x, shape.starts.count() * shape.length) ? radix<std::uint32_t>(shape)
                                                                 : radix<std::uint64_t>(shape);
  } else if (y.elements() > 0) {
    run = is_small(shape.x, shape.length) ? tournament<std::uint64_t>(shape)
                                          : tournament<Ranked>(shape);
  }
  return [shape, run](const Call& call, void* values, std::int64_t* indices) {
    Lines lines = shape;
    lines.x.data = address_of(call.input_tensor(0));
    lines.values = values;
    lines.indices = indices;
    run(call, lines);
  };
}

Runner order(const Problem& problem) {
  return [run = orderer(problem, problem.output(0))](const Call& call) {
    const std::size_t last = call.output_count() - 1;
    run(call, last > 0 ? address_of(call.output_tensor(0)) : nullptr,
        call.output_tensor(last).data<std::int64_t>());
  };
}

moving::WithIndices order_backward(const Problem& problem) {
  return {problem.upstream().elements(),
          [run = orderer(problem, problem.upstream())](const Call& call, std::int64_t* indices) {
            run(call, nullptr, indices);
          },
          moving::unsort(problem)};
}

template <class Word>
struct KeyByValue {
  Words x;
  Indexer<1> indexer;
  Word* keys;
  Word* places;

  __device__ void operator()(std::int64_t i) const {
    places[i] = static_cast<Word>(i);
    keys[i] = static_cast<Word>(x.rank(indexer.offset(i)));
  }
};

/// Each block has a share of the sorted keys. A first launch, with no `y`, counts those that start
/// a run of equals, and a second writes their values.
template <class Word>
struct Distinct {
  static constexpr int threads = 512;
  Words x;
  Indexer<1> indexer;
  const Word* keys;
  const Word* places;
  std::int64_t count;
  std::int64_t share;
  std::int64_t* counts;
  void* y;
  std::int64_t* total;

  __device__ int starts_run(std::int64_t i) const {
    const std::uint64_t nan = ~std::uint64_t{0} >> (64 - 8 * x.bytes);
    return i < count && (i == 0 || keys[i] != keys[i - 1] || (x.of8.real() && keys[i] == nan));
  }

  __device__ void operator()(const Block& block) const {
    const std::int64_t first = block.index() * share;
    std::int64_t sum = block.total(Plus(), [&](int thread) {
      std::int64_t part = 0;
      if (total == nullptr) {
        for (std::int64_t i = thread; i < share; i += threads) part += starts_run(first + i);
      } else {
        for (std::int64_t i = thread; i < block.index(); i += threads) part += counts[i];
      }
      return part;
    });
    for (std::int64_t done = 0; total != nullptr && done < share; done += threads) {
      PerThread<int> before;
      block.each_unsynced([&](int thread) { before[thread] = starts_run(first + done + thread); });
      block.scan(before, 0, Plus(), threads);
      sum += block.total(Plus(), [&](int thread) {
        const std::int64_t i = first + done + thread;
        const int starts = starts_run(i);
        if (starts != 0)
          x.copy(y, sum + before[thread], indexer.offset(static_cast<std::int64_t>(places[i])));
        return starts;
      });
    }
    block.each_unsynced([&](int thread) {
      if (thread == 0 && total == nullptr) counts[block.index()] = sum;
      if (thread == 0 && total != nullptr && block.index() + 1 == block.count()) *total = sum;
    });
  }
};

template <class Word>
Runner distinct_values(const Problem& problem) {
  const std::int64_t count = problem.input(0).elements();
  const std::int64_t share =
      divide_up(count, 1024 * Distinct<Word>::threads) * Distinct<Word>::threads;
  return [=, words = Words(problem), indexer = Indexer<1>::over({problem.input(0)}),
          sort = RadixSort<Word>(count),
          counts = Workspace<std::int64_t>(divide_up(count, share))](const Call& call) {
    Words x = words;
    x.data = address_of(call.input_tensor(0));
    launch_each(call, count, KeyByValue<Word>{x, indexer, sort.keys.data(), sort.values.data()});
    sort(call, 8 * x.bytes);
    Distinct<Word> kernel{x,      indexer, sort.sorted_keys.data(), sort.sorted_values.data(),
                          count,  share,   counts.data(),           nullptr,
                          nullptr};
    launch(call, counts.size(), kernel);
    kernel.y = address_of(call.output_tensor(0));
    kernel.total = call.output_tensor(1).data<std::int64_t>();
    launch(call, counts.size(), kernel);
  };
}

Runner unique(const Problem& problem) {
  const std::int64_t count = problem.input(0).elements();
  if (count == 0) {
    return [](const Call& call) {
      fill_bytes(call, address_of(call.output_tensor(1)), 0, sizeof(std::int64_t));
    };
  }
  return is_small(Words(problem), count) ? distinct_values<std::uint32_t>(problem)
                                         : distinct_values<std::uint64_t>(problem);
}

}  // namespace
}  // namespace opbench::gpu::ordering

namespace opbench::gpu {

void add_sort(Backend& backend) {
  for (const char* op : {"sort", "argsort", "topk"})
    backend.add(op, device, numeric, ordering::order);
  for (const char* op : {"sort", "topk"})
    backend.add(op, device, floats, ordering::order_backward, Pass::backward);
  for (const char* op : {"argmax", "argmin"})
    backend.add(op, device, numeric, ordering::extreme_index);
  backend.add("unique", device, numeric, ordering::unique);
}

}  // namespace opbench::gpu
