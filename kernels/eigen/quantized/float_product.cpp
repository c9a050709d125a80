#include "kernels/eigen/quantized/float_product.hpp"

#include "kernels/eigen/gemm/microkernel.hpp"
#include "kernels/eigen/gemm/registers.hpp"

namespace opbench::eigen::quantized {
namespace {

/// Of a float of `bits` bits, at the top of each lane. No denormal is made: they can be very slow.
template <int bits, int fraction, int bias>
[[gnu::always_inline]] inline Floats small_float(Words top) {
  constexpr std::uint32_t magnitude = 0x7fffffffU >> (32 - bits) << (32 - bits);
  const auto code = (Ints)(top & magnitude);
  const Ints normal = (code >> (9 + fraction - bits)) + ((127 - bias) << 23);
  // Read as a normal number, a denormal has a leading 1 too many, and half its size.
  const Floats denormal = madd((Floats)normal, all<Floats>(2), all<Floats>(-2.0 / (1 << bias)));
  auto size = (Ints)Eigen::internal::pmin(to_eigen(denormal), to_eigen((Floats)normal));
  if constexpr (fraction == 3) size |= code == static_cast<std::int32_t>(magnitude);
  if constexpr (fraction == 2) size |= (code >= 0x7c000000) & 0x7f800000;
  return (Floats)((Words)size | (top & 0x80000000));
}

/// Value `i` of a word, less its zero point.
template <DType codes>
[[gnu::always_inline]] inline Floats decode(Words word, int i, [[maybe_unused]] Floats zero) {
  constexpr int bits = 8 / values_per_element(codes);
  if constexpr (codes == i8 || codes == i4x2) {
    // One mask picks both the code and an exponent under which its last bit stands for 1.
    const int place = bits * i % 16;
    const std::uint32_t anchor = static_cast<std::uint32_t>(150 - place) << 23;
    Words half = (bits * i < 16 ? word : word >> 16) | 0x7f800000;
    hide(half);
    return (Floats)(half & (anchor | (((1U << bits) - 1) << place))) -
           (zero + std::bit_cast<float>(anchor));
  } else {
    constexpr int fraction = codes == f4x2 ? 1 : codes == f8e5m2 ? 2 : 3;
    constexpr int bias = (1 << (bits - fraction - 2)) - 1;
    return small_float<bits, fraction, bias>(word << (32 - (bits * (i + 1))));
  }
}

/// Calls `use(k, i, j, values)` for each packet j of each value k of a segment, which is value i of
/// its word.
template <DType codes, class Use>
[[gnu::always_inline]] inline void each_value(const PanelLayout& layout, const std::byte* segment,
                                              const Use& use) {
  constexpr int values = 4 * values_per_element(codes);
  const Floats zeros[panel_packets]{as_floats(layout.zero_in(segment, 0)),
                                    as_floats(layout.zero_in(segment, 1))};
  const std::byte* word = segment + layout.words_at;
  for (std::int64_t k = 0, length = layout.length; k < length; k += values, word += word_bytes) {
    prefetch_ahead(word);
    const Words words[panel_packets]{load_as<Words>(word), load_as<Words>(word + packet_bytes)};
#pragma GCC unroll 16
    for (int n = 0; n < values * panel_packets; ++n) {
      const int i = n / panel_packets;
      const int j = n % panel_packets;
      use(k + i, i, j, decode<codes>(words[j], i, zeros[j]));
      keep_order();
    }
  }
}

template <DType codes>
void dequantize_segment(const PanelLayout& layout, const std::byte* segment, float* to) {
  const Floats scales[panel_packets]{layout.scale_in(segment, 0), layout.scale_in(segment, 1)};
  each_value<codes>(layout, segment,
                    [&](std::int64_t k, int, int j, Floats values) __attribute__((always_inline)) {
                      store(to + (k * panel_width) + (j * lanes<float>), values * scales[j]);
                    });
}

template <DType codes>
void add_dots(const PanelLayout& layout, const std::byte* segment, const float* x, float* sums) {
  Floats dots[2][panel_packets]{};  // Two chains hide the latency of an addition.
  each_value<codes>(layout, segment,
                    [&](std::int64_t k, int i, int j, Floats values)
                        __attribute__((always_inline)) {
                          dots[i % 2][j] = madd(values, broadcast<Floats>(x[k]), dots[i % 2][j]);
                        });
  for (int j = 0; j < panel_packets; ++j) {
    float* to = sums + (j * lanes<float>);
    store(to, madd(dots[0][j] + dots[1][j], layout.scale_in(segment, j), load(to)));
  }
}

struct Decoders {
  void (*dequantize)(const PanelLayout&, const std::byte*, float*);
  void (*add_dots)(const PanelLayout&, const std::byte*, const float*, float*);
};

template <DType codes>
constexpr Decoders decoders{dequantize_segment<codes>, add_dots<codes>};

Decoders decoders_for(DType codes) {
  switch (codes) {
    case i4x2: return decoders<i4x2>;
    case f4x2: return decoders<f4x2>;
    case f8e4m3: return decoders<f8e4m3>;
    case f8e5m2: return decoders<f8e5m2>;
    default: return decoders<i8>;
  }
}

template <std::int64_t step>
constexpr auto multiples = [] {
  std::array<std::int64_t, longest_segment> offsets{};
  for (std::int64_t i = 0; i < longest_segment; ++i) offsets[i] = i * step;
  return offsets;
}();

template <DType codes>
constexpr auto values_of = [] {
  std::array<float, 256> values{};
  for (std::size_t bits = 0; bits < values.size(); ++bits) {
    values[bits] = value_of_code(codes, static_cast<std::uint8_t>(bits));
  }
  return values;
}();

}  // namespace

FloatRows::FloatRows(const PanelLayout& layout, std::int64_t rows)
    : segment_bytes_(layout.length * 4),
      stride_((layout.segments * layout.length / 16 | 1) * 16),  // An odd number of cache lines.
      values_(rows * stride_) {}

void FloatRows::convert(const PanelLayout& layout, std::int64_t row, const void* x, DType dtype) {
  float* to = values_.data() + (row * stride_);
  for (std::int64_t segment = 0; segment < layout.segments; ++segment, to += layout.length) {
    read_segment(layout, segment, x, dtype, to);
  }
}

void FloatRows::dequantize(const PanelLayout& layout, std::int64_t row,
                           const QuantizedFactor& left) {
  const auto& values = left.codes.dtype == f8e4m3 ? values_of<f8e4m3> : values_of<f8e5m2>;
  const std::uint8_t* from = left.codes.row(row);
  const std::int64_t step = left.codes.column_stride;
  float* to = values_.data() + (row * stride_);
  for (std::int64_t segment = 0; segment < layout.segments; ++segment, to += layout.length) {
    const auto [group, first, count] = layout.span_of(segment);
    const float scale = left.scale.at(row, group);
    for (std::int64_t k = 0; k < count; ++k) to[k] = values[from[(first + k) * step]] * scale;
    std::fill(to + count, to + layout.length, 0.0F);
  }
}

void FloatRows::multiply(const Tile& tile) const {
  const PanelLayout& layout = *tile.layout;
  const Decoders decoder = decoders_for(layout.codes);
  const float* x =
      values_.data() + (tile.first_row * stride_) + (tile.first_segment * layout.length);
  if (tile.rows == 1) {  // It uses each weight once, so they need not be stored.
    for (std::int64_t s = 0; s < tile.segments; ++s) {
      decoder.add_dots(layout, tile.panel + (s * layout.segment_bytes), x + (s * layout.length),
                       tile.sums);
    }
    return;
  }
  alignas(64) float weights[longest_segment * panel_width];
  std::array<std::int64_t, tallest_tile> x_rows;
  std::array<std::int64_t, tallest_tile> sum_rows;
  GemmAxis(stride_).list(tile.rows, x_rows.data());
  GemmAxis(tile.sums_stride).list(tile.rows, sum_rows.data());
  const blocked::Panel<float> panel{weights, 0, panel_width};
  const std::int64_t step = longest_segment / layout.length;
  for (std::int64_t first = 0; first < tile.segments; first += step) {
    const std::int64_t count = std::min(step, tile.segments - first);
    for (std::int64_t s = 0; s < count; ++s) {
      decoder.dequantize(layout, tile.panel + ((first + s) * layout.segment_bytes),
                         weights + (s * layout.length * panel_width));
    }
    blocked::multiply_tiles<float>({.size = {tile.rows, panel_width, count * layout.length},
                                    .a = {x + (first * layout.length), x_rows.data()},
                                    .a_columns = multiples<sizeof(float)>.data(),
                                    .b = {&panel, 1},
                                    .b_rows = multiples<panel_width>.data(),
                                    .b_padded = true,
                                    .widest_panel = panel_width,
                                    .c = {tile.sums, sum_rows.data()},
                                    .addend = {tile.sums, sum_rows.data()}});
  }
}

}  // namespace opbench::eigen::quantized
