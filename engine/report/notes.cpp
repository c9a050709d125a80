// The prose of a report: where it ran, what failed, what its flags mean and what was skipped.
#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/text.hpp"
#include "engine/report/sections.hpp"
#include "engine/result/json.hpp"
#include "engine/result/shards.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t most_failures_in_full = 20;
constexpr std::size_t most_output_lines = 8;
constexpr std::size_t longest_output_line = 300;
constexpr std::size_t most_skip_reasons = 10;
constexpr std::size_t most_caveats = 3;

/// Our own prose, with code between backticks.
Paragraph with_prose(Paragraph paragraph, std::string_view text) {
  for (bool code = false; std::string & part : split_at(text, '`')) {
    paragraph.spans.push_back({std::move(part), code ? Tone::code : Tone::plain});
    code = !code;
  }
  return paragraph;
}

/// The last lines that hold anything.
std::vector<std::string> tail_of(std::string_view output) {
  std::vector<std::string> lines = split_lines(output);
  for (std::string& line : lines) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.size() > longest_output_line)
      line.replace(0, line.size() - longest_output_line, "...");
  }
  std::erase(lines, "");
  lines.erase(lines.begin(), lines.end() - std::min(lines.size(), most_output_lines));
  return lines;
}

/// All the digits that tell two values of the dtype apart.
std::string element_text(double x, DType dtype) {
  const bool is_narrow = is_floating(dtype) && dtype != f64;
  return is_narrow ? fmt::format("{:.9g}", x) : fmt::format("{}", x);
}

std::string range_text(const Range& range) {
  if (range.low == 0) return fmt::format("right up to about {:.0e}", range.high);
  if (std::isinf(range.high)) return fmt::format("right down to about {:.0e}", range.low);
  return fmt::format("right from about {:.0e} to {:.0e}", range.low, range.high);
}

Paragraph failure_headline(const Result& r) {
  return {{{name_of(r.status), Tone::bad}, {": " + failure_message(r)}}};
}

Paragraph detail(std::string text) { return {{{std::move(text)}}, Joint::indented}; }

/// What earned the flag, for each of the first few kernels that have it.
void add_caveats(std::vector<Paragraph>& lines, const Results& results, const std::string& word) {
  std::set<std::tuple<std::string_view, std::string_view, DType, Pass>> kernels;
  for (const Result& r : results.results) {
    if (!r.check || !r.check->caveats.contains(word)) continue;
    if (!kernels.emplace(r.backend, r.op, r.dtype, r.pass).second) continue;
    std::string text = fmt::format("{} on {}", r.id, r.backend);
    if (word == flag::limited_range && r.check->range) text += ", " + range_text(*r.check->range);
    lines.push_back(detail(text + ": " + r.check->caveats.at(word)));
    if (kernels.size() == most_caveats) return;
  }
}

void add_why_unchecked(std::vector<Paragraph>& lines, const Results& results) {
  std::set<std::string_view> ops;
  for (const Result& r : results.results) {
    if (r.unchecked_because.empty() || !ops.insert(r.op).second) continue;
    lines.push_back(detail(r.op + ": " + r.unchecked_because));
    if (ops.size() == most_skip_reasons) return;
  }
}

void add_modes(std::vector<Paragraph>& lines, const Results& results) {
  for (const Result& r : results.results) {
    if (!r.timing || r.timing->modes.empty()) continue;
    lines.push_back(detail(fmt::format("{} on {}: {}", r.id, r.backend, modes_text(*r.timing))));
  }
}

}  // namespace

std::string readable_time(const std::string& iso) {
  if (iso.size() < 17 || iso[10] != 'T' || iso.back() != 'Z') return iso;
  return fmt::format("{} {} UTC", iso.substr(0, 10), iso.substr(11, 5));
}

std::string mismatch_text(const Result& r) {
  const BadElement& bad = *r.check->first_bad;
  std::string text = fmt::format("First bad element: {} at index {}, expected {}, actual {}",
                                 bad.tensor, bad.index, element_text(bad.expected, r.dtype),
                                 element_text(bad.actual, r.dtype));
  for (const char* joint = "; there "; const auto& [name, value] : bad.inputs) {
    text +=
        fmt::format("{}{} is {}", std::exchange(joint, ", "), name, element_text(value, r.dtype));
  }
  return text + '.';
}

