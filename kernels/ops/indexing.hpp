// What the ops that pick, pool and scatter elements share: index tensors, and sums of picked terms.
#pragma once

#include <array>

#include "kernels/ops/domains.hpp"
#include "kernels/ops/elements.hpp"
#include "kernels/ops/summation.hpp"

namespace opbench::ops::indexing {

/// A shape as [outer, size, inner], round one dimension.
struct Split {
  Split() = default;
  Split(Sizes shape, std::size_t dim) : size(shape[dim]) {
    for (const std::int64_t before : shape.first(dim)) outer *= before;
    for (const std::int64_t after : shape.subspan(dim + 1)) inner *= after;
  }

  /// Those three places of a row-major index, in a tensor with so many slices for `size`.
  std::array<std::int64_t, 3> places(std::int64_t index, std::int64_t slices) const {
    return {index / inner / slices, index / inner % slices, index % inner};
  }

  std::int64_t outer = 1;
  std::int64_t size = 1;
  std::int64_t inner = 1;
};

/// Refuses anything but one tensor of the case's dtype and then `count` of integers.
inline void require_indexed(const Problem& problem, std::size_t count, const char* names) {
  require(problem.input_count() == 1 + count, problem, "the inputs ", names);
  for (std::size_t i = 0; i <= count; ++i) {
    const Tensor input = problem.input(i);
    require(!input.in_list() && !input.absent(), problem, "one tensor for each of ", names);
    if (i == 0) require(input.dtype() == problem.dtype(), problem, "input 0 in the case's dtype");
    if (i > 0) require((i32 | i64).contains(input.dtype()), problem, "indices in i32 or i64");
  }
}

/// Refuses an input 1 that does not hold an index for each of some elements of input 0.
inline void require_index_within(const Problem& problem, std::size_t dim) {
  const Tensor x = problem.input(0);
  const Tensor index = problem.input(1);
  require(index.dtype() == i64, problem, "an index in i64");
  require(index.rank() == x.rank(), problem, "an index with as many dimensions as x");
  for (std::size_t d = 0; d < x.rank(); ++d) {
    require(d == dim || index.shape()[d] <= x.shape()[d], problem, "an index no larger than ",
            text_of(x.shape()), " outside `dim`, not ", text_of(index.shape()));
  }
}

/// Fills input 1 with indices below `size`.
inline void plan_indices(const Problem& problem, Plan& plan, std::int64_t size,
                         std::int64_t marker = 0) {
  require(size > 0 || problem.input(1).elements() == 0, problem, "something for indices to pick");
  plan.randint(1, 0, static_cast<double>(std::max<std::int64_t>(size, 1)));
  plan.domain(0, any_value(problem));
  plan.domain(1, indices_below(size, marker));
  plan.least_reference((problem.pass() == Pass::backward ? 64 : 1) *
                       count_of(problem.input(1).shape()));
}

/// A spec's `fill` may put anything in an index.
inline std::int64_t checked_index(std::int64_t index, std::int64_t size) {
  if (index >= 0 && index < size) return index;
  throw std::out_of_range("index " + std::to_string(index) + " is outside [0, " +
                          std::to_string(size) + "); change the indices' `fill`");
}

inline Shape read_indices(const Tensor& tensor, std::int64_t size) {
  Shape indices(static_cast<std::size_t>(tensor.elements()));
  for (std::int64_t i = 0; std::int64_t& index : indices) {
    const std::int64_t offset = tensor.offset(i++);
    index = checked_index(tensor.dtype() == i32 ? tensor.data<const std::int32_t>()[offset]
                                                : tensor.data<const std::int64_t>()[offset],
                          size);
  }
  return indices;
}

/// Where an index occurs among input 1's. Neighbouring elements ask for the same one.
class Occurrences {
 public:
  Occurrences(const Problem& problem, std::int64_t size)
      : indices_(read_indices(problem.input(1), size)) {}

