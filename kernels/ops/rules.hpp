// Rules about inputs, shapes and precision that the op families share.
#pragma once

#include <algorithm>
#include <numeric>
#include <opbench/op.hpp>

#include "kernels/common/dtypes.hpp"
#include "kernels/common/tensors.hpp"

namespace opbench::ops {

using Sizes = std::span<const std::int64_t>;
using Shape = std::vector<std::int64_t>;

inline bool is_narrow(DType dtype) { return dtype == f16 || dtype == bf16; }

/// The bits in a floating dtype's significand.
inline int digits_of(DType dtype) {
  if (is_narrow(dtype)) return dtype == f16 ? 11 : 8;
  return dtype == f32 ? 24 : 53;
}

inline std::string text_of(Sizes shape) {
  std::string text = "[";
  for (const std::int64_t size : shape) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(size);
  }
  return text + "]";
}

/// Refuses the case unless `holds`. The parts say what the op needs.
template <class... Parts>
void require(bool holds, const Problem& problem, const Parts&... parts) {
  if (holds) return;
  std::string reason(problem.op());
  reason += " needs ";
  throw Unsupported(((reason) += ... += parts));
}

/// Refuses anything but `count` single tensors of the case's dtype.
inline void require_inputs(const Problem& problem, std::size_t count) {
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor input = problem.input(i);
    require(!input.in_list(), problem, "single tensors, not a list");
    require(!input.absent(), problem, "a shape for every input, not null");
    require(input.dtype() == problem.dtype(), problem, "every input in the case's dtype");
  }
  require(problem.input_count() == count, problem, std::to_string(count),
          count == 1 ? " input, not " : " inputs, not ", std::to_string(problem.input_count()));
}

/// Refuses lists, a missing first input, and more inputs than `most`.
inline void require_at_most(const Problem& problem, std::size_t most) {
  require(given(problem, 0).has_value(), problem, "a shape for its first input");
  require(problem.input_count() <= most, problem, "at most ", std::to_string(most), " inputs, not ",
          std::to_string(problem.input_count()));
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    require(!problem.input(i).in_list(), problem, "single tensors, not a list");
  }
  require(problem.input(0).dtype() == problem.dtype(), problem, "an input in the case's dtype");
}

/// Refuses an optional input that is given with another shape or dtype.
inline void require_like(const Problem& problem, std::size_t i, const char* name, Sizes shape) {
  const auto tensor = given(problem, i);
  if (!tensor) return;
  require(std::ranges::equal(tensor->shape(), shape), problem, "a ", name, " of shape ",
          text_of(shape), ", not ", text_of(tensor->shape()));
  require(tensor->dtype() == problem.dtype(), problem, "a ", name, " in the case's dtype");
}

/// Whether the backward pass is to give this input's gradient, while planning.
inline bool wants_gradient(const Problem& problem, std::size_t input) {
  constexpr std::uint32_t none = OPBENCH_TENSOR_ABSENT | OPBENCH_TENSOR_NO_GRAD;
  return input < problem.input_count() && (problem.input(input).raw().flags & none) == 0;
}

/// Whether the elements fill one block of memory, in any order of dimensions.
inline bool is_dense(const Tensor& tensor) {
  std::vector<std::size_t> order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t d) { return tensor.strides()[d]; });
  std::int64_t expected = 1;
  for (const std::size_t d : order) {
    if (tensor.shape()[d] != 1 && tensor.strides()[d] != expected) return false;
    expected *= tensor.shape()[d];
  }
  return true;
}

/// Adds an output of the input's shape: in its layout if that is dense, else contiguous.
inline void output_like(Plan& plan, const Tensor& input, DType dtype) {
  plan.output(dtype, input.shape(), is_dense(input) ? input.strides() : Sizes{});
}

inline Shape broadcast(Sizes a, Sizes b) {
  const Sizes longer = a.size() >= b.size() ? a : b;
  const Sizes shorter = a.size() >= b.size() ? b : a;
  Shape shape(longer.begin(), longer.end());
  for (std::size_t d = 0; d < shorter.size(); ++d) {
    std::int64_t& size = shape[longer.size() - shorter.size() + d];
    if (size == 1) size = shorter[d];
    if (shorter[d] != 1 && shorter[d] != size) {
      throw Unsupported("shapes " + text_of(a) + " and " + text_of(b) + " don't broadcast");
    }
  }
  return shape;
}

/// The row-major index, in a tensor of shape `part`, that is broadcast to `index` of `whole`.
inline std::int64_t source_index(std::int64_t index, Sizes whole, Sizes part) {
  std::int64_t source = 0;
  std::int64_t step = 1;
  for (std::size_t back = 1; back <= part.size(); ++back) {
    const std::int64_t size = whole[whole.size() - back];
    if (part[part.size() - back] != 1) {
      source += index % size * step;
      step *= size;
    }
    index /= size;
  }
  return source;
}

/// In floating point, since the sizes of a refused case may overflow.
inline double count_of(Sizes shape) {
  double count = 1;
  for (const std::int64_t size : shape) count *= static_cast<double>(size);
  return count;
}

/// At most this share of a side's places is under some tap of its windows.
inline double share_read(std::int64_t size, std::int64_t windows, std::int64_t taps,
                         std::int64_t stride, std::int64_t dilation) {
  const std::int64_t spaced = ((size - 1) / std::gcd(stride, dilation)) + 1;
  return std::min(static_cast<double>(windows) * static_cast<double>(taps),
                  static_cast<double>(spaced)) /
         static_cast<double>(size);
}

inline double bytes_in(const Problem& problem, double elements) {
  return elements * static_cast<double>(size_of(problem.dtype()));
}
inline double bytes_in(const Tensor& tensor) {
  return count_of(tensor.shape()) * static_cast<double>(size_of(tensor.dtype()));
}

inline bool has_channels_last(const Tensor& x) {
  return x.rank() > 2 && !x.contiguous() && x.shape()[1] > 1 && x.strides()[1] == 1;
}

inline void output_channels_last(Plan& plan, DType dtype, Sizes shape) {
  if (count_of(shape) > 0x1p56 || count_of(shape) == 0) return plan.output(dtype, shape);
  Shape strides(shape.size(), 1);
  std::int64_t stride = shape[1];
  for (std::size_t d = shape.size(); d-- > 2; stride *= shape[d]) strides[d] = stride;
  strides[0] = stride;
  plan.output(dtype, shape, strides);
}

}  // namespace opbench::ops
