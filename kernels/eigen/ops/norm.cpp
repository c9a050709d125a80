// batch_norm, layer_norm and rms_norm. Backward keeps each group's mean and rstd.
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/column_sums.hpp"

namespace opbench::eigen {
namespace reducer {
namespace {

/// The mean, which rms_norm lacks, and rstd.
template <class R>
std::pair<R*, R*> statistics(Tile<R>& tile, const Layer& s) {
  using P = Packet<R>;
  const auto rstd = [eps = static_cast<R>(s.eps), n = static_cast<R>(s.running ? 1 : s.members)](
                        P squares) { return 1 / sqrt((squares / n) + eps); };
  if (s.running) return {tile.read(mean_slot), tile.derive(rstd, tile.read(variance_slot))};
  if (!s.centred) {
    return {nullptr,
            tile.derive(rstd, tile.template fold<Sum>(slots(x_slot), [](P x) { return x * x; }))};
  }
  R* mean = mean_of(tile, s.members);
  return {mean, tile.derive(rstd, squares_about(tile, mean))};
}

template <class R>
void normalise(Tile<R>& tile, const Layer& s) {
  using P = Packet<R>;
  const auto [mean, rstd] = statistics(tile, s);
  if (s.by_channel) {
    R* factor = tile.derive([](P r, P w) { return r * w; }, rstd, tile.read(weight_slot, 1));
    tile.map(
        slots(x_slot), y_slot, [](P x, P m, P a, P b) { return madd(x - m, a, b); }, mean, factor,
        tile.read(bias_slot));
  } else if (s.centred) {
    tile.map(
        slots(x_slot, weight_slot, bias_slot), y_slot,
        [](P x, P w, P b, P m, P r) { return madd((x - m) * r, w, b); }, mean, rstd);
  } else {
    tile.map(slots(x_slot, weight_slot), y_slot, [](P x, P w, P r) { return x * r * w; }, rstd);
  }
}

template <class R>
void channel_gradients(Tile<R>& tile, const Layer& s) {
  using P = Packet<R>;
  const auto times = [](P a, P b) { return a * b; };
  const auto [mean, rstd] =
      s.running ? statistics(tile, s) : std::pair(tile.read(mean_slot), tile.read(rstd_slot));
  R* factor = tile.derive(times, rstd, tile.read(weight_slot, 1));
  if (!s.running || tile.has(dweight_slot) || tile.has(dbias_slot)) {
    const auto [sum, dot] = tile.template fold<Sum>(
        slots(x_slot, dy_slot), [](P x, P g, P m) { return several(g, g * (x - m)); }, mean);
    R* dweight = tile.derive(times, dot, rstd);
    tile.write(dweight_slot, dweight);
    tile.write(dbias_slot, sum);
    if (!s.running && tile.has(dx_slot)) {
      const auto n = static_cast<R>(s.members);
      const auto slope = [](P x, P g, P m, P shift, P tilt, P a) {
        return (g - shift - ((x - m) * tilt)) * a;
      };
      tile.map(slots(x_slot, dy_slot), dx_slot, slope, mean,
               tile.derive([n](P a) { return a / n; }, sum),
               tile.derive([n](P a, P r) { return a * r / n; }, dweight, rstd), factor);
    }
  }
  if (s.running && tile.has(dx_slot)) tile.map(slots(dy_slot), dx_slot, times, factor);
}

template <class R>
void layer_gradients(Tile<R>& tile, const Layer& s) {
  using P = Packet<R>;
  constexpr auto inputs = slots(x_slot, dy_slot, weight_slot);
  const auto average = [n = static_cast<R>(s.members)](P sum) { return sum / n; };
  R* rstd = tile.read(rstd_slot);
  if (!s.centred) {
    const auto terms = [](P x, P g, P w, P dw, P r) {
      return several(madd(g, x * r, dw), g * w * (x * r));
    };
    R* tilt = tile.template traverse<Sum>(slots(x_slot, dy_slot, weight_slot, dweight_slot),
                                          slots(dweight_slot), terms, rstd);
    if (!tile.has(dx_slot)) return;
    return tile.map(
        inputs, dx_slot, [](P x, P g, P w, P r, P b) { return ((g * w) - (x * r * b)) * r; }, rstd,
        tile.derive(average, tilt));
  }
  R* mean = tile.read(mean_slot);
  const auto terms = [](P x, P g, P w, P dw, P db, P m, P r) {
    const P normal = (x - m) * r;
    return several(madd(g, normal, dw), db + g, g * w, g * w * normal);
  };
  const auto [shift, tilt] =
      tile.template traverse<Sum>(slots(x_slot, dy_slot, weight_slot, dweight_slot, dbias_slot),
                                  slots(dweight_slot, dbias_slot), terms, mean, rstd);
  if (!tile.has(dx_slot)) return;
  const auto slope = [](P x, P g, P w, P m, P r, P a, P b) {
    return ((g * w) - a - ((x - m) * r * b)) * r;
  };
  tile.map(inputs, dx_slot, slope, mean, rstd, tile.derive(average, shift),
           tile.derive(average, tilt));
}

/// The forward inputs. A layer's absent parameters are ones and zeros.
class Inputs {
 public:
  Inputs(const Problem& problem, const Layer& s) : running_(s.running) {
    if (s.by_channel) return;
    if (!given(problem, 1)) ones_ = reals(problem, s.members, 1);
    if (!given(problem, 2) && s.centred) zeros_ = reals(problem, s.members);
  }

