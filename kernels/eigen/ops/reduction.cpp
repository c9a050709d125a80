// Reductions and the running sum, forward. reduction_backward.cpp has their gradients.
#include "kernels/eigen/ops/reduction.hpp"

#include "kernels/common/dtypes.hpp"
#include "kernels/eigen/ops/families.hpp"

namespace opbench::eigen {
namespace reducer {
namespace {

template <class Combine>
Kernel fold(const Problem& problem, Grouping grouping) {
  return kernel_for<true>(
      problem, std::move(grouping),
      []<class R>(Tile<R>& tile) { tile.write(y_slot, tile.template fold<Combine>(x_slot)); },
      streaming);
}

Kernel mean(const Problem& problem, Grouping grouping) {
  const std::int64_t n = grouping.members.count();
  return kernel_for(
      problem, std::move(grouping), [n](auto& tile) { tile.write(y_slot, mean_of(tile, n)); },
      streaming);
}

Kernel var(const Problem& problem, Grouping grouping) {
  const std::int64_t n = grouping.members.count();
  const double degrees_of_freedom =
      static_cast<double>(n) - problem.attribute<double>("correction");
  return kernel_for(problem, std::move(grouping), [=]<class R>(Tile<R>& tile) {
    const auto divide = [=](Packet<R> squares) {
      return squares / static_cast<R>(degrees_of_freedom);
    };
    tile.write(y_slot, tile.derive(divide, squares_about(tile, mean_of(tile, n))));
  });
}

template <class R>
R* norm_of(Tile<R>& tile, R p) {
  using P = Packet<R>;
  constexpr auto x = slots(x_slot);
  const auto size = [](P a) { return abs(a); };
  if (p == infinity<P>) return tile.template fold<Greatest>(x, size);
  if (p == -infinity<P>) return tile.template fold<Least>(x, size);
  if (p == 1) return tile.template fold<Sum>(x, size);
  if (p == 0) return tile.template fold<Sum>(x, [](P a) { return a == 0 ? P{} : all<P>(1); });
  if (p == 2) {
    return tile.derive([](P sum) { return sqrt(sum); },
                       tile.template fold<Sum>(x, [](P a) { return a * a; }));
  }
  return tile.derive([p](P sum) { return power(sum, 1 / p); },
                     tile.template fold<Sum>(x, [p](P a) { return power(abs(a), p); }));
}

Kernel norm(const Problem& problem, Grouping grouping) {
  auto p = problem.attribute<double>("p");
  if (p != 0 && grouping.members.count() == 1) p = 1;  // Spares a power and its root.
  return kernel_for(
      problem, std::move(grouping),
      [p]<class R>(Tile<R>& tile) { tile.write(y_slot, norm_of(tile, static_cast<R>(p))); },
      streaming);
}

Kernel logsumexp(const Problem& problem, Grouping grouping) {
  return kernel_for(problem, std::move(grouping), []<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    R* peak = tile.derive([](P top) { return abs(top) == infinity<P> ? P{} : top; },
                          tile.template fold<Peak>(x_slot));
    tile.write(y_slot, tile.derive([](P sum, P top) { return log(sum) + top; },
                                   exponentials_below(tile, peak), peak));
  });
}

Kernel cumsum(const Problem& problem, Grouping grouping) {
  return kernel_for<true>(problem, std::move(grouping),
                          [](auto& tile) { tile.scan(x_slot, y_slot); });
}

}  // namespace
}  // namespace reducer

void add_reduction(Backend& backend) {
  using namespace reducer;
  for (const Unary& unary : {
           Unary{"sum", reduction_of, fold<Sum>, sum_backward, false, every_dtype},
           Unary{"mean", reduction_of, reducer::mean, sum_backward, false},
           Unary{"prod", reduction_of, fold<Product>, prod_backward, true, every_dtype},
           Unary{"amax", reduction_of, fold<Greatest>, extreme_backward, true, every_dtype},
           Unary{"amin", reduction_of, fold<Least>, extreme_backward, true, every_dtype},
           Unary{"var", reduction_of, reducer::var, var_backward, false},
           Unary{"norm", reduction_of, reducer::norm, norm_backward, true},
           Unary{"logsumexp", reduction_of, reducer::logsumexp, logsumexp_backward, true},
           Unary{"cumsum", lines_of, reducer::cumsum, cumsum_backward, false, every_dtype},
       }) {
    reducer::add(backend, unary);
  }
}

}  // namespace opbench::eigen
