// An op is sampled at the corners of its inputs' intervals, and at zero. That finds its extremes
// unless it turns or jumps elsewhere, and an op that does says so in its `Extremes`.
#include "kernels/fusion/interval.hpp"

#include <opbench/element.hpp>

#include "kernels/common/epoch.hpp"

namespace opbench::fusion {
namespace {

bool lies_in(const CriticalPoint& point, Interval x) {
  if (point.period == 0) return x.contains(point.at);
  const double periods = std::ceil((x.low - point.at) / point.period);
  const double first = point.at + (periods * point.period);
  return !(first > x.high) && !(first > point.last);
}

struct Samples {
  explicit Samples(Interval x) {
    if (x.low != 0) values[count++] = x.low;
    if (x.high != 0 && !x.is_point()) values[count++] = x.high;
    if (x.contains(0)) {  // Kernels differ in the sign of a zero.
      values[count++] = 0.0;
      values[count++] = -0.0;
    }
    if (x.is_anything()) values[count++] = NAN;
  }

  std::array<double, 5> values{};
  std::size_t count = 0;
};

/// Appends every combination of the inputs' samples, one column to an input.
void add_corners(Box box, std::vector<std::vector<double>>& columns) {
  std::size_t rows = 1;
  for (std::size_t k = 0; k < box.size(); ++k) {
    const Samples samples(box[k]);
    for (std::size_t earlier = 0; earlier < k && samples.count > 1; ++earlier) {
      std::vector<double>& column = columns[earlier];
      for (std::size_t n = rows; n < rows * samples.count; ++n)
        column.push_back(*(column.end() - rows));
    }
    for (std::size_t s = 0; s < samples.count; ++s) {
      for (std::size_t n = 0; n < rows; ++n) columns[k].push_back(samples.values[s]);
    }
    rows *= samples.count;
  }
}

std::vector<opbench_expected> evaluate(Step step, const Problem& parent,
                                       const std::vector<std::vector<double>>& columns) {
  const std::int64_t count = std::ssize(columns[0]);
  for (auto* ports : {&step.inputs, &step.outputs}) {
    for (Port& port : *ports) port.geometry = {port.geometry.dtype, {count}, {1}};
  }
  Subproblem problem = step.subproblem(parent);
  std::vector<std::vector<std::byte>> data(columns.size());
  for (std::size_t k = 0; k < columns.size(); ++k) {
    data[k] = stored(step.inputs[k].geometry.dtype, columns[k]);
    problem.aim_input(k, data[k].data());
  }
  std::vector<std::int64_t> indices(count);
  for (std::int64_t i = 0; i < count; ++i) indices[i] = i;
  std::vector<opbench_expected> expected(count);
  call_reference(step, problem, indices, expected);
  return expected;
}

Interval enclose_in_double(long double x) {
  const auto nearest = static_cast<double>(x);
  return {nearest > x ? std::nextafter(nearest, -infinity) : nearest,
          nearest < x ? std::nextafter(nearest, infinity) : nearest};
}

Interval enclose_in(FloatFormat format, double x) {
  const double ulp = format.ulp(std::abs(x));
  const double steps = x / ulp;
  const auto most_steps = static_cast<double>((std::int64_t{1} << format.digits) - 1);
  if (!(std::abs(steps) <= most_steps)) [[unlikely]] {
    if (!std::isfinite(x)) return {x, x};
    if (ulp == format.ulp(infinity)) {
      return x > 0 ? Interval{ulp * most_steps, infinity} : Interval{-infinity, -ulp * most_steps};
    }
  }
  const auto whole = static_cast<double>(static_cast<std::int64_t>(steps));
  return {(whole - static_cast<double>(whole > steps)) * ulp,
          (whole + static_cast<double>(whole < steps)) * ulp};
}

/// A value that is beyond double is beyond the narrower dtypes too, but it is finite.
double to_double(long double x) {
  const auto nearest = static_cast<double>(x);
  return std::isinf(nearest) && std::isfinite(x) ? std::copysign(1e300, nearest) : nearest;
}

template <class Real, class Enclose>
Interval within_bound(Real y, double scale, double bound, FloatFormat format,
                      const Enclose& enclose) {
  const Interval unrounded = enclose(y);
  const double size = std::max(std::abs(static_cast<double>(y)), scale);
  if ((bound <= 0.5 && scale == 0) || !std::isfinite(y) || size == 0) return unrounded;
  // The extra is for a fused kernel's own error, in the wider type that it computes in.
  const double error = (bound + 0x1p-6) * format.ulp(size);
  const Interval below = enclose(y - error);
  const Interval above = enclose(y + error);
  return {std::min(unrounded.low, below.low == -infinity ? below.low : below.high),
          std::max(unrounded.high, above.high == infinity ? above.high : above.low)};
}

}  // namespace

Interval enclose(DType dtype, long double x) {
  if (dtype == f64 || !floats.contains(dtype)) return enclose_in_double(x);
  return enclose_in(format_of(dtype), to_double(x));
}

Interval admitted(const Step& step, const opbench_expected& expected) {
  const DType dtype = step.outputs[0].geometry.dtype;
  if (!floats.contains(dtype)) return enclose_in_double(expected.value);
  const FloatFormat format = format_of(dtype);
  if (expected.scale > format.greatest()) return anything;
  if (dtype == f64) {
    return within_bound(expected.value, expected.scale, step.figures.bound, format,
                        enclose_in_double);
  }
  return within_bound(to_double(expected.value), expected.scale, step.figures.bound, format,
                      [format](double x) { return enclose_in(format, x); });
}

std::vector<std::byte> stored(DType dtype, std::span<const double> numbers) {
  std::vector<std::byte> bytes(numbers.size() * size_of(dtype));
  with_type(dtype, [&]<class T>(T) {
    std::ranges::transform(numbers, reinterpret_cast<T*>(bytes.data()), narrow<T, double>);
  });
  return bytes;
}

void call_reference(const Step& step, Subproblem& problem, std::span<const std::int64_t> indices,
                    std::span<opbench_expected> expected) {
  opbench_message message;
  ++reference_epoch;
  if (step.op->reference(step.op->user, &problem.problem().raw(), 0, indices.data(), indices.size(),
                         expected.data(), &message) != OPBENCH_OK) {
    throw std::runtime_error(std::string(step.name()) + ": " + message.text);
  }
}

std::vector<Interval> map_pointwise(const Step& step, const Problem& parent,
                                    std::span<const std::span<const Interval>> inputs) {
  std::vector<Interval> results(inputs[0].size());
  std::vector<Interval> box(inputs.size());
  const auto box_at = [&](std::size_t i) -> Box {
    for (std::size_t k = 0; k < inputs.size(); ++k) box[k] = inputs[k][i];
    return box;
  };
  std::vector<std::vector<double>> columns(inputs.size());
  std::vector<std::size_t> ends(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    add_corners(box_at(i), columns);
    ends[i] = columns[0].size();
  }
  const std::vector<opbench_expected> expected = evaluate(step, parent, columns);

  const DType dtype = step.outputs[0].geometry.dtype;
  const Extremes none;
  const auto& [points, widen, lowest_input] = step.extremes != nullptr ? *step.extremes : none;
  const double start =
      lowest_input != nullptr ? lowest_input(step.subproblem(parent).problem()) : -infinity;
  for (std::size_t i = 0, sample = 0; i < results.size(); ++i) {
    const double scale = expected[sample].scale;
    Interval& y = results[i] = admitted(step, expected[sample++]);
    while (sample < ends[i]) y = hull(y, admitted(step, expected[sample++]));
    if (inputs[0][i].low < start) y = anything;
    if ((widen == nullptr && points.empty()) ||
        std::ranges::all_of(box_at(i), &Interval::is_point)) {
      continue;
    }
    if (widen != nullptr) y = widen(box, y);
    for (const CriticalPoint& point : points) {
      if (!lies_in(point, box[0])) continue;
      y = hull(y, {admitted(step, {point.values.low, scale}).low,
                   admitted(step, {point.values.high, scale}).high});
    }
    y = {enclose(dtype, y.low).low, enclose(dtype, y.high).high};
  }
  return results;
}

}  // namespace opbench::fusion
