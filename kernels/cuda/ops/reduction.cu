// Reductions and the running sum.
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/reduce/states.hpp"

namespace opbench::gpu {
namespace reducer {
namespace {

template <template <class> class P, class... Arguments>
Kernel any_kernel(const Problem& problem, const Arguments&... arguments) {
  const Grouping grouping = reduction_of(problem);
  return floats.contains(problem.dtype()) ? float_kernel<P>(problem, grouping, arguments...)
                                          : kernel_of(P<std::int64_t>(arguments...), grouping);
}

double members_of(const Problem& problem) {
  return static_cast<double>(reduction_of(problem).members.count());
}

template <class R>
__device__ R sign(R x) {
  return static_cast<R>((x > 0 ? 1 : 0) - (x < 0 ? 1 : 0));
}

/// Not inlined: only unusual norms need it.
template <class R>
__device__ __attribute__((noinline)) R power(R size, R exponent) {
  return std::pow(size, exponent);
}

// ---- sum and mean ----

template <class R>
struct Sum : Summing<R> {
  explicit Sum(double by = 1) : divisor(static_cast<R>(by)) {}
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> x = site.load(x_slot);
    return site.fold(*this, [&](int k) { return x[k]; });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, R sum) const {
    site.put(y_slot, std::is_integral_v<R> ? sum : sum / divisor);
  }
  R divisor;
};

template <class R>
struct SumBackward : Program<R> {
  explicit SumBackward(double by) : divisor(static_cast<R>(by)) {}
  __device__ __forceinline__ void map(const Site<R>& site, R /*state*/) const {
    const R g = site.get(dy_slot) / divisor;
    site.store(dx_slot, [&](int) { return g; });
  }
  R divisor;
};

double divisor_of(const Problem& problem) {
  return problem.op() == "mean" ? members_of(problem) : 1;
}
Kernel sum(const Problem& problem) { return any_kernel<Sum>(problem, divisor_of(problem)); }
Kernel sum_backward(const Problem& problem) {
  return float_kernel<SumBackward>(problem, reduction_of(problem), divisor_of(problem));
}

// ---- prod ----

template <class R>
struct Product : Program<R> {
  __device__ R identity() const { return 1; }
  __device__ R operator()(R a, R b) const {
    using Wrapping = std::conditional_t<std::is_integral_v<R>, std::uint64_t, R>;
    return static_cast<R>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
  }
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> x = site.load(x_slot);
    return site.fold(*this, [&](int k) { return x[k]; });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, R product) const {
    site.put(y_slot, product);
  }
};

/// The state is the number of zeros, and the product of the rest.
template <class R>
struct ProductBackward : Program<R, Pair<R>> {
  __device__ Pair<R> identity() const { return {0, 1}; }
  __device__ Pair<R> operator()(const Pair<R>& a, const Pair<R>& b) const {
    return {a.first + b.first, a.second * b.second};
  }
  __device__ __forceinline__ Pair<R> fold(const Site<R>& site) const {
    const Piece<R> x = site.load(x_slot);
    return site.fold(*this, [&](int k) { return x[k] == 0 ? Pair<R>{1, 1} : Pair<R>{0, x[k]}; });
  }
  __device__ __forceinline__ void map(const Site<R>& site, const Pair<R>& state) const {
    const Piece<R> x = site.load(x_slot);
    const R g = site.get(dy_slot) * state.second;
    site.store(dx_slot, [&](int k) -> R {
      if (x[k] == 0) return state.first > 1 ? 0 : g;
      return state.first > 0 ? 0 : g / x[k];
    });
  }
};

Kernel prod(const Problem& problem) { return any_kernel<Product>(problem); }
Kernel prod_backward(const Problem& problem) {
  return float_kernel<ProductBackward>(problem, reduction_of(problem));
}

// ---- amax, amin and the infinite norms ----

template <class R>
struct Extreme : Program<R> {
  Extreme(bool is_greatest, bool of_sizes) : greatest(is_greatest), by_size(of_sizes) {}
  __device__ R identity() const {
    using Limits = std::numeric_limits<R>;
    if (Limits::has_infinity) return greatest ? -Limits::infinity() : Limits::infinity();
    return greatest ? Limits::min() : Limits::max();
  }
  __device__ R operator()(R a, R b) const {
    // NOLINTNEXTLINE(misc-redundant-expression): this finds NaN.
    return (greatest ? b > a : b < a) || b != b ? b : a;
  }
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> x = site.load(x_slot);
    return site.fold(*this, [&](int k) { return by_size && x[k] <= 0 ? 0 - x[k] : x[k]; });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, R best) const {
    site.put(y_slot, best);
  }
  bool greatest;
  bool by_size;
};

