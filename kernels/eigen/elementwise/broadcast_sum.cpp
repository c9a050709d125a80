#include "kernels/eigen/elementwise/broadcast_sum.hpp"

#include "kernels/eigen/reduce/combine.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

using Buffer = StridedAccess::Buffer;

constexpr std::int64_t tile = StridedAccess::tile;
constexpr std::int64_t run_length = 32;  // Patches added in the terms' own precision.

/// The terms are laid out as the first input is.
Loop loop_of_terms(const Body& body, std::span<const LoopOperand> operands, int threads) {
  std::vector<LoopOperand> terms(operands.begin(), operands.end());
  terms[0] = operands[1];
  return {body, terms, threads, Loop::Order::of_output};
}

template <class R>
void add_to(R* sums, const R* terms, std::int64_t count) {
  std::int64_t i = 0;
  for (; i + lanes<R> <= count; i += lanes<R>) store(sums + i, load(sums + i) + load(terms + i));
  for (; i < count; ++i) sums[i] += terms[i];
}

/// Of at least a packet.
template <class R>
R sum_of(const R* x, std::int64_t count) {
  using P = Packet<R>;
  constexpr int width = lanes<R>;
  // The last packet overlaps those before it.
  const int overlap = static_cast<int>(-count & (width - 1));
  P sum = before<P>(overlap) ? P{} : load(x + count - width);
  P other{};
  std::int64_t i = 0;
  for (; i + (2 * width) < count; i += 2 * width) {
    sum += load(x + i);
    other += load(x + i + width);
  }
  if (i + width < count) other += load(x + i);
  return reducer::combine_lanes<reducer::Sum>(sum + other);
}

/// From [outer, size, inner] to [outer, inner].
template <class R>
void fold(const R* from, std::int64_t outer, std::int64_t size, std::int64_t inner, R* to) {
  if (inner == 1 && size >= lanes<R>) {
    for (std::int64_t o = 0; o < outer; ++o) to[o] = sum_of(from + (o * size), size);
  } else if (inner == 1) {
    for (std::int64_t o = 0; o < outer; ++o) to[o] = from[o * size];
    for (std::int64_t j = 1; j < size; ++j) {
      for (std::int64_t o = 0; o < outer; ++o) to[o] += from[(o * size) + j];
    }
  } else {
    std::fill_n(to, outer * inner, R{});
    for (std::int64_t o = 0; o < outer; ++o) {
      for (std::int64_t j = 0; j < size; ++j) {
        add_to(to + (o * inner), from + (((o * size) + j) * inner), inner);
      }
    }
  }
}

struct Axis {
  std::int64_t size;
  std::int64_t position_stride;
  std::int64_t output_stride;  ///< 0 if it is summed.
};

std::vector<Axis> axes_of(const LoopOperand& output, const LoopOperand& whole) {
  std::vector<Axis> axes;
  for (std::size_t back = 1; back <= whole.shape.size(); ++back) {
    const std::int64_t size = whole.shape[whole.shape.size() - back];
    if (size > 1) axes.push_back({size, whole.stride(back), output.stride(back)});
  }
  std::ranges::sort(axes, {}, &Axis::position_stride);
  return axes;
}

void merge_alike(std::vector<Axis>& axes) {
  for (std::size_t d = axes.size(); d-- > 1;) {
    if ((axes[d].output_stride == 0) != (axes[d - 1].output_stride == 0)) continue;
    axes[d - 1].size *= axes[d].size;
    axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(d));
  }
}

}  // namespace

BroadcastSum::BroadcastSum(const Body& body, std::span<const LoopOperand> operands, int threads)
    : terms_(loop_of_terms(body, operands, threads)),
      output_(operands[0].dtype, true),
      output_bytes_(size_of(operands[0].dtype)),
      wide_(operands[0].dtype == f64) {
  for (const std::int64_t size : operands[0].shape) output_bytes_ *= size;
  if (terms_.count() == 0) return;
  std::vector<Axis> axes = axes_of(operands[0], operands[1]);
  for (const Axis& axis : axes) {
    if (axis.output_stride != 0) output_.add_outer(axis.size, axis.output_stride);
  }
  merge_alike(axes);

  auto axis = axes.begin();
  for (; axis + 1 != axes.end() && inner_ * axis->size <= tile; ++axis) {
    if (axis->output_stride == 0) folds_.push_back({inner_kept_, axis->size});
    if (axis->output_stride != 0) inner_kept_ *= axis->size;
    inner_ *= axis->size;
  }
  cut_size_ = axis->size;
  cut_is_kept_ = axis->output_stride != 0;
  piece_ = std::min(cut_size_, tile / inner_);
  pieces_ = (cut_size_ + piece_ - 1) / piece_;
  (cut_is_kept_ ? groups_ : steps_) = pieces_;
  while (++axis != axes.end()) {
    (axis->output_stride != 0 ? kept_ : summed_).add_outer(axis->size, axis->position_stride);
    (axis->output_stride != 0 ? groups_ : steps_) *= axis->size;
  }

  // With many steps to a group, shares also keep each thread to memory of its own.
  const int team = terms_.threads();
  if (groups_ < 8 * team) shares_ = std::min<std::int64_t>(steps_, team);
  if (shares_ > 1) partial_.resize(shares_ * groups_ * tile);
}

