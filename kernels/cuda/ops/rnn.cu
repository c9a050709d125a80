// The LSTM: products by cuBLAS, and one kernel a step for the biases, the gates and the cell.
#include <cmath>

#include "kernels/common/lstm_shape.hpp"
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/gemm/cublas.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

using moving::Packed;

/// A state, a bias, or one step of a sequence, where it lies. With no data, it is 0 and takes
/// nothing.
template <class T>
struct Plane {
  Plane() = default;
  explicit Plane(const Tensor& tensor, std::int64_t step = 0)
      : data(static_cast<T*>(address_of(tensor)) + step * broadcast_stride(tensor, 3)),
        row_stride(broadcast_stride(tensor, 2)),
        column_stride(broadcast_stride(tensor, 1)) {}

  __device__ Wide<T> get(std::int64_t row, std::int64_t column) const {
    return data == nullptr ? 0 : wide(data[row * row_stride + column * column_stride]);
  }
  __device__ void set(std::int64_t row, std::int64_t column, Wide<T> x) const {
    if (data != nullptr) data[row * row_stride + column * column_stride] = narrow<T>(x);
  }

  T* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
};

template <class T>
struct TakeStates {
  Divider hidden;
  Plane<T> h0, c0;
  T* h;
  Wide<T>* c;

  __device__ void operator()(std::int64_t n) const {
    const auto [row, unit] = hidden.divide(n);
    h[n] = narrow<T>(h0.get(row, unit));
    c[n] = c0.get(row, unit);
  }
};

template <class T>
struct Cell {
  using W = Wide<T>;
  Divider hidden;
  Plane<T> bias_ih, bias_hh;
  W* gates;  ///< The products going in, and the activations coming out.
  const W* old_c;
  W* c;
  T* h;
  Plane<T> y, last_h, last_c;

  __device__ void operator()(std::int64_t n) const {
    const auto [row, unit] = hidden.divide(n);
    W* const mine = gates + 4 * row * hidden.size() + unit;
    W z[4];
#pragma unroll
    for (int gate = 0; gate < 4; ++gate) {
      const std::int64_t column = gate * hidden.size() + unit;
      z[gate] = mine[gate * hidden.size()] + (bias_ih.get(0, column) + bias_hh.get(0, column));
    }
    const W before = old_c[n];
#pragma unroll
    for (int gate = 0; gate < 4; ++gate) {
      z[gate] = gate == 2 ? std::tanh(z[gate]) : 1 / (1 + std::exp(-z[gate]));
      mine[gate * hidden.size()] = z[gate];
    }
    const W cell = z[1] * before + z[0] * z[2];
    const W out = z[3] * std::tanh(cell);
    c[n] = cell;
    h[n] = narrow<T>(out);
    y.set(row, unit, out);
    last_h.set(row, unit, out);
    last_c.set(row, unit, cell);
  }
};

template <class T>
struct CellBackward {
  using W = Wide<T>;
  Divider hidden;
  bool last;  ///< Of the steps, and so the first here: the three running arrays hold nothing yet.
  Plane<T> dy, last_dh, last_dc;
  const W* gates;
  const W* old_c;
  const W* c;
  const W* dh;
  W* dc;
  W* bias_sums;  ///< Over the steps, for each row of the batch.
  T* dz;

  __device__ void operator()(std::int64_t n) const {
    const auto [row, unit] = hidden.divide(n);
    const std::int64_t step = hidden.size();
    const std::int64_t first = 4 * row * step + unit;
    const W i = gates[first];
    const W f = gates[first + step];
    const W g = gates[first + 2 * step];
    const W o = gates[first + 3 * step];
    const W squashed = std::tanh(c[n]);
    const W out = (dy.get(row, unit) + (last ? last_dh.get(row, unit) : dh[n])) * o;
    const W cell = (last ? last_dc.get(row, unit) : dc[n]) + out * (1 - squashed * squashed);
    const W slopes[4] = {cell * g * i * (1 - i), cell * old_c[n] * f * (1 - f),
                         cell * i * (1 - g * g), out * squashed * (1 - o)};
    W sums[4];
#pragma unroll
    for (int gate = 0; gate < 4; ++gate) sums[gate] = last ? 0 : bias_sums[first + gate * step];
#pragma unroll
    for (int gate = 0; gate < 4; ++gate) {
      dz[first + gate * step] = narrow<T>(slopes[gate]);
      bias_sums[first + gate * step] = sums[gate] + slopes[gate];
    }
    dc[n] = cell * f;
  }
};