/// Members that tie share the gradient.
template <class R>
struct ExtremeBackward : Summing<R> {
  explicit ExtremeBackward(bool of_sizes) : by_size(of_sizes) {}
  __device__ R chosen(R x, R best) const { return (by_size ? std::abs(x) : x) == best ? 1 : 0; }
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> x = site.load(x_slot);
    const R best = site.get(y_slot);
    return site.fold(Plus(), [&](int k) { return chosen(x[k], best); });
  }
  __device__ __forceinline__ void map(const Site<R>& site, R ties) const {
    const Piece<R> x = site.load(x_slot);
    const R best = site.get(y_slot);
    const R g = site.get(dy_slot) / ties;
    site.store(dx_slot, [&](int k) { return g * chosen(x[k], best) * (by_size ? sign(x[k]) : 1); });
  }
  bool by_size;
};

Kernel extreme(const Problem& problem) {
  return any_kernel<Extreme>(problem, problem.op() == "amax", false);
}
Kernel extreme_backward(const Problem& problem) {
  return float_kernel<ExtremeBackward>(problem, reduction_of(problem), problem.op() == "norm");
}

// ---- var ----

template <class R>
struct Variance : Centring<R> {
  Variance(double degrees, bool backward) : degrees_of_freedom(static_cast<R>(degrees)) {
    this->maps = backward;
  }
  __device__ __forceinline__ Moments<R> fold(const Site<R>& site) const {
    return this->moments(site);
  }
  __device__ __forceinline__ void finish(const Site<R>& site, const Moments<R>& all) const {
    site.put(y_slot, all.squares / degrees_of_freedom);
  }
  __device__ __forceinline__ void map(const Site<R>& site, const Moments<R>& all) const {
    const Piece<R> x = site.load(x_slot);
    const R g = 2 * site.get(dy_slot) / degrees_of_freedom;
    site.store(dx_slot, [&](int k) { return (x[k] - all.mean) * g; });
  }
  R degrees_of_freedom;
};

Kernel var(const Problem& problem) {
  return float_kernel<Variance>(problem, reduction_of(problem),
                                members_of(problem) - problem.attribute<double>("correction"),
                                problem.pass() == Pass::backward);
}

// ---- norm ----

template <class R>
struct Norm : Summing<R> {
  explicit Norm(double order) : p(static_cast<R>(order)) {}
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> x = site.load(x_slot);
    if (p == 2) return site.fold(Plus(), [&](int k) { return x[k] * x[k]; });
    return site.fold(Plus(), [&](int k) -> R {
      if (p == 0) return x[k] == 0 ? 0 : 1;
      return p == 1 ? std::abs(x[k]) : power(std::abs(x[k]), p);
    });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, R total) const {
    if (p != 0 && p != 1) total = p == 2 ? std::sqrt(total) : power(total, 1 / p);
    site.put(y_slot, total);
  }
  R p;
};

