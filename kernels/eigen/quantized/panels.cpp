#include "kernels/eigen/quantized/panels.hpp"

#include <sys/mman.h>

#include "kernels/eigen/gemm/registers.hpp"

namespace opbench::eigen::quantized {
namespace {

using blocked::parts_of;
using blocked::round_up;

void pack_scales(const PanelLayout& layout, const QuantizedFactor& right, std::int64_t top,
                 std::int64_t width, std::int64_t group, std::byte* to) {
  std::array<float, panel_width> scales{};
  for (std::int64_t j = 0; j < width; ++j) scales[j] = right.scale.at(top + j, group);
  for (int j = 0; j < panel_width; j += lanes<float>) {
    const Floats packet = load(scales.data() + j);
    if (layout.scales == f16) store(reinterpret_cast<Half*>(to) + j, packet);
    if (layout.scales == f32) store(reinterpret_cast<float*>(to) + j, packet);
    if (layout.scales == bf16) {  // Cut, since an instruction that rounds may flush 2^-127.
      const auto upper = __builtin_convertvector((Words)packet >> 16, Shorts);
      std::memcpy(to + (j * sizeof(BFloat16)), &upper, sizeof upper);
    }
  }
  if (!layout.has_zero_point) return;
  Int16s zeros{};
  for (std::int64_t j = 0; j < width; ++j) {
    zeros[(j % lanes<float> * 2) + (j / lanes<float>)] =
        static_cast<std::int16_t>(right.zero_point.at(top + j, group) + offset_of(layout.codes));
  }
  std::memcpy(to + layout.words_at - packet_bytes, &zeros, sizeof zeros);
}

/// A column's codes in a segment: where they lie, or else gathered and padded with zeros.
const std::uint8_t* codes_of(const PanelLayout& layout, const ValueMatrix& codes,
                             std::int64_t column, PanelLayout::Span span, std::uint8_t* spare) {
  const int nibbles = nibble_pairs.contains(layout.codes) ? 1 : 0;
  if (codes.column_stride == 1 && span.count == layout.length && (span.first & nibbles) == 0) {
    return codes.row(column) + (span.first >> nibbles);
  }
  std::fill_n(spare, layout.length, 0);
  for (std::int64_t k = 0; k < span.count; ++k) {
    spare[k >> nibbles] |= codes.bits(column, span.first + k) << (4 * (k & nibbles));
  }
  return spare;
}

}  // namespace

PanelLayout::PanelLayout(const QuantizedProduct& product)
    : codes(product.codes),
      scales(size_of(product.scales) == 1 ? bf16 : product.scales),
      has_zero_point(product.has_zero_point),
      columns(product.columns),
      panels(parts_of(columns, panel_width)),
      group_size(product.group_size()),
      parts(std::max<std::int64_t>(parts_of(group_size, longest_segment), 1)),
      segments(group_size == 0 ? 0 : product.groups * parts),
      length(round_up(std::max<std::int64_t>(parts_of(group_size, parts), 1), run_of(codes))),
      words_at((panel_width * static_cast<std::int64_t>(size_of(scales))) +
               (has_zero_point ? packet_bytes : 0)),
      segment_bytes(words_at + (panel_width * length / values_per_element(codes))),
      panel_bytes(segments * segment_bytes) {}

void read_segment(const PanelLayout& layout, std::int64_t segment, const void* row, DType dtype,
                  float* to) {
  const PanelLayout::Span span = layout.span_of(segment);
  blocked::with_storage<float>(dtype, [&]<class T>(T) {
    const T* from = static_cast<const T*>(row) + span.first;
    std::int64_t k = 0;
    for (; k + lanes<float> <= span.count; k += lanes<float>) store(to + k, load(from + k));
    for (; k < span.count; ++k) to[k] = static_cast<float>(from[k]);
  });
  std::fill(to + span.count, to + layout.length, 0.0F);
}

Panels::Panels(const PanelLayout& layout) {
  constexpr std::size_t huge_page = 2 << 20;
  auto bytes = static_cast<std::size_t>(layout.panels * layout.panel_bytes);
  // opbench puts tensors on huge pages. A copy on small ones would be slower to read than they are.
  const bool large = bytes >= huge_page / 2;
  if (large) bytes = (bytes + huge_page - 1) / huge_page * huge_page;
  const std::align_val_t alignment{large ? huge_page : 64};
  memory_.reset(static_cast<std::byte*>(::operator new(bytes, alignment)),
                [alignment](std::byte* memory) { ::operator delete(memory, alignment); });
  if (large) madvise(memory_.get(), bytes, MADV_HUGEPAGE);
}

void Panels::pack(const PanelLayout& layout, const QuantizedFactor& right,
                  std::int64_t panel) const {
  constexpr int side = lanes<float>;
  const std::int64_t top = panel * panel_width;
  const std::int64_t width = std::min<std::int64_t>(panel_width, layout.columns - top);
  const std::int64_t words = (layout.segment_bytes - layout.words_at) / word_bytes;
  // Adding half its range to a two's complement code flips its top bit.
  const std::uint32_t flips = layout.codes == i8     ? 0x80808080
                              : layout.codes == i4x2 ? 0x88888888
                                                     : 0;
  std::uint8_t spare[panel_width][longest_segment];
  std::byte* to = memory_.get() + (panel * layout.panel_bytes);
  for (std::int64_t segment = 0; segment < layout.segments; ++segment, to += layout.segment_bytes) {
    const PanelLayout::Span span = layout.span_of(segment);
    pack_scales(layout, right, top, width, span.group, to);
    std::array<const std::uint8_t*, panel_width> from;
    for (int j = 0; j < panel_width; ++j) {
      from[j] = j < width ? codes_of(layout, right.codes, top + j, span, spare[j]) : from[0];
    }
    auto* packed = reinterpret_cast<std::uint32_t*>(to + layout.words_at);
    std::int64_t word = 0;
    for (; word + side <= words; word += side) {
      for (int j = 0; j < panel_width; j += side) {
        Words square[side];
        for (int i = 0; i < side; ++i) square[i] = load_as<Words>(from[j + i] + (4 * word));
        transpose(square);
        for (int i = 0; i < side; ++i) {
          store(packed + ((word + i) * panel_width) + j, square[i] ^ flips);
        }
      }
    }
    for (; word < words; ++word) {
      for (int j = 0; j < panel_width; ++j) {
        packed[(word * panel_width) + j] = load_as<std::uint32_t>(from[j] + (4 * word)) ^ flips;
      }
    }
  }
}

}  // namespace opbench::eigen::quantized
