// When, and on which inputs, a kernel is checked. Each method throws Fault if it is wrong.
#pragma once

#include <chrono>

#include "engine/core/random.hpp"
#include "engine/verify/buffers.hpp"
#include "engine/verify/compare.hpp"

namespace opbench::engine {

/// Values beyond the usual range, on which a kernel may fail and be only flagged, unless the
/// checker is strict.
enum class Extreme : std::uint8_t { huge, tiny, special };

class Checker {
 public:
  struct Single {
    Check check;
    double elapsed_ns = 0;
  };

  /// With one wrong call in ten, this many hold one 199 times in 200.
  static constexpr int usual_repeats = 52;

  Checker(const Work& work, Buffers& buffers, std::uint64_t seed, bool strict = false);

  /// The full check on a kernel's first call. A random op's needs several.
  Single first_call(Caller& caller);

  /// That, then the tests of a GPU's stream, the probes that the op asks for, and the hard values
  /// that every kernel must take. It and the next three leave the inputs in any state.
  Check before_timing(Caller& caller);

  /// Compares each of many calls with an earlier one on the same inputs, and judges any that
  /// differ. It stops early once `patience` is spent.
  void find_races(Caller& caller, int calls, std::chrono::duration<double> patience, Check& check);

  /// A wrong value adds a caveat to the check. A crash or a hang adds one too, but the result is
  /// then false: the caller and the buffers are of no more use.
  bool try_extreme(Caller& caller, Extreme extreme, Check& check);

  /// The tolerance under which a kernel that fell short passes, if there is one that still means
  /// something. Throws Fault if the kernel turns out to have a graver fault, such as a NaN.
  std::optional<Tolerance> admitting(Caller& caller, Shortfall shortfall,
                                     bool on_hard_values) const;

  /// What the first of the checks in `before_timing` took, reference and all.
  std::chrono::duration<double> first_check() const { return first_check_; }
  /// What spot checks have spent in a derived reference. It must not shorten the timer's runs.
  std::chrono::duration<double> time_aside() const { return time_aside_; }
  /// Whether some output's bound has admitted an error of an eighth in every call so far.
  bool is_weak() const;

  /// Times batches of calls. Just before the last, which must be a single call, a few inputs
  /// change or a few outputs are poisoned; those are verified.
  std::vector<double> spot(Caller& caller, std::vector<std::int64_t> batches);

  /// Finds kernels that are right in every value, but whose timed calls don't do the work. Returns
  /// whether an honest one gains from seeing the same input again, so that inputs must rotate.
  /// `time_ns` is what a call took when it was timed.
  bool find_shortcuts(Caller& caller, double time_ns);

  /// The full check again, on other inputs.
  Check after_timing(Caller& caller, double time_ns);

 private:
  struct Changes {
    std::vector<std::int64_t> indices;
    std::vector<Poke> pokes;
  };

  Oracle oracle() const { return work_->oracle; }
  /// A plugin's reference in this process may crash it.
  bool must_rehearse() const { return work_->op->from_plugin && !work_->derived; }
  bool has_reference_for_next_call();
  bool affords_spot_check();
  Changes change_inputs(std::uint64_t call, int count, Buffers::Which which = Buffers::Which::all);
  Changes poison_outputs(std::uint64_t call);
  std::vector<double> spot(Caller& caller, std::vector<std::int64_t> batches, bool poison);
  double call_once(Caller& caller, std::vector<Poke> pokes = {}, double timeout_s = INFINITY);
  Single check_random(Caller& caller);
  void watch_stream(Caller& caller);
  void require_unharmed();
  Check judge_outputs(CompareOptions options);
  std::optional<Fault> try_pattern(Caller& caller, const Pattern& pattern, double timeout_s);
  std::optional<Fault> first_miss(Caller& caller, std::span<const Patterns::Recipe* const> recipes,
                                  Range magnitudes, double timeout_s);
  void try_patterns(Caller& caller, std::span<const Patterns::Recipe* const> recipes,
                    Range magnitudes);
  int last_right_exponent(Caller& caller, Extreme extreme, double timeout_s);
  CompareOptions on_a_probe(CompareOptions options) const;
  void probe_sums(Caller& caller);
  void probe_spikes(Caller& caller);
  void require_new_draws(Caller& caller);
  void expose_memory(Caller& caller);
  void expose_collect(Caller& caller);
  bool gains_from_repeats(Caller& caller, double time_ns);

  const Work* work_;
  Buffers* buffers_;
  std::uint64_t seed_;
  bool strict_;
  Random random_;
  Tally tally_;
  std::chrono::duration<double> first_check_{};
  std::chrono::duration<double> time_aside_{};
  double call_ns_ = 0;         ///< Of the first call.
  double largest_answer_ = 0;  ///< Likewise.
  std::int64_t patterns_ = 0;
  std::int64_t elements_ = 1;  ///< In the largest tensor.
};

/// A fault's reason and its bad element, on one line.
std::string caveat_of(const Fault& fault);

}  // namespace opbench::engine
