// Results as CSV, in our own columns or operator_benchmark's: a row for each case and back end.
#include <cmath>
#include <ostream>
#include <utility>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/exports.hpp"
#include "engine/report/plot/entry.hpp"
#include "engine/report/verdict.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

/// A spreadsheet runs a cell that starts with one of `=+-@`, unless an apostrophe comes first.
/// Where the decimal mark is a comma, it also starts a cell at each semicolon.
std::string defused(const std::string& text) {
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || text[i - 1] == ';') {
      const std::size_t first = text.find_first_not_of(" \"", i);
      if (first != std::string::npos &&
          std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
        safe += '\'';
      }
    }
    safe += text[i];
  }
  return safe;
}

class CsvRow {
 public:
  void text(const char* title, const std::string& raw) { add(title, csv_cell(raw)); }

  void figure(const char* title, std::optional<double> x) {
    add(title, x ? fmt::format("{}", *x) : "");
  }

  /// A negative number is no formula, and must stay a number.
  void value(const char* title, const Value* held) {
    const std::string raw = held == nullptr ? "" : value_text(*held);
    const auto* real = std::get_if<double>(held);
    const bool is_number =
        std::get_if<std::int64_t>(held) != nullptr || (real != nullptr && std::isfinite(*real));
    add(title, is_number ? raw : csv_cell(raw));
  }

  void interval(const char* low, const char* high, const std::optional<Interval>& range) {
    figure(low, range ? std::optional(range->low) : std::nullopt);
    figure(high, range ? std::optional(range->high) : std::nullopt);
  }

  const std::vector<const char*>& title_list() const { return titles_; }
  std::string titles() const { return joined(titles_, ",") + '\n'; }
  std::string cells() const { return joined(cells_, ",") + '\n'; }

 private:
  void add(const char* title, std::string cell) {
    titles_.push_back(title);
    cells_.push_back(std::move(cell));
  }

  std::vector<const char*> titles_;
  std::vector<std::string> cells_;
};

template <class Whole, class Part>
std::optional<Part> part(const std::optional<Whole>& whole, Part Whole::* member) {
  return whole ? std::optional((*whole).*member) : std::nullopt;
}

std::optional<double> per_ns(double amount, const std::optional<Timing>& timing) {
  if (!timing || amount <= 0 || timing->time_ns <= 0) return std::nullopt;
  return amount / timing->time_ns;
}

std::string params_text(const Values& params) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : params) pairs.push_back(name + "=" + value_text(value));
  return joined(pairs, " ");
}

std::string phases_text(const std::vector<Phase>& phases) {
  std::vector<std::string> pairs;
  pairs.reserve(phases.size());
  for (const Phase& phase : phases)
    pairs.push_back(fmt::format("{}={}", phase.name, phase.time_ns));
  return joined(pairs, ",");
}

/// Titles, by the names of the axes.
using AxisColumns = std::map<std::string, std::string>;

