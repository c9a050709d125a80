#include "engine/data/fill.hpp"

#include <array>
#include <cfloat>
#include <numbers>
#include <opbench/element.hpp>
#include <span>

#include "engine/core/random.hpp"
#include "engine/data/poison.hpp"
#include "engine/data/tensor_file.hpp"

namespace opbench::engine {
namespace {

template <class T, class Make>
void generate(std::byte* data, const Geometry& geometry, Make make) {
  if (!geometry.contiguous()) {
    const auto span = static_cast<std::int64_t>(geometry.span_bytes() / sizeof(T));
    poison_tensor(data, {geometry.dtype, {span}, {1}});
  }
  T* elements = reinterpret_cast<T*>(data);
  each_element(geometry, [&](std::int64_t index, std::int64_t offset) {
    elements[offset] = make(static_cast<std::uint64_t>(index));
  });
}

template <class T>
double to_double(T value) {
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(value);
  } else {
    return static_cast<double>(value);
  }
}

constexpr std::int64_t quantiles = 1 << 16;

/// Rounding to a narrow dtype is slow, and such a dtype has few values. So a large tensor picks
/// from a table, with one value from each equally likely slice of the range: the mean stays true.
template <class T, class FromBits>
void pick_quantiles(std::byte* data, const Geometry& geometry, std::uint64_t seed,
                    FromBits from_bits) {
  const auto table = std::make_unique_for_overwrite<T[]>(quantiles);
  for (std::uint64_t i = 0; i < quantiles; ++i)
    table[i] = from_bits((i << 48) | (mix(~seed, i) >> 16));
  const auto pick = [values = table.get()](std::uint64_t bits, std::uint64_t quarter) {
    return values[(bits >> (16 * quarter)) % quantiles];
  };
  const auto make = [=](std::uint64_t index) { return pick(mix(seed, index / 4), index % 4); };
  if (!geometry.contiguous()) return generate<T>(data, geometry, make);
  T* elements = reinterpret_cast<T*>(data);
  const auto count = static_cast<std::uint64_t>(geometry.elements());
  for (std::uint64_t four = 0; four < count / 4; ++four) {
    const std::uint64_t bits = mix(seed, four);
    for (std::uint64_t i = 0; i < 4; ++i) elements[(4 * four) + i] = pick(bits, i);
  }
  for (std::uint64_t index = count / 4 * 4; index < count; ++index) elements[index] = make(index);
}

/// Draws again while rounding carries a value out of [low, high), or it is denormal. A range that
/// holds nothing else gets what was asked for.
/// `draw` is `monotone` if a higher number gives a higher value.
template <class T, class Draw>
void generate_within(std::byte* data, const Geometry& geometry, std::uint64_t seed, double low,
                     double high, bool monotone, Draw draw) {
  const double smallest = format_of(geometry.dtype).least();
  const auto is_fit = [=](T value) {
    const double held = to_double(value);
    return held >= low && held < high && (std::abs(held) >= smallest || held == 0);
  };
  const auto from_bits = [=](std::uint64_t bits) {
    for (int attempt = 0;; ++attempt, bits = mix(bits, 0)) {
      const T value = narrow<T>(draw(bits));
      if (is_fit(value) || attempt == 8) return value;
    }
  };
  const auto make = [=](std::uint64_t index) { return from_bits(mix(seed, index)); };
  if constexpr (sizeof(T) <= 2) {
    if (monotone && geometry.elements() >= 4 * quantiles) {
      return pick_quantiles<T>(data, geometry, seed, from_bits);
    }
  }
  if (!std::is_floating_point_v<T> || !geometry.contiguous()) {
    return generate<T>(data, geometry, make);
  }
  // The same values, from loops with no branch in them. Nearly every block needs no second draw.
  if constexpr (std::is_floating_point_v<T>) {
    constexpr std::size_t block = 512;
    const T least = static_cast<T>(smallest);
    const T above = static_cast<T>(std::max<double>(low, std::numeric_limits<T>::lowest()));
    const T below = static_cast<T>(std::min<double>(high, std::numeric_limits<T>::max()));
    const auto count = static_cast<std::size_t>(geometry.elements());
    for (std::size_t first = 0; first < count; first += block) {
      const std::span part(reinterpret_cast<T*>(data) + first, std::min(block, count - first));
      for (std::size_t i = 0; i < part.size(); ++i) part[i] = narrow<T>(draw(mix(seed, first + i)));
      unsigned sure = 1;
      for (const T x : part)
        sure &= unsigned{x > above} & unsigned{x < below} & unsigned{std::abs(x) >= least};
      for (std::size_t i = 0; sure == 0 && i < part.size(); ++i) {
        if (!is_fit(part[i])) part[i] = make(first + i);
      }
    }
  }
}

double standard_normal(std::uint64_t bits) {
  return std::sqrt(-2 * std::log(1 - to_unit(bits))) *
         std::cos(2 * std::numbers::pi * to_unit(mix(bits, 1)));
}

/// Repeats these elements in row-major order.
template <class T>
void repeat(std::byte* data, const Geometry& geometry, std::span<const T> cycle) {
  if (!geometry.contiguous()) {
    generate<T>(data, geometry, [&](std::uint64_t index) { return cycle[index % cycle.size()]; });
    return;
  }
  const auto count = static_cast<std::size_t>(geometry.elements());
  for (std::size_t at = 0; at < count; at += cycle.size()) {
    std::copy_n(cycle.data(), std::min(cycle.size(), count - at), reinterpret_cast<T*>(data) + at);
  }
}

template <class T>
void fill_as(std::byte* data, const Geometry& geometry, const Fill& fill, std::uint64_t seed) {
  if (fill.kind == Fill::Kind::file) {
    const TensorFile::Bytes bytes = fill.file->elements();
    return repeat<T>(data, geometry,
                     {reinterpret_cast<const T*>(bytes->data()), bytes->size() / sizeof(T)});
  }
  if (fill.kind == Fill::Kind::structured) {
    const std::vector<double> values = (*fill.generator)(seed);
    return generate<T>(data, geometry, [&](std::uint64_t index) {
      return narrow<T>(values[index % values.size()]);
    });
  }
  if (fill.kind == Fill::Kind::values) {
    // A short cycle is lengthened, so that it is copied in blocks.
    const std::size_t given = fill.numbers.size();
    const std::size_t size =
        given * (1 + (std::min<std::size_t>(geometry.elements(), 256) / given));
    const auto cycle = std::make_unique_for_overwrite<T[]>(size);
    std::ranges::transform(fill.numbers, cycle.get(), narrow<T, double>);
    for (std::size_t i = given; i < size; ++i) cycle[i] = cycle[i - given];
    return repeat<T>(data, geometry, {cycle.get(), size});
  }
  const double a = fill.numbers.at(0);
  const double b = fill.numbers.at(1);
  if (fill.kind == Fill::Kind::ramp) {
    generate<T>(data, geometry, [&](std::uint64_t index) {
      return narrow<T>(std::floor(a + (b * static_cast<double>(index))));
    });
  } else if (fill.kind == Fill::Kind::normal) {
    generate_within<T>(data, geometry, seed, -DBL_MAX, DBL_MAX, false,
                       [=](std::uint64_t bits) { return a + (b * standard_normal(bits)); });
  } else if (fill.kind == Fill::Kind::randint || std::is_integral_v<T>) {
    generate_within<T>(data, geometry, seed, a, b, true, [=](std::uint64_t bits) {
      return std::floor(a + ((b - a) * to_unit(bits)));
    });
  } else {
    generate_within<T>(data, geometry, seed, a, b, true, [=](std::uint64_t bits) {
      const double u = to_unit(bits);
      return (a * (1 - u)) + (b * u);  // b - a may overflow.
    });
  }
}

}  // namespace

