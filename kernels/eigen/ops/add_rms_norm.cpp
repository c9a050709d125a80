// A residual sum and its norm. The second traversal finds the sum in the cache.
#include "kernels/common/residual_norm.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/column_sums.hpp"

namespace opbench::eigen {
namespace reducer {
namespace {

constexpr int dresidual_slot = ResidualNorm::dresidual_slot;

/// With no output for the norm, it keeps rstd.
template <class R>
void add_and_normalise(Tile<R>& tile, R members, R eps) {
  using P = Packet<R>;
  constexpr int sum = ResidualNorm::sum_slot;
  R* squares = tile.template traverse<Sum>(
      slots(x_slot, ResidualNorm::residual_slot), slots(sum),
      [](P x, P residual) { return several(x + residual, (x + residual) * (x + residual)); });
  R* rstd = tile.derive([&](P total) { return 1 / sqrt((total / members) + eps); }, squares);
  if (!tile.has(y_slot)) return tile.write(rstd_slot, rstd);
  tile.map(slots(sum, weight_slot), y_slot, [](P h, P w, P r) { return h * r * w; }, rstd);
}

template <class R>
void gradients(Tile<R>& tile, R members) {
  using P = Packet<R>;
  R* rstd = tile.read(rstd_slot);
  const auto terms = [](P h, P g, P w, P dw, P r) {
    return several(madd(g, h * r, dw), g * w * (h * r));
  };
  R* tilt = tile.template traverse<Sum>(slots(x_slot, dy_slot, weight_slot, dweight_slot),
                                        slots(dweight_slot), terms, rstd);
  if (!tile.has(dx_slot) && !tile.has(dresidual_slot)) return;
  const auto slope = [](P h, P g, P w, P passed, P r, P t) {
    const P dh = madd((g * w) - (h * r * t), r, passed);
    return several(dh, dh);
  };
  // A gradient that is not wanted gives its place to the other.
  const int first = tile.has(dx_slot) ? int{dx_slot} : dresidual_slot;
  const int second = tile.has(dresidual_slot) ? dresidual_slot : first;
  tile.template traverse<void>(slots(x_slot, dy_slot, weight_slot, ResidualNorm::dsum_slot),
                               slots(first, second), slope, rstd,
                               tile.derive([&](P total) { return total / members; }, tilt));
}

class Forward {
 public:
  explicit Forward(const Problem& problem) {
    const ResidualNorm s(problem);
    kernel_ = kernel_for(problem, {s.shape, s.reduced, s.forward},
                         [members = s.members, eps = s.eps]<class R>(Tile<R>& tile) {
                           add_and_normalise(tile, static_cast<R>(members), static_cast<R>(eps));
                         });
    if (!given(problem, 2)) ones_ = reals(problem, s.members, 1);
  }

  void operator()(const Call& call) { run(call, output_data(call, 0), output_data(call, 1), {}); }

  void run(const Call& call, void* y, void* sum, void* rstd) {
    kernel_(with_weight(ResidualNorm::forward_pointers(call, y, sum, rstd)));
  }

  Pointers with_weight(Pointers pointers) {
    if (!ones_.empty()) pointers[weight_slot] = ones_.data();
    return pointers;
  }

 private:
  Kernel kernel_;
  Buffer<std::byte> ones_;
};

class Backward {
 public:
  struct Kept {
    Buffer<std::byte> sum;
    Buffer<std::byte> rstd;
  };

  explicit Backward(const Problem& problem) : Backward(problem, ResidualNorm(problem)) {}

  Kept setup(const Call& call) {
    Kept kept{Buffer<std::byte>(sum_bytes_), blank_};
    forward_.run(call, nullptr, kept.sum.data(), kept.rstd.data());
    return kept;
  }

  void operator()(const Call& call, Kept& kept) {
    Pointers pointers = forward_.with_weight(
        ResidualNorm::backward_pointers(call, kept.sum.data(), kept.rstd.data()));
    dweight_.start(pointers);
    kernel_(pointers);
    dweight_.finish();
  }

 private:
  Backward(const Problem& problem, ResidualNorm s)
      : forward_(problem),
        sum_bytes_(problem.input(0).elements() * size_of(problem.dtype())),
        blank_(reals(problem, s.rows)),
        dweight_(problem, s.members, dweight_slot) {
    Options options;
    dweight_.describe(s.backward, options);
    Grouping rows(s.shape, s.reduced, s.backward);
    rows.across = false;
    kernel_ = kernel_for(
        problem, rows,
        [members = s.members]<class R>(Tile<R>& tile) { gradients(tile, static_cast<R>(members)); },
        options);
  }

  Forward forward_;
  std::size_t sum_bytes_;
  Buffer<std::byte> blank_;
  ColumnSums dweight_;
  Kernel kernel_;
};

}  // namespace
}  // namespace reducer

void add_add_rms_norm(Backend& backend) {
  backend.add("add_rms_norm", cpu, floats, [](const Problem& p) { return reducer::Forward(p); });
  backend.add(
      "add_rms_norm", cpu, floats, [](const Problem& p) { return reducer::Backward(p); },
      Pass::backward);
}

}  // namespace opbench::eigen
