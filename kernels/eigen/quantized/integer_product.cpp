#include "kernels/eigen/quantized/integer_product.hpp"

#include "kernels/eigen/gemm/packing.hpp"

namespace opbench::eigen::quantized {
namespace {

constexpr int tallest = 4;

/// A word is taken apart into its even codes and its odd ones, which meet four bytes of the left
/// factor each. Bytes are multiplied in 16 bits: x86's product of bytes would saturate.
template <DType codes>
[[gnu::always_inline]] inline Words half_of(Words word, int odd) {
  if constexpr (codes == i8) {
    return (Words)(odd != 0 ? (UInt16s)word >> 8 : (UInt16s)word & 0xff);
  } else {
    const Words nibbles = (odd != 0 ? word >> 4 : word) & 0x0f0f0f0f;
    if constexpr (codes == i4x2) return nibbles;
    static constexpr auto doubled = [] {
      std::array<std::uint8_t, packet_bytes> table{};
      for (unsigned i = 0; i < table.size(); ++i) {
        table[i] = static_cast<std::uint8_t>((2 * from_f4(i % 16)) + offset_of(f4x2));
      }
      return table;
    }();
    return look_up(load_as<Bytes>(doubled.data()), nibbles);
  }
}

/// Adds the products of `count` words to `sums`, which are of 16 bits unless the codes are bytes.
template <DType codes, int count, class Sum, int rows>
[[gnu::always_inline]] inline void add_words(const std::byte* words, const std::byte* left,
                                             std::int64_t stride,
                                             Sum (&sums)[rows][panel_packets]) {
#pragma GCC unroll 8
  for (int half = 0; half < 2 * count; ++half) {
    const std::byte* word = words + (half / 2 * word_bytes);
    if (half % 2 == 0) prefetch_ahead(word);
    Words right[panel_packets];
#pragma GCC unroll 2
    for (int j = 0; j < panel_packets; ++j) {
      right[j] = half_of<codes>(load_as<Words>(word + (j * packet_bytes)), half % 2);
    }
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
      const auto four = broadcast<Words>(load_as<std::uint32_t>(left + (i * stride) + (4 * half)));
#pragma GCC unroll 2
      for (int j = 0; j < panel_packets; ++j) {
        if constexpr (codes == i8) {
          sums[i][j] += pair_products(right[j], four);
        } else {
          sums[i][j] += byte_products(right[j], four);
        }
        hide(sums[i][j]);  // Or it adds in a tree, and spills the products.
        keep_order();
      }
    }
  }
}

/// Puts the even ones of each `count` codes before the odd ones.
template <class T, int count>
void deal(const std::int32_t* __restrict codes, std::int64_t length, T* __restrict to) {
  for (std::int64_t k = 0; k < length; k += count) {
    for (int i = 0; i < count; ++i) {
      to[k + (i % 2 * count / 2) + (i / 2)] = static_cast<T>(codes[k + i]);
    }
  }
}

/// Returns the scale. A NaN among the values makes that NaN.
float round_to_codes(const float* x, std::int64_t length, std::int32_t* codes) {
  std::int32_t top = 0;
  for (std::int64_t k = 0; k < length; ++k) {
    top = std::max(top, std::bit_cast<std::int32_t>(x[k]) & 0x7fffffff);
  }
  const auto largest = std::bit_cast<float>(top);
  const bool invertible = largest > 0x1p-120F && largest < INFINITY;
  std::fill_n(codes, invertible ? 0 : length, 0);
  constexpr float anchor = 0x1.8p23F;  // The floats around it are the integers.
  const float factor = 127 / largest;
  for (std::int64_t k = 0; k < (invertible ? length : 0); ++k) {
    codes[k] =
        std::bit_cast<std::int32_t>((x[k] * factor) + anchor) - std::bit_cast<std::int32_t>(anchor);
  }
  return largest / 127;
}

}  // namespace

IntegerRows::IntegerRows(const PanelLayout& layout, std::int64_t rows)
    : segment_bytes_(layout.length * (layout.codes == i8 ? 2 : 1)),
      // An odd number of lines spreads the rows over the cache's sets.
      stride_((blocked::parts_of(layout.segments * segment_bytes_, 64) | 1) * 64),
      codes_(static_cast<std::size_t>(rows * stride_)),
      totals_(static_cast<std::size_t>(rows * layout.segments)) {}

