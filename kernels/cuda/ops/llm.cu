// rope, swiglu and add_rms_norm. They share this file because nvcc takes seconds over any.
#include "kernels/common/gated.hpp"
#include "kernels/common/residual_norm.hpp"
#include "kernels/common/rotation.hpp"
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/reduce/states.hpp"

namespace opbench::gpu {
namespace {

// ---- rope. A thread turns one pair, or copies two elements that follow the pairs. ----

template <class T>
struct Rotate {
  using W = Wide<T>;

  explicit Rotate(const Problem& problem) : r(problem), in_head(divide_up(r.width, 2)) {
    const Tensor from = problem.input(r.source());
    const Tensor to = problem.output(0);
    const Tensor at = problem.input(Rotation::positions_input);
    const Tensor angles = problem.input(Rotation::table_input);
    for (std::size_t d = from.rank() - 1; d-- > 0;) {
      heads.add_outer(from.shape()[d],
                      {from.strides()[d], to.strides()[d], d < at.rank() ? at.strides()[d] : 0});
    }
    x_step = from.strides().back();
    y_step = to.strides().back();
    table_pitch = angles.strides()[0];
    table_step = angles.strides()[1];
    wide_table = angles.dtype() != problem.dtype();
  }

  __device__ W from_table(std::int64_t position, std::int64_t column) const {
    const std::int64_t offset = (position * table_pitch) + (column * table_step);
    return wide_table ? static_cast<const W*>(table)[offset]
                      : wide(static_cast<const T*>(table)[offset]);
  }

  __device__ void operator()(std::int64_t i) const {
    const Divider::Result place = in_head.divide(i);
    const std::int64_t pair = place.remainder;
    const auto offsets = heads.offsets(place.quotient);
    const T* from = x + offsets[0];
    T* to = y + offsets[1];
    if (pair >= r.pairs) {
      for (std::int64_t k = 2 * pair; k < (2 * pair) + 2 && k < r.width; ++k) {
        to[k * y_step] = from[k * x_step];
      }
      return;
    }
    const std::int64_t position = positions[offsets[2]];
    if (position < 0 || position >= r.table_rows) return;
    const W cos = from_table(position, pair);
    const W sin = from_table(position, r.pairs + pair) * (r.backward ? -1 : 1);
    const std::int64_t first = r.interleaved ? 2 * pair : pair;
    const std::int64_t second = first + (r.interleaved ? 1 : r.pairs);
    const W a = wide(from[first * x_step]);
    const W b = wide(from[second * x_step]);
    to[first * y_step] = narrow<T>((a * cos) - (b * sin));
    to[second * y_step] = narrow<T>((b * cos) + (a * sin));
  }

  Rotation r;
  Divider in_head;
  Indexer<3> heads;  ///< In x, y and the positions.
  std::int64_t x_step = 1;
  std::int64_t y_step = 1;
  std::int64_t table_pitch = 0;
  std::int64_t table_step = 1;
  bool wide_table = false;
  const T* x = nullptr;
  T* y = nullptr;
  moving::IndexArray positions{};
  const void* table = nullptr;
};

Runner prepare_rope(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) -> Runner {
    return [planned = Rotate<T>(problem)](const Call& call) {
      Rotate<T> kernel = planned;
      kernel.x = call.input_tensor(kernel.r.source()).template data<const T>();
      kernel.y = call.output_tensor(0).data<T>();
      kernel.positions = moving::IndexArray::of(call.input_tensor(Rotation::positions_input));
      kernel.table = address_of(call.input_tensor(Rotation::table_input));
      launch_each(call, kernel.heads.count() * kernel.in_head.size(), kernel);
    };
  });
}

}  // namespace

