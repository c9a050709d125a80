// What a module says of a case whose op has no definition in opbench's own process.
#pragma once

#include "engine/registry/problem.hpp"

namespace opbench::engine {

/// `opbench_survey` explains these.
struct InputUse {
  bool written = false;
  double low = 0;
  double high = 0;
  bool no_grad = false;
  int masked_dim = -1;  ///< Along which -inf hides elements, if it does.
};

struct Survey {
  std::vector<InputUse> inputs{};
  bool data_dependent = false;
  bool elementwise = false;
  double flops = 0;  ///< These two are as in `opbench_plan`, of the forward pass.
  std::int64_t sum_terms = 0;
  std::string no_reference{};  ///< Why its results cannot be checked, if they cannot.
};

}  // namespace opbench::engine
