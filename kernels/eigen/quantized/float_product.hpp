// A left factor of floats against panels of any codes, which are dequantised on the way.
#pragma once

#include "kernels/eigen/gemm/gemm.hpp"
#include "kernels/eigen/quantized/panels.hpp"

namespace opbench::eigen::quantized {

/// The left factor in f32, padded as the panels are.
class FloatRows {
 public:
  FloatRows(const PanelLayout& layout, std::int64_t rows);

  void convert(const PanelLayout& layout, std::int64_t row, const void* x, DType dtype);
  /// From 8-bit floats.
  void dequantize(const PanelLayout& layout, std::int64_t row, const QuantizedFactor& left);

  void multiply(const Tile& tile) const;

  std::int64_t segment_bytes() const { return segment_bytes_; }

 private:
  std::int64_t segment_bytes_;
  std::int64_t stride_;
  GemmBuffer<float> values_;
};

}  // namespace opbench::eigen::quantized
