// Judges one call's outputs by the op's reference. Each function throws Fault if they are wrong.
#pragma once

#include <span>

#include "engine/registry/op.hpp"
#include "engine/verify/caller.hpp"

namespace opbench::engine {

/// The operations that one full check may spend in the reference. Past it, a sample is checked.
inline constexpr double reference_budget = 1 << 24;

/// The op's definition failed, which says nothing of the kernel.
struct ReferenceFault : Fault {
  explicit ReferenceFault(const std::string& reason) : Fault(Status::failed, reason) {}
};

/// What comparisons learn besides whether the outputs are right.
struct Tally {
  enum class Bite : std::uint8_t { unknown, never, once };

  /// By output: whether its bound has ever been under an eighth of an answer.
  std::vector<Bite> bites;
  double largest = 0;  ///< Of the last comparison's expected values.
  /// The first miss on hard values whose answer is NaN, infinite or denormal, or nearly.
  std::optional<Fault> at_edge;

  bool is_weak() const { return std::ranges::count(bites, Bite::never) > 0; }
};

struct CompareOptions {
  double budget = reference_budget;
  double most_elements = INFINITY;
  std::span<const std::int64_t> also{};  ///< For a sample to include, modulo each output's size.
  bool screened = false;                 ///< A sample also includes what the op suspects.
  bool exact_sums = false;               ///< The inputs' sums are exact.
  bool hard = false;                     ///< The inputs are hard values.
  bool excuses_edges = false;            ///< A miss at the dtype's edge only goes in the tally.
  Tally* tally = nullptr;
};

/// All of the outputs or, past the budget, the edges, a seeded sample and whatever still looks
/// poisoned.
Check compare_outputs(const Work& work, const opbench_problem& call, std::uint64_t seed,
                      const CompareOptions& options = {});

/// Only these indices, taken modulo each output's size.
void compare_elements(const Work& work, const opbench_problem& call,
                      std::span<const std::int64_t> indices);

/// Only that these elements, modulo each floating output's size, no longer hold poison.
void require_written(const Work& work, const opbench_problem& call,
                     std::span<const std::int64_t> indices);

/// For ops with several right answers.
Check validate_outputs(const Work& work, const opbench_problem& call);

/// The reference at ascending indices. A derived one must have loaded the call.
void evaluate_reference(const Work& work, const opbench_problem& call, std::size_t output,
                        std::span<const std::int64_t> indices,
                        std::vector<opbench_expected>& expected);

/// The operations in one element of an output. Outputs are taken to share the work equally.
double cost_of(const Work& work, const opbench_problem& call, std::size_t output);

/// Whether the element still holds the poison that it was given.
bool poisoned(const Tensor& tensor, std::int64_t index);

}  // namespace opbench::engine
