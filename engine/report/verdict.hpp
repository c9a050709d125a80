// How reports show the gate's findings. They decide nothing themselves.
#pragma once

#include "engine/report/document.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// Which entry each finding is about.
class PlacedFindings {
 public:
  using Findings = std::vector<const Finding*>;

  /// The results must outlive it.
  explicit PlacedFindings(const Results& results);

  Findings of(const Result& entry) const;
  /// Those about a whole sweep or back end, or about a case that the results leave out.
  const Findings& others() const { return others_; }

 private:
  std::map<const Result*, Findings> by_entry_;
  Findings others_;
};

/// "1 slower, 2 wrong"
std::string findings_text(std::span<const Finding> findings);

/// A line for each finding, less the kernels' failures, which `add_failures` shows in full.
void add_findings(Document& document, const Results& results);

/// A few of those that have `commits`, and the sentence that comes before one's command.
std::vector<const Finding*> first_of_each_range(std::span<const Finding> findings);
std::string range_text(const Finding& finding);

/// Those lines, and how many findings there are of each kind.
void add_verdict(Document& document, const Results& results);

}  // namespace opbench::engine
