// quantized_linear and scaled_mm as one product, y = left rightᵀ + bias, of factors that both have
// a row for each of their outputs. What is constexpr here runs on a GPU too.
#pragma once

#include "kernels/common/quantized.hpp"
#include "kernels/common/tensors.hpp"

namespace opbench {

/// The value of the bits of one code, which for a pair of them is a nibble.
constexpr float value_of_code(DType dtype, std::uint8_t bits) {
  switch (dtype) {
    case i4x2: return static_cast<float>(from_i4(bits));
    case f4x2: return from_f4(bits);
    case f8e4m3: return static_cast<float>(std::bit_cast<Float8E4M3>(bits));
    case f8e5m2: return static_cast<float>(std::bit_cast<Float8E5M2>(bits));
    case f8e8m0: return static_cast<float>(std::bit_cast<Float8E8M0>(bits));
    default: return static_cast<std::int8_t>(bits);
  }
}

/// A matrix of codes, scales or zero points. Columns count values, and strides elements.
struct ValueMatrix {
  /// A dimension that the tensor lacks, or has one of, repeats.
  static ValueMatrix of(const Tensor& tensor, bool transposed = false) {
    if (tensor.elements() == 0) return {nullptr, tensor.dtype()};
    return {address_of(tensor), tensor.dtype(), broadcast_stride(tensor, transposed ? 1 : 2),
            broadcast_stride(tensor, transposed ? 2 : 1)};
  }

  /// Of a dtype whose elements are bytes.
  constexpr const std::uint8_t* row(std::int64_t i) const {
    return data == nullptr ? nullptr : static_cast<const std::uint8_t*>(data) + (i * row_stride);
  }
  constexpr std::uint8_t bits(std::int64_t i, std::int64_t j) const {
    if (dtype != i4x2 && dtype != f4x2) return row(i)[j * column_stride];
    return static_cast<std::uint8_t>(nibble_at(row(i) + (j / 2 * column_stride), j % 2));
  }

  /// An absent one holds zeros.
  constexpr float at(std::int64_t i, std::int64_t j) const {
    if (data == nullptr) return 0;
    const std::int64_t offset = (i * row_stride) + (j * column_stride);
    switch (dtype) {
      case f32: return static_cast<const float*>(data)[offset];
      case f16: return static_cast<float>(static_cast<const Half*>(data)[offset]);
      case bf16: return static_cast<float>(static_cast<const BFloat16*>(data)[offset]);
      default: return value_of_code(dtype, bits(i, j));
    }
  }

  const void* data = nullptr;
  DType dtype = f32;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
};

/// Value k of row i is `(codes(i, k) - zero_point(i, g)) * scale(i, g)`, where g is its group.
struct QuantizedFactor {
  ValueMatrix codes;
  ValueMatrix scale;
  ValueMatrix zero_point{};
};

/// The sizes of a case that its op has accepted, and where its operands are. `source` below is a
/// Problem with data, or a Call.
class QuantizedProduct {
 public:
  explicit QuantizedProduct(const Problem& problem)
      : scales_left(problem.op() == "scaled_mm"),
        quantize_input(!scales_left && problem.attribute<bool>("quantize_input")),
        has_zero_point(!scales_left && given(problem, 3).has_value()),
        has_bias(given(problem, 4).has_value()),
        depth(problem.input(0).shape().back()),
        columns(problem.input(1).shape()[scales_left ? 1 : 0]),
        groups(std::max(from_end(problem.input(2), 1),
                        scales_left ? from_end(problem.input(3), 2) : 1)),
        codes(problem.input(1).dtype()),
        scales(problem.input(scales_left ? 3 : 2).dtype()) {
    const Tensor left = problem.input(0);
    for (const std::int64_t size : left.shape().first(left.rank() - 1)) rows *= size;
    for (const std::size_t i : {1, 2, 3}) {
      const auto input = given(problem, i);
      constant_right = constant_right && (!input || input->constant() || (scales_left && i == 2));
    }
  }

  constexpr std::int64_t group_size() const { return depth / groups; }

  /// Only of scaled_mm.
  template <class Source>
  QuantizedFactor left(const Source& source) const {
    return {matrix(source, 0), matrix(source, 2)};
  }
  template <class Source>
  QuantizedFactor right(const Source& source) const {
    if (scales_left) return {matrix(source, 1, true), matrix(source, 3, true)};
    return {matrix(source, 1), matrix(source, 2),
            has_zero_point ? matrix(source, 3) : ValueMatrix()};
  }
  /// One row.
  template <class Source>
  ValueMatrix bias(const Source& source) const {
    return has_bias ? matrix(source, 4) : ValueMatrix();
  }

  bool scales_left;  ///< The left factor has codes too, as in scaled_mm.
  bool quantize_input;
  bool has_zero_point;
  bool has_bias;
  bool constant_right = true;
  std::int64_t rows = 1;
  std::int64_t depth;
  std::int64_t columns;
  std::int64_t groups;  ///< Of whichever factor has more.
  DType codes;          ///< These two are the right factor's.
  DType scales;

 private:
  static ValueMatrix matrix(const Problem& problem, std::size_t i, bool transposed = false) {
    return ValueMatrix::of(problem.input(i), transposed);
  }
  static ValueMatrix matrix(const Call& call, std::size_t i, bool transposed = false) {
    return ValueMatrix::of(call.input_tensor(i), transposed);
  }
};

}  // namespace opbench
