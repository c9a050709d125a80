// A whole sweep against a baseline.
#pragma once

#include "engine/compare/limit.hpp"
#include "engine/spec/select.hpp"

namespace opbench::engine {

/// A baseline, and how a sweep is held to it.
struct Baseline {
  std::string name;
  Results results;
  double max_slowdown = default_max_slowdown;
  double paired_slowdown = default_paired_slowdown;
  bool any_machine = false;
  std::vector<bool> expected{};  ///< Marks the entries that the sweep should have. Empty: all.
};

/// For a sweep that will run only a part: what it leaves out is not `missing`.
void expect_only(Baseline& baseline, const Selection& selection,
                 std::span<const std::string> backends);

/// Throws InputError if the baseline has the sweep's cases, or a shard's, only for other machines.
void require_comparable(const Baseline& baseline, const Results& sweep);

/// Throws InputError if one of the baseline's times for these cases could never be judged against.
void require_intervals(const Baseline& baseline, const Results& sweep);

/// Throws InputError if the baseline has a time for none of these cases.
void require_common_cases(const Baseline& baseline, const Results& sweep);

/// Sets `baseline` in the entries and the contexts.
void judge(Results& sweep, const Baseline& baseline);

/// Adds the entries that only the baseline has, after `judge`.
void add_missing(Results& sweep, const Baseline& baseline);

/// Judges a stored sweep afresh, and keeps what is selected of it and of what it lacks.
void judge_stored(Results& sweep, const Baseline& baseline, const Selection& selection,
                  std::span<const std::string> backends);

/// Undoes `judge` and `add_missing`, and drops the findings that went with them.
void forget_baseline(Results& sweep);

/// The entries that more rounds might clear or convict. It leaves the sweep with no verdicts.
std::vector<std::size_t> suspects_of(Results& sweep, const Baseline& baseline);

/// The same between back ends, or of each against its older build. Only a pair that was cut short
/// can be one.
enum class Pairs : std::uint8_t { of_backends, of_builds };
std::vector<std::size_t> suspect_pairs(const Results& sweep, double max_slowdown,
                                       Pairs kind = Pairs::of_backends);

inline bool trips(const Result& result) { return result.baseline && result.baseline->trips; }

/// The entries that have a verdict: those that trip, then by falling ratio.
std::vector<const Result*> worst_first(const Results& sweep);

}  // namespace opbench::engine
