// How a quantised tensor's codes, scales and zero points belong together.
#pragma once

#include <opbench/views.hpp>

namespace opbench {

inline constexpr DTypes code_dtypes = i8 | fp8 | nibble_pairs;
inline constexpr DTypes scale_dtypes = f32 | f16 | bf16 | f8e4m3 | f8e8m0;

/// How many values one element of this dtype holds.
constexpr std::int64_t values_per_element(DType dtype) {
  return nibble_pairs.contains(dtype) ? 2 : 1;
}

/// Rows of values, which stand for `(code - zero_point) * scale`.
struct ScaleLayout {
  std::int64_t rows = 0;     ///< All dimensions but the last, merged.
  std::int64_t columns = 0;  ///< In values, not bytes.
  std::int64_t groups = 1;   ///< Scales along a row.
  bool shared = false;       ///< One scale serves the whole tensor.

  constexpr std::int64_t group_size() const { return columns / groups; }
  /// The row-major index of a value's scale, and of its zero point.
  constexpr std::int64_t scale_of(std::int64_t row, std::int64_t column) const {
    return shared ? 0 : (row * groups) + (column / group_size());
  }
};

/// `values` are the codes, or the numbers that are to become codes. Throws Unsupported.
inline ScaleLayout scale_layout(const Tensor& values, const Tensor& scale) {
  if (values.rank() == 0) throw Unsupported("a quantised tensor needs at least one dimension");
  if (scale.absent() || !scale_dtypes.contains(scale.dtype())) {
    throw Unsupported("a scale must be f32, f16, bf16, f8e4m3 or f8e8m0");
  }
  const auto leading = values.shape().first(values.rank() - 1);
  ScaleLayout layout{.rows = 1,
                     .columns = values.shape().back() * values_per_element(values.dtype()),
                     .shared = scale.elements() == 1};
  for (const std::int64_t size : leading) layout.rows *= size;
  if (layout.shared) return layout;
  if (scale.rank() != values.rank() ||
      !std::ranges::equal(scale.shape().first(leading.size()), leading)) {
    throw Unsupported(
        "a scale must be one number, or have its tensor's shape with the last size replaced by the "
        "number of groups in a row");
  }
  layout.groups = scale.shape().back();
  if (layout.groups == 0 || layout.columns % layout.groups != 0) {
    throw Unsupported("a row of " + std::to_string(layout.columns) +
                      " values does not divide into " + std::to_string(layout.groups) +
                      " groups; a byte of i4x2 or f4x2 holds two values");
  }
  return layout;
}

/// Throws Unsupported unless it is absent or suits these codes and scales.
inline void require_zero_point(const Tensor& zero_point, DType codes, const Tensor& scale) {
  if (zero_point.absent()) return;
  if (codes != i8 && codes != i4x2) throw Unsupported("only i8 and i4x2 take a zero point");
  if (zero_point.dtype() != i8 || !std::ranges::equal(zero_point.shape(), scale.shape())) {
    throw Unsupported("a zero point must be i8, and have its scale's shape");
  }
}

/// The code of the value with this row-major index, in any layout. For references.
inline double code_at(const Tensor& codes, std::int64_t index) {
  if (!nibble_pairs.contains(codes.dtype())) return static_cast<double>(codes.at(index));
  const unsigned nibble =
      nibble_at(codes.data<std::uint8_t>() + codes.offset(index / 2), index % 2);
  return codes.dtype() == i4x2 ? from_i4(nibble) : static_cast<double>(from_f4(nibble));
}

}  // namespace opbench
