// softmax and log_softmax.

#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/reducer.hpp"

namespace opbench::eigen {
namespace reducer {
namespace {

Kernel softmax(const Problem& problem, Grouping grouping) {
  return kernel_for(problem, std::move(grouping), []<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    const auto inverse = [](P sum) { return 1 / sum; };
    R* peak = tile.template fold<Peak>(x_slot);
    const auto keep_and_add = [](P x, P top) {
      const P e = exp(x - top);
      return several(e, e);
    };
    R* sum = tile.template traverse<Sum>(slots(x_slot), slots(y_slot), keep_and_add, peak);
    tile.map(slots(y_slot), y_slot, [](P e, P r) { return e * r; }, tile.derive(inverse, sum));
  });
}

Kernel softmax_backward(const Problem& problem, Grouping grouping) {
  return kernel_for(problem, std::move(grouping), []<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    constexpr auto both = slots(y_slot, dy_slot);
    tile.map(
        both, dx_slot, [](P y, P g, P pull) { return y * (g - pull); },
        tile.template fold<Sum>(both, [](P y, P g) { return y * g; }));
  });
}

Kernel log_softmax(const Problem& problem, Grouping grouping) {
  return kernel_for(problem, std::move(grouping), []<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    R* peak = tile.template fold<Peak>(x_slot);
    // Added together, a large peak would swallow the logarithm.
    tile.map(
        slots(x_slot), y_slot, [](P x, P top, P log_sum) { return x - top - log_sum; }, peak,
        tile.derive([](P sum) { return log(sum); }, exponentials_below(tile, peak)));
  });
}

Kernel log_softmax_backward(const Problem& problem, Grouping grouping) {
  return kernel_for(problem, std::move(grouping), []<class R>(Tile<R>& tile) {
    using P = Packet<R>;
    tile.map(
        slots(y_slot, dy_slot), dx_slot, [](P y, P g, P pull) { return g - (exp(y) * pull); },
        tile.template fold<Sum>(dy_slot));
  });
}

}  // namespace
}  // namespace reducer

void add_softmax(Backend& backend) {
  using namespace reducer;
  reducer::add(backend, {"softmax", lines_of, reducer::softmax, softmax_backward, true});
  reducer::add(backend, {"log_softmax", lines_of, log_softmax, log_softmax_backward, true});
  add_cross_entropy(backend);
}

}  // namespace opbench::eigen