namespace reducer {
namespace {

// ---- swiglu, as a map of the reduction kernel, which can write both gradients in one pass ----

using gated::Part;

/// The gate a has `x_slot`, and its gradient `dx_slot`.
enum : int { b_slot = dx_slot + 1, db_slot };

template <class R>
struct Gate : Program<R> {
  __device__ __forceinline__ void map(const Site<R>& site, R /*state*/) const {
    const Piece<R> a = site.load(x_slot);
    const Piece<R> b = site.load(b_slot);
    const Piece<R> g = site.load(dy_slot);
    Piece<R> s;
#pragma unroll
    for (int k = 0; k < piece<R>; ++k) s[k] = 1 / (1 + std::exp(-a[k]));
    if (site.has(y_slot)) site.store(y_slot, [&](int k) { return a[k] * s[k] * b[k]; });
    if (site.has(db_slot)) site.store(db_slot, [&](int k) { return a[k] * s[k] * g[k]; });
    if (!site.has(dx_slot)) return;
    site.store(dx_slot, [&](int k) { return g[k] * b[k] * s[k] * (1 + (a[k] * (1 - s[k]))); });
  }
};

Runner prepare_swiglu(const Problem& problem) {
  using Wires = std::vector<std::pair<int, gated::Slice>>;
  Wires inputs{{x_slot, gated::input_of(problem, Part::gate)},
               {b_slot, gated::input_of(problem, Part::value)}};
  Wires outputs;
  if (problem.pass() == Pass::backward) {
    inputs.emplace_back(dy_slot, gated::Slice{problem.forward_input_count()});
    if (const auto da = gated::gradient_of(problem, Part::gate)) outputs.emplace_back(dx_slot, *da);
    if (const auto db = gated::gradient_of(problem, Part::value))
      outputs.emplace_back(db_slot, *db);
  } else {
    outputs.emplace_back(y_slot, gated::Slice{});
  }
  std::vector<Operand> operands(db_slot + 1, Operand{problem.dtype()});
  for (const auto& [slot, slice] : inputs) operands[slot] = spread(problem.input(slice.tensor));
  for (const auto& [slot, slice] : outputs) operands[slot] = spread(problem.output(slice.tensor));
  const Kernel kernel =
      float_kernel<Gate>(problem, Grouping(result_of(problem).shape(), ~Dims{}, operands));
  return [=](const Call& call) {
    Pointers pointers{};
    for (const auto& [slot, slice] : inputs) {
      pointers[slot] = slice.start(call.input_tensor(slice.tensor));
    }
    for (const auto& [slot, slice] : outputs) {
      pointers[slot] = slice.start(call.output_tensor(slice.tensor));
    }
    kernel(call, pointers);
  };
}

// ---- add_rms_norm, whose norm is of the sum before it is rounded ----

/// The state is the sum of squares. With no output for the norm, it keeps rstd.
template <class R>
struct AddAndNormalise : Summing<R> {
  using Rereads = Held<x_slot, ResidualNorm::residual_slot>;
  explicit AddAndNormalise(const ResidualNorm& norm)
      : eps(static_cast<R>(norm.eps)), members(static_cast<R>(norm.members)) {}

  __device__ __forceinline__ Piece<R> sum_at(const Site<R>& site) const {
    Piece<R> h = site.load(x_slot);
    const Piece<R> residual = site.load(ResidualNorm::residual_slot);
#pragma unroll
    for (int k = 0; k < piece<R>; ++k) h[k] += residual[k];
    return h;
  }
  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> h = sum_at(site);
    return site.fold(Plus(), [&](int k) { return h[k] * h[k]; });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, R squares) const {
    site.put(rstd_slot, rsqrt((squares / members) + eps));
  }
  __device__ __forceinline__ void map(const Site<R>& site, R squares) const {
    const Piece<R> h = sum_at(site);
    site.store(ResidualNorm::sum_slot, [&](int k) { return h[k]; });
    if (!site.has(y_slot)) return;
    const Piece<R> w = site.load(weight_slot, 1);
    const R rstd = rsqrt((squares / members) + eps);
    site.store(y_slot, [&](int k) { return h[k] * rstd * w[k]; });
  }

  R eps;
  R members;
};

/// The state is the sum of the upstream gradient times the normalised sum. Down a column, that is
/// the weight's gradient. Along a row it is weighted.
template <class R>
struct SumGradients : Summing<R> {
  SumGradients(const ResidualNorm& norm, bool along_rows) : members(static_cast<R>(norm.members)) {
    this->maps = along_rows;
  }