/// Writes the gradients of the states and the biases. `n` counts through the larger of the two.
template <class T>
struct FinishBackward {
  Divider hidden;
  std::int64_t batch;
  const Wide<T>* dh;
  const Wide<T>* dc;
  const Wide<T>* bias_sums;
  Plane<T> dh0, dc0, d_bias_ih, d_bias_hh;

  __device__ void operator()(std::int64_t n) const {
    const auto [row, unit] = hidden.divide(n);
    if (row < batch) {
      dh0.set(row, unit, dh[n]);
      dc0.set(row, unit, dc[n]);
    }
    if (row >= 4) return;
    Wide<T> sum = 0;
    for (std::int64_t b = 0; b < batch; ++b) sum += bias_sums[4 * b * hidden.size() + n];
    d_bias_ih.set(0, n, sum);
    d_bias_hh.set(0, n, sum);
  }
};

template <class U>
BlasMatrix matrix(const U* data, std::int64_t columns) {
  return {data, dtype_of<U>, columns, 1};
}

/// What the steps leave behind. If `whole`, every step has rows of its own, as the backward pass
/// needs. The states are those that a step begins with.
template <class T>
class Trace {
 public:
  Trace(const LstmShape& shape, bool whole)
      : size_(shape.batch * shape.hidden),
        state_steps_(whole ? shape.steps + 1 : 2),
        gate_steps_(whole || shape.premul ? shape.steps : 1),
        h_(state_steps_ * size_),
        c_(state_steps_ * size_),
        gates_(gate_steps_ * 4 * size_) {}

  T* h(std::int64_t step) const { return h_.data() + step % state_steps_ * size_; }
  Wide<T>* c(std::int64_t step) const { return c_.data() + step % state_steps_ * size_; }
  Wide<T>* gates(std::int64_t step) const { return gates_.data() + step % gate_steps_ * 4 * size_; }

 private:
  std::int64_t size_;
  std::int64_t state_steps_;
  std::int64_t gate_steps_;
  Workspace<T> h_;
  Workspace<Wide<T>> c_;
  Workspace<Wide<T>> gates_;
};

/// The inputs that products read, and whose gradients they write.
constexpr std::array<std::size_t, 3> multiplied{LstmShape::sequence, LstmShape::weight_ih,
                                                LstmShape::weight_hh};

template <class T>
class Layer : public LstmShape {
 public:
  explicit Layer(const Problem& problem) : LstmShape(problem), units_(hidden) {
    for (const std::size_t i : multiplied)
      inputs_.at(i).emplace(problem.input(i), Packed::Use::read);
  }

  void fetch(const Call& call) const {
    for (const std::size_t i : multiplied) inputs_.at(i)->open(call, call.input_tensor(i));
  }
  BlasMatrix rows_of(const Packed& staged, const Tensor& tensor, std::int64_t step) const {
    const std::int64_t columns = tensor.shape().back();
    return matrix(static_cast<T*>(staged.address(tensor)) + step * batch * columns, columns);
  }
  BlasMatrix input(const Call& call, std::size_t i, std::int64_t step = 0) const {
    return rows_of(*inputs_.at(i), call.input_tensor(i), step);
  }

  /// The call's outputs are written only if `writes`.
  void recur(const Call& call, const Trace<T>& trace, bool writes) const {
    const auto plane = [&](std::size_t i) { return Plane<T>(call.input_tensor(i)); };
    const auto output = [&](std::size_t i, bool wanted, std::int64_t step = 0) {
      return wanted ? Plane<T>(call.output_tensor(i), step) : Plane<T>();
    };
    fetch(call);
    launch_each(call, batch * hidden,
                TakeStates<T>{units_, plane(h0), plane(c0), trace.h(0), trace.c(0)});
    for (std::int64_t t = 0; t < steps; ++t) {
      const BlasMatrix gates = matrix(trace.gates(t), 4 * hidden);
      if (!premul || t == 0) {
        blas_.gemm(call, {(premul ? steps : 1) * batch, 4 * hidden, features},
                   input(call, sequence, t), input(call, weight_ih).transposed(), gates);
      }
      blas_.gemm(call, {batch, 4 * hidden, hidden}, matrix(trace.h(t), hidden),
                 input(call, weight_hh).transposed(), gates, 1, 1);
      const bool ends = writes && t + 1 == steps;
      launch_each(
          call, batch * hidden,
          Cell<T>{units_, biased ? plane(bias_ih) : Plane<T>(),
                  biased ? plane(bias_hh) : Plane<T>(), trace.gates(t), trace.c(t), trace.c(t + 1),
                  trace.h(t + 1), output(0, writes, t), output(1, ends), output(2, ends)});
    }
  }

  const Blas& blas() const { return blas_; }
  const Divider& units() const { return units_; }

