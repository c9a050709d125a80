// The regressions that are open among chosen cases.
#pragma once

#include "engine/compare/accept.hpp"
#include "engine/history/analysis.hpp"
#include "engine/history/store.hpp"

namespace opbench::engine {

struct OpenRegression {
  const Record* record = nullptr;
  const Regression* regression = nullptr;
};

/// Cases that broke come first, then the slowest. `began` takes only those of the sweep so
/// numbered.
std::vector<OpenRegression> open_in(const SelectedSeries& chosen,
                                    std::optional<std::int64_t> began = {});

/// Those that one back end's cases share, by where they began. Each is slowest first.
std::vector<std::vector<OpenRegression>> shared_steps(std::span<const OpenRegression> open);

AcceptedStep to_store(const History& history, const Record& record, const Acceptance& acceptance);

/// What makes the times that a baseline has taken from this sweep their cases' reference in the
/// history too, whether or not it has yet proved that they changed. Later changes stay open.
std::vector<AcceptedStep> steps_to_accept(std::vector<History> histories, const Results& sweep,
                                          std::span<const AcceptedEntry> accepted,
                                          double max_slowdown);

std::string name_of(Regression::Kind kind);

}  // namespace opbench::engine