  Sizes all() const { return indices_; }
  Sizes of(std::int64_t index) {
    if (index == last_) return places_;
    last_ = index;
    places_.clear();
    if (++searches_ > searches_worth_a_sort) return places_ = look_up(index);
    for (auto at = indices_.begin(); (at = std::find(at, indices_.end(), index)) != indices_.end();
         ++at) {
      places_.push_back(at - indices_.begin());
    }
    return places_;
  }

  /// A `sum_terms` that covers both a gradient's terms and the search for them.
  static std::int64_t cost(std::int64_t indices, const Split& table) {
    return 1 + (indices / std::max<std::int64_t>(std::min(table.size, table.inner), 1));
  }

 private:
  static constexpr int searches_worth_a_sort = 64;

  Shape look_up(std::int64_t index) {
    const auto index_at = [&](std::int64_t place) { return indices_[place]; };
    if (sorted_.empty()) {
      sorted_.resize(indices_.size());
      std::iota(sorted_.begin(), sorted_.end(), 0);
      std::ranges::stable_sort(sorted_, {}, index_at);
    }
    const auto found = std::ranges::equal_range(sorted_, index, {}, index_at);
    return {found.begin(), found.end()};
  }

  Shape indices_;
  Shape sorted_;  ///< The places, in the order of their indices.
  int searches_ = 0;
  Shape places_;
  std::int64_t last_ = -1;
};

/// A sum, with a scale that admits any order of adding, as matmul's does.
class Terms {
 public:
  static constexpr const char* bound_summary =
      "for n terms t, of which r in a row are equal, 8 sqrt(r) ulp of max(sum |t|, |y| * sqrt(n) / "
      "2); f16 and bf16 get that much in f32 and two roundings, but their gradients, which PyTorch "
      "adds up in that dtype, 4 ulp";

  static double bound(const Problem& problem) {
    const bool rounds_once = is_narrow(problem.dtype()) && problem.pass() != Pass::backward;
    return rounds_once ? 2 : scattered_bound(problem);
  }

  /// For a sum that grows in its output, and so in that dtype, whatever the pass.
  static Terms scattered() {
    Terms terms;
    terms.scattered_ = true;
    return terms;
  }
  static double scattered_bound(const Problem& problem) {
    return is_narrow(problem.dtype()) ? 4 : sum_ulps;
  }

  /// With only `distinct` values to pick from, each comes again and again.
  explicit Terms(double distinct = INFINITY) : distinct_(distinct) {}

  void add(long double term) {
    total_.add(term);
    repeats_ = term == last_ && term != 0 ? repeats_ + 1 : 1;
    most_repeats_ = std::max(most_repeats_, repeats_);
    squared_runs_ += term != 0 ? (2 * repeats_) - 1 : 0;
    largest_partial_ = std::max(largest_partial_, std::abs(static_cast<double>(total_.sum)));
    last_ = term;
  }

  Expected result(const Problem& problem, long double divisor = 1) const {
    if (total_.terms == 0) return {};
    auto scale = static_cast<double>(total_.scale(SumModel(problem)));
    const bool narrow = is_narrow(problem.dtype());
    const bool in_dtype = narrow && (scattered_ || problem.pass() == Pass::backward);
    // A term that repeats is rounded the same way each time, so those errors do not cancel.
    if (problem.arbitrary_values()) {
      scale *= in_dtype && total_.roundings > 4 ? 2 : 1;  // That bound is half of a sum's.
    } else if (in_dtype) {
      const double worst =
          static_cast<double>(total_.roundings) / 8;  // Half an ulp for each addition.
      scale = std::max(scale, std::min(std::sqrt(squared_runs_) / 2, worst) * largest_partial_);
    } else {
      scale *= std::sqrt(std::max(most_repeats_, total_.roundings / distinct_));
    }
    if (narrow && !in_dtype) scale = std::ldexp(sum_ulps * scale, digits_of(problem.dtype()) - 24);
    return {total_.sum / divisor, std::isfinite(scale) ? scale / static_cast<double>(divisor) : 0};
  }