std::string modes_text(const Timing& timing) {
  std::vector<std::string> parts;
  parts.reserve(timing.modes.size());
  for (const Mode& mode : timing.modes) {
    parts.push_back(fmt::format("{} in {:.0f}%", time_text(mode.time_ns), 100 * mode.share));
  }
  return fmt::format("{} of the rounds", fmt::join(parts, " and "));
}

std::string_view meaning_of(const std::string& word) {
  static const std::map<std::string, std::string_view> meanings{
      {flag::noisy,
       "the best rounds disagree or the interval is wide, so a rerun may differ. "
       "Try `opbench doctor`, more `--rounds` or a longer `--spread`."},
      {flag::few_calls, "no run had 32 calls, and a cost that recurs may be missed."},
      {flag::rotated,
       "a kernel ran faster on input that it had seen before, as branchy code does, so the inputs "
       "rotate."},
      {flag::periodic, "slow calls recur, and the time includes them."},
      {flag::relaxed, "checked under a stated tolerance, which admits more than the op's bound."},
      {flag::finite_only,
       "right on finite values, but unlike the reference on NaN, infinities or denormals; "
       "`--strict` calls that wrong."},
      {flag::limited_range,
       "right but for magnitudes beyond 2^24 or below 2^-24; `--strict` calls that wrong."},
      {flag::weak,
       "the bound is too wide for the check to mean much: it admits an error of an eighth."},
      {flag::beyond_limit,
       "faster than this machine's measured limits allow; the kernel may be skipping work."},
      {flag::unfinished, "the sweep stopped before the last check; `--resume` finishes it."},
      {flag::unchecked, "not compared with a reference, so the answer may be wrong."},
      {flag::unheld,
       "the kernel waits for the GPU, or launches too much at once to be queued in advance, so the "
       "time includes the GPU's waits for the host."},
      {flag::throttled,
       "the GPU ran at under three quarters of its highest clock in some rounds. They are left out "
       "if two others remain."},
      {flag::incomplete, "the sweep was merged without some of its shards, so it lacks cases."},
      {flag::bimodal,
       "the kernel is slower after some of its preparations than after others. The time is the "
       "mean over them."},
      {flag::untimed, "checked under Triton's interpreter, where a time would mean nothing."},
      {flag::quick, "a rough time from a few rounds; no gate accepts it."},
      {flag::profiled, "the time is of one first call, and is no benchmark."},
  };
  const auto found = meanings.find(word);
  return found == meanings.end() ? "a flag that this opbench does not know." : found->second;
}

