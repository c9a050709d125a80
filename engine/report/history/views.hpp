// A history as people and scripts read it.
#pragma once

#include <iosfwd>

#include "engine/history/open.hpp"
#include "engine/report/document.hpp"

namespace opbench::engine {

std::string name_of(Turn::State state);

/// "run 12 (3f9c2ab, 2026-01-31 02:00 UTC)"
std::string run_text(const PastRun& run);

/// The first of the latest `runs` runs, or of all if that is 0.
std::uint32_t first_of_last(const History& history, std::size_t runs);

/// A line for each case, or for each run if there is one case.
void add_trends(Document& document, const Chosen& chosen, std::size_t last_runs);
void add_open(Document& document, const History& history, std::span<const OpenRegression> open);
/// What is open, or that nothing is, and the latest changes that are not open.
void add_check(Document& document, const Chosen& chosen, double max_slowdown);

void write_trends_json(std::ostream& out, std::span<const Chosen> all, std::size_t last_runs);
void write_trends_csv(std::ostream& out, std::span<const Chosen> all, std::size_t last_runs);
void write_check_json(std::ostream& out, std::span<const Chosen> all,
                      std::span<const Finding> findings);
void write_check_csv(std::ostream& out, std::span<const Chosen> all);

}  // namespace opbench::engine
