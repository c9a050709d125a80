#include "kernels/eigen/elementwise/loop.hpp"

#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

constexpr std::int64_t tile = StridedAccess::tile;
constexpr std::int64_t long_row = 512;  // Pays for finding it, and for staging its end.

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
std::vector<Dimension> dimensions_of(std::span<const LoopOperand> operands, Loop::Order order) {
  const auto shape = operands[0].shape;
  std::vector<Dimension> dimensions;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    Dimension dimension{shape[shape.size() - back], {}};
    for (std::size_t i = 0; i < operands.size(); ++i)
      dimension.strides[i] = operands[i].stride(back);
    if (dimension.size > 1) dimensions.push_back(dimension);
  }
  std::ranges::sort(dimensions, {}, [](const Dimension& d) { return d.strides[0]; });
  merge_neighbours(dimensions, operands.size() - 1);
  if (order == Loop::Order::fastest) block_transposition(dimensions, operands.size() - 1);
  dimensions.resize(std::max<std::size_t>(dimensions.size(), 2));
  return dimensions;
}

bool takes_rows(const Body& body) { return body.inputs > 1 && !body.flat; }

bool suits_rows(const Dimension& row, std::int64_t count, const Body& body) {
  for (std::size_t i = 0; i <= body.inputs; ++i) {
    const bool repeated = i > 0 && takes_rows(body) && row.strides[i] == 0;
    if (row.strides[i] != 1 && !repeated) return false;
  }
  const bool whole_steps = row.size % body.step == 0;
  if (row.size == count) return whole_steps || count > 2 * max_step;
  return row.size >= long_row ||
         (takes_rows(body) && (whole_steps || (body.ragged && row.size > body.step)));
}

std::vector<LoopOperand> operands_of(const Problem& problem, std::size_t inputs) {
  std::vector<LoopOperand> operands{problem.output(0)};
  for (std::size_t i = 0; i < inputs; ++i) operands.emplace_back(problem.input(i));
  return operands;
}

}  // namespace

Loop::Loop(const Problem& problem, const Body& body)
    : Loop(body, operands_of(problem, body.inputs), problem.threads()) {
  position_ = problem.seed() * 0xd1342543de82ef95;  // Close seeds start far apart.
}

Loop::Loop(const Body& body, std::span<const LoopOperand> operands, int threads, Order order)
    : body_(body) {
  const std::vector<Dimension> dimensions = dimensions_of(operands.first(1 + body.inputs), order);
  row_ = dimensions[0];
  next_ = dimensions[1];
  for (const std::int64_t size : operands[0].shape) count_ *= size;
  threads_ = threads_for(static_cast<double>(count_), static_cast<double>(body.cost), threads);
  by_rows_ = count_ > 0 && suits_rows(row_, count_, body);
  for (std::size_t i = 0; i <= body.inputs; ++i) {
    access_.at(i) = StridedAccess(operands[i].dtype, body.widened);
    for (const Dimension& d : dimensions) access_[i].add_outer(d.size, d.strides[i]);
    by_rows_ = by_rows_ && !access_[i].widened();
  }
}

void Loop::operator()(const Call& call) {
  Bases bases{address_of(call.output_tensor(0))};
  for (std::size_t i = 0; i < body_.inputs; ++i) bases[1 + i] = address_of(call.input_tensor(i));
  (*this)(bases);
  position_ += static_cast<std::uint64_t>(count_ + max_step);
}

void Loop::operator()(const Bases& bases) const {
  parallel_for(count_, max_step, threads_,
               [&](std::int64_t begin, std::int64_t end, int) { run(bases, begin, end); });
}

void Loop::run(const Bases& bases, std::int64_t begin, std::int64_t end) const {
  if (by_rows_) return run_rows(bases, begin, end);
  Stage stage(*this, bases);
  for (; begin < end; begin += tile) stage.run(begin, std::min(tile, end - begin));
}

void Loop::run_rows(const Bases& bases, std::int64_t begin, std::int64_t end) const {
  Stage stage(*this, bases);
  const bool ragged = body_.ragged && std::ranges::count(bases, bases[0]) == 1;
  while (begin < end) {
    const bool first_row = begin < row_.size;  // Spares a contiguous tensor every division.
    const std::int64_t length =
        std::min(end - begin, row_.size - (first_row ? begin : begin % row_.size));
    const std::int64_t count = ragged && length >= body_.step ? length : length & -body_.step;
    Block block{access_[0].at(bases[0], begin), {}, count, position_ + begin};
    for (std::size_t i = 0; i < body_.inputs; ++i) {
      block.inputs[i] = access_[1 + i].at(bases[1 + i], begin);
      block.repeated[i] = row_.strides[1 + i] == 0;
    }
    if (takes_rows(body_) && block.count == row_.size && next_.size > 1) {
      block.rows = {
          std::min((end - begin) / row_.size, next_.size - begin / row_.size % next_.size),
          next_.strides};
    }
    body_.run(block, body_.settings);
    if (block.count < length) stage.run(begin + block.count, length - block.count);
    begin += length * block.rows.size;
  }
}

const void* Loop::Stage::input(std::size_t i, std::int64_t begin, std::int64_t count,
                               std::int64_t padded) {
  const StridedAccess& access = loop_->access_[i];
  void* base = (*bases_)[i];
  // In place, what lies beyond `count` may be another thread's to write.
  const bool may_read_on = count == padded || base != (*bases_)[0];
  if (!access.widened() && may_read_on && access.in_line(begin, padded)) {
    return access.at(base, begin);
  }
  const std::int64_t period = access.period();
  if (period > tile || period == loop_->count_) {
    access.read(base, begin, count, padded, buffers_[i]);
    return &buffers_[i];
  }
  // One copy of a period and a tile serves every tile.
  if (held_[i] < period + padded) {
    held_[i] = period + padded;
    access.read(base, 0, std::min(held_[i], loop_->count_), held_[i], buffers_[i]);
  }
  return buffers_[i].bytes + (begin % period * access.staged_bytes());
}

void Loop::Stage::run_into(void* output, std::int64_t begin, std::int64_t count) {
  const Body& body = loop_->body_;
  Block block{output, {}, (count + body.step - 1) & -body.step, loop_->position_ + begin};
  for (std::size_t i = 0; i < body.inputs; ++i) {
    block.inputs[i] = input(1 + i, begin, count, block.count);
  }
  body.run(block, body.settings);
}

void Loop::Stage::run(std::int64_t begin, std::int64_t count) {
  const StridedAccess& access = loop_->access_[0];
  if (!access.widened() && (count & (loop_->body_.step - 1)) == 0 && access.in_line(begin, count)) {
    return run_into(access.at((*bases_)[0], begin), begin, count);
  }
  run_into(buffers_[0].bytes, begin, count);
  access.write(buffers_[0], begin, count, (*bases_)[0]);
}

const void* Loop::Stage::evaluate(std::int64_t begin, std::int64_t count,
                                  StridedAccess::Buffer& scratch) {
  if (loop_->body_.run == nullptr) return input(1, begin, count, count);
  run_into(&scratch, begin, count);
  return &scratch;
}

void add_elementwise(Backend& backend, std::string op, std::function<Body(const Problem&)> choose,
                     DTypes dtypes) {
  backend.add(std::move(op), cpu, dtypes, [choose = std::move(choose)](const Problem& problem) {
    return Loop(problem, choose(problem));
  });
}

}  // namespace opbench::eigen
