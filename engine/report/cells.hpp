// A result's figures as the cells of a table. Each is empty where the result has no such figure.
#pragma once

#include "engine/report/document.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// One back end to a case; several, each with columns of its own; or several, each with a row.
enum class Arrangement : std::uint8_t { alone, side_by_side, stacked };

/// The time under this title, and the figures that follow it.
void add_figure_columns(Table& table, const std::string& title, Arrangement arrangement);
void add_figure_cells(Row& row, const Result& r);

/// Whether its rate is in GFLOP/s rather than GB/s.
inline bool is_arithmetic(const Result& r) { return r.flops > r.bytes; }

/// "1.052", "0.948"
std::string factor_text(double x);
std::string factors_text(const Interval& interval);
/// "41%", "<1%"
std::string percent_text(double share);

Span time_cell(const Result& r);
Span error_cell(const Result& r);
Span ratio_cell(const Result& r);
Span ratio_interval_cell(const Result& r);
Span status_cell(const Result& r);
/// `mark` is that of a footnote.
Span verdict_cell(const Result& r, const std::string& mark);
/// The verdict if there is one, else the status; then the flags.
Span outcome_cell(const Result& r, const std::string& mark = "");

/// After a comma. The first tone that is not plain wins.
void append(Span& cell, const Span& more);

}  // namespace opbench::engine