void fill_tensor(std::byte* data, const Geometry& geometry, const Fill& fill, std::uint64_t seed) {
  with_any_type(geometry.dtype, [&]<class T>(T) { fill_as<T>(data, geometry, fill, seed); });
}

std::vector<double> sample_of(const Fill& fill, DType dtype, std::int64_t count,
                              std::uint64_t seed) {
  return with_any_type(dtype, [&]<class T>(T) {
    const auto elements = std::make_unique_for_overwrite<T[]>(count);
    fill_as<T>(reinterpret_cast<std::byte*>(elements.get()), {dtype, {count}, {1}}, fill, seed);
    std::vector<double> values(count);
    std::transform(elements.get(), elements.get() + count, values.begin(), to_double<T>);
    return values;
  });
}

void mask_lines(std::byte* data, const Geometry& geometry, std::size_t dim, std::uint64_t seed) {
  if (dim >= geometry.shape.size()) return;
  const auto size = static_cast<std::uint64_t>(geometry.shape[dim]);
  const auto step =
      static_cast<std::uint64_t>(strides_for(geometry.shape, Layout::contiguous)[dim]);
  const auto is_hidden = [&](std::uint64_t index) {
    const std::uint64_t line = (index / step / size * step) + (index % step);
    const std::uint64_t place = index / step % size;
    const std::uint64_t cut = mix(seed, line) % size;
    switch (line % 4) {
      case 0: return place < std::max(cut, size - 1 - cut);
      case 1: return place >= cut && place + 1 < size;
      case 2: return place < cut;
      default: return mix(cut, index) % 2 == 0 && place + 1 < size;
    }
  };
  with_any_type(geometry.dtype, [&]<class T>(T) {
    each_element(geometry, [&](std::int64_t index, std::int64_t offset) {
      if (is_hidden(index)) reinterpret_cast<T*>(data)[offset] = narrow<T>(-HUGE_VAL);
    });
  });
}

void fill_signs(std::byte* data, const Geometry& geometry, std::uint64_t seed, std::uint64_t part,
                std::uint64_t parts) {
  with_any_type(geometry.dtype, [&]<class T>(T) {
    const std::array values{narrow<T>(-1.0), narrow<T>(1.0), narrow<T>(0.0)};
    generate<T>(data, geometry, [&](std::uint64_t index) {
      const std::uint64_t bits = mix(seed, index);
      return values[((bits >> 32) * parts) >> 32 == part ? bits & 1 : 2];
    });
  });
}

void poison_tensor(std::byte* data, const Geometry& geometry) {
  with_word(geometry.dtype, [&]<class Word>(Word) {
    auto* words = reinterpret_cast<Word*>(data);
    const auto poison = static_cast<Word>(poison_of(geometry.dtype));
    if (geometry.contiguous()) {
      std::fill_n(words, geometry.elements(), poison);
      return;
    }
    each_element(geometry, [&](std::int64_t, std::int64_t offset) { words[offset] = poison; });
  });
}

void copy_elements(std::byte* to, const std::byte* from, const Geometry& geometry) {
  const auto size = static_cast<std::int64_t>(size_of(geometry.dtype));
  each_element(geometry, [&](std::int64_t, std::int64_t offset) {
    std::copy_n(from + (offset * size), size, to + (offset * size));
  });
}

}  // namespace opbench::engine
