#include "engine/history/dating.hpp"

#include <numeric>

namespace opbench::engine {

Rise best_rise(std::span<const double> values) {
  constexpr double shortest_climb = 5;  // Noise makes any shorter one out of a jump.
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  Rise best{values.size() - 1};
  double most_explained = 0;
  double jump = 0;   // The values' products with 1, 1, 1, ... from `first` on,
  double climb = 0;  // and with 1, 2, 3, ...
  for (std::size_t first = values.size() - 1; first > 0; --first) {
    const auto length = static_cast<double>(values.size() - first);
    jump += values[first] - mean;
    climb += jump;
    const auto fit = [&](double product, double sum, double squares, bool gradual) {
      const double slope = product / (squares - (sum * sum / count));
      if (slope <= 0 || slope * product <= most_explained) return;
      most_explained = slope * product;
      best = {first, gradual ? slope * length : slope, gradual};
    };
    fit(jump, length, length, false);
    const double sum = length * (length + 1) / 2;
    if (length >= shortest_climb) fit(climb, sum, sum * ((2 * length) + 1) / 3, true);
  }
  return best;
}

}  // namespace opbench::engine
