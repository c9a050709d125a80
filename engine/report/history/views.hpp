// A history as people and scripts read it.
#pragma once

#include <iosfwd>

#include "engine/history/open.hpp"
#include "engine/report/document.hpp"

namespace opbench::engine {

std::string name_of(ChangePoint::State state);

/// "run 12 (3f9c2ab, 2026-01-31 02:00 UTC)"
std::string sweep_text(const PastSweep& sweep);

/// The first of the latest `sweeps` sweeps, or of all if that is 0.
std::uint32_t first_of_last(const History& history, std::size_t sweeps);

/// A line for each case, or for each sweep if there is one case.
void add_trends(Document& document, const SelectedSeries& chosen, std::size_t last_sweeps);
void add_open(Document& document, const History& history, std::span<const OpenRegression> open);
/// What is open, or that nothing is, and the latest changes that are not open.
void add_check(Document& document, const SelectedSeries& chosen, double max_slowdown);

void write_trends_json(std::ostream& out, std::span<const SelectedSeries> all,
                       std::size_t last_sweeps);
void write_trends_csv(std::ostream& out, std::span<const SelectedSeries> all,
                      std::size_t last_sweeps);
void write_check_json(std::ostream& out, std::span<const SelectedSeries> all,
                      std::span<const Finding> findings);
void write_check_csv(std::ostream& out, std::span<const SelectedSeries> all);

}  // namespace opbench::engine