template <class R>
struct NormBackward : Program<R> {
  explicit NormBackward(double order) : p(static_cast<R>(order)) {}
  __device__ __forceinline__ void map(const Site<R>& site, R /*state*/) const {
    const Piece<R> x = site.load(x_slot);
    const R y = site.get(y_slot);
    const R inverse = y == 0 ? 0 : 1 / y;
    const R g = site.get(dy_slot);
    site.store(dx_slot, [&](int k) -> R {
      if (p == 2) return g * (x[k] * inverse);
      return g * sign(x[k]) * (p == 1 ? 1 : power(std::abs(x[k]) * inverse, p - 1));
    });
  }
  R p;
};

Kernel norm(const Problem& problem) {
  const auto p = problem.attribute<double>("p");
  if (std::isinf(p)) return any_kernel<Extreme>(problem, p > 0, true);
  return float_kernel<Norm>(problem, reduction_of(problem), p);
}
Kernel norm_backward(const Problem& problem) {
  const auto p = problem.attribute<double>("p");
  if (std::isinf(p)) return extreme_backward(problem);
  return float_kernel<NormBackward>(problem, reduction_of(problem), p);
}

// ---- logsumexp ----

template <class R>
struct LogSumExp : Exponentiating<R> {
  __device__ __forceinline__ void finish(const Site<R>& site, const Exponentials<R>& all) const {
    site.put(y_slot, std::log(all.sum) + all.peak);
  }
};

template <class R>
struct LogSumExpBackward : Program<R> {
  __device__ __forceinline__ void map(const Site<R>& site, R /*state*/) const {
    const Piece<R> x = site.load(x_slot);
    const R y = site.get(y_slot);
    const R g = site.get(dy_slot);
    site.store(dx_slot, [&](int k) { return g * std::exp(x[k] - y); });
  }
};

Kernel logsumexp(const Problem& problem) {
  return float_kernel<LogSumExp>(problem, reduction_of(problem));
}
Kernel logsumexp_backward(const Problem& problem) {
  return float_kernel<LogSumExpBackward>(problem, reduction_of(problem));
}

// ---- cumsum ----

/// A block starts from the sums of the line's earlier splits, and then goes a piece a thread.
template <class R>
struct Scan {
  static constexpr int threads = block_threads;
  Layout layout;
  const R* parts;
  bool reversed;

  __device__ void operator()(const Block& block) const {
    const Summing<R> add;
    const Divider::Result place = layout.splits.divide(block.index());
    const std::int64_t begin = layout.first_piece(place.remainder);
    const std::int64_t end = layout.first_piece(place.remainder + 1);
    const std::int64_t groups = layout.groups.count();
    const auto group_of = [&](int thread) {
      return (place.quotient * layout.groups_in_block()) + layout.group_of(thread);
    };
    PerThread<Offsets> offsets;
    PerThread<R> carried;
    block.each_unsynced([&](int thread) {
      const std::int64_t group = group_of(thread) < groups ? group_of(thread) : 0;
      offsets[thread] = layout.groups.offsets(group);
      carried[thread] = 0;
      const std::int64_t last = reversed ? layout.splits.size() : place.remainder;
      for (std::int64_t i = (reversed ? place.remainder + 1 : 0) + layout.slice_of(thread);
           i < last; i += layout.width()) {
        carried[thread] = add(carried[thread], parts[(i * groups) + group]);
      }
    });
    block.reduce(carried, add, layout.width());

    for (std::int64_t done = 0; done < end - begin; done += layout.width()) {
      const auto visit = [&](int thread, const auto& f) {
        const std::int64_t i = done + layout.slice_of(thread);
        if (group_of(thread) >= groups || i >= end - begin) return;
        f(Site<R>(layout, offsets[thread]).at(reversed ? end - 1 - i : begin + i));
      };
      PerThread<Piece<R>> sums;
      PerThread<R> totals;
      block.each_unsynced([&](int thread) {
        totals[thread] = 0;
        visit(thread,
              [&](const Site<R>& site) { totals[thread] = scan_piece(site, sums[thread]); });
      });
      PerThread<R> before;
      scan_threads(block, totals, before);
      block.each_unsynced([&](int thread) {
        visit(thread, [&](const Site<R>& site) {
          site.store(y_slot, [&](int k) {
            return add(carried[thread], add(before[thread], sums[thread][k]));
          });
        });
        carried[thread] = add(carried[thread], totals[thread]);
      });
    }
  }

