#include "engine/report/formats.hpp"

#include <algorithm>

#include "engine/compare/accept.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/exports.hpp"
#include "engine/report/html/html.hpp"
#include "engine/report/sections.hpp"
#include "engine/report/verdict.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

void as_table(std::ostream& out, const Results& results, const ReportOptions& options) {
  const std::vector<CaseResults> cases = by_case(results);
  Document document;
  add_heading(document, results);
  add_tables(document, results, options.screen.width);
  add_failures(document, results, options);
  add_summaries(document, results, cases, options.screen.width);
  add_changes(document, results);
  add_verdict(document, results);
  write_text(out, document, options.screen);
}

void write_baseline(std::ostream& out, const Results& results) {
  Results lean = results;
  std::ranges::for_each(lean.results, keep_what_a_gate_reads);
  write_results(out, lean);
}

/// For a writer that needs no options.
template <void (*write)(std::ostream&, const Results&)>
void plainly(std::ostream& out, const Results& results, const ReportOptions& /*options*/) {
  write(out, results);
}

constexpr std::array<Format, 10> formats{{
    {"table", ".txt", as_table},
    {"json", ".json", plainly<write_results>},
    {"baseline", "", plainly<write_baseline>},
    {"csv", ".csv", plainly<write_csv>},
    {"markdown", ".md", write_comment},
    {"html", ".html", write_html},
    {"junit", ".xml", write_junit},
    {"gbench", "", plainly<write_gbench>},
    {"pytorch-csv", "", plainly<write_pytorch_csv>},
    {"aipep", "", plainly<write_aipep>},
}};

}  // namespace

std::vector<std::string> format_choices(std::string_view Format::* key) {
  std::vector<std::string> words;
  for (const Format& format : formats) {
    if (!(format.*key).empty()) words.emplace_back(format.*key);
  }
  return words;
}

const Format& format_named(std::string_view name) {
  const std::string word = lower(name);
  const auto found = std::ranges::find_if(formats, [&](const Format& format) {
    return format.name == word || format.extension == "." + word;
  });
  if (found == formats.end())
    throw InputError(unknown("format", name, format_choices(&Format::name)));
  return *found;
}

const Format& format_of(const std::filesystem::path& file) {
  if (lower(file.filename().string()).ends_with("baseline.json")) return format_named("baseline");
  const std::string extension = lower(file.extension().string());
  const auto found = std::ranges::find(formats, std::string_view(extension), &Format::extension);
  if (!extension.empty() && found != formats.end()) return *found;
  throw InputError(fmt::format("{}: the extension names no format; end the name with one of {}",
                               file.string(), joined(format_choices(&Format::extension))));
}

void add_summaries(Document& document, const Results& results, std::span<const CaseResults> cases,
                   std::size_t width) {
  add_flag_notes(document, results);
  add_skips(document, cases);
  add_totals(document, cases);
  add_best_knobs(document, cases);
  add_geometric_means(document, cases);
  add_compile_tables(document, results, width);
  add_model_totals(document, results);
}

}  // namespace opbench::engine
