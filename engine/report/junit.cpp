// Results as JUnit XML: a suite for each sweep and back end, and a test for each case.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "engine/core/text.hpp"
#include "engine/report/exports.hpp"
#include "engine/report/formats.hpp"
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

Lines facts_of(const Result& r) {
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
  for (const std::string& word : r.flags)
    lines.push_back(fmt::format("{}: {}", word, meaning_of(word)));
  return lines;
}

/// Some servers show a failure's text and not its message.
Lines details_of(const Result& r, const PlacedFindings::Findings& findings) {
  Lines lines;
  for (const Finding* one : findings) lines.push_back(one->message);
  std::ranges::move(facts_of(r), std::back_inserter(lines));
  if (r.check && r.check->first_bad) lines.push_back(mismatch_text(r));
  for (std::string_view rest = r.output; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    lines.push_back(fmt::format("| {}", line.substr(0, line.find_last_not_of('\r') + 1)));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return lines;
}

struct Suite {
  std::string tests;
  std::size_t count = 0;
  std::size_t failures = 0;
  std::size_t skips = 0;

  void add(const Result& r, const PlacedFindings::Findings& findings, const Context& context,
           const Lines& origin) {
    ++count;
    tests += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.12f}">)"
                         "\n",
                         escaped(r.backend), escaped(r.id),
                         has_finite_time(r) ? r.timing->time_ns / 1e9 : 0.0);
    if (!findings.empty()) {
      ++failures;
      Lines details = details_of(r, findings);
      if (ran(r)) details.push_back(rerun_command(r, context, origin));
      tests +=
          fmt::format(R"(      <failure type="{}" message="{}">{}</failure>)"
                      "\n",
                      name_of(findings[0]->kind), escaped(findings[0]->message), text_of(details));
    } else if (!ran(r)) {
      ++skips;
      tests += fmt::format(R"(      <skipped message="{}"/>)"
                           "\n",
                           escaped(r.reason));
    }
    if (const Lines facts = facts_of(r); !facts.empty()) {
      tests += fmt::format("      <system-out>{}</system-out>\n", text_of(facts));
    }
    tests += "    </testcase>\n";
  }

  void add_failure(const Finding& finding) {
    ++count;
    ++failures;
    tests += fmt::format(
        R"(    <testcase classname="opbench" name="{}"><failure type="{}" message="{}"/></testcase>)"
        "\n",
        escaped(finding.id.empty() ? name_of(finding.kind) : finding.id), name_of(finding.kind),
        escaped(finding.message));
  }
};

}  // namespace

void write_junit(std::ostream& out, const Results& results, const ReportOptions& options) {
  std::map<std::pair<std::size_t, std::string>, Suite> suites;
  const PlacedFindings findings(results);
  for (const Result& r : results.results) {
    const Lines origin = r.context < options.origins.size() ? options.origins[r.context] : Lines{};
    suites[{r.context, r.backend}].add(r, findings.of(r), results.contexts.at(r.context), origin);
  }
  for (const Finding* one : findings.others()) suites[{0, "opbench"}].add_failure(*one);
  const std::size_t tests = results.results.size() + findings.others().size();
  std::size_t failures = 0;
  for (const auto& [key, suite] : suites) failures += suite.failures;

  out << R"(<?xml version="1.0" encoding="UTF-8"?>)"
         "\n"
      << fmt::format(R"(<testsuites name="opbench" tests="{}" failures="{}" errors="0">)"
                     "\n",
                     tests, failures);
  for (const auto& [key, suite] : suites) {
    const Context context = results.contexts.empty() ? Context() : results.contexts[key.first];
    out << fmt::format(R"(  <testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}" )"
                       R"(hostname="{}" timestamp="{}">)"
                       "\n",
                       escaped(key.second), suite.count, suite.failures, suite.skips,
                       escaped(context.machine), escaped(context.started))
        << suite.tests << "  </testsuite>\n";
  }
  out << "</testsuites>\n";
}

}  // namespace opbench::engine