 private:
  Blas blas_;
  Divider units_;
  std::array<std::optional<Packed>, bias_ih> inputs_;
};

template <class T>
class Forward {
 public:
  explicit Forward(const Problem& problem) : layer_(problem), trace_(layer_, false) {}

  void operator()(const Call& call) const {
    if (layer_.batch > 0) layer_.recur(call, trace_, true);
  }

 private:
  Layer<T> layer_;
  Trace<T> trace_;
};

/// `premul` decides when the input's product is differentiated: once at the end, or at each step.
template <class T>
class Backward : LstmShape {
 public:
  explicit Backward(const Problem& problem)
      : LstmShape(problem),
        layer_(problem),
        dz_(steps * batch * 4 * hidden),
        dh_(batch * hidden),
        dc_(batch * hidden),
        bias_sums_(batch * 4 * hidden) {
    for (const std::size_t i : multiplied) {
      if (gradients.at(i))
        outputs_.at(i).emplace(problem.output(*gradients.at(i)), Packed::Use::write);
    }
  }

  Trace<T> setup(const Call& call) const {
    Trace<T> trace(*this, true);
    if (batch > 0) layer_.recur(call, trace, false);
    return trace;
  }

  void operator()(const Call& call, const Trace<T>& trace) const {
    if (batch == 0) return zero_outputs(call);
    const auto given = [&](std::size_t i, std::int64_t step = 0) {
      return Plane<T>(call.input_tensor(upstream + i), step);
    };
    const auto wanted = [&](std::size_t i) {
      return gradients.at(i) ? Plane<T>(call.output_tensor(*gradients.at(i))) : Plane<T>();
    };
    layer_.fetch(call);
    for (std::int64_t t = steps; t-- > 0;) {
      launch_each(
          call, batch * hidden,
          CellBackward<T>{layer_.units(), t + 1 == steps, given(0, t), given(1), given(2),
                          trace.gates(t), trace.c(t), trace.c(t + 1), dh_.data(), dc_.data(),
                          bias_sums_.data(), dz_.data() + t * batch * 4 * hidden});
      layer_.blas().gemm(call, {batch, hidden, 4 * hidden}, dz(t), layer_.input(call, weight_hh),
                         matrix(dh_.data(), hidden));
      if (!premul || t == 0) through_inputs(call, t, premul ? steps : 1);
    }
    if (gradients[weight_hh]) {
      layer_.blas().gemm(call, {4 * hidden, hidden, steps * batch}, dz(0).transposed(),
                         matrix(trace.h(0), hidden), gradient(call, weight_hh));
    }
    launch_each(call, std::max<std::int64_t>(batch, 4) * hidden,
                FinishBackward<T>{layer_.units(), batch, dh_.data(), dc_.data(), bias_sums_.data(),
                                  wanted(h0), wanted(c0), wanted(bias_ih), wanted(bias_hh)});
    for (const std::size_t i : multiplied) {
      if (gradients.at(i)) outputs_.at(i)->close(call, call.output_tensor(*gradients.at(i)));
    }
  }

 private:
  BlasMatrix dz(std::int64_t step) const {
    return matrix(dz_.data() + step * batch * 4 * hidden, 4 * hidden);
  }
  BlasMatrix gradient(const Call& call, std::size_t i, std::int64_t step = 0) const {
    return layer_.rows_of(*outputs_.at(i), call.output_tensor(*gradients.at(i)), step);
  }

  void through_inputs(const Call& call, std::int64_t first, std::int64_t count) const {
    if (gradients[sequence]) {
      layer_.blas().gemm(call, {count * batch, features, 4 * hidden}, dz(first),
                         layer_.input(call, weight_ih), gradient(call, sequence, first));
    }
    if (gradients[weight_ih]) {
      layer_.blas().gemm(call, {4 * hidden, features, count * batch}, dz(first).transposed(),
                         layer_.input(call, sequence, first), gradient(call, weight_ih), 1,
                         first + count < steps ? 1 : 0);
    }
  }

  Layer<T> layer_;
  Workspace<T> dz_;
  Workspace<Wide<T>> dh_, dc_, bias_sums_;
  std::array<std::optional<Packed>, bias_ih> outputs_;
};

template <class... T>
void add_for(Backend& backend) {
  (backend.add("lstm", device, dtype_of<T>, [](const Problem& p) { return Forward<T>(p); }), ...);
  (backend.add(
       "lstm", device, dtype_of<T>, [](const Problem& p) { return Backward<T>(p); },
       Pass::backward),
   ...);
}

}  // namespace

void add_rnn(Backend& backend) { add_for<Half, BFloat16, float, double>(backend); }

}  // namespace opbench::gpu