void IntegerRows::put(const PanelLayout& layout, std::int64_t row, std::int64_t segment,
                      const std::int32_t* codes, float scale) {
  std::byte* to = codes_.data() + (row * stride_) + (segment * segment_bytes_);
  if (layout.codes == i8) {
    deal<std::int16_t, 4>(codes, layout.length, reinterpret_cast<std::int16_t*>(to));
  } else {
    deal<std::int8_t, 8>(codes, layout.length, reinterpret_cast<std::int8_t*>(to));
  }
  std::int32_t sum = 0;
  for (std::int64_t k = 0; k < layout.length; ++k) sum += codes[k];
  totals_[(row * layout.segments) + segment] = {layout.codes == f4x2 ? scale / 2 : scale, sum};
}

void IntegerRows::quantize(const PanelLayout& layout, std::int64_t row, const void* x,
                           DType dtype) {
  alignas(64) float values[longest_segment];
  alignas(64) std::int32_t codes[longest_segment];
  for (std::int64_t segment = 0; segment < layout.segments; ++segment) {
    read_segment(layout, segment, x, dtype, values);
    put(layout, row, segment, codes, round_to_codes(values, layout.length, codes));
  }
}

void IntegerRows::copy(const PanelLayout& layout, std::int64_t row, const QuantizedFactor& left) {
  alignas(64) std::int32_t codes[longest_segment];
  const auto* from = reinterpret_cast<const std::int8_t*>(left.codes.row(row));
  const std::int64_t step = left.codes.column_stride;
  for (std::int64_t segment = 0; segment < layout.segments; ++segment) {
    const auto [group, first, count] = layout.span_of(segment);
    if (step == 1) std::copy_n(from + first, count, codes);
    for (std::int64_t k = 0; step != 1 && k < count; ++k) codes[k] = from[(first + k) * step];
    std::fill(codes + count, codes + layout.length, 0);
    put(layout, row, segment, codes, left.scale.at(row, group));
  }
}

template <DType codes, int rows>
void IntegerRows::multiply_rows(const Tile& tile, std::int64_t row) const {
  constexpr int run = run_of(codes) / (4 * values_per_element(codes));  // In words.
  const PanelLayout layout = *tile.layout;
  const std::int64_t stride = stride_;
  const std::int64_t first = tile.first_row + row;
  const std::byte* left = codes_.data() + (first * stride) + (tile.first_segment * segment_bytes_);
  const Totals* totals = totals_.data() + (first * layout.segments) + tile.first_segment;
  const std::byte* segment = tile.panel;
  Floats sums[rows][panel_packets]{};
  for (std::int64_t done = 0; done < tile.segments; ++done, segment += layout.segment_bytes) {
    prefetch_ahead(segment);
    Ints dots[rows][panel_packets]{};
    const std::byte* words = segment + layout.words_at;
    do {
      if constexpr (codes == i8) {
        add_words<codes, run>(words, left, stride, dots);
      } else {
        Int16s narrow[rows][panel_packets]{};
        add_words<codes, run>(words, left, stride, narrow);
#pragma GCC unroll 16
        for (int n = 0; n < rows * panel_packets; ++n) {
          const int i = n / panel_packets;
          const int j = n % panel_packets;
          dots[i][j] += pair_products((Words)narrow[i][j], Words{} + 0x10001);
        }
      }
      words += run * word_bytes;
      left += run * 8;
    } while (words != segment + layout.segment_bytes);
#pragma GCC unroll 2
    for (int j = 0; j < panel_packets; ++j) {
      const Floats scale = layout.scale_in(segment, j);
      static_assert(longest_segment * 128 <= 1 << 15, "a sum of codes must fit in 16 bits");
      const auto zero = (Words)layout.zero_in(segment, j) & 0xffff;
#pragma GCC unroll 8
      for (int i = 0; i < rows; ++i) {
        const Totals& total = totals[(i * layout.segments) + done];
        const Ints dot = dots[i][j] - pair_products(zero, (Words)broadcast<Ints>(total.sum));
        sums[i][j] = madd(as_floats(dot), scale * total.scale, sums[i][j]);
      }
    }
  }
#pragma GCC unroll 16
  for (int n = 0; n < rows * panel_packets; ++n) {
    const int i = n / panel_packets;
    const int j = n % panel_packets;
    float* to = tile.sums + ((row + i) * tile.sums_stride) + (j * lanes<float>);
    store(to, load(to) + sums[i][j]);
  }
}

template <DType codes>
void IntegerRows::multiply_codes(const Tile& tile) const {
  std::int64_t row = 0;
  for (; row + tallest <= tile.rows; row += tallest) multiply_rows<codes, tallest>(tile, row);
  for (; row < tile.rows; ++row) multiply_rows<codes, 1>(tile, row);
}

void IntegerRows::multiply(const Tile& tile) const {
  switch (tile.layout->codes) {
    case i4x2: return multiply_codes<i4x2>(tile);
    case f4x2: return multiply_codes<f4x2>(tile);
    default: return multiply_codes<i8>(tile);
  }
}

}  // namespace opbench::eigen::quantized
