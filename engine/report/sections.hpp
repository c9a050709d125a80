// The parts of a report. Each adds nothing if it has nothing to say.
#pragma once

#include <span>

#include "engine/report/formats.hpp"

namespace opbench::engine {

// formats.cpp: all that follows the tables and the failures.
void add_summaries(Document& document, const Results& results, std::span<const CaseResults> cases,
                   std::size_t width);

// tables.cpp, knobs.cpp and means.cpp
void add_tables(Document& document, const Results& results, std::size_t width);
void add_best_knobs(Document& document, std::span<const CaseResults> cases);
void add_geometric_means(Document& document, std::span<const CaseResults> cases);

// changes.cpp: what a baseline has to say, worst first, without the cases that held still.
void add_changes(Document& document, const Results& results);

// model.cpp: cases weighted by their `calls`, and only how that compares with the baseline.
void add_model_totals(Document& document, const Results& results);
void add_model_changes(Document& document, const Results& results);

// compile.cpp
void add_compile_tables(Document& document, const Results& results, std::size_t width);

// kernels.cpp: what `opbench check` tried of each kernel.
void add_kernel_table(Document& document, const Results& results);

// rerun.cpp
std::string rerun_command(const Result& r, const Context& context, const ReportOptions& options);

// notes.cpp
/// "2026-12-31T19:00:00Z" reads "2026-12-31 19:00 UTC".
std::string readable_time(const std::string& iso);
/// The result must have a first bad element.
std::string mismatch_text(const Result& r);
/// It must have modes.
std::string modes_text(const Timing& timing);
/// Of a flag, with code between backticks.
std::string_view meaning_of(const std::string& word);
void add_heading(Document& document, const Results& results);
void add_failures(Document& document, const Results& results, const ReportOptions& options);
void add_flag_notes(Document& document, const Results& results);
void add_skips(Document& document, std::span<const CaseResults> cases);
void add_totals(Document& document, std::span<const CaseResults> cases);

}  // namespace opbench::engine