BroadcastSum::Span BroadcastSum::patch(std::int64_t group, std::int64_t step) const {
  std::int64_t piece = 0;
  if (pieces_ > 1) {
    std::int64_t& index = cut_is_kept_ ? group : step;
    piece = index % pieces_;
    index /= pieces_;
  }
  return {kept_.offset(group) + summed_.offset(step) + (piece * piece_ * inner_),
          std::min(piece_, cut_size_ - (piece * piece_)) * inner_};
}

BroadcastSum::Span BroadcastSum::results(std::int64_t group) const {
  if (!cut_is_kept_) return {group * inner_kept_, inner_kept_};
  const std::int64_t first = group % pieces_ * piece_;
  return {((group / pieces_ * cut_size_) + first) * inner_kept_,
          std::min(piece_, cut_size_ - first) * inner_kept_};
}

template <class R>
void BroadcastSum::add_up(Loop::Stage& stage, std::int64_t group, std::int64_t first,
                          std::int64_t end, double* totals, std::int64_t results) const {
  Buffer buffers[2];
  const auto numbers = [&](int i) { return reinterpret_cast<R*>(buffers[i].bytes); };
  const auto terms_of = [&](Span span) {
    return static_cast<const R*>(stage.evaluate(span.begin, span.count, buffers[0]));
  };
  std::fill_n(totals, results, 0.0);
  for (; first < end; first += run_length) {
    const Span span = patch(group, first);
    std::int64_t count = span.count;
    const R* sums = numbers(1);
    if (first + 1 == end) {
      sums = terms_of(span);
    } else {
      if (!cut_is_kept_) count = piece_ * inner_;
      std::fill_n(numbers(1), count, R{});
      for (std::int64_t step = first; step < std::min(end, first + run_length); ++step) {
        const Span next = patch(group, step);
        add_to(numbers(1), terms_of(next), next.count);
      }
    }
    const auto apply = [&](std::int64_t inner, std::int64_t size) {
      R* to = numbers(sums == numbers(0) ? 1 : 0);
      count /= size;
      fold(sums, count / inner, size, inner, to);
      sums = to;
    };
    for (const Fold& f : folds_) apply(f.inner, f.size);
    if (count > results) apply(results, count / results);
    for (std::int64_t i = 0; i < results; ++i) totals[i] += sums[i];
  }
}

template <class R>
void BroadcastSum::write(const double* totals, Span span, void* output) const {
  Buffer rounded;
  std::copy_n(totals, span.count, reinterpret_cast<R*>(rounded.bytes));
  output_.write(rounded, span.begin, span.count, output);
}

template <class R>
void BroadcastSum::run(const Loop::Bases& bases) {
  const auto partial = [&](std::int64_t share, std::int64_t group) {
    return &partial_[((share * groups_) + group) * tile];
  };
  parallel_for(shares_ * groups_, 1, terms_.threads(),
               [&](std::int64_t begin, std::int64_t end, int) {
                 Loop::Stage stage(terms_, bases);
                 alignas(64) double totals[tile];
                 for (std::int64_t task = begin; task < end; ++task) {
                   if (shares_ == 1) {
                     const Span span = results(task);
                     add_up<R>(stage, task, 0, steps_, totals, span.count);
                     write<R>(totals, span, bases[0]);
                     continue;
                   }
                   const std::int64_t share = task / groups_;
                   const std::int64_t group = task % groups_;
                   add_up<R>(stage, group, steps_ * share / shares_, steps_ * (share + 1) / shares_,
                             partial(share, group), results(group).count);
                 }
               });
  for (std::int64_t group = 0; shares_ > 1 && group < groups_; ++group) {
    const Span span = results(group);
    for (std::int64_t share = 1; share < shares_; ++share) {
      add_to(partial(0, group), partial(share, group), span.count);
    }
    write<R>(partial(0, group), span, bases[0]);
  }
}

void BroadcastSum::operator()(const Loop::Bases& bases) {
  if (terms_.count() == 0) {
    std::fill_n(static_cast<std::byte*>(bases[0]), output_bytes_, std::byte{});
  } else if (wide_) {
    run<double>(bases);
  } else {
    run<float>(bases);
  }
}

}  // namespace opbench::eigen
