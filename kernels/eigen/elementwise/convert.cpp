#include "kernels/eigen/elementwise/convert.hpp"

#include "kernels/common/casts.hpp"
#include "kernels/eigen/elementwise/scalar_map.hpp"
#include "kernels/eigen/simd/codes.hpp"

namespace opbench::eigen {
namespace {

using codes::Floats, codes::Ints, codes::step, codes::width;

/// Of a multiple of `step` elements.
using Convert = void (*)(const void* from, std::int64_t count, void* to);

template <class T>
constexpr bool is_half = (f16 | bf16).contains(dtype_of<T>);

/// What no i32 holds has no defined result, and C++ must not see it converted.
Ints truncated(Floats x) {
  return __builtin_convertvector(abs(x) < 0x1p31F ? x : all<Floats>(-0x1p31), Ints);
}

/// Before AVX-512 x86 has no vector instruction for it, but most i64s fit an i32.
[[maybe_unused]] Floats from_longs(const std::int64_t* x) {
  const auto first = load_as<Ints>(x);
  const auto second = load_as<Ints>(x + (width / 2));
  // Shuffles within 16 bytes are the cheap ones, and leave the two packets' pairs alternating.
  constexpr auto low_word = [](int i) { return (i & -4) + (i % 2 * 2) + (i / 2 % 2 * width); };
  const Ints low = shuffle(first, second, low_word);
  const Ints high = shuffle(first, second, [](int i) { return decltype(low_word){}(i) + 1; });
  if (any(high != low >> 31)) [[unlikely]] {
    std::array<float, width> each{};
    std::copy_n(x, width, each.begin());
    return load(each.data());
  }
  const auto pairs = (Packet<double>)__builtin_convertvector(low, Floats);
  return (Floats)shuffle(pairs, pairs,
                         [](int i) { return (i % (width / 4) * 2) + (i / (width / 4)); });
}

template <class From, class To>
void convert_step(const From* x, To* y) {
  constexpr bool from_f32 = std::is_same_v<From, float>;
  constexpr bool to_f32 = std::is_same_v<To, float>;
  const auto packet = [&](auto k) { return load(x + (k * width)); };
  if constexpr (is_half<From> || is_half<To>) {
    codes::store_quad(y, codes::each_of_four(packet));
  } else if constexpr (to_f32 && (fp8 | i8 | u8).contains(dtype_of<From>)) {
    codes::store_quad(y,
                      codes::load_codes<dtype_of<From>>(reinterpret_cast<const std::uint8_t*>(x)));
  } else if constexpr (to_f32 && dtype_of<From> == i64 && !has_masks) {
    for (int i = 0; i < step; i += width) store(y + i, from_longs(x + i));
  } else if constexpr (fp8.contains(dtype_of<To>)) {
    // The code of 2^16 in f8e5m2 is that of infinity.
    codes::store_codes<dtype_of<To>>(reinterpret_cast<std::uint8_t*>(y),
                                     codes::each_of_four(packet),
                                     dtype_of<To> == f8e4m3 ? 448 : 0x1p16F);
  } else if constexpr (from_f32 && dtype_of<To> == i32) {
    for (int k = 0; k < 4; ++k) store(y + (k * width), truncated(packet(k)));
  } else if constexpr (from_f32 && (i8 | u8).contains(dtype_of<To>)) {
    constexpr std::uint8_t middle = dtype_of<To> == u8 ? 128 : 0;
    const auto centred = [&](int k) {
      return (Ints)((Words)truncated(packet(k)) - unsigned{middle});
    };
    store(reinterpret_cast<std::uint8_t*>(y),
          codes::narrowed(codes::each_of_four(centred)) ^ middle);
  } else if constexpr (std::is_floating_point_v<From> && integers.contains(dtype_of<To>)) {
    for (int i = 0; i < step; ++i) y[i] = static_cast<To>(to_i64(x[i]));
  } else {
#pragma omp simd
    for (int i = 0; i < step; ++i) y[i] = static_cast<To>(x[i]);
  }
}

template <class From, class To>
[[gnu::flatten]] void convert(const void* from, std::int64_t count, void* to) {
  for (std::int64_t i = 0; i < count; i += step) {
    convert_step(static_cast<const From*>(from) + i, static_cast<To*>(to) + i);
  }
}

/// Null if there is nothing to do. Only integers meet f64 and i64.
template <class Middle, bool into>
Convert converter(DType dtype) {
  return with_any_type(into && dtype == boolean ? u8 : dtype, []<class T>(T) -> Convert {
    if constexpr (std::is_same_v<T, Middle> || dtype_of<T> == (into ? boolean : f8e8m0) ||
                  !(std::is_integral_v<T> || std::is_same_v<Middle, float>)) {
      return nullptr;
    } else if constexpr (into) {
      return convert<T, Middle>;
    } else {
      return convert<Middle, T>;
    }
  });
}

struct Route {
  Convert first;
  Convert second;
  std::size_t from_bytes;
  std::size_t to_bytes;
};

Route route_of(DType from, DType to) {
  const auto through = [&]<class Middle>(Middle) {
    return Route{converter<Middle, true>(from), converter<Middle, false>(to), size_of(from),
                 size_of(to)};
  };
  const DType middle = cast_through(from, to);
  return middle == f32 ? through(0.0F) : middle == f64 ? through(0.0) : through(std::int64_t{});
}

void cast_block(const Block& block, const Settings& settings) {
  const auto [first, second, from_bytes, to_bytes] = *static_cast<const Route*>(settings.function);
  if (first == nullptr || second == nullptr) {
    return (first != nullptr ? first : second)(block.inputs[0], block.count, block.output);
  }
  constexpr std::int64_t piece = 256;
  alignas(64) std::byte middle[piece * sizeof(double)];
  for (std::int64_t i = 0; i < block.count; i += piece) {
    const std::int64_t count = std::min(piece, block.count - i);
    first(static_cast<const std::byte*>(block.inputs[0]) + (i * from_bytes), count, middle);
    second(middle, count, static_cast<std::byte*>(block.output) + (i * to_bytes));
  }
}

}  // namespace

Body cast_body(DType from, DType to) {
  if (from == to) return copy_body(from);
  // A body has room for one pointer, and outlives this call.
  constexpr std::size_t dtypes = std::bit_width(cast_dtypes.bits);
  static auto routes = [] {
    std::array<std::array<Route, dtypes>, dtypes> table{};
    for (std::size_t i = 0; i < dtypes * dtypes; ++i) {
      table[i / dtypes][i % dtypes] =
          route_of(static_cast<DType>(i / dtypes), static_cast<DType>(i % dtypes));
    }
    return table;
  }();
  Route& route = routes.at(static_cast<std::size_t>(from)).at(static_cast<std::size_t>(to));
  return {cast_block, step, 1, Cost::low, {.function = &route}};
}

void read_as_f32(DType dtype, const void* from, std::int64_t count, float* to) {
  if (dtype == f32) return void(std::memcpy(to, from, count * sizeof(float)));
  const Convert widen = converter<float, true>(dtype);
  const std::int64_t whole = count & -step;
  widen(from, whole, to);
  if (whole == count) return;
  alignas(64) std::byte rest[step * sizeof(double)]{};
  std::memcpy(rest, static_cast<const std::byte*>(from) + (whole * size_of(dtype)),
              (count - whole) * size_of(dtype));
  widen(rest, step, to + whole);
}

}  // namespace opbench::eigen
