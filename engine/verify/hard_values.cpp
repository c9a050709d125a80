// The calls on hard values, and what a miss among them means.
#include <fmt/format.h>

#include <opbench/element.hpp>

#include "engine/verify/checker.hpp"
#include "engine/verify/derived.hpp"
#include "engine/verify/rehearsal.hpp"

namespace opbench::engine {
namespace {

/// A pattern's values repeat, so a sample sees them all.
constexpr CompareOptions on_a_pattern{.budget = 1 << 20, .most_elements = 1 << 13, .hard = true};
/// Where one element of the reference costs as much as all, the patterns share this many
/// operations.
constexpr double most_operations = 1 << 30;
constexpr std::int64_t fewest_patterns = 2;
constexpr int core_exponent = 24;

/// Whether a plugin's reference gets through a kind of pattern, which is rehearsed once.
bool survives(const Work& work, const Pattern& pattern, const std::function<void()>& judge) {
  constexpr unsigned patience_s = 20;
  static std::map<std::tuple<std::string, DType, Pass, std::string>, bool> known;
  const Signature& signature = work.signature;
  const std::string kind = pattern.name.substr(0, pattern.name.find(" ("));
  const auto [found, fresh] =
      known.try_emplace({signature.op, signature.dtype, signature.pass, kind});
  if (fresh) found->second = rehearse(judge, patience_s).empty();
  return found->second;
}

Range magnitudes_of(Extreme extreme, int exponent) {
  if (extreme == Extreme::special) return core_magnitudes;
  if (extreme == Extreme::tiny) return {std::ldexp(1.0, -exponent), core_magnitudes.low};
  return {core_magnitudes.high, std::ldexp(1.0, exponent)};
}

std::span<const Patterns::Recipe* const> recipes_of(Extreme extreme) {
  if (extreme == Extreme::special) return Patterns::special();
  return extreme == Extreme::tiny ? Patterns::tiny() : Patterns::huge();
}

Fault on(const Pattern& pattern, const Fault& fault) {
  Fault told = fault.after("on " + pattern.name);
  if (told.status == Status::skipped) told.status = Status::failed;
  if (told.check) told.check->pattern = pattern.name;
  return told;
}

}  // namespace

std::string caveat_of(const Fault& fault) {
  if (!fault.check || !fault.check->first_bad) return fault.what();
  const BadElement& bad = *fault.check->first_bad;
  std::string text = fmt::format("{}: at index {}, ", fault.what(), bad.index);
  for (const auto& [name, value] : bad.inputs) text += fmt::format("{} is {:.9g}, ", name, value);
  return text + fmt::format("expected {:.9g}, actual {:.9g}", bad.expected, bad.actual);
}

/// Returns a wrong value, and throws anything worse.
std::optional<Fault> Checker::try_pattern(Caller& caller, const Pattern& pattern,
                                          double timeout_s) {
  try {
    buffers_->fill(pattern);
    if (!has_reference_for_next_call()) return {};
    buffers_->setup(caller);
    call_once(caller, {}, timeout_s);
    require_unharmed();
  } catch (const Fault& fault) {
    throw on(pattern, fault);
  }
  CompareOptions options = on_a_pattern;
  options.excuses_edges = !strict_;
  if (pattern.sparse) options = {.hard = true, .excuses_edges = !strict_};
  std::optional<Fault> miss;
  const bool was_at_edge = tally_.at_edge.has_value();
  try {
    // A plugin's definition need not have been written for such values, and then they prove
    // nothing.
    if (!must_rehearse() || survives(*work_, pattern, [&] { judge_outputs(options); })) {
      judge_outputs(options);
      ++patterns_;
    }
  } catch (const ReferenceFault& fault) {
    if (!work_->op->from_plugin) throw on(pattern, fault);
  } catch (const Fault& fault) {
    miss = on(pattern, fault);
  }
  if (tally_.at_edge && !was_at_edge) tally_.at_edge = on(pattern, *tally_.at_edge);
  if (!miss) buffers_->rewind();  // A wrong call stays as it is, to be dumped.
  return miss;
}

std::optional<Fault> Checker::first_miss(Caller& caller,
                                         std::span<const Patterns::Recipe* const> recipes,
                                         Range magnitudes, double timeout_s) {
  const Patterns patterns(*work_, largest_answer_);
  const double cost = work_->derived ? work_->derived->cost_ns() : work_->least_reference;
  for (const Patterns::Recipe* recipe : recipes) {
    for (int call = 0; call < patterns.calls_of(*recipe); ++call) {
      const double spent = static_cast<double>(patterns_) * cost;
      if (patterns_ >= fewest_patterns && spent > most_operations) return {};
      const auto pattern = patterns.make(*recipe, random_.next(), magnitudes);
      if (!pattern) break;
      if (auto miss = try_pattern(caller, *pattern, timeout_s)) return miss;
    }
  }
  return {};
}

void Checker::try_patterns(Caller& caller, std::span<const Patterns::Recipe* const> recipes,
                           Range magnitudes) {
  if (const auto miss = first_miss(caller, recipes, magnitudes, INFINITY)) throw Fault(*miss);
}

/// By bisection, the largest exponent to which the kernel is right.
int Checker::last_right_exponent(Caller& caller, Extreme extreme, double timeout_s) {
  int right = core_exponent;
  for (int wrong = format_of(f64).max_exponent; wrong - right > 1;) {
    const int middle = (right + wrong) / 2;
    const bool missed =
        first_miss(caller, recipes_of(extreme), magnitudes_of(extreme, middle), timeout_s)
            .has_value();
    if (missed) buffers_->rewind();
    (missed ? wrong : right) = middle;
  }
  // A miss that is rare may not come again, even at the end of the dtype's range.
  const int last = format_of(work_->signature.dtype).max_exponent - 2;
  return std::min(right, std::max(last, core_exponent));
}

bool Checker::try_extreme(Caller& caller, Extreme extreme, Check& check) {
  if (!work_->has_answers()) return true;
  const Range magnitudes = magnitudes_of(extreme, format_of(f64).max_exponent);
  if (strict_) {
    try_patterns(caller, recipes_of(extreme), magnitudes);
    check.patterns = patterns_;
    return true;
  }
  const char* word = extreme == Extreme::special ? flag::finite_only : flag::limited_range;
  // A loop that counts up to its input would not end, and denormals may be a hundred times as slow.
  const double timeout_s = 2 + (200 * call_ns_ / 1e9);
  int exponent = core_exponent;
  bool sound = true;
  std::optional<Fault> miss;
  try {
    miss = first_miss(caller, recipes_of(extreme), magnitudes, timeout_s);
    if (miss) buffers_->rewind();
    if (miss && extreme != Extreme::special)
      exponent = last_right_exponent(caller, extreme, timeout_s);
  } catch (const Fault& fault) {
    if (fault.status == Status::wrong) throw;  // No input excuses a touch of other memory.
    miss = fault;
    sound = false;
  }
  check.patterns = std::max(check.patterns, patterns_);
  if (tally_.at_edge) check.caveats.emplace(flag::finite_only, caveat_of(*tally_.at_edge));
  if (!miss) return true;
  check.caveats.emplace(word, caveat_of(*miss));
  if (extreme == Extreme::special) return sound;
  Range& range = check.range ? *check.range : check.range.emplace(Range{0, HUGE_VAL});
  (extreme == Extreme::huge ? range.high : range.low) =
      std::ldexp(1.0, extreme == Extreme::huge ? exponent : -exponent);
  return sound;
}

}  // namespace opbench::engine
