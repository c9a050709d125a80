// How likely it is that noise alone made a case's latest sweeps as slow as they are.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opbench::engine {

/// Of two middle values the lower, so that one outlier of two counts for nothing.
double lower_median(std::vector<double> values);

/// How a case's time varies from sweep to sweep, as a logarithm.
struct Noise {
  double sigma = 0;
  double degrees_of_freedom = 0;
};

/// `deviations` are from the level, oldest first. `stated` is what the sweeps' own rounds suggest.
Noise noise_of(std::span<const double> deviations, double stated);

/// A departure from the level that went away again, and that the case's noise does not explain.
struct Outlier {
  double size = 0;
  std::uint32_t sweep = 0;
};

/// What a case can learn from the rest of its history.
struct Peers {
  std::vector<Outlier> outliers{};  ///< Each case's largest.
  double cases = 1;
};

/// The chance that the next `count` sweeps all lie `least` or more above the level.
double chance_of(std::span<const double> earlier, std::size_t count, double least,
                 const Noise& noise, const Peers& peers);

}  // namespace opbench::engine
