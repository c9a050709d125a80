#include "engine/report/plot/scale.hpp"

#include <cmath>
#include <utility>

#include "engine/core/text.hpp"

namespace opbench::engine::plot {
namespace {

using Unit = FigureAxis::Unit;

std::string tick_text(double value, Unit unit) {
  if (unit == Unit::plain) return fmt::format("{:.9g}", value);
  constexpr std::array of_bytes{" B", " KiB", " MiB", " GiB", " TiB"};
  constexpr std::array of_operations{"", " k", " M", " G", " T"};
  const double base = unit == Unit::bytes ? 1024 : 1000;
  std::size_t power = 0;
  for (; value >= base - 0.5 && power + 1 < of_bytes.size(); ++power) value /= base;
  return fmt::format("{:.{}g}{}", value, value < 999.5 ? 3 : 4,
                     (unit == Unit::bytes ? of_bytes : of_operations).at(power));
}

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power >= least) return multiple * power;
  }
  return 10 * power;
}

std::vector<double> steps_within(const Scale& scale, double step) {
  std::vector<double> values;
  const double first = std::ceil((scale.low / step) - 1e-9);
  for (int i = 0; i < 100 && (first + i) * step <= scale.high + (1e-9 * step); ++i) {
    values.push_back((first + i) * step);
  }
  return values;
}

/// The densest round values of which there are no more than `most`.
std::vector<double> round_values(const Scale& scale, double most, double base) {
  if (!scale.is_log || scale.high < 4 * scale.low) {
    const double step = round_step((scale.high - scale.low) / most);
    const std::vector<double> values = steps_within(scale, step);
    return values.size() > 1 ? values : steps_within(scale, round_step(step / 2.6));
  }
  const auto first = static_cast<int>(std::floor(std::log(scale.low) / std::log(base)));
  const auto last = static_cast<int>(std::ceil(std::log(scale.high) / std::log(base)));
  const auto inside = [&](const std::vector<double>& multiples, int stride) {
    std::vector<double> values;
    for (int power = first; power <= last; ++power) {
      for (const double multiple : multiples) {
        const double value = multiple * std::pow(base, power);
        if (power % stride == 0 && value >= scale.low && value <= scale.high)
          values.push_back(value);
      }
    }
    return values;
  };
  const auto is_few = [&](const std::vector<double>& values) {
    return static_cast<double>(values.size()) <= most + 1;
  };
  for (const auto& multiples : {std::vector<double>{1, 2, 5}, std::vector<double>{1, 3}}) {
    if (base == 10 && is_few(inside(multiples, 1))) return inside(multiples, 1);
  }
  int stride = 1;
  while (!is_few(inside({1}, stride))) ++stride;
  return inside({1}, stride);
}

void set_ticks(Scale& scale, const auto& values, Unit unit) {
  scale.ticks.clear();
  for (const double value : values) scale.ticks.push_back({value, tick_text(value, unit)});
}

Scale with_margin(Range range, bool is_log, double share) {
  if (is_log) {
    const double factor = range.high > range.low ? std::pow(range.high / range.low, share) : 2;
    return {range.low / factor, range.high * factor, true};
  }
  const double margin = range.high > range.low ? share * (range.high - range.low)
                                               : std::max(std::abs(range.low), 1.0);
  return {range.low - margin, range.high + margin, false};
}

}  // namespace

double Scale::share(double value) const {
  return is_log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

double text_width(std::string_view text, double font_size) {
  return 0.6 * font_size * static_cast<double>(display_width(printable(text)));
}

Scale x_scale_of(const FigureAxis& axis, const std::set<double>& values, double length,
                 double font_size) {
  if (!axis.words.empty()) {
    Scale scale{-0.5, static_cast<double>(axis.words.size()) - 0.5};
    for (const std::string& word : axis.words) {
      scale.ticks.push_back({static_cast<double>(scale.ticks.size()), word});
    }
    return scale;
  }
  Scale scale = with_margin({*values.begin(), *values.rbegin()}, axis.is_log, 0.05);
  const auto is_crowded = [&] {
    const auto collide = [&](const Tick& a, const Tick& b) {
      return length * (scale.share(b.value) - scale.share(a.value)) <
             (text_width(a.label + b.label, font_size) / 2) + (font_size / 2);
    };
    return std::ranges::adjacent_find(scale.ticks, collide) != scale.ticks.end();
  };
  set_ticks(scale, values, axis.unit);
  const bool are_powers = std::ranges::all_of(
      values, [](double x) { return x > 0 && std::exp2(std::round(std::log2(x))) == x; });
  const double base = are_powers || axis.unit == Unit::bytes ? 2 : 10;
  // Sizes that follow from shapes are seldom round.
  bool wants_round = axis.unit != Unit::plain && axis.is_log && !(base == 2 && are_powers);
  for (int most = 10; most > 0 && (std::exchange(wants_round, false) || is_crowded()); --most) {
    set_ticks(scale, round_values(scale, most, base), axis.unit);
  }
  return scale;
}

Scale y_scale_of(const FigureAxis& axis, Range range, double length) {
  const double most = std::clamp(std::floor(length / 34), 3.0, 8.0);
  Scale scale;
  if (axis.is_log) {
    // Without a least height, noise would look like a difference.
    const double spare = std::sqrt(std::max(1.0, 1.1 * range.low / range.high));
    scale = with_margin({range.low / spare, range.high * spare}, true, 0.07);
  } else {
    const double step = round_step(1.02 * range.high / most);
    scale.high = step * std::ceil(1.02 * range.high / step);
  }
  set_ticks(scale, round_values(scale, most, 10), axis.unit);
  return scale;
}

}  // namespace opbench::engine::plot