  Pointers operator()(const Call& call) {
    Pointers pointers{input_data(call, 0)};
    pointers[weight_slot] = ones_.empty() ? input_data(call, 1) : ones_.data();
    pointers[bias_slot] = zeros_.empty() ? input_data(call, 2) : zeros_.data();
    if (running_) {
      pointers[mean_slot] = input_data(call, 3);
      pointers[variance_slot] = input_data(call, 4);
    }
    return pointers;
  }

 private:
  bool running_;
  Buffer<std::byte> ones_;
  Buffer<std::byte> zeros_;
};

auto prepare_forward(const Problem& problem) {
  const Layer s(problem);
  Kernel kernel = kernel_for(problem, groups_in(problem, s),
                             [s](auto& tile) { normalise(tile, s); }, {.streams = s.running});
  return [kernel = std::move(kernel), inputs = Inputs(problem, s)](const Call& call) mutable {
    Pointers pointers = inputs(call);
    pointers[y_slot] = output_data(call);
    kernel(pointers);
  };
}

class Backward {
 public:
  using Kept = std::array<Buffer<std::byte>, 2>;

  explicit Backward(const Problem& problem)
      : layer_(problem), inputs_(problem, layer_), blank_(reals(problem, layer_.groups)) {
    const Layer& s = layer_;
    keep_ = kernel_for(problem, groups_in(problem, s), [s](auto& tile) {
      const auto [mean, rstd] = statistics(tile, s);
      if (s.centred) tile.write(mean_slot, mean);
      tile.write(rstd_slot, rstd);
    });
    if (s.by_channel) {
      kernel_ = kernel_for(problem, groups_in(problem, s),
                           [s](auto& tile) { channel_gradients(tile, s); });
      return;
    }
    std::vector<Operand> operands = norm_operands(problem, s);
    Options options;
    sums_.emplace_back(problem, s.members, dweight_slot);
    if (s.centred) sums_.emplace_back(problem, s.members, dbias_slot);
    for (const ColumnSums& sums : sums_) sums.describe(operands, options);
    Grouping rows(problem.input(0).shape(), s.reduced, operands);
    rows.across = false;
    kernel_ = kernel_for(problem, rows, [s](auto& tile) { layer_gradients(tile, s); }, options);
  }

  Kept setup(const Call& call) {
    Kept kept{blank_, blank_};
    if (!layer_.running) keep_(inputs(call, kept));
    return kept;
  }

  void operator()(const Call& call, Kept& kept) {
    constexpr std::array parameters{dweight_slot, dbias_slot};
    Pointers pointers = inputs(call, kept);
    pointers[dy_slot] = upstream_data(call);
    pointers[dx_slot] = gradient_data(call, 0);
    for (std::size_t i = 0; i < 2; ++i) pointers[parameters[i]] = gradient_data(call, 1 + i);
    for (ColumnSums& sums : sums_) sums.start(pointers);
    kernel_(pointers);
    for (ColumnSums& sums : sums_) sums.finish();
  }

 private:
  Pointers inputs(const Call& call, Kept& kept) {
    Pointers pointers = inputs_(call);
    if (layer_.running) return pointers;
    pointers[mean_slot] = kept[0].data();
    pointers[rstd_slot] = kept[1].data();
    return pointers;
  }

  Layer layer_;
  Inputs inputs_;
  Buffer<std::byte> blank_;
  std::vector<ColumnSums> sums_;
  Kernel keep_;
  Kernel kernel_;
};

}  // namespace
}  // namespace reducer

void add_norm(Backend& backend) {
  for (const char* op : {"batch_norm", "layer_norm", "rms_norm"}) {
    backend.add(op, cpu, floats, [](const Problem& p) { return reducer::prepare_forward(p); });
    backend.add(
        op, cpu, floats, [](const Problem& p) { return reducer::Backward(p); }, Pass::backward);
  }
}

}  // namespace opbench::eigen
