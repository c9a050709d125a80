#include "engine/result/result.hpp"

#include "engine/core/names.hpp"

namespace opbench::engine {
namespace {

constexpr std::array<std::string_view, 12> finding_kinds{
    "crashed", "failed", "idle",    "incomplete", "missing",   "regression",
    "shared",  "slower", "timeout", "undecided",  "unwritten", "wrong"};

}  // namespace

std::string name_of(Status status) {
  constexpr std::array names{"ok", "wrong", "failed", "crashed", "timeout", "skipped"};
  return names.at(static_cast<std::size_t>(status));
}

std::string name_of(Verdict verdict) {
  constexpr std::array names{"same",    "faster", "slower", "inconclusive",
                             "missing", "new",    "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string name_of(FindingKind kind) {
  return std::string(finding_kinds.at(static_cast<std::size_t>(kind)));
}

std::optional<FindingKind> parse_finding_kind(std::string_view word) {
  const auto index = std::ranges::find(finding_kinds, word) - finding_kinds.begin();
  if (index == std::ssize(finding_kinds)) return {};
  return static_cast<FindingKind>(index);
}

bool is_on_backend(const Result& result, const std::string& name) {
  const std::string label = lower(result.backend);
  return lower(name) == label || lower(name) == without_knobs(label);
}

std::string failure_message(const Result& r) {
  return r.id + " on " + r.backend + (r.reason.empty() ? "" : ": ") + r.reason;
}

std::string build_of(const Result& entry, const Context& context) {
  const auto details = context.backends.find(without_knobs(entry.backend));
  if (details == context.backends.end() || !details->second.contains(kept_build)) return "";
  const auto* name = std::get_if<std::string>(&details->second.at(kept_build));
  return name == nullptr ? "" : *name;
}

double time_at_home(const Result& entry) {
  if (!entry.timing) return 0;
  const auto& older = entry.predecessor;
  if (!is_anchored(entry) || !older || !older->ratio) return entry.timing->time_ns;
  // A large ratio that could as well be 1 would otherwise open a regression, or hide one.
  constexpr double widest = 1.1;
  const auto& [to, value, interval, verdict] = *older->ratio;
  const bool is_unknown =
      verdict == Verdict::inconclusive && interval && interval->high > widest * interval->low;
  return older->origin_ns * (is_unknown ? 1 : value);
}

void append(Results& all, Results more) {
  for (Result& result : more.results) result.context += all.contexts.size();
  std::ranges::move(more.results, std::back_inserter(all.results));
  std::ranges::move(more.contexts, std::back_inserter(all.contexts));
  std::ranges::move(more.findings, std::back_inserter(all.findings));
}

std::vector<CaseResults> by_case(const Results& results) {
  std::vector<CaseResults> cases;
  for (const Result& r : results.results) {
    if (cases.empty() || r.id != cases.back()[0].id || r.context != cases.back()[0].context) {
      cases.emplace_back(&r, 1);
    } else {
      cases.back() = {cases.back().data(), cases.back().size() + 1};
    }
  }
  return cases;
}

}  // namespace opbench::engine
