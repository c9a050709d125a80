// Many cases' ratios as one.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine {

/// Each case is weighted by its share of the time that it is a ratio to.
struct WeightedRatio {
  std::string to;
  double value = 1;
  /// Holds whenever the cases' intervals do, however their errors go together.
  std::optional<Interval> interval{};
  Verdict verdict = Verdict::inconclusive;  ///< Else `faster` or `slower`.
  std::size_t cases = 0;                    ///< Those that it covers.
  std::size_t measured = 0;  ///< Of those, the ones with a ratio. The rest are the same kernel.
  double unchecked = 0;      ///< The share of the weight that rests on an unchecked result.
  double traced_share = 0;   ///< What its cases took of a trace's operator time; 0 if unknown.
  /// Whether it is of all of a trace's operator time, in which its cases are a part.
  bool of_trace = false;
  /// Other libraries' operators, for which a measured case only stands.
  std::set<std::string> stand_ins{};
  /// Not 0 if it rests on cases that `to` runs far slower than the trace did: by this factor.
  double over_trace = 0;
};

inline bool is_unchecked(const Result& r) { return r.flags.contains(flag::unchecked); }

/// Of a trace's operator time; 0 if unknown.
inline double share_of(const Result& r) { return r.traced ? r.traced->share : 0; }

class Weigher {
 public:
  /// `traced_ns` is a trace's whole operator time, if the ratio is to be of that.
  explicit Weigher(double traced_ns = 0) : traced_ns_(traced_ns) {}

  /// A case that took `time_ns` a call, about as surely as `like` took its own time.
  void add(const Result& like, double time_ns, double ratio, std::optional<Interval> interval,
           bool measured, bool unchecked);
  /// Adds `r` over `to`. Both are paired with the case's first timed entry, or are that entry.
  void add_paired(CaseResults c, const Result& r, const Result& to);

  std::optional<WeightedRatio> finish(const std::string& to, double precision) const;

 private:
  struct Term {
    Interval weight;
    Interval ratio;
  };

  double extreme(double Interval::* end, double mean) const;

  double traced_ns_;
  std::vector<Term> terms_;
  bool bounded_ = true;
  double weight_ = 0;
  double sum_ = 0;
  std::size_t measured_ = 0;
  double measured_weight_ = 0;
  double unchecked_weight_ = 0;
  double traced_share_ = 0;
  double slow_ns_ = 0;         ///< Of the measured cases that are far slower than in the trace.
  double slow_traced_ns_ = 0;  ///< What they took there.
  std::set<std::string> stand_ins_;
};

}  // namespace opbench::engine
