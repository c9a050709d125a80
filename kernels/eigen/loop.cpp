#include "kernels/eigen/loop.hpp"

#include <cstring>

#include "kernels/eigen/parallel.hpp"

namespace opbench::eigen {
namespace {

constexpr std::int64_t tile = 1024;     // Staged elements: all operands' fit in the L1 cache.
constexpr std::int64_t long_row = 256;  // Pays for a call of the body, and for staging its end.

constexpr std::int64_t max_step = 64;

/// Cuts the largest power of two up to `most` out of a dimension, to go round as an inner one.
Dimension split(Dimension& outer, std::int64_t most) {
  const Dimension inner{std::min(most, outer.size & -outer.size), outer.strides};
  outer.size /= inner.size;
  for (std::int64_t& stride : outer.strides) stride *= inner.size;
  return inner;
}

/// Where an input is transposed against the output, goes patch by patch, so that each cache line
/// is used up before it is evicted.
void block_transposition(std::vector<Dimension>& dimensions, std::size_t inputs) {
  for (std::size_t i = 1; i <= inputs; ++i) {
    for (std::size_t d = 1; d < dimensions.size(); ++d) {
      if (dimensions[0].strides[i] <= 1 || dimensions[d].strides[i] != 1) continue;
      // Only strides with many factors of two crowd into few cache sets.
      if (dimensions[0].size % 32 != 0 || dimensions[d].size % 8 != 0) continue;
      dimensions.insert(dimensions.begin(), {split(dimensions[0], 64), split(dimensions[d], 16)});
      return;
    }
  }
}

void merge_neighbours(std::vector<Dimension>& dimensions, std::size_t inputs) {
  for (std::size_t d = dimensions.size(); d-- > 1;) {
    Dimension& inner = dimensions[d - 1];
    bool end_to_end = true;
    for (std::size_t i = 0; i <= inputs; ++i) {
      end_to_end = end_to_end && dimensions[d].strides[i] == inner.size * inner.strides[i];
    }
    if (!end_to_end) continue;
    inner.size *= dimensions[d].size;
    dimensions.erase(dimensions.begin() + d);
  }
}

/// The output's dimensions, fastest in its memory first.
std::vector<Dimension> dimensions_of(const Problem& problem, std::size_t inputs) {
  const Tensor y = problem.output(0);
  std::vector<Dimension> dimensions;
  for (std::size_t back = 1; back <= y.rank(); ++back) {
    Dimension dimension{y.shape()[y.rank() - back], {broadcast_stride(y, back)}};
    for (std::size_t i = 0; i < inputs; ++i) {
      dimension.strides[1 + i] = broadcast_stride(problem.input(i), back);
    }
    if (dimension.size > 1) dimensions.push_back(dimension);
  }
  std::ranges::sort(dimensions, {}, [](const Dimension& d) { return d.strides[0]; });
  merge_neighbours(dimensions, inputs);
  block_transposition(dimensions, inputs);
  dimensions.resize(std::max<std::size_t>(dimensions.size(), 2));
  return dimensions;
}

bool suits_rows(const Dimension& row, std::int64_t count, const Body& body) {
  for (std::size_t i = 0; i <= body.inputs; ++i) {
    const bool repeated = i > 0 && body.inputs > 1 && row.strides[i] == 0;
    if (row.strides[i] != 1 && !repeated) return false;
  }
  return row.size >= long_row ||
         (row.size % body.step == 0 && (body.inputs > 1 || row.size == count));
}

template <class F>
void with_word(std::int64_t bytes, const F& f) {
  switch (bytes) {
    case 1: return f(std::uint8_t{});
    case 2: return f(std::uint16_t{});
    case 4: return f(std::uint32_t{});
    default: return f(std::uint64_t{});
  }
}

/// Writes whole cache lines, so up to one beyond `count`.
template <class Word>
void repeat(Word* to, std::int64_t count, Word value) {
  using Line [[gnu::vector_size(64)]] = Word;
  const Line line = value + Line{};
  for (std::int64_t i = 0; i < count; i += 64 / sizeof(Word)) std::memcpy(to + i, &line, 64);
}

template <class Word>
void gather(const Walk& walk, const Word* from, std::int64_t begin, std::int64_t count, Word* to) {
  const std::int64_t stride = walk.row_stride();
  walk.rows(begin, count, [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
    if (stride == 0 || length == 1) {
      repeat(to + done, length, from[offset]);
    } else if (stride == 1) {
      std::copy_n(from + offset, length, to + done);
    } else {
      for (std::int64_t i = 0; i < length; ++i) to[done + i] = from[offset + i * stride];
    }
  });
}

template <class Word>
void scatter(const Walk& walk, const Word* from, std::int64_t begin, std::int64_t count, Word* to) {
  const std::int64_t stride = walk.row_stride();
  walk.rows(begin, count, [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
    if (stride == 1 && length > 1) {
      std::copy_n(from + done, length, to + offset);
    } else {
      for (std::int64_t i = 0; i < length; ++i) to[offset + i * stride] = from[done + i];
    }
  });
}

/// How many positions from `begin` on are neighbours in memory.
std::int64_t run_at(const Walk& walk, std::int64_t begin) {
  if (walk.contiguous()) return walk.row_size() - begin;
  return walk.row_stride() == 1 ? walk.row_size() - begin % walk.row_size() : 1;
}

}  // namespace

Loop::Loop(const Problem& problem, const Body& body)
    : body_(body),
      dimensions_(dimensions_of(problem, body.inputs)),
      count_(problem.output(0).elements()),
      position_(problem.seed() * 0xd1342543de82ef95),  // Close seeds start far apart.
      threads_(threads_for(static_cast<double>(count_), static_cast<double>(body.cost),
                           problem.threads())),
      by_rows_(count_ > 0 && suits_rows(dimensions_[0], count_, body)) {
  for (std::size_t i = 0; i <= body.inputs; ++i) {
    const Tensor tensor = i == 0 ? problem.output(0) : problem.input(i - 1);
    bytes_.at(i) = static_cast<std::int64_t>(size_of(tensor.dtype()));
    for (const Dimension& d : dimensions_) walks_[i].add_outer(d.size, d.strides[i]);
  }
}

void Loop::operator()(const Call& call) {
  Bases bases{static_cast<std::byte*>(call.output_tensor(0).raw().dl.data)};
  for (std::size_t i = 0; i < body_.inputs; ++i) {
    bases[1 + i] = static_cast<std::byte*>(call.input_tensor(i).raw().dl.data);
  }
  parallel_for(count_, max_step, threads_, [&](std::int64_t begin, std::int64_t end, int) {
    if (by_rows_) return run_rows(bases, begin, end);
    for (; begin < end; begin += tile) run_staged(bases, begin, std::min(tile, end - begin));
  });
  position_ += static_cast<std::uint64_t>(count_ + max_step);
}

void Loop::run_rows(const Bases& bases, std::int64_t begin, std::int64_t end) const {
  const Dimension& row = dimensions_[0];
  const Dimension& next = dimensions_[1];
  while (begin < end) {
    const bool first_row = begin < row.size;  // Spares a contiguous tensor every division.
    const std::int64_t length =
        std::min(end - begin, row.size - (first_row ? begin : begin % row.size));
    const auto at = [&](std::size_t i) { return bases[i] + walks_[i].offset(begin) * bytes_[i]; };
    Block block{at(0), {}, length & -body_.step, position_ + begin};
    for (std::size_t i = 0; i < body_.inputs; ++i) {
      block.inputs[i] = at(1 + i);
      block.repeated[i] = row.strides[1 + i] == 0;
    }
    if (body_.inputs > 1 && block.count == row.size && next.size > 1) {
      block.rows = {std::min((end - begin) / row.size, next.size - begin / row.size % next.size),
                    next.strides};
    }
    body_.run(block, body_.settings);
    if (block.count < length) run_staged(bases, begin + block.count, length - block.count);
    begin += length * block.rows.size;
  }
}

/// Copies up to a tile of each operand that is not whole packets in a row, and runs on the copies.
void Loop::run_staged(const Bases& bases, std::int64_t begin, std::int64_t count) const {
  alignas(64) std::byte staging[1 + max_inputs][tile * sizeof(double) + 64];
  const std::int64_t padded = (count + body_.step - 1) & -body_.step;
  Bases places{};
  for (std::size_t i = 0; i <= body_.inputs; ++i) {
    if (count == padded && run_at(walks_[i], begin) >= count) {
      places[i] = bases[i] + walks_[i].offset(begin) * bytes_[i];
      continue;
    }
    places[i] = staging[i];
    if (i == 0) continue;
    with_word(bytes_[i], [&]<class Word>(Word) {
      auto* to = reinterpret_cast<Word*>(staging[i]);
      gather(walks_[i], reinterpret_cast<const Word*>(bases[i]), begin, count, to);
      // Leftovers in the padding could send a function down its slow path for special values.
      if (count < padded) repeat(to + count, padded - count, to[0]);
    });
  }
  body_.run({places[0], {places[1], places[2], places[3]}, padded, position_ + begin},
            body_.settings);
  if (places[0] != staging[0]) return;
  with_word(bytes_[0], [&]<class Word>(Word) {
    scatter(walks_[0], reinterpret_cast<const Word*>(staging[0]), begin, count,
            reinterpret_cast<Word*>(bases[0]));
  });
}

void add_elementwise(Backend& backend, std::string op, std::function<Body(const Problem&)> choose) {
  backend.add(std::move(op), cpu, floats, [choose = std::move(choose)](const Problem& problem) {
    return Loop(problem, choose(problem));
  });
}

}  // namespace opbench::eigen
