#include "engine/verify/value_source.hpp"

#include <array>

#include "engine/data/fill.hpp"

namespace opbench::engine {
namespace {

constexpr std::array<std::int64_t, 4> cycle_lengths{8191, 8179, 8171, 8167};

Range range_of(DType dtype) {
  return with_any_type(dtype, [&]<class T>(T) -> Range {
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      return {static_cast<double>(Limits::min()), static_cast<double>(Limits::max())};
    } else {
      return {-format_of(dtype).greatest(), format_of(dtype).greatest()};
    }
  });
}

/// fp8 has so few codes that its denormals are everyday values.
double least_of(DType dtype) {
  return fp8.contains(dtype) ? format_of(dtype).ulp(0) : format_of(dtype).least();
}

}  // namespace

ValueSource::ValueSource(const Work& of, std::size_t number, const opbench_domain& within,
                         const Fill& fill, Range magnitudes, std::uint64_t seed)
    : work(&of),
      input(number),
      domain(within),
      usual(&fill),
      dtype(of.signature.inputs[input].geometry.dtype),
      elements(of.signature.inputs[input].geometry.elements()),
      length(std::min(elements, cycle_lengths[input % cycle_lengths.size()])),
      whole(!is_floating(dtype) || has(OPBENCH_DOMAIN_WHOLE)),
      low(std::max({domain.low, -magnitudes.high, range_of(dtype).low})),
      high(std::min({domain.high, magnitudes.high, range_of(dtype).high})),
      least(std::max({domain.least, magnitudes.low, whole ? 1 : least_of(dtype)})),
      random(seed) {
  if (whole) std::tie(low, high) = std::pair(std::ceil(low), std::floor(high));
}

std::optional<double> ValueSource::admit(double value) const {
  if (whole) value = std::floor(value);
  if (dtype == f32) {
    value = static_cast<float>(value);
  } else if (dtype != f64 && is_floating(dtype)) {
    value = static_cast<double>(rounded(dtype, value));
  }
  const bool sized = value == 0 ? !has(OPBENCH_DOMAIN_NO_ZERO) : std::abs(value) >= least;
  if (value >= low && value <= high && sized) return value + 0.0;  // Never -0.
  return {};
}

double ValueSource::neighbour(double value, int step) const {
  if (whole) return value + step;
  // Towards 0, the gap below a power of two is the smaller one.
  const double inner = std::nextafter(std::abs(value), value * step < 0 ? 0 : HUGE_VAL);
  return value + (step * format_of(dtype).ulp(inner));
}

double ValueSource::any_magnitude() {
  const bool negative = high < least || (-low >= least && random.below(2) == 0);
  const double from = std::log2(std::max(least, negative ? -high : low));
  const double size = std::exp2(std::lerp(from, std::log2(negative ? -low : high), random.unit()));
  return negative ? -size : size;
}

std::vector<double> ValueSource::usual_values() {
  return sample_of(*usual, dtype, static_cast<std::int64_t>(length), random.next());
}

std::optional<Fill> ValueSource::between(double from, double to) {
  from = std::max(from, low);
  to = std::min(to, high) + (whole ? 1 : 0);
  if (!(from < to)) return {};
  return cycle([&] { return std::lerp(from, to, random.unit()); });
}

}  // namespace opbench::engine
