// The optimisers' tensors, and the constants of one step.
#pragma once

#include <cmath>
#include <opbench/views.hpp>

namespace opbench {

/// The outputs are the parameters and then each list of state, and the last inputs are the
/// gradients. Parameter k's tensors share one dense layout.
struct OptimizerLists {
  explicit OptimizerLists(const Problem& problem) {
    while (tensors < problem.input_count() && problem.input(tensors).argument() == 0) ++tensors;
    updated = problem.output_count() / tensors;
    first_gradient = problem.input_count() - tensors;
  }

  std::size_t tensors = 0;  ///< In each list.
  std::size_t updated;      ///< Lists, the parameters among them.
  std::size_t first_gradient;
};

/// m = beta1 m + to_first g, v = beta2 v + to_second g^2, and p = decay p - rate m / (sqrt(v) +
/// eps). `rate` and `eps` hold the bias corrections.
template <class Real>
struct AdamStep {
  explicit AdamStep(const Problem& problem) {
    const auto value = [&](const char* name) -> long double {
      return problem.attribute<double>(name);
    };
    const long double root = std::sqrt(1 - std::pow(value("beta2"), value("step")));
    beta1 = static_cast<Real>(value("beta1"));
    beta2 = static_cast<Real>(value("beta2"));
    to_first =
        static_cast<Real>((problem.attribute<bool>("maximize") ? -1 : 1) * (1 - value("beta1")));
    to_second = static_cast<Real>(1 - value("beta2"));
    decay = static_cast<Real>(1 - (value("lr") * value("weight_decay")));
    rate = static_cast<Real>(value("lr") * root / (1 - std::pow(value("beta1"), value("step"))));
    eps = static_cast<Real>(value("eps") * root);
  }

  Real beta1, beta2, to_first, to_second, decay, rate, eps;
};

/// d = sign g + weight_decay p. With a buffer, b = momentum b + to_buffer d, and d becomes b or,
/// for Nesterov's method, d + momentum b. Then p = p - rate d.
template <class Real>
struct SgdStep {
  explicit SgdStep(const Problem& problem)
      : sign(problem.attribute<bool>("maximize") ? -1 : 1),
        weight_decay(problem.attribute<Real>("weight_decay")),
        momentum(problem.attribute<Real>("momentum")),
        to_buffer(momentum == 0 ? 1
                                : static_cast<Real>(1 - problem.attribute<double>("dampening"))),
        rate(problem.attribute<Real>("lr")),
        nesterov(problem.attribute<bool>("nesterov")) {}

  Real sign, weight_decay, momentum, to_buffer, rate;
  bool nesterov;
};

}  // namespace opbench
