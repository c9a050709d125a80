// An entry's figures as the cells of a table. Each is empty where the entry has no such figure.
#pragma once

#include "engine/report/sections.hpp"

namespace opbench::engine {

Span time_cell(const Result& r);
Span host_cell(const Result& r);
Span spread_cell(const Result& r);
/// An entry has one of these two.
Span bandwidth_cell(const Result& r);
Span arithmetic_cell(const Result& r);
Span limit_cell(const Result& r);
Span scratch_cell(const Result& r);
Span allocations_cell(const Result& r);
Span error_cell(const Result& r);
/// "1.052", "0.948"
std::string factor_text(double x);
std::string factors_text(const Interval& interval);

Span ratio_cell(const Result& r);
Span ratio_interval_cell(const Result& r);
Span verdict_cell(const Result& r);
Span plain_status_cell(const Result& r);
/// The verdict if there is one, else the status; then the flags.
Span outcome_cell(const Result& r);

/// After a comma. The first tone that is not plain wins.
void append(Span& cell, const Span& more);

/// What tells rows apart, besides their ids.
struct Variety {
  bool backends = false;
  bool sweeps = false;

  Span sweep_cell(const Result& r) const { return {sweeps ? std::to_string(r.context + 1) : ""}; }
};

/// For the cases that ran on several back ends.
void add_paired_tables(Document& document, std::span<const CaseResults> cases,
                       const Variety& variety, std::size_t width);

}  // namespace opbench::engine
