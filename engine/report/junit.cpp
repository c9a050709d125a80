// Results as JUnit XML: a suite for each sweep and back end, and a test for each case.
#include <algorithm>
#include <ostream>

#include "engine/core/text.hpp"
#include "engine/report/exports.hpp"
#include "engine/report/footnotes.hpp"
#include "engine/report/sections.hpp"
#include "engine/report/verdict.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

using Lines = std::vector<std::string>;

/// Printable text holds nothing that XML forbids.
std::string escaped(std::string_view raw) {
  std::string out;
  for (const char c : printable(raw)) {
    switch (c) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += c;
    }
  }
  return out;
}

std::string text_of(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text.append(text.empty() ? "" : "\n").append(escaped(line));
  return text;
}

Lines facts_of(const Result& r, const Result& first) {
  Lines lines;
  if (r.timing) lines.push_back(time_text(r.timing->time_ns) + " a call");
  if (r.ratio) {
    lines.push_back(fmt::format("against {}: {}, ratio {:.4g}", r.ratio->to,
                                name_of(r.ratio->verdict), r.ratio->value));
  }
  if (const auto& change = r.baseline) {
    lines.push_back(fmt::format("against {}: {}{}{}", change->to, name_of(change->verdict),
                                change->ratio ? fmt::format(", ratio {:.4g}", *change->ratio) : "",
                                change->was_ns ? ", was " + time_text(*change->was_ns) : ""));
  }
  for (const std::string_view note : {paired_footnote(r, first), baseline_footnote(r)}) {
    if (!note.empty()) lines.emplace_back(note);
  }
  for (const std::string& word : r.flags)
    lines.push_back(fmt::format("{}: {}", word, meaning_of(word)));
  return lines;
}

/// Some servers show a failure's text and not its message.
Lines details_of(const Result& r, const PlacedFindings::Findings& findings, const Lines& facts) {
  Lines lines;
  for (const Finding* one : findings) lines.push_back(one->message);
  for (const Finding* one : findings) {
    if (!one->commits.empty()) lines.push_back(range_text(*one) + ' ' + one->bisect);
  }
  lines.insert(lines.end(), facts.begin(), facts.end());
  if (r.check && r.check->first_bad) lines.push_back(mismatch_text(r));
  for (const std::string& line : split_lines(r.output)) lines.push_back("| " + line);
  return lines;
}

std::string failure_element(const Finding& finding, const Lines& details) {
  return fmt::format("      <failure type=\"{}\" message=\"{}\">{}</failure>\n",
                     name_of(finding.kind), escaped(finding.message), text_of(details));
}

struct Suite {
  std::string tests;
  std::size_t count = 0;
  std::size_t failures = 0;
  std::size_t skips = 0;

  void add(std::string_view backend, std::string_view name, double ns, std::string_view body) {
    ++count;
    tests += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.12f}\">\n{}    </testcase>\n",
        escaped(backend), escaped(name), ns / 1e9, body);
  }
};

}  // namespace

void write_junit(std::ostream& out, const Results& results, const ReportOptions& options) {
  std::map<std::pair<std::size_t, std::string>, Suite> suites;
  const PlacedFindings placed(results);
  const auto add_result = [&](const Result& r, const Lines& facts) {
    Suite& suite = suites[{r.context, r.backend}];
    std::string body;
    if (const PlacedFindings::Findings findings = placed.of(r); !findings.empty()) {
      ++suite.failures;
      Lines details = details_of(r, findings, facts);
      if (ran(r)) details.push_back(rerun_command(r, results.contexts.at(r.context), options));
      body = failure_element(*findings[0], details);
    } else if (!ran(r)) {
      ++suite.skips;
      body = fmt::format("      <skipped message=\"{}\"/>\n", escaped(r.reason));
    }
    if (!facts.empty()) body += fmt::format("      <system-out>{}</system-out>\n", text_of(facts));
    suite.add(r.backend, r.id, has_finite_time(r) ? r.timing->time_ns : 0, body);
  };
  for (const CaseResults entries : by_case(results)) {
    for (const Result& r : entries) add_result(r, facts_of(r, entries[0]));
  }
  for (const Finding* one : placed.others()) {
    Suite& suite = suites[{0, "opbench"}];
    ++suite.failures;
    suite.add("opbench", one->id.empty() ? name_of(one->kind) : one->id, 0,
              failure_element(*one, {}));
  }
  std::size_t failures = 0;
  for (const auto& [key, suite] : suites) failures += suite.failures;

  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      << fmt::format("<testsuites name=\"opbench\" tests=\"{}\" failures=\"{}\" errors=\"0\">\n",
                     results.results.size() + placed.others().size(), failures);
  for (const auto& [key, suite] : suites) {
    const Context context = results.contexts.empty() ? Context() : results.contexts[key.first];
    out << fmt::format(R"(  <testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}" )"
                       "hostname=\"{}\" timestamp=\"{}\">\n{}  </testsuite>\n",
                       escaped(key.second), suite.count, suite.failures, suite.skips,
                       escaped(context.machine), escaped(context.started), suite.tests);
  }
  out << "</testsuites>\n";
}

}  // namespace opbench::engine
