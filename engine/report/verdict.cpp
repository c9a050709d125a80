#include "engine/report/verdict.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/gate/findings.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {

PlacedFindings::PlacedFindings(const Results& results) {
  if (results.findings.empty()) return;
  std::multimap<std::pair<std::string_view, std::string_view>, const Result*> entries;
  for (const Result& r : results.results) entries.insert({{r.id, r.backend}, &r});
  for (const Finding& one : results.findings) {
    auto [entry, end] = entries.equal_range({one.id, one.backend});
    const auto is_its = [&](const auto& item) {
      return one.machine.empty() ||
             results.contexts.at(item.second->context).machine == one.machine;
    };
    entry = std::find_if(entry, end, is_its);
    (entry == end ? others_ : by_entry_[entry->second]).push_back(&one);
  }
}

PlacedFindings::Findings PlacedFindings::of(const Result& entry) const {
  const auto found = by_entry_.find(&entry);
  return found == by_entry_.end() ? Findings() : found->second;
}

std::string findings_text(std::span<const Finding> findings) {
  std::map<FindingKind, std::size_t> by_kind;
  for (const Finding& one : findings) ++by_kind[one.kind];
  Counts counts;
  for (const auto& [kind, count] : by_kind) {
    const bool is_plural = kind == FindingKind::regression && count > 1;
    counts.emplace_back(name_of(kind) + (is_plural ? "s" : ""), count);
  }
  return counts_text(counts);
}

void add_findings(Document& document, const Results& results) {
  std::set<std::string> shown;
  for (const Result& r : results.results) {
    if (is_failure(r)) shown.insert(failure_message(r));
  }
  std::vector<Paragraph> lines;
  for (const Finding& one : results.findings) {
    if (shown.contains(one.message)) continue;
    const std::string where = one.machine.empty() ? "" : " (" + one.machine + ")";
    lines.push_back({{{name_of(one.kind), Tone::bad}, {": " + one.message + where}}});
  }
  add_lines(document, std::move(lines));
  for (const Finding* one : first_of_each_range(results.findings)) {
    document.emplace_back(Paragraph{{{range_text(*one)}}});
    if (!one->bisect.empty())
      document.emplace_back(Verbatim{{one->bisect}, Verbatim::Of::shell_commands});
  }
}

std::vector<const Finding*> first_of_each_range(std::span<const Finding> findings) {
  constexpr std::size_t most = 3;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  // A history knows the last good night, so its range is narrower than a baseline's.
  std::set<std::pair<std::string_view, std::string_view>> narrowed;
  for (const Finding& one : findings) {
    if (is_from_history(one) && !one.commits.empty()) narrowed.emplace(one.id, one.backend);
  }
  std::vector<const Finding*> firsts;
  for (const Finding& one : findings) {
    if (one.commits.empty() || firsts.size() == most) continue;
    if (!is_from_history(one) && narrowed.contains({one.id, one.backend})) continue;
    if (seen.emplace(one.commits, one.backend).second) firsts.push_back(&one);
  }
  return firsts;
}

std::string range_text(const Finding& finding) {
  return fmt::format("{} on {} changed in the commits {}{}",
                     finding.id.empty() ? "Those cases" : finding.id, finding.backend,
                     finding.commits, finding.bisect.empty() ? "." : ". To find which:");
}

void add_verdict(Document& document, const Results& results) {
  if (results.findings.empty()) return;
  add_findings(document, results);
  document.emplace_back(Paragraph{{{"Failed: " + findings_text(results.findings), Tone::bad}}});
}

}  // namespace opbench::engine
