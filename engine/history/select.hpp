// Choosing among a history's cases. That comes after the analysis, which learns from every case.
#pragma once

#include "engine/history/analysis.hpp"
#include "engine/spec/select.hpp"

namespace opbench::engine {

/// Of the machines on which these results ran.
std::vector<Analysis> analyses_for(std::vector<History> histories, const Results& results,
                                   double max_slowdown);

/// Of the named machine, or of all if the name is empty. Throws InputError if that is none.
std::vector<Analysis> analyses_of(std::vector<History> histories, const std::string& file,
                                  const std::string& machine, double max_slowdown);

/// The cases that these results name, on their machines.
std::vector<SelectedSeries> select_series(std::span<const Analysis> analyses,
                                          const Results& results);

/// Throws InputError if that leaves nothing.
std::vector<SelectedSeries> select_series(std::span<const Analysis> analyses,
                                          const std::string& file, const Selection& selection,
                                          std::span<const std::string> backends);

}  // namespace opbench::engine
