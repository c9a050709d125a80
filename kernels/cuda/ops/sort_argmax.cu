// `argmax` and `argmin`: the lowest rank of each line. Few long lines are cut into shares, whose
// results a second launch reduces.
#include "kernels/cuda/ops/sort_order.hpp"

namespace opbench::gpu::ordering {
namespace {

constexpr int block_threads = 256;

template <class Word>
struct FromTensor {
  const Word* x;
  ranks::Ranking<Word> rank;
  Indexer<1> lines;
  Indexer<1> along;

  __device__ std::int64_t start(std::int64_t line) const { return lines.offset(line); }
  __device__ Ranked at(std::int64_t line_start, std::int64_t i) const {
    return {rank(x[line_start + along.offset(i)]), static_cast<std::uint64_t>(i)};
  }
};

struct FromShares {
  const Ranked* found;
  std::int64_t shares;

  __device__ std::int64_t start(std::int64_t line) const { return line * shares; }
  __device__ Ranked at(std::int64_t line_start, std::int64_t i) const {
    return found[line_start + i];
  }
};

/// A group of threads searches one share of one line. Neighbouring groups take neighbouring lines.
struct Division {
  Division(std::int64_t line_count, std::int64_t line_length, bool runs, std::int64_t busy_threads)
      : lines(line_count), length(line_length) {
    while (runs && width < block_threads && 4 * width < length) width *= 2;
    const std::int64_t most = std::max<std::int64_t>(length / (16 * width), 1);
    share = divide_up(length, std::min(divide_up(busy_threads, line_count * width), most));
    shares = divide_up(length, share);
  }

  std::int64_t blocks() const { return divide_up(lines.size() * shares * width, block_threads); }

  Divider lines;
  std::int64_t length;
  int width = 1;
  std::int64_t share;
  std::int64_t shares;
};

template <class Source>
struct Search {
  static constexpr int threads = block_threads;
  Source source;
  Division division;
  Ranked* found;  ///< Where there are several shares.
  std::int64_t* y;

  __device__ void operator()(const Block& block) const {
    const int width = division.width;
    const auto task = [&](int thread) {
      return division.lines.divide(block.index() * (threads / width) + thread / width);
    };
    PerThread<Ranked> best;
    block.each_unsynced([&](int thread) {
      const auto [share, line] = task(thread);
      const std::int64_t start = source.start(line);
      const std::int64_t end = std::min((share + 1) * division.share, division.length);
      Ranked least{~std::uint64_t{0}, ~std::uint64_t{0}};
#pragma unroll 4
      for (std::int64_t i = share * division.share + thread % width; i < end; i += width) {
        const Ranked next = source.at(start, i);
        if (next < least) least = next;
      }
      best[thread] = least;
    });
    block.reduce(
        best, [](const Ranked& a, const Ranked& b) { return Ranked(b < a ? b : a); }, width);
    block.each_unsynced([&](int thread) {
      const auto [share, line] = task(thread);
      if (thread % width != 0 || share >= division.shares) return;
      if (division.shares == 1) {
        y[line] = static_cast<std::int64_t>(best[thread].index);
      } else {
        found[line * division.shares + share] = best[thread];
      }
    });
  }
};

template <class Word>
Runner search(const Problem& problem) {
  const Tensor x = problem.input(0);
  const auto dim = problem.optional_attribute<std::size_t>("dim");
  const std::uint32_t searched = dim ? 1U << *dim : ~0U;
  const FromTensor<Word> source{nullptr, ranks::Ranking<Word>::best_first(problem),
                                Indexer<1>::over({x}, searched), Indexer<1>::over({x}, ~searched)};
  const std::int64_t lines = source.lines.count();
  if (lines == 0) return [](const Call&) {};
  const bool runs = lines == 1 || source.along.strides(0)[0] <= source.lines.strides(0)[0];
  const Division first(lines, source.along.count(), runs, std::int64_t{1024} * multiprocessors());
  const Division second(lines, first.shares, true, 1);
  const Workspace<Ranked> found(lines * first.shares);
  return [=](const Call& call) {
    auto* y = call.output_tensor(0).data<std::int64_t>();
    Search<FromTensor<Word>> kernel{source, first, found.data(), y};
    kernel.source.x = static_cast<const Word*>(address_of(call.input_tensor(0)));
    launch(call, first.blocks(), kernel);
    if (first.shares == 1) return;
    launch(call, second.blocks(),
           Search<FromShares>{{found.data(), first.shares}, second, nullptr, y});
  };
}

}  // namespace

Runner extreme_index(const Problem& problem) {
  return with_word(problem.dtype(), [&]<class Word>(Word) { return search<Word>(problem); });
}

}  // namespace opbench::gpu::ordering
