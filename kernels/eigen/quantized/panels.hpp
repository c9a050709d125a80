// The right factor of a quantised product, laid out so that one pass along memory reads it.
//
// A panel is two packets of columns. Its depth is cut into segments, none of which crosses a group.
// A segment holds its columns' scales, then any zero points, and then words. A word has four bytes
// of codes for each column, as they lay in its row. Integer codes are made unsigned by an offset.
#pragma once

#include <memory>

#include "kernels/common/quantized_product.hpp"
#include "kernels/eigen/quantized/integer_lanes.hpp"

namespace opbench::eigen::quantized {

inline constexpr int panel_packets = 2;
inline constexpr int panel_width = panel_packets * lanes<float>;
inline constexpr int word_bytes = panel_packets * packet_bytes;
inline constexpr std::int64_t longest_segment = 256;

/// A segment is whole runs of this many values, whose products with i8 can be summed in 16 bits.
constexpr int run_of(DType codes) { return codes == i4x2 ? 32 : 16; }
/// What is added to a code, or in f4x2 to twice its value.
constexpr int offset_of(DType codes) {
  if (codes == i8) return 128;
  return codes == i4x2 ? 8 : codes == f4x2 ? 12 : 0;
}

struct PanelLayout {
  explicit PanelLayout(const QuantizedProduct& product);

  /// Which values of a row a segment holds. Padding follows them.
  struct Span {
    std::int64_t group;
    std::int64_t first;
    std::int64_t count;
  };
  Span span_of(std::int64_t segment) const {
    const std::int64_t group = parts == 1 ? segment : segment / parts;
    const std::int64_t skipped = std::min((segment - (group * parts)) * length, group_size);
    return {group, (group * group_size) + skipped, std::min(length, group_size - skipped)};
  }

  Floats scale_in(const std::byte* segment, int packet) const {
    const int first = packet * lanes<float>;
    if (scales == f16) return load(reinterpret_cast<const Half*>(segment) + first);
    if (scales == bf16) return load(reinterpret_cast<const BFloat16*>(segment) + first);
    return load(reinterpret_cast<const float*>(segment) + first);
  }
  /// With the offset. A lane has the first packet's in its low half, and the second's in its high.
  Ints zero_in(const std::byte* segment, int packet) const {
    if (!has_zero_point) return Ints{} + offset_of(codes);
    const auto both = load_as<Words>(segment + words_at - packet_bytes);
    return (Ints)(packet == 0 ? both << 16 : both) >> 16;
  }

  DType codes;
  DType scales;  ///< As narrow as holds them exactly, since reading them is much of the time.
  bool has_zero_point;
  std::int64_t columns;
  std::int64_t panels;
  std::int64_t group_size;
  std::int64_t parts;     ///< Segments in a group.
  std::int64_t segments;  ///< In a panel.
  std::int64_t length;    ///< Values in a segment, with the padding.
  std::int64_t words_at;  ///< These three are in bytes.
  std::int64_t segment_bytes;
  std::int64_t panel_bytes;
};

class Panels {
 public:
  Panels() = default;
  explicit Panels(const PanelLayout& layout);

  const std::byte* data() const { return memory_.get(); }
  void pack(const PanelLayout& layout, const QuantizedFactor& right, std::int64_t panel) const;

 private:
  std::shared_ptr<std::byte> memory_;
};

/// One segment of a contiguous row of f32, f16 or bf16, and then zeros.
void read_segment(const PanelLayout& layout, std::int64_t segment, const void* row, DType dtype,
                  float* to);

inline constexpr std::int64_t tallest_tile = 96;

/// Some rows of the left factor against some segments of one panel.
struct Tile {
  const PanelLayout* layout;
  const std::byte* panel;  ///< From its first segment on.
  std::int64_t first_segment;
  std::int64_t segments;
  std::int64_t first_row;
  std::int64_t rows;
  float* sums;  ///< Of the first row, which are added to.
  std::int64_t sums_stride;
};

/// Far enough to hide memory's latency. Unless it is inlined at once, g++ finds that it has no
/// effect, and drops the calls.
[[gnu::always_inline]] inline void prefetch_ahead(const std::byte* at) {
  constexpr std::uintptr_t distance = 2048;
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + distance));
}

}  // namespace opbench::eigen::quantized
