// The report as a comment on a pull request: the verdict and what went wrong, then the rest,
// folded.
#include <algorithm>
#include <sstream>

#include "engine/core/text.hpp"
#include "engine/report/cells.hpp"
#include "engine/report/sections.hpp"
#include "engine/report/verdict.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

/// GitHub refuses a comment of over 65,536 characters. The rest is for what a bot adds.
constexpr std::size_t most_bytes = 64'000;
constexpr std::size_t most_lines = most_bytes / 8;
constexpr std::size_t longest_text = 1000;
constexpr std::size_t most_rows_unfolded = 20;
constexpr std::size_t page_width = 140;

// ---- The headline ----

/// What a reader should know of a sweep that passed.
void count_remarks(std::map<std::string, std::size_t>& remarks, const Result& r) {
  for (const Verdict verdict : {Verdict::slower, Verdict::faster, Verdict::inconclusive}) {
    if ((r.ratio && r.ratio->verdict == verdict) ||
        (r.baseline && r.baseline->verdict == verdict)) {
      ++remarks[name_of(verdict)];
    }
  }
  for (const char* word : {flag::unchecked, flag::untimed, flag::relaxed, flag::beyond_limit,
                           flag::weak, flag::limited_range}) {
    if (r.status == Status::ok && r.flags.contains(word)) ++remarks[word];
  }
  if (!ran(r)) ++remarks[name_of(r.status)];
}

std::string headline_of(const Results& results) {
  const auto is_gap = [](const Finding& one) { return one.kind == FindingKind::incomplete; };
  if (!std::ranges::all_of(results.findings, is_gap))
    return "failed: " + findings_text(results.findings);
  std::map<std::string, std::size_t> remarks;
  for (const Result& r : results.results) count_remarks(remarks, r);
  const auto passed = std::ranges::count(results.results, Status::ok, timed_status);
  const char* done = std::ranges::all_of(results.contexts, &Context::timed) ? "timed" : "checked";
  if (passed == 0 && results.findings.empty()) return fmt::format("{} nothing", done);
  return fmt::format("{}: {} {}{}{}", results.findings.empty() ? "passed" : "failed to finish",
                     passed, done, remarks.empty() ? "" : "; ",
                     counts_text({remarks.begin(), remarks.end()}));
}

/// The entries that are slower than their case's first; worst first.
void add_paired_losses(Document& document, const Results& results) {
  std::multimap<double, const Result*, std::greater<>> losses;
  for (const Result& r : results.results) {
    if (r.ratio && r.ratio->verdict == Verdict::slower) losses.emplace(r.ratio->value, &r);
  }
  using enum Align;
  Table table{{{"case"},
               {"back end"},
               {"against"},
               {"time", right},
               {"ratio", right},
               {"interval", right},
               {"verdict"}}};
  for (const auto& [ratio, r] : losses) {
    table.rows.push_back({{r->id},
                          {r->backend},
                          {r->ratio->to},
                          time_cell(*r),
                          ratio_cell(*r),
                          ratio_interval_cell(*r),
                          outcome_cell(*r)});
  }
  add_table(document, std::move(table));
}

// ---- Fitting ----

void clip(std::string& text) {
  if (text.size() > longest_text) text.replace(longest_text, std::string::npos, "…");
}

void clip(std::vector<Span>& spans) {
  for (Span& span : spans) clip(span.text);
}

void clip(Paragraph& paragraph) { clip(paragraph.spans); }

void clip(Table& table) {
  for (Column& column : table.columns) clip(column.title);
  for (Row& row : table.rows) clip(row);
}

/// Half a command may do something else than the whole.
void clip(Verbatim& verbatim) {
  for (std::string& line : verbatim.lines) {
    if (line.size() > 4 * longest_text) line = "# a line too long to show";
  }
}

struct Section {
  const char* what;
  bool leads;  ///< Its tables are worst first, and are the last to be cut.
  Document document{};
};

struct Caps {
  std::size_t lines;  ///< A section's blocks, and the rows of a table that leads.
  std::size_t rows;   ///< Those of any other table.
};

void write_rows(std::ostream& out, const Table& table, std::span<const Row> rows, bool folded,
                std::string_view noun) {
  if (rows.empty()) return;
  out << '\n';
  if (folded) out << "<details><summary>" << counted(rows.size(), noun) << "</summary>\n\n";
  write_markdown(out, {Table{table.columns, {rows.begin(), rows.end()}, table.footnote}});
  if (folded) out << "\n</details>\n";
}

/// Returns how many lines it left out.
std::size_t write_section(std::ostream& out, const Section& section, const Caps& caps) {
  std::size_t left_out = 0;
  for (std::size_t i = 0; i < section.document.size(); ++i) {
    const Table* table = std::get_if<Table>(&section.document[i]);
    if (i >= caps.lines) {
      left_out += table == nullptr ? 1 : table->rows.size();
    } else if (table == nullptr) {
      write_markdown(out << '\n', {section.document[i]});
    } else {
      const std::size_t kept = std::min(table->rows.size(), section.leads ? caps.lines : caps.rows);
      const std::size_t open = section.leads || table->rows.size() <= most_rows_unfolded
                                   ? std::min(kept, most_rows_unfolded)
                                   : 0;
      const std::span<const Row> rows(table->rows);
      write_rows(out, *table, rows.first(open), false, "");
      write_rows(out, *table, rows.subspan(open, kept - open), true,
                 open > 0 ? "more row" : "table row");
      left_out += rows.size() - kept;
    }
  }
  return left_out;
}

std::string comment_of(const std::string& headline, std::span<const Section> sections,
                       const Caps& caps) {
  std::ostringstream out;
  out << "### opbench " << headline << '\n';
  for (const Section& section : sections) {
    const std::size_t left_out = write_section(out, section, caps);
    if (left_out == 0) continue;
    out << fmt::format(
        "\n_Left out to fit a comment: {} of {}. `-o FILE.html`, `.txt` and `.csv` have no "
        "limit._\n",
        counted(left_out, "line"), section.what);
  }
  return std::move(out).str();
}

/// The largest cap that was seen to fit, or 0.
template <class Fits>
std::size_t largest(const Fits& fits_with) {
  if (fits_with(most_lines)) return most_lines;
  std::size_t low = 0;
  for (std::size_t high = most_lines; high - low > 1;) {
    const std::size_t middle = (low + high) / 2;
    (fits_with(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace

void write_comment(std::ostream& out, const Results& results, const ReportOptions& options) {
  std::vector<Section> sections;
  const auto section = [&](const char* what, bool leads) -> Document& {
    return sections.emplace_back(Section{what, leads}).document;
  };
  add_failures(section("the failures", true), results, options);
  add_findings(section("the findings", true), results);
  add_changes(section("the comparison with the baseline", true), results);
  add_paired_losses(section("the slower back ends", true), results);
  add_heading(section("the sweeps", false), results);
  add_tables(section("the results", false), results, page_width);
  add_summaries(section("the summaries", false), results, by_case(results), page_width);
  for (Section& one : sections) {
    for (Block& block : one.document) std::visit([](auto& held) { clip(held); }, block);
  }

  const std::string headline = headline_of(results);
  const auto fits_with = [&](const Caps& caps) {
    return comment_of(headline, sections, caps).size() <= most_bytes;
  };
  const std::size_t lines = largest([&](std::size_t cap) { return fits_with({cap, 0}); });
  const std::size_t rows = largest([&](std::size_t cap) { return fits_with({lines, cap}); });
  out << comment_of(headline, sections, {lines, rows});
}

}  // namespace opbench::engine
