// The formats that results can be written in.
#pragma once

#include <filesystem>

#include "engine/report/document.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

struct Trends;

/// What a report cannot learn from the results.
struct ReportOptions {
  Screen screen{};
  /// For each context, the arguments that give `opbench run` its cases. Without any, a command to
  /// rerun a case names the case's own spec.
  std::vector<std::vector<std::string>> origins{};
  const Trends* trends = nullptr;  ///< From a history, if one was named.
};

struct Format {
  std::string_view name;
  std::string_view extension;  ///< Empty if only `--format` chooses it.
  void (*write)(std::ostream& out, const Results& results, const ReportOptions& options);
};

/// These ignore letter case, and throw InputError with the choices.
const Format& format_named(std::string_view name);
const Format& format_of(const std::filesystem::path& file);

/// The formats' names, or their extensions.
std::vector<std::string> format_choices(std::string_view Format::* key);

void write_junit(std::ostream& out, const Results& results, const ReportOptions& options);
/// Markdown that fits a comment on a pull request.
void write_comment(std::ostream& out, const Results& results, const ReportOptions& options);

/// What `compare` writes in place of the table and the result file: every verdict, worst first.
void write_comparison_text(std::ostream& out, const Results& results, const ReportOptions& options);
void write_comparison_json(std::ostream& out, const Results& results, const ReportOptions& options);

}  // namespace opbench::engine
