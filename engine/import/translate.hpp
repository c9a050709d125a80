// One call of an operator as a case.
#pragma once

#include "engine/import/inputs.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine::traces {

inline constexpr const char* not_an_operator = "what is around operators, and is none itself";

/// A case without an `op` is one of `LIBRARY::NAME`. Its `args` hold only what a spec must state.
struct Translation {
  std::optional<Case> as_case{};
  std::string obstacle{};  ///< Why there is no case; empty if there is no work.
  Assumptions assumptions{};
};

/// The arguments' lists have their tensors and dtypes, if those can be known. `prompts` is as
/// `Trace::prompts_of` gives it.
Translation translate(const Call& call, const Arguments& arguments, std::int64_t prompts,
                      const Ops& ops);

/// No case if the op refuses it.
Translation case_of(Reading reading, const Ops& ops);

/// A spec's name for an operator outside ATen; "" if the event can be none.
std::string custom_name(const Call& call);

/// Empty if the case's op refuses it.
std::optional<Work> plan_of(Case c);

}  // namespace opbench::engine::traces