/// Scripts may count columns, so new ones go at the end. Only the axes, whose number varies,
/// follow.
CsvRow row_of(const Result& r, const Context& context, const PlacedFindings::Findings& findings,
              const AxisColumns& axes) {
  CsvRow row;
  row.text("id", r.id);
  row.text("backend", r.backend);
  row.text("status", name_of(r.status));
  row.text("flags", joined(r.flags, " "));
  row.figure("time_ns", part(r.timing, &Timing::time_ns));
  row.interval("time_low_ns", "time_high_ns", r.timing ? r.timing->interval_ns : std::nullopt);
  row.text("significant", r.timing ? fmt::format("{}", r.timing->significant) : "");
  row.figure("mean_ns", part(r.timing, &Timing::mean_ns));
  row.figure("median_ns", part(r.timing, &Timing::median_ns));
  row.figure("setup_ns", r.timing ? std::optional(r.setup_ns) : std::nullopt);
  row.figure("rounds", static_cast<double>(r.rounds.size()));
  row.figure("bytes", r.bytes);
  row.figure("flops", r.flops);
  row.figure("gb_per_s", per_ns(r.bytes, r.timing));
  row.figure("gflop_per_s", per_ns(r.flops, r.timing));
  row.figure("fraction_of_limit", r.fraction_of_limit);
  row.figure("max_error", part(r.check, &Check::max_error));
  row.figure("error_bound", part(r.check, &Check::bound));
  row.text("error_unit", r.check ? r.check->unit : "");
  row.text("ratio_to", r.ratio ? r.ratio->to : "");
  row.figure("ratio", part(r.ratio, &Ratio::value));
  row.interval("ratio_low", "ratio_high", r.ratio ? r.ratio->interval : std::nullopt);
  row.text("verdict", r.ratio ? name_of(r.ratio->verdict) : "");
  row.text("op", r.op);
  row.text("dtype", name_of(r.dtype));
  row.text("device", name_of(r.device));
  row.text("pass", name_of(r.pass));
  row.text("params", params_text(r.params));
  row.text("tags", joined(r.tags, ","));
  row.text("calls", r.calls ? std::to_string(*r.calls) : "");
  row.text("machine", context.machine);
  row.text("started", context.started);
  row.text("source", r.source);
  row.text("note", r.note);
  row.text("reason", r.reason);
  row.figure("host_time_ns", r.timing ? r.timing->breakdown.host_ns : std::nullopt);
  row.figure("break_even_calls", r.break_even_calls);
  row.text("phases_ns", r.timing ? phases_text(r.timing->breakdown.phases) : "");
  const std::optional<Change>& change = r.baseline;
  row.text("baseline", change ? change->to : "");
  row.figure("baseline_time_ns", change ? change->was_ns : std::nullopt);
  row.figure("baseline_ratio", change ? change->ratio : std::nullopt);
  row.interval("baseline_ratio_low", "baseline_ratio_high",
               change ? change->interval : std::nullopt);
  row.text("baseline_verdict", change ? name_of(change->verdict) : "");
  row.text("baseline_trips", change ? fmt::format("{}", change->trips) : "");
  row.figure("scratch_bytes", r.scratch_bytes);
  row.figure("allocations", r.allocations);
  const bool has_calls = r.timing && r.timing->consecutive_calls > 0;
  row.text("consecutive_calls", has_calls ? std::to_string(r.timing->consecutive_calls) : "");
  std::vector<std::string> reasons;
  for (const Finding* one : findings) reasons.push_back(name_of(one->kind) + ": " + one->message);
  row.text("findings", joined(reasons, " | "));
  row.text("threads", std::to_string(plot::parts_of(r).threads));
  row.figure("kernel_time_ns", r.kernel_time_ns);
  const double clock = r.timing ? r.timing->breakdown.clock_mhz : 0;
  row.figure("sm_clock_mhz", clock > 0 ? std::optional(clock) : std::nullopt);
  for (const auto& [name, title] : axes) {
    const auto found = r.params.find(name);
    row.value(title.c_str(), found == r.params.end() ? nullptr : &found->second);
  }
  return row;
}

/// Spreadsheets and databases ignore letter case in titles, so `Rounds` is taken too.
AxisColumns axis_columns(const Results& results) {
  AxisColumns axes;
  for (const Result& r : results.results) {
    for (const auto& param : r.params) axes.try_emplace(param.first);
  }
  const std::vector<const char*> fixed = row_of({}, {}, {}, {}).title_list();
  std::set<std::string> taken{""};
  for (auto& [name, title] : axes) {
    std::string raw = name;
    while (std::ranges::count(fixed, lower(raw)) > 0 || !taken.insert(csv_cell(raw)).second) {
      raw.insert(0, "params.");
    }
    title = csv_cell(raw);
  }
  return axes;
}

/// Scripts join on the name and filter on the tag, so the flags go with the back end.
CsvRow pytorch_row_of(const Result& r, const std::string& name) {
  CsvRow row;
  row.text("Benchmarking Framework", backend_with_marks(r));
  row.text("Benchmarking Module Name", r.op);
  row.text("Case Name", name);
  row.text("tag", joined(r.tags, "_"));
  row.text("run_backward", r.pass == Pass::backward ? "True" : "False");
  row.figure("Execution Time", r.timing ? std::optional(r.timing->time_ns / 1e3) : std::nullopt);
  row.figure("Peak Memory (KB)", r.scratch_bytes
                                     ? std::optional(static_cast<double>(*r.scratch_bytes) / 1024)
                                     : std::nullopt);
  row.figure("Memory Bandwidth (GB/s)", per_ns(r.bytes, r.timing));
  return row;
}

}  // namespace

std::string csv_cell(const std::string& raw) {
  std::string safe = defused(printable(raw));
  if (safe.find_first_of(",;\"") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char c : safe) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void write_csv(std::ostream& out, const Results& results) {
  const AxisColumns axes = axis_columns(results);
  out << row_of({}, {}, {}, axes).titles();
  const PlacedFindings placed(results);
  PlacedFindings::Findings others = placed.others();
  for (const Result& result : results.results) {
    PlacedFindings::Findings findings = placed.of(result);
    std::ranges::copy(std::exchange(others, {}), std::back_inserter(findings));
    out << row_of(result, results.contexts.at(result.context), findings, axes).cells();
  }
}

void write_pytorch_csv(std::ostream& out, const Results& results) {
  out << pytorch_row_of({}, "").titles();
  const PlacedFindings findings(results);
  for (const auto& [r, name] : named_entries(results)) {
    // An empty time fails PyTorch's own check, where an absent row would pass it.
    const bool shown = r->status != Status::skipped || !findings.of(*r).empty();
    if (shown) out << pytorch_row_of(*r, name).cells();
  }
}

}  // namespace opbench::engine