  __device__ __forceinline__ R scan_piece(const Site<R>& site, Piece<R>& sums) const {
    sums = site.load(x_slot);
    R total = 0;
    const auto take = [&](int k) {
      if (k < site.count()) sums[k] = total = Summing<R>()(total, sums[k]);
    };
    if (reversed) {
#pragma unroll
      for (int k = piece<R> - 1; k >= 0; --k) take(k);
    } else {
#pragma unroll
      for (int k = 0; k < piece<R>; ++k) take(k);
    }
    return total;
  }

  /// Gives each thread the sum of those before it in its line, and the sum of them all.
  __device__ __forceinline__ void scan_threads(const Block& block, PerThread<R>& totals,
                                               PerThread<R>& before) const {
    const Summing<R> add;
    if (layout.width() < threads) {
      block.each_unsynced([&](int thread) { before[thread] = totals[thread]; });
      block.scan(before, R{0}, add, layout.width());
      block.reduce(totals, add, layout.width());
      return;
    }
    using Whole = cub::BlockScan<R, threads>;
    PerThread<R> all;
    collective(block, [&](int thread) {
      Whole(shared<typename Whole::TempStorage, 1>())
          .ExclusiveScan(totals[thread], before[thread], R{0}, add, all[thread]);
    });
    block.each_unsynced([&](int thread) { totals[thread] = all[thread]; });
  }
};

/// The gradient is the running sum of the upstream one, from the far end.
template <class R>
Kernel scan(const Problem& problem) {
  const bool backward = problem.pass() == Pass::backward;
  const Tensor terms = backward ? problem.upstream() : problem.input(0);
  Grouping lines(terms.shape(), single_dim(problem), {spread(terms), spread(problem.output(0))});
  // A line's threads must be neighbours, so going across it has only one.
  lines.across = lines.across && lines.groups.inner().size >= warp_size;
  const Layout layout(lines, piece<R>, true, lines.across ? 1 : block_threads);
  const std::int64_t splits = layout.splits.size();
  const Workspace<R> parts(splits > 1 ? splits * layout.groups.count() : 1);
  return [=](const Call& call, const Pointers& pointers) {
    Scan<R> kernel{layout, parts.data(), backward};
    kernel.layout.data = backward ? Pointers{pointers[dy_slot], pointers[dx_slot]} : pointers;
    const std::int64_t blocks = layout.tiles() * splits;
    if (splits > 1) {
      launch(call, blocks,
             Reduce<Sum<R>>{Sum<R>(), kernel.layout, parts.data(), layout.splits, Stage::first});
    }
    launch(call, blocks, kernel);
  };
}

Kernel cumsum(const Problem& problem) {
  if (!floats.contains(problem.dtype())) return scan<std::int64_t>(problem);
  return problem.dtype() == f64 ? scan<double>(problem) : scan<float>(problem);
}

void add_all(Backend& backend) {
  add_passes(backend, "sum", sum, sum_backward, false, every_dtype);
  add_passes(backend, "mean", sum, sum_backward, false);
  add_passes(backend, "prod", prod, prod_backward, false, every_dtype);
  add_passes(backend, "amax", extreme, extreme_backward, true, every_dtype);
  add_passes(backend, "amin", extreme, extreme_backward, true, every_dtype);
  add_passes(backend, "var", var, var, false);
  add_passes(backend, "norm", norm, norm_backward, true);
  add_passes(backend, "logsumexp", logsumexp, logsumexp_backward, true);
  add_passes(backend, "cumsum", cumsum, cumsum, false, every_dtype);
}

}  // namespace
}  // namespace reducer

void add_reduction(Backend& backend) { reducer::add_all(backend); }

}  // namespace opbench::gpu
