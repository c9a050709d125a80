// `interpolate` and `pad`, for the kernels of any device. Along each dimension, a place in the
// result is a weighted sum of a few places in the source; the backward pass is the transpose.
#pragma once

#include <array>
#include <cstring>
#include <numeric>

#include "kernels/common/dtypes.hpp"
#include "kernels/common/tensors.hpp"

namespace opbench::resampling {

struct Tap {
  std::int64_t source;
  double weight;
};

/// One dimension.
struct Side {
  /// Whether it does anything but copy each place to itself. If not, it lists no taps.
  bool resampled() const { return !starts.empty(); }
  std::span<const Tap> taps_of(std::int64_t place) const {
    return {taps.data() + starts[place], taps.data() + starts[place + 1]};
  }
  std::int64_t most_taps() const {
    std::int64_t most = 1;
    for (std::size_t i = 1; i < starts.size(); ++i)
      most = std::max(most, starts[i] - starts[i - 1]);
    return most;
  }
  /// Whether no place takes more than a copy of one other.
  bool only_copies() const {
    return most_taps() == 1 && std::ranges::all_of(taps, [](Tap tap) { return tap.weight == 1; });
  }

  std::int64_t size = 1;
  std::int64_t source_size = 1;
  std::vector<std::int64_t> starts{};  ///< Of each place's taps, and then their end.
  std::vector<Tap> taps{};
};

namespace detail {

/// Adds to the last place, whose taps come in ascending order.
inline void add_tap(Side& side, std::int64_t source, double weight) {
  if (weight == 0) return;
  source = std::clamp<std::int64_t>(source, 0, side.source_size - 1);
  if (std::ssize(side.taps) > side.starts.back() && side.taps.back().source == source) {
    side.taps.back().weight += weight;
  } else {
    side.taps.push_back({source, weight});
  }
}

inline void list_interpolation(const Problem& problem, Side& side) {
  const auto mode = problem.attribute<std::string>("mode");
  const bool nearest = mode.starts_with("nearest");
  const bool cubic = mode == "bicubic";
  const bool corners = problem.attribute<bool>("align_corners");
  const auto in = static_cast<double>(side.source_size);
  const auto out = static_cast<double>(side.size);
  const auto scale = problem.optional_attribute<double>("scale_factor");
  const double step = corners ? (in - 1) / std::max(out - 1, 1.0) : scale ? 1 / *scale : in / out;
  const double centre = corners || mode == "nearest" ? 0 : 0.5;
  for (std::int64_t place = 0; place < side.size; ++place) {
    side.starts.push_back(std::ssize(side.taps));
    const double at = ((static_cast<double>(place) + centre) * step) - (nearest ? 0 : centre);
    const auto left = static_cast<std::int64_t>(std::floor(at));
    const double t = nearest ? 0 : at - std::floor(at);
    const double s = 1 - t;
    if (cubic) add_tap(side, left - 1, -0.75 * t * s * s);
    add_tap(side, left, cubic ? s * (1 + (t * (1 - (1.25 * t)))) : s);
    add_tap(side, left + 1, cubic ? t * (1 + (s * (1 - (1.25 * s)))) : t);
    if (cubic) add_tap(side, left + 2, -0.75 * s * t * t);
  }
}

inline void list_padding(const Problem& problem, std::int64_t before, Side& side) {
  const auto mode = problem.attribute<std::string>("mode");
  const bool constant = mode == "constant";
  const bool reflects = mode == "reflect";
  const bool wraps = mode == "circular";
  const std::int64_t last = side.source_size - 1;
  for (std::int64_t place = 0; place < side.size; ++place) {
    side.starts.push_back(std::ssize(side.taps));
    std::int64_t source = place - before;
    if (constant && (source < 0 || source > last)) continue;
    if (reflects) source = last - std::abs(last - std::abs(source));
    if (wraps) source = (source + side.source_size) % side.source_size;
    add_tap(side, source, 1);
  }
}

inline Side transposed(const Side& side) {
  Side turned{side.source_size, side.size};
  if (!side.resampled()) return turned;
  turned.starts.resize(turned.size + 1);
  for (const Tap tap : side.taps) ++turned.starts[tap.source + 1];
  std::partial_sum(turned.starts.begin(), turned.starts.end(), turned.starts.begin());
  turned.taps.resize(side.taps.size());
  std::vector<std::int64_t> next = turned.starts;
  for (std::int64_t place = 0; place < side.size; ++place) {
    for (const Tap tap : side.taps_of(place)) turned.taps[next[tap.source]++] = {place, tap.weight};
  }
  return turned;
}

}  // namespace detail

/// The input that a pass reads: x, or the upstream gradient.
inline std::size_t source_input(const Problem& problem) {
  return problem.pass() == Pass::backward ? 1 : 0;
}

/// By dimension, from that input to output 0.
inline std::vector<Side> sides_of(const Problem& problem) {
  const Tensor x = problem.input(0);
  const bool pads = problem.op() == "pad";
  std::vector<std::int64_t> amounts;
  if (pads) amounts = problem.attribute<std::vector<std::int64_t>>("pad");
  amounts.resize(2 * x.rank());
  std::vector<Side> sides;
  for (std::size_t d = 0; d < x.rank(); ++d) {
    Side side{result_of(problem).shape()[d], x.shape()[d]};
    const std::int64_t before = amounts[2 * (x.rank() - 1 - d)];
    if (side.size != side.source_size || before != 0) {
      pads ? detail::list_padding(problem, before, side)
           : detail::list_interpolation(problem, side);
      side.starts.push_back(std::ssize(side.taps));
    }
    sides.push_back(problem.pass() == Pass::backward ? detail::transposed(side) : std::move(side));
  }
  return sides;
}

/// The bytes of an element that has no taps.
inline std::array<std::byte, 8> filler_of(const Problem& problem) {
  std::array<std::byte, 8> bytes{};
  if (problem.op() != "pad" || problem.pass() == Pass::backward) return bytes;
  with_type(problem.dtype(), [&]<class T>(T) {
    const T value = opbench::narrow<T>(problem.attribute<double>("value"));
    std::memcpy(bytes.data(), &value, sizeof value);
  });
  return bytes;
}

}  // namespace opbench::resampling