void add_heading(Document& document, const Results& results) {
  std::map<std::size_t, std::vector<std::string>> backends_by_context;
  for (const Result& r : results.results) {
    if (!ran(r)) continue;
    std::vector<std::string>& names = backends_by_context[r.context];
    std::string name = without_knobs(r.backend);
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  Table sweeps{{{"sweep"}, {"started"}, {"machine"}}};
  for (const auto& [index, backends] : backends_by_context) {
    const Context& context = results.contexts.at(index);
    const std::string started = readable_time(context.started);
    if (backends_by_context.size() == 1) {
      document.emplace_back(
          Paragraph{{{fmt::format("{} on {}{}{}", fmt::join(backends, ", "), context.machine,
                                  started.empty() ? "" : ", ", started)}}});
    } else {
      sweeps.rows.push_back({{std::to_string(index + 1)}, {started}, {context.machine}});
    }
  }
  add_table(document, std::move(sweeps));
  if (const std::string gaps = gaps_in(results.contexts); !gaps.empty()) {
    document.emplace_back(Paragraph{{{flag::incomplete, Tone::bad}, {": " + gaps}}});
  }
}

void add_failures(Document& document, const Results& results, const ReportOptions& options) {
  using enum Verbatim::Of;
  std::size_t count = 0;
  std::vector<Paragraph> in_brief{
      with_prose({}, "The other failures in brief; `--case` selects one to show in full:")};
  for (const Result& r : results.results) {
    if (!is_failure(r)) continue;
    if (++count > most_failures_in_full) {
      in_brief.push_back(failure_headline(r));
      continue;
    }
    document.emplace_back(failure_headline(r));
    if (r.check && r.check->first_bad) document.emplace_back(detail(mismatch_text(r)));
    if (r.check && !r.check->dump.empty()) {
      document.emplace_back(detail("Its tensors are in " + r.check->dump));
    }
    if (auto lines = tail_of(r.output); !lines.empty()) {
      document.emplace_back(Verbatim{std::move(lines), program_output});
    }
    document.emplace_back(
        Verbatim{{rerun_command(r, results.contexts.at(r.context), options)}, shell_commands});
  }
  if (count > most_failures_in_full) add_lines(document, std::move(in_brief));
}

void add_flag_notes(Document& document, const Results& results) {
  std::map<std::string, std::set<std::string_view>> cases_by_flag;
  for (const Result& r : results.results) {
    if (!ran(r)) continue;
    for (const std::string& word : r.flags) cases_by_flag[word].insert(r.id);
  }
  std::vector<Paragraph> lines;
  for (const auto& [word, ids] : cases_by_flag) {
    lines.push_back(
        with_prose({{{word, Tone::warning}}},
                   fmt::format(" ({}): {}", counted(ids.size(), "case"), meaning_of(word))));
    add_caveats(lines, results, word);
    if (word == flag::unchecked) add_why_unchecked(lines, results);
    if (word == flag::bimodal) add_modes(lines, results);
  }
  add_lines(document, std::move(lines));
}

void add_skips(Document& document, std::span<const CaseResults> cases) {
  // By reason, then by back end; that is "" where it holds for all of a case's.
  std::map<std::string_view, std::map<std::string_view, std::vector<const Result*>>> groups;
  for (const CaseResults results : cases) {
    const bool alike = std::ranges::all_of(
        results, [&](const Result& r) { return !ran(r) && r.reason == results[0].reason; });
    for (const Result& r : alike ? results.first(1) : results) {
      if (!ran(r)) groups[r.reason][alike ? std::string_view() : r.backend].push_back(&r);
    }
  }
  std::multimap<std::size_t, std::string, std::greater<>> skips;
  for (const auto& [reason, by_backend] : groups) {
    for (const auto& [backend, group] : by_backend) {
      std::string which = group.size() == 1 ? group[0]->id : counted(group.size(), "case");
      if (!backend.empty()) which += fmt::format(" on {}", backend);
      for (const auto& [other, more] : by_backend) {
        if (backend.empty() && !other.empty())
          which += fmt::format(", and {} more on {}", more.size(), other);
      }
      skips.emplace(group.size(), fmt::format(" ({}): {}", which, reason));
      if (backend.empty()) break;
    }
  }
  std::vector<Paragraph> lines;
  for (const auto& [count, text] : skips) {
    if (lines.size() < most_skip_reasons) lines.push_back({{{"skipped", Tone::faint}, {text}}});
  }
  if (lines.size() < skips.size()) {
    const std::string rest = counted(skips.size() - lines.size(), "other reason");
    lines.push_back(
        with_prose({{{"skipped", Tone::faint}}}, " for " + rest + ", which `--format csv` lists."));
  }
  add_lines(document, std::move(lines));
}

void add_totals(Document& document, std::span<const CaseResults> cases) {
  std::map<Status, std::size_t> counts;
  std::size_t total = 0;
  for (const CaseResults results : cases) {
    total += results.size();
    for (const Result& r : results) ++counts[r.status];
  }
  Paragraph totals{{{counted(cases.size(), "case")}}};
  if (total > cases.size()) totals.spans.push_back({", " + counted(total, "result")});
  const char* separator = ": ";
  for (const auto& [status, count] : counts) {
    const bool is_bad = status != Status::ok && status != Status::skipped;
    totals.spans.push_back({std::exchange(separator, ", ")});
    totals.spans.push_back(
        {fmt::format("{} {}", count, name_of(status)), is_bad ? Tone::bad : Tone::plain});
  }
  document.emplace_back(std::move(totals));
}

}  // namespace opbench::engine
