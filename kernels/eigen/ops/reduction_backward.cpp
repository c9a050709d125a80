#include "kernels/eigen/ops/reduction.hpp"

namespace opbench::eigen::reducer {
namespace {

constexpr auto x_only = slots(x_slot);

template <class P>
P one_if(Signed<P> mask) {
  return mask ? all<P>(1) : P{};
}

template <class P>
P sign(P x) {
  return one_if<P>(x > 0) - one_if<P>(x < 0);
}

/// The members whose `key` is the output share the gradient, and each has its `slope`.
template <class R, class Key, class Slope>
void share_among_ties(Tile<R>& tile, Key key, Slope slope) {
  using P = Packet<R>;
  R* y = tile.read(y_slot);
  R* ties =
      tile.template fold<Sum>(x_only, [=](P x, P best) { return one_if<P>(key(x) == best); }, y);
  R* share = tile.derive([](P g, P count) { return g / count; }, tile.read(dy_slot), ties);
  const auto take = [=](P x, P best, P g) { return g * (key(x) == best ? slope(x) : P{}); };
  tile.map(x_only, dx_slot, take, y, share);
}

}  // namespace

Kernel sum_backward(const Problem& problem, Grouping grouping) {
  const std::int64_t divisor = problem.op() == "mean" ? grouping.members.count() : 1;
  return kernel_for(problem, std::move(grouping), [divisor]<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    R* g = tile.read(dy_slot);
    if (divisor != 1) g = tile.derive([=](P a) { return a / static_cast<R>(divisor); }, g);
    tile.map(slots(), dx_slot, [](P a) { return a; }, g);
  });
}

Kernel prod_backward(const Problem& problem, Grouping grouping) {
  return kernel_for(problem, std::move(grouping), []<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    const auto times = [](P a, P b) { return a * b; };
    R* y = tile.read(y_slot);
    R* g = tile.read(dy_slot);
    if (std::count(y, y + tile.count(), R{0}) == 0) {
      return tile.map(x_only, dx_slot, [](P x, P a) { return a / x; }, tile.derive(times, g, y));
    }
    // A zero's gradient is the product of the others, which the output does not tell.
    R* zeros = tile.template fold<Sum>(x_only, [](P x) { return one_if<P>(x == 0); });
    R* rest = tile.template fold<Product>(x_only, [](P x) { return x == 0 ? all<P>(1) : x; });
    const auto slope = [](P x, P count, P a) {
      return count > one_if<P>(x == 0) ? P{} : (x == 0 ? a : a / x);
    };
    tile.map(x_only, dx_slot, slope, zeros, tile.derive(times, g, rest));
  });
}

Kernel extreme_backward(const Problem& problem, Grouping grouping) {
  return kernel_for(problem, std::move(grouping), []<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    share_among_ties(tile, [](P x) { return x; }, [](P) { return all<P>(1); });
  });
}

Kernel var_backward(const Problem& problem, Grouping grouping) {
  const std::int64_t n = grouping.members.count();
  const double factor = 2 / (static_cast<double>(n) - problem.attribute<double>("correction"));
  return kernel_for(problem, std::move(grouping), [=]<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    R* g = tile.derive([=](P a) { return a * static_cast<R>(factor); }, tile.read(dy_slot));
    tile.map(x_only, dx_slot, [](P x, P mean, P a) { return (x - mean) * a; }, mean_of(tile, n), g);
  });
}

Kernel norm_backward(const Problem& problem, Grouping grouping) {
  const auto p = problem.attribute<double>("p");
  return kernel_for(problem, std::move(grouping), [p]<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    if (std::isinf(p)) {
      return share_among_ties(tile, [](P x) { return abs(x); }, [](P x) { return sign(x); });
    }
    R* g = tile.read(dy_slot);
    if (p == 1) return tile.map(x_only, dx_slot, [](P x, P a) { return a * sign(x); }, g);
    R* inverse = tile.derive([](P y) { return y == 0 ? P{} : 1 / y; }, tile.read(y_slot));
    if (p == 2)
      return tile.map(x_only, dx_slot, [](P x, P r, P a) { return x * r * a; }, inverse, g);
    const auto slope = [less = static_cast<R>(p - 1)](P x, P r, P a) {
      return a * with_sign_of(x, power(abs(x) * r, less));
    };
    tile.map(x_only, dx_slot, slope, inverse, g);
  });
}

Kernel logsumexp_backward(const Problem& problem, Grouping grouping) {
  return kernel_for(problem, std::move(grouping), []<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    tile.map(
        x_only, dx_slot, [](P x, P y, P g) { return g * exp(x - y); }, tile.read(y_slot),
        tile.read(dy_slot));
  });
}

Kernel cumsum_backward(const Problem& problem, Grouping grouping) {
  grouping.reverse_members();
  return kernel_for(problem, std::move(grouping), [](auto& tile) { tile.scan(dy_slot, dx_slot); });
}

}  // namespace opbench::eigen::reducer