  __device__ __forceinline__ R fold(const Site<R>& site) const {
    const Piece<R> h = site.load(x_slot);
    const Piece<R> g = site.load(dy_slot);
    const Piece<R> rstd = site.load(rstd_slot);
    const Piece<R> w = site.load(weight_slot, 1);
    return site.fold(Plus(), [&](int k) { return g[k] * w[k] * (h[k] * rstd[k]); });
  }
  __device__ __forceinline__ void finish(const Site<R>& site, R total) const {
    if (!this->maps) site.put(dweight_slot, total);
  }
  __device__ __forceinline__ void map(const Site<R>& site, R total) const {
    Piece<R> h = site.load(x_slot);
    const Piece<R> g = site.load(dy_slot);
    const Piece<R> w = site.load(weight_slot, 1);
    const Piece<R> passed = site.load(ResidualNorm::dsum_slot);
    const R rstd = site.get(rstd_slot);
    const R tilt = total / members;
#pragma unroll
    for (int k = 0; k < piece<R>; ++k) {
      h[k] = (((g[k] * w[k]) - (h[k] * rstd * tilt)) * rstd) + passed[k];
    }
    const auto slope = [&](int k) { return h[k]; };
    if (site.has(dx_slot)) site.store(dx_slot, slope);
    if (site.has(ResidualNorm::dresidual_slot)) site.store(ResidualNorm::dresidual_slot, slope);
  }

  R members;
};

class Forward {
 public:
  explicit Forward(const Problem& problem) {
    const ResidualNorm norm(problem);
    kernel_ =
        float_kernel<AddAndNormalise>(problem, {norm.shape, norm.reduced, norm.forward}, norm);
  }

  void operator()(const Call& call) const {
    run(call, output_data(call, 0), output_data(call, 1), nullptr);
  }

  void run(const Call& call, void* y, void* sum, void* rstd) const {
    kernel_(call, ResidualNorm::forward_pointers(call, y, sum, rstd));
  }

 private:
  Kernel kernel_;
};

class Backward {
 public:
  struct Kept {
    Workspace<std::byte> sum;
    Workspace<double> rstd;
  };

  explicit Backward(const Problem& problem) : forward_(problem) {
    const ResidualNorm norm(problem);
    rows_ = norm.rows;
    if (problem.gradient_of(0) || problem.gradient_of(1)) {
      along_ = float_kernel<SumGradients>(problem, {norm.shape, norm.reduced, norm.backward}, norm,
                                          true);
    }
    if (problem.gradient_of(2)) {
      down_ = float_kernel<SumGradients>(problem, {norm.shape, ~norm.reduced, norm.backward}, norm,
                                         false);
    }
  }

  Kept setup(const Call& call) const {
    const Tensor x = call.input_tensor(0);
    const auto size = static_cast<std::int64_t>(size_of(x.dtype()));
    Kept kept{Workspace<std::byte>(std::max<std::int64_t>(x.elements(), 1) * size), reals(rows_)};
    forward_.run(call, nullptr, kept.sum.data(), kept.rstd.data());
    return kept;
  }

  void operator()(const Call& call, const Kept& kept) const {
    Pointers pointers = ResidualNorm::backward_pointers(call, kept.sum.data(), kept.rstd.data());
    if (along_) along_(call, pointers);
    pointers[weight_slot] = nullptr;
    if (down_) down_(call, pointers);
  }

 private:
  Forward forward_;
  std::int64_t rows_ = 0;
  Kernel along_;
  Kernel down_;
};

}  // namespace
}  // namespace reducer

void add_rope(Backend& backend) {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add("rope", device, floats, [](const Problem& p) { return prepare_rope(p); }, pass);
  }
}

void add_swiglu(Backend& backend) {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add(
        "swiglu", device, floats, [](const Problem& p) { return reducer::prepare_swiglu(p); },
        pass);
  }
}

void add_add_rms_norm(Backend& backend) {
  backend.add("add_rms_norm", device, floats, [](const Problem& p) { return reducer::Forward(p); });
  backend.add(
      "add_rms_norm", device, floats, [](const Problem& p) { return reducer::Backward(p); },
      Pass::backward);
}

}  // namespace opbench::gpu
