#include "engine/history/chance.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>

#include "engine/history/analysis.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

constexpr double least_sigma = 0.002;
/// Real noise has heavier tails than a normal curve, however much of it has been seen.
constexpr double most_degrees_of_freedom = 12;
/// An earlier departure of this share of a new one shows that the new one may be noise too.
constexpr double nearly = 0.75;

/// The share of the cases that have had such an outlier. The sweep with the most is left out, so
/// that one bad night teaches nothing.
double share_with_outliers(const Peers& peers, double size) {
  std::map<std::uint32_t, double> by_sweep;
  double total = 0;
  double worst = 0;
  for (const Outlier& outlier : peers.outliers) {
    if (outlier.size < size) continue;
    ++total;
    worst = std::max(worst, ++by_sweep[outlier.sweep]);
  }
  return (total - worst) / peers.cases;
}

}  // namespace

double lower_median(std::vector<double> values) {
  const auto middle = values.begin() + ((std::ssize(values) - 1) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// From the differences between neighbours, less the few large ones that steps and outliers make.
Noise noise_of(std::span<const double> deviations, double stated) {
  constexpr double outlying = 6;
  std::vector<double> sizes{stated};
  for (std::size_t i = 1; i < deviations.size(); ++i) {
    sizes.push_back(std::abs(deviations[i] - deviations[i - 1]) / std::sqrt(2));
  }
  const double largest = outlying * std::max(lower_median(sizes), least_sigma);
  std::erase_if(sizes, [&](double size) { return size > largest; });
  double squares = 0;
  for (const double size : sizes) squares += size * size;
  const auto count = static_cast<double>(sizes.size());
  return {std::max(std::sqrt(squares / count), least_sigma),
          std::min((count + 1) / 2, most_degrees_of_freedom)};
}

double chance_of(std::span<const double> earlier, std::size_t count, double least,
                 const Noise& noise, const Peers& peers) {
  const auto sweeps = static_cast<double>(earlier.size());
  const auto at_or_above = [&](double size) {
    return static_cast<double>(std::ranges::count_if(earlier, [&](double x) { return x >= size; }));
  };
  // If nothing has changed, every order of the sweeps is as likely as any other. That needs no
  // model of the noise (Gumbel and von Schelling, 1950), and takes several sweeps to show anything.
  const double slower = at_or_above(least);
  double by_order = 1;
  for (std::size_t i = 1; i <= count; ++i) {
    by_order *= (slower + static_cast<double>(i)) / (sweeps + static_cast<double>(i));
  }

  // Where the case has never been, its noise and its peers say how rare that is. One odd sweep of
  // its own is forgiven, unless odd sweeps are common here.
  const auto lately = earlier.last(std::min(earlier.size(), recent_sweeps));
  const double usual = quantile({lately.begin(), lately.end()}, 0.5);
  const double distance = least - usual;
  if (distance <= 0) return by_order;
  const double share = share_with_outliers(peers, nearly * distance);
  if (at_or_above(usual + (nearly * distance)) > (share > 0 ? 0 : 1)) return by_order;
  const auto tail = [&](double variance) {
    return cdf(boost::math::students_t(noise.degrees_of_freedom),
               -distance / (noise.sigma * std::sqrt(variance)));
  };
  const double once =
      std::max(tail(1 + (1.0 / static_cast<double>(lately.size()))), share / (sweeps + 1));
  double by_size = once;
  for (std::size_t i = 1; i < count; ++i) {
    by_size *= std::max(once, static_cast<double>(i) / (sweeps + static_cast<double>(i) + 1));
  }
  // However many follow, the earlier sweeps may have been the lucky ones.
  return std::min(by_order, std::max(by_size, tail(1 / sweeps)));
}

}  // namespace opbench::engine
