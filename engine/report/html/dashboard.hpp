// A history as a page: the report's own, with a series in the place of each result.
#pragma once

#include <iosfwd>

#include "engine/history/analysis.hpp"

namespace opbench::engine {

struct DashboardOptions {
  std::string file;         ///< The history's name, for the commands that the page offers.
  std::size_t last_sweeps;  ///< Of each machine; 0 for all.
  double max_slowdown;
};

void write_dashboard(std::ostream& out, std::span<const SelectedSeries> all,
                     const DashboardOptions& options);

}  // namespace opbench::engine
