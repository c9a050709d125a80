// The prose of a report: where it ran, what failed, what its flags mean and what was skipped.
#include <fmt/format.h>
#include <fmt/ranges.h>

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
void add_prose(Paragraph& paragraph, std::string_view text) {
  for (bool code = false; !text.empty(); code = !code) {
    const std::size_t end = std::min(text.find('`'), text.size());
    paragraph.spans.push_back({std::string(text.substr(0, end)), code ? Tone::code : Tone::plain});
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

/// The last lines that hold anything.
std::vector<std::string> tail_of(std::string_view output) {
  std::vector<std::string> lines;
  while (lines.size() < most_output_lines) {
    output = output.substr(0, output.find_last_not_of(" \t\r\n") + 1);
    if (output.empty()) break;
    const std::size_t start = output.rfind('\n') + 1;
    const std::string_view line = output.substr(start);
    lines.push_back(line.size() > longest_output_line
                        ? fmt::format("...{}", line.substr(line.size() - longest_output_line))
                        : std::string(line));
    output = output.substr(0, start);
  }
  std::ranges::reverse(lines);
  return lines;
}

/// All the digits that tell two values of the dtype apart.
std::string element_text(double x, DType dtype) {
  const bool is_narrow = dtype == f16 || dtype == bf16 || dtype == f32;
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

/// What earned the flag, for each of the first few kernels that have it.
void add_caveats(Document& document, const Results& results, const std::string& word) {
  std::set<std::tuple<std::string_view, std::string_view, DType, Pass>> kernels;
  for (const Result& r : results.results) {
    if (!r.check || !r.check->caveats.contains(word)) continue;
    if (!kernels.emplace(r.backend, r.op, r.dtype, r.pass).second) continue;
    std::string text = fmt::format("{} on {}", r.id, r.backend);
    if (word == flag::limited_range && r.check->range) text += ", " + range_text(*r.check->range);
    document.emplace_back(Paragraph{{{text + ": " + r.check->caveats.at(word)}}, Joint::indented});
    if (kernels.size() == most_caveats) return;
  }
}

void add_modes(Document& document, const Results& results) {
  for (const Result& r : results.results) {
    if (!r.timing || r.timing->modes.empty()) continue;
    document.emplace_back(Paragraph{
        {{fmt::format("{} on {}: {}", r.id, r.backend, modes_text(*r.timing))}}, Joint::indented});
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
       "the best rounds disagree or the interval is wide, so a rerun may differ. Try `opbench "
       "doctor`, more `--rounds` or a longer `--spread`."},
      {flag::few_calls, "no run had 32 calls, and a cost that recurs may be missed."},
      {flag::rotated,
       "a kernel ran faster on input that it had seen before, as branchy code does, so the inputs "
       "rotate."},
      {flag::periodic, "slow calls recur, and the time includes them."},
      {flag::relaxed, "checked under a stated tolerance, which admits more than the op's bound."},
      {flag::finite_only,
       "right on finite values, but unlike the reference on NaN, infinities or denormals; "
       "`--strict` "
       "calls that wrong."},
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
      {flag::incomplete, "the sweep was merged without some of its shards, so it lacks cases."},
      {flag::bimodal,
       "the kernel is slower after some of its preparations than after others. The time is the "
       "mean over them."},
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
  if (!sweeps.rows.empty()) document.emplace_back(std::move(sweeps));
  if (const std::string gaps = gaps_in(results.contexts); !gaps.empty()) {
    document.emplace_back(Paragraph{{{flag::incomplete, Tone::bad}, {": " + gaps}}});
  }
}

void add_failures(Document& document, const Results& results,
                  std::span<const std::vector<std::string>> origins) {
  std::size_t shown = 0;
  for (const Result& r : results.results) {
    if (!is_failure(r)) continue;
    Paragraph headline = failure_headline(r);
    if (shown == most_failures_in_full) {
      Paragraph notice;
      add_prose(notice, "The other failures in brief; `--case` selects one to show in full:");
      document.emplace_back(std::move(notice));
    }
    if (++shown > most_failures_in_full) headline.joint = Joint::next_line;
    document.emplace_back(std::move(headline));
    if (shown > most_failures_in_full) continue;

    if (r.check && r.check->first_bad) {
      document.emplace_back(Paragraph{.spans = {{mismatch_text(r)}}, .joint = Joint::indented});
    }
    if (r.check && !r.check->dump.empty()) {
      document.emplace_back(Paragraph{{{"Its tensors are in " + r.check->dump}}, Joint::indented});
    }
    if (auto lines = tail_of(r.output); !lines.empty()) {
      document.emplace_back(Verbatim{.lines = std::move(lines), .quoted = true});
    }
    auto origin = r.context < origins.size() ? origins[r.context] : std::vector<std::string>{};
    document.emplace_back(
        Verbatim{{rerun_command(r, results.contexts.at(r.context), std::move(origin))}});
  }
}

void add_flag_notes(Document& document, const Results& results) {
  std::map<std::string, std::set<std::string_view>> cases_by_flag;
  for (const Result& r : results.results) {
    if (!ran(r)) continue;
    for (const std::string& word : r.flags) cases_by_flag[word].insert(r.id);
  }
  Joint joint = Joint::apart;
  for (const auto& [word, ids] : cases_by_flag) {
    Paragraph note{{{word, Tone::warning}, {fmt::format(" ({}): ", counted(ids.size(), "case"))}}};
    add_prose(note, meaning_of(word));
    note.joint = std::exchange(joint, Joint::next_line);
    document.emplace_back(std::move(note));
    add_caveats(document, results, word);
    if (word == flag::bimodal) add_modes(document, results);
  }
}

void add_ratio_note(Document& document, std::span<const CaseResults> cases) {
  constexpr double puzzling = 1.1;
  std::vector<std::string> ids;
  for (const CaseResults results : cases) {
    if (results[0].pass == Pass::compile) continue;  // Often of nanoseconds against milliseconds.
    const auto disagrees = [&](const Result& r) {
      if (!r.ratio || !r.timing || !results[0].timing) return false;
      const double quotient = r.timing->time_ns / results[0].timing->time_ns;
      return std::fabs(std::log(quotient / r.ratio->value)) > std::log(puzzling);
    };
    if (std::ranges::any_of(results, disagrees)) ids.push_back(results[0].id);
  }
  if (ids.empty()) return;
  document.emplace_back(Paragraph{{{fmt::format(
      "In {}{} the ratio is over 10% from the quotient of the times: a time is a back end's best "
      "stretch, and a ratio is typical of all the turns.",
      ids[0], ids.size() > 1 ? " and " + counted(ids.size() - 1, "other case") : "")}}});
}

void add_skips(Document& document, std::span<const CaseResults> cases) {
  struct Skip {
    std::string backend;  ///< Named only where the case has several.
    std::string reason;
    std::string_view first_id;
    std::size_t count = 0;
    std::string others{};  ///< Cases in which only some back ends have this reason.
  };
  std::vector<Skip> skips;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const CaseResults results : cases) {
    const bool alike = std::ranges::all_of(
        results, [&](const Result& r) { return !ran(r) && r.reason == results[0].reason; });
    for (const Result& r : alike ? results.first(1) : results) {
      if (ran(r)) continue;
      const Skip skip{.backend = alike ? "" : r.backend, .reason = r.reason, .first_id = r.id};
      const auto [place, is_new] =
          places.emplace(std::pair(skip.backend, skip.reason), skips.size());
      if (is_new) skips.push_back(skip);
      ++skips[place->second].count;
    }
  }
  for (Skip& skip : skips) {
    const auto whole = places.find({"", skip.reason});
    if (skip.backend.empty() || whole == places.end()) continue;
    skips[whole->second].others +=
        fmt::format(", and {} more on {}", std::exchange(skip.count, 0), skip.backend);
  }
  std::erase_if(skips, [](const Skip& skip) { return skip.count == 0; });
  std::ranges::stable_sort(skips, std::greater{}, &Skip::count);

  const std::size_t shown = std::min(skips.size(), most_skip_reasons);
  Joint joint = Joint::apart;
  for (const Skip& skip : std::span(skips).first(shown)) {
    document.emplace_back(Paragraph{
        {{"skipped", Tone::faint},
         {fmt::format(" ({}{}{}{}): {}",
                      skip.count == 1 ? std::string(skip.first_id) : counted(skip.count, "case"),
                      skip.backend.empty() ? "" : " on ", skip.backend, skip.others, skip.reason)}},
        std::exchange(joint, Joint::next_line)});
  }
  if (shown < skips.size()) {
    Paragraph rest{{{"skipped", Tone::faint}}, joint};
    add_prose(rest, fmt::format(" for {}, which `--format csv` lists.",
                                counted(skips.size() - shown, "other reason")));
    document.emplace_back(std::move(rest));
  }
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
