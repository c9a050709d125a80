// Hard values: patterns that follow from an op's domain, and that its usual inputs never show.
#pragma once

#include <span>

#include "engine/registry/op.hpp"

namespace opbench::engine {

/// The inputs of one call.
struct Pattern {
  std::string name;
  std::vector<Fill> fills;  ///< One for each input.
  std::uint64_t seed = 0;
  bool masked = false;    ///< The inputs that take masks get them, over their fills.
  bool sparse = false;    ///< A sample could miss all of the elements that matter.
  bool arbitrary = true;  ///< As `arbitrary_values` in `opbench_problem`.
};

/// The magnitudes, 0 aside, at which every kernel must be right.
inline constexpr Range core_magnitudes{0x1p-24, 0x1p24};

inline bool takes_masks(const std::optional<opbench_domain>& domain) {
  return domain && (domain->flags & OPBENCH_DOMAIN_MASKS) != 0;
}

/// Makes one case's patterns, inside its tolerance's domain.
class Patterns {
 public:
  struct Recipe;

  /// The most telling come first.
  static std::span<const Recipe* const> core();
  /// Above and below the core magnitudes.
  static std::span<const Recipe* const> huge();
  static std::span<const Recipe* const> tiny();
  /// NaN, infinities and denormals.
  static std::span<const Recipe* const> special();
  /// The usual values in a short cycle, which is as quick to write as a copy.
  static const Recipe& cycled();

  /// `largest_answer` is of a call on the usual inputs.
  Patterns(const Work& work, double largest_answer);

  /// How many calls it takes for the recipe to show its variety, on these shapes.
  int calls_of(const Recipe& recipe) const;
  /// Nothing, if no input's domain has such values among these magnitudes.
  std::optional<Pattern> make(const Recipe& recipe, std::uint64_t seed,
                              Range magnitudes = core_magnitudes) const;
  /// Whether an input may hold this value.
  bool admits(std::size_t input, double value) const;

 private:
  bool applies(const Recipe& recipe, std::size_t input) const;

  const Work* work_;
  std::vector<Fill> usual_;
  bool stated_ = false;  ///< Some of those are the spec's.
  std::vector<std::optional<opbench_domain>> domains_;
  std::size_t subject_ = 0;  ///< The input that holds the op's data, as against its parameters.
  double largest_answer_;
};

}  // namespace opbench::engine