 private:
  Total<long double> total_;
  double distinct_;
  bool scattered_ = false;
  long double last_ = 0;
  double repeats_ = 0;
  double most_repeats_ = 1;
  double squared_runs_ = 0;  ///< The sum of the squares of the runs' lengths.
  double largest_partial_ = 0;
};

/// The lines along `dim` of a tensor that is read, and of an index in input 1 that has one for each
/// element. Elements are named by their row-major index in a result of the given shape.
class IndexedLines {
 public:
  IndexedLines(const Problem& problem, const Tensor& from, Sizes shape)
      : dim_(problem.attribute<std::size_t>("dim")),
        size_(problem.input(0).shape()[dim_]),
        index_(problem.input(1)),
        from_(from),
        shape_(shape) {}

  /// What this element's index picks.
  long double picked(std::int64_t element) const {
    const Line line = line_of(element);
    return value(line, pick(line, line.along));
  }
  /// Adds the values whose indices name this element.
  void add_sent_to(std::int64_t element, Terms& terms) const {
    const Line line = line_of(element);
    for (std::int64_t j = 0; line.covered && j < index_.shape()[dim_]; ++j) {
      if (pick(line, j) == line.along) terms.add(value(line, j));
    }
  }

 private:
  struct Line {
    std::int64_t in_values = 0;
    std::int64_t in_index = 0;
    std::int64_t along = 0;
    bool covered = true;
  };

  Line line_of(std::int64_t element) const {
    Line line;
    for (std::size_t d = shape_.size(); d-- > 0; element /= shape_[d]) {
      const std::int64_t place = element % shape_[d];
      if (d == dim_) {
        line.along = place;
        continue;
      }
      line.covered = line.covered && place < index_.shape()[d];
      line.in_values += place * from_.strides()[d];
      line.in_index += place * index_.strides()[d];
    }
    return line;
  }
  std::int64_t pick(const Line& line, std::int64_t j) const {
    return checked_index(
        index_.data<const std::int64_t>()[line.in_index + j * index_.strides()[dim_]], size_);
  }
  long double value(const Line& line, std::int64_t j) const {
    return value_in(from_, line.in_values + j * from_.strides()[dim_]);
  }

  std::size_t dim_;
  std::int64_t size_;
  Tensor index_;
  Tensor from_;
  Sizes shape_;
};

/// Input 1 picks slices of a table, or, backward, says to which slice each of the gradient's goes.
/// Slice `frozen` gets no gradient.
inline void select_slices(const Problem& problem, const Split& table, std::int64_t frozen,
                          Sizes indices, std::span<Expected> expected) {
  Occurrences picks(problem, table.size);
  const std::int64_t count = std::ssize(picks.all());
  const bool forward = problem.pass() != Pass::backward;
  const Tensor from = forward ? problem.input(0) : problem.upstream();
  const std::int64_t slices = forward ? count : table.size;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const auto [outer, slice, within] = table.places(indices[i], slices);
    if (forward) {
      expected[i] = {from.at((outer * table.size + picks.all()[slice]) * table.inner + within), 0};
      continue;
    }
    Terms terms;
    for (const std::int64_t place : slice == frozen ? Sizes{} : picks.of(slice)) {
      terms.add(from.at((outer * count + place) * table.inner + within));
    }
    expected[i] = terms.result(problem);
  }
}

/// The figures of an op whose `picked` outputs are copies of input 0's elements.
inline void plan_picks(const Problem& problem, Plan& plan, double picked, std::int64_t terms) {
  const double moved = bytes_in(problem.input(1)) + bytes_in(problem, picked);
  if (problem.pass() != Pass::backward) {
    return plan.bytes(moved + std::min(bytes_in(problem, picked), bytes_in(problem.input(0))));
  }
  plan.bytes(moved + bytes_in(problem.input(0)));
  plan.flops(picked);
  plan.sum_terms(terms);
  plan.bound(Terms::bound(problem));
}

inline std::string picks_bound_summary() {
  return std::string("exact; backward, ") + Terms::bound_summary;
}

}  // namespace opbench::ops::indexing
