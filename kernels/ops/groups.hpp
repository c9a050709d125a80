// For references that gather a tensor's elements into groups: reductions, softmax and the norms.
// A group's members differ only in the dimensions that the op reduces.
#pragma once

#include <array>
#include <unordered_map>

#include "kernels/common/epoch.hpp"
#include "kernels/ops/domains.hpp"
#include "kernels/ops/elements.hpp"
#include "kernels/ops/summation.hpp"

namespace opbench::ops::grouped {

/// Groups, and the members of each, are numbered in row-major order.
class Groups {
 public:
  struct Place {
    std::int64_t group = 0;
    std::int64_t member = 0;
  };

  /// `reduced(d)` says whether members differ in dimension d.
  template <class Predicate>
  Groups(Sizes shape, const Predicate& reduced) : shape_(shape) {
    for (std::size_t d = 0; d < shape.size(); ++d) {
      reduced_.at(d) = reduced(d);
      (reduced_[d] ? size_ : count_) *= shape[d];
    }
  }
  static Groups along(const Tensor& x, std::size_t dim) {
    return {x.shape(), [dim](std::size_t d) { return d == dim; }};
  }

  std::int64_t count() const { return count_; }
  std::int64_t size() const { return size_; }
  bool reduces(std::size_t d) const { return reduced_[d]; }
  Groups swapped() const {
    return {shape_, [this](std::size_t d) { return !reduced_.at(d); }};
  }

  Place place(std::int64_t index) const {
    Place found;
    Place step{1, 1};
    for (std::size_t d = shape_.size(); d-- > 0; index /= shape_[d]) {
      const auto part = reduced_[d] ? &Place::member : &Place::group;
      found.*part += index % shape_[d] * step.*part;
      step.*part *= shape_[d];
    }
    return found;
  }

 private:
  Sizes shape_;
  std::array<bool, 8> reduced_{};
  std::int64_t count_ = 1;
  std::int64_t size_ = 1;
};

template <class Wide>
Wide element(const Tensor& tensor, std::int64_t index) {
  return value_in<Wide>(tensor, tensor.offset(index));
}

/// Reads one group's members in turn. A copy reads them again.
template <class Wide>
class Members {
 public:
  Members(const Tensor& tensor, const Groups& groups, std::int64_t group) : tensor_(tensor) {
    for (std::size_t d = tensor.rank(); d-- > 0;) {
      const std::int64_t size = tensor.shape()[d];
      if (groups.reduces(d)) {
        axes_[count_++] = {size, tensor.strides()[d], 0};
      } else {
        offset_ += group % size * tensor.strides()[d];
        group /= size;
      }
    }
  }

  Wide next() {
    const Wide value = value_in<Wide>(tensor_, offset_);
    for (Axis& axis : std::span(axes_).first(count_)) {
      offset_ += axis.stride;
      if (++axis.index < axis.size) break;
      offset_ -= axis.size * axis.stride;
      axis.index = 0;
    }
    return value;
  }

  /// For groups along one dimension.
  Wide operator[](std::int64_t member) const {
    return value_in<Wide>(tensor_, offset_ + (member * axes_[0].stride));
  }

 private:
  struct Axis {
    std::int64_t size, stride, index;
  };

  Tensor tensor_;
  std::array<Axis, 8> axes_{};
  std::size_t count_ = 0;
  std::int64_t offset_ = 0;
};

/// Each group's summary, worked out once. A full check asks for an output in long ascending chunks
/// from index 0, and each chunk may touch every group, so summaries last while such chunks follow
/// one another. Anything else may come with new inputs, and starts afresh.
template <class Summary>
class Summaries {
 public:
  Summaries(const Groups& groups, Sizes indices) {
    constexpr std::int64_t many = 64;
    const bool is_long = std::ssize(indices) >= many;
    const bool follows = is_long && indices.front() > reached && epoch == reference_epoch;
    if (!follows || groups.size() < many) known.clear();
    epoch = reference_epoch;
    reached = is_long ? indices.back() : INT64_MAX;
  }

