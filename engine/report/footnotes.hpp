// A ratio is more precise than the quotient of the two times beside it, so the two may seem to
// disagree. Every format that shows them together gives these reasons where they do.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine {

/// Whether a reader who divided the times would expect another verdict, or a far other ratio.
bool is_at_odds(const Ratio& ratio, double quotient);

/// These are empty where nothing needs explaining. `first` is the first result of the case.
std::string_view paired_footnote(const Result& r, const Result& first);
std::string_view baseline_footnote(const Result& r);

}  // namespace opbench::engine
