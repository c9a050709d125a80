// Learns from its function what an op's `plan` would have said of a case.
#pragma once

#include "engine/run/evaluator.hpp"

namespace opbench::engine {

struct Derivation {
  Work work;
  std::vector<bool> meaningful{};  ///< By output: it is not left uninitialised.
};

/// Adds what the survey found of the inputs. A spec's own fill stands.
void take_survey(Work& work, const Case& c, const Survey& survey);

/// Gives surveyed work its outputs and an oracle, or else a `no_reference`. Throws Fault or
/// Unsupported if a Python op cannot take the case. A foreign op's kernels may still be able to.
Derivation derive(Work work, const Case& c, Evaluator& evaluator);

/// The work, with a reference if it can have one.
Work with_reference(const Derivation& derivation, Evaluator& evaluator);

}  // namespace opbench::engine
