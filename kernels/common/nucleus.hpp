// The settings of `top_p_sample`, on any device.
#pragma once

#include "kernels/common/tensors.hpp"

namespace opbench {

struct Nucleus {
  static constexpr DTypes dtypes = f16 | bf16 | f32;

  explicit Nucleus(const Problem& problem)
      : vocabulary(from_end(problem.input(0), 1)),
        top_k(problem.attribute<std::int64_t>("top_k")),
        top_p(problem.attribute<double>("top_p")),
        temperature(problem.attribute<double>("temperature")) {
    if (top_k == 0 || top_k > vocabulary) top_k = vocabulary;
  }

  std::int64_t vocabulary;
  std::int64_t top_k;  ///< The whole vocabulary, if there is no limit.
  double top_p;
  double temperature;
};

}  // namespace opbench
