// The regressions that are open among chosen cases.
#pragma once

#include "engine/history/analysis.hpp"
#include "engine/history/store.hpp"

namespace opbench::engine {

struct OpenRegression {
  const Record* record = nullptr;
  const Regression* regression = nullptr;
};

/// Cases that broke come first, then the slowest.
std::vector<OpenRegression> open_in(const SelectedSeries& chosen);

/// Those that one back end's cases share, by where they began. Each is slowest first.
std::vector<std::vector<OpenRegression>> shared_steps(std::span<const OpenRegression> open);

AcceptedStep to_store(const History& history, const Record& record, const Acceptance& acceptance);

/// What makes the chosen cases' latest times their reference, whether or not the history has yet
/// proved that they changed.
std::vector<AcceptedStep> accept_latest(const SelectedSeries& chosen);

std::string name_of(Regression::Kind kind);

}  // namespace opbench::engine
