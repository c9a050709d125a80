// A left factor of int8 against panels of i8, i4x2 or f4x2. The sums of a segment are exact.
#pragma once

#include <vector>

#include "kernels/eigen/quantized/panels.hpp"

namespace opbench::eigen::quantized {

/// The left factor, padded as the panels are, and in the order in which words are taken apart.
class IntegerRows {
 public:
  /// Of one segment of a row.
  struct Totals {
    float scale;
    std::int32_t sum;  ///< Of its codes, by which the panel's offset is taken off again.
  };

  IntegerRows(const PanelLayout& layout, std::int64_t rows);

  /// Rounds a row to int8, with a scale for each segment.
  void quantize(const PanelLayout& layout, std::int64_t row, const void* x, DType dtype);
  void copy(const PanelLayout& layout, std::int64_t row, const QuantizedFactor& left);

  void multiply(const Tile& tile) const;

  std::int64_t segment_bytes() const { return segment_bytes_; }

 private:
  void put(const PanelLayout& layout, std::int64_t row, std::int64_t segment,
           const std::int32_t* codes, float scale);
  template <DType codes, int rows>
  void multiply_rows(const Tile& tile, std::int64_t row) const;
  template <DType codes>
  void multiply_codes(const Tile& tile) const;

  std::int64_t segment_bytes_;
  std::int64_t stride_;
  std::vector<std::byte> codes_;
  std::vector<Totals> totals_;
};

}  // namespace opbench::eigen::quantized
