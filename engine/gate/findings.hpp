// The one place that decides whether a command passes. Exit statuses and reports only render its
// list. docs/nightly.md explains each kind.
#pragma once

#include "engine/history/analysis.hpp"
#include "engine/result/shards.hpp"

namespace opbench::engine {

/// What a command asks, besides the limits and the shards' requirements that its contexts record.
struct GatePolicy {
  Requirements required{.something = false};
  /// The cases whose open regressions count. With none, those that the results were stored with do.
  std::optional<std::vector<SelectedSeries>> history{};
  std::vector<std::string> unwritten{};  ///< Why an output or a history could not be written.
};

/// Every reason why the command fails, worst first. It passes exactly when there is none.
std::vector<Finding> findings_of(const Results& results, const GatePolicy& policy);

inline bool is_from_history(const Finding& finding) {
  return finding.kind == FindingKind::regression || finding.kind == FindingKind::shared;
}

/// Records `--max-slowdown` as the limit between the back ends of stored sweeps. Throws InputError
/// if it has nothing to judge.
void hold_pairs_to(Results& results, std::optional<double> max_slowdown, bool with_history);

}  // namespace opbench::engine