  /// Valid until the next `Summaries` is made.
  template <class Summarise>
  const Summary& of(std::int64_t group, const Summarise& summarise) {
    if (last_ == nullptr || last_->first != group) {
      auto found = known.find(group);
      last_ = &*(found != known.end() ? found : known.emplace(group, summarise()).first);
    }
    return last_->second;
  }

 private:
  using Map = std::unordered_map<std::int64_t, Summary>;
  static inline thread_local Map known;
  static inline thread_local std::int64_t reached = INT64_MAX;
  static inline thread_local std::uint64_t epoch = 0;
  const typename Map::value_type* last_ = nullptr;
};

/// Whether honest kernels round f16 and bf16 only at the end, or also keep steps in that dtype, as
/// autograd does with what it saves.
enum class Rounding : std::uint8_t { once, stepwise };

/// The bound that these ops share, and the scale that goes with it.
class Allowance {
 public:
  Allowance(DType dtype, Rounding rounding) {
    if (!is_narrow(dtype)) return;
    bound_ = rounding == Rounding::once ? 1 : 4;
    stored_ = rounding == Rounding::once ? 0 : 1;
    // Half of the bound is for the work done in f32.
    accumulated_ = std::ldexp(2 * sum_ulps / bound_, digits_of(dtype) - 24);
  }

  double bound() const { return bound_; }

  /// A scale at which a number below the normal ones of the working type may be taken for 0.
  static double underflow(DType dtype) { return dtype == f64 ? 0x1p-968 : 0x1p-101; }

  /// Takes the size of what may be rounded to the dtype, and of what is computed in f32 at least.
  template <class Wide>
  Expected expect(Wide value, std::type_identity_t<Wide> stored,
                  std::type_identity_t<Wide> accumulated) const {
    const auto scale = static_cast<double>((stored_ * stored) + (accumulated_ * accumulated));
    return {value, std::isfinite(scale) ? scale : 0};
  }

 private:
  double bound_ = sum_ulps;
  double stored_ = 1;
  double accumulated_ = 1;
};

/// Of what a copy of `next` gives.
template <class Wide, class Next>
Wide sum_of(std::int64_t count, Next next) {
  Wide sum = 0;
  for (std::int64_t k = 0; k < count; ++k) sum += next();
  return sum;
}

/// The mean, and the mean square about it.
template <class Wide>
struct Moments {
  Moments() = default;
  Moments(Members<Wide> x, std::int64_t count, bool centred, const SumModel& model) {
    if (centred) {
      Total<Wide> total;
      for (Members<Wide> again = x; total.terms < count;) total.add(again.next());
      mean = total.sum / count;
      mean_scale = total.scale(model) / count;
    }
    const auto squares = [x, about = mean]() mutable {
      const Wide deviation = x.next() - about;
      return deviation * deviation;
    };
    variance = sum_of<Wide>(count, squares);
    drift = model.drift_of_positive(variance, count, squares);
    variance /= count;
  }

  double drift = 1;  ///< Of the variance's sum.
  Wide mean = 0;
  Wide mean_scale = 0;
  Wide variance = 0;
};

/// The sum of exp(x - peak), where the peak is the greatest member.
template <class Wide>
struct Exponentials {
  /// With `finite_peak`, an infinite peak counts as 0, so that the sum is not NaN.
  Exponentials(Members<Wide> x, std::int64_t count, const SumModel& model,
               bool finite_peak = false) {
    Members<Wide> again = x;
    for (std::int64_t k = 0; k < count; ++k) peak = std::max(peak, again.next());
    if (finite_peak && std::isinf(peak)) peak = 0;
    const auto terms = [x, top = peak]() mutable { return std::exp(x.next() - top); };
    sum = sum_of<Wide>(count, terms);
    drift = model.drift_of_positive(sum, count, terms);
    log_sum = std::log(sum);
  }

  Wide log_share(Wide x) const { return x - peak - log_sum; }

  Wide peak = -INFINITY;
  Wide sum = 0;
  Wide log_sum = 0;
  double drift = 1;
};

/// Calls `f` with a zero of the type that references compute in.
template <class F>
void with_wide(DType dtype, const F& f) {
  dtype == f64 ? f(0.0L) : f(0.0);
}

}  // namespace opbench::ops::grouped
