// The LSTM. Each thread owns some hidden units: it packs their weights once a call, and at each
// step works out their gates and cells for the whole batch.
#include "kernels/common/lstm_shape.hpp"
#include "kernels/eigen/gemm/registers.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen {
namespace {

using blocked::parts_of;
using blocked::round_up;
using enum LstmShape::Input;

constexpr double grain = 1 << 17;  // Products in a step that repay waking a thread.

/// By way of e^r - 1, which keeps its digits near 0.
template <class P>
[[gnu::always_inline]] inline P squash(P x) {
  const P r = -2 * abs(x);
  const P m = r > Lane<P>{-0.34375} ? madd(r * r, polynomial(fits::exp_rest, r), r)
                                    : exp(r < -40 ? all<P>(-40) : r) - 1;
  return with_sign_of(x, abs(m / (2 + m)));
}

/// Rows of whole packets, which start as zeros.
template <class R>
class Sheet {
 public:
  Sheet(std::int64_t rows, std::int64_t columns)
      : stride_(blocked::odd_stride<R>(columns)), buffer_(rows * stride_) {
    std::fill_n(buffer_.data(), rows * stride_, R{0});
  }

  R* operator[](std::int64_t row) const { return buffer_.data() + row * stride_; }
  Matrix<R> at(std::int64_t row, std::int64_t column = 0) const {
    return {(*this)[row] + column, stride_, 1};
  }
  blocked::Block<R> block(std::int64_t row, std::int64_t column = 0) const {
    return {(*this)[row] + column, stride_};
  }

 private:
  std::int64_t stride_;
  GemmBuffer<R> buffer_;
};

struct Range {
  std::int64_t first;
  std::int64_t count;
};

/// A weight, a state, or a bias as one row.
GemmMatrix matrix_of(const Tensor& tensor) {
  return {address_of(tensor), tensor.dtype(), broadcast_stride(tensor, 2), tensor.strides().back()};
}

/// A tensor of shape [T, B, N], as a matrix with one step's rows under another's.
class Steps {
 public:
  explicit Steps(const Tensor& tensor)
      : rows_(Walk::over(tensor, 2)), count_(tensor.shape()[0] * tensor.shape()[1]) {}

  GemmMatrix of(const Tensor& tensor) const {
    return {address_of(tensor), tensor.dtype(), {rows_, count_}, tensor.strides().back()};
  }

 private:
  Walk rows_;
  std::int64_t count_;
};

/// How the work of both passes is laid out and shared.
template <class R>
struct Layer : LstmShape {
  explicit Layer(const Problem& problem)
      : LstmShape(problem),
        padded(round_up(hidden, lanes<R>)),
        parts(std::min<std::int64_t>(
            padded / lanes<R>,
            threads_for(4 * static_cast<double>(batch + 8) * static_cast<double>(hidden) *
                            static_cast<double>(hidden + features),
                        grain, problem.threads()))),
        inputs(problem.input(sequence)) {}

  /// One part's share of `size` columns, cut between packets.
  Range share(std::int64_t part, std::int64_t size) const {
    const auto edge = [&](std::int64_t at) {
      return std::min(size, parts_of(size, lanes<R>) * at / parts * lanes<R>);
    };
    return {edge(part), edge(part + 1) - edge(part)};
  }

  /// Calls `body(part, its units)` for each part, and waits for all of them.
  template <class Body>
  void each_part(const Body& body) const {
    parallel_for(parts, 1, static_cast<int>(parts), [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t part = begin; part < end; ++part) body(part, share(part, hidden));
    });
  }

  std::int64_t padded;  ///< From one gate to the next, in a row of gates.
  std::int64_t parts;
  Steps inputs;
};

/// What the steps leave behind. If `whole`, every step has rows of its own, as the backward pass
/// needs. The states are those that a step begins with.
template <class R>
struct Trace {
  Trace(const Layer<R>& layer, bool whole)
      : batch(layer.batch),
        state_steps(whole ? layer.steps + 1 : 2),
        gate_steps(whole || layer.premul ? layer.steps : 1),
        h(state_steps * batch, layer.padded),
        c(state_steps * batch, layer.padded),
        gates(gate_steps * batch, 4 * layer.padded) {}

  std::int64_t state_row(std::int64_t step) const { return step % state_steps * batch; }
  std::int64_t gate_row(std::int64_t step) const { return step % gate_steps * batch; }

  std::int64_t batch;
  std::int64_t state_steps;
  std::int64_t gate_steps;
  Sheet<R> h, c, gates;
};

template <class R>
class Recurrence {
 public:
  explicit Recurrence(const Problem& problem) : layer_(problem), bias_(2, 4 * layer_.padded) {
    for (std::int64_t i = 0; i < 4 * layer_.parts; ++i) {
      const std::int64_t units = layer_.share(i / 4, layer_.hidden).count;
      from_input_.emplace_back(layer_.features, units);
      from_state_.emplace_back(layer_.hidden, units);
    }
  }

  const Layer<R>& layer() const { return layer_; }

  /// Calls `after(steps done, units)` once a part's units have taken each step.
  template <class After>
  void run(const Call& call, Trace<R>& trace, const After& after) {
    layer_.each_part([&](std::int64_t part, Range units) {
      begin(call, part, units, trace);
      if (layer_.premul) add_inputs(call, part, units, {0, layer_.steps}, trace);
    });
    for (std::int64_t t = 0; t < layer_.steps; ++t) {
      layer_.each_part([&](std::int64_t part, Range units) {
        if (!layer_.premul) add_inputs(call, part, units, {t, 1}, trace);
        step(part, units, t, trace);
        after(t + 1, units);
      });
    }
  }

 private:
  void begin(const Call& call, std::int64_t part, Range units, Trace<R>& trace) {
    const auto input = [&](std::size_t i) { return matrix_of(call.input_tensor(i)); };
    blocked::gather(layer_.batch, units.count, input(h0).at(0, units.first),
                    trace.h.block(0, units.first));
    blocked::gather(layer_.batch, units.count, input(c0).at(0, units.first),
                    trace.c.block(0, units.first));
    for (std::int64_t gate = 0; gate < 4; ++gate) {
      const std::int64_t row = gate * layer_.hidden + units.first;
      from_input_[4 * part + gate].pack(layer_.features, units.count,
                                        input(weight_ih).at(row, 0).transposed());
      from_state_[4 * part + gate].pack(layer_.hidden, units.count,
                                        input(weight_hh).at(row, 0).transposed());
      if (!layer_.biased) continue;
      const std::int64_t column = gate * layer_.padded + units.first;
      blocked::gather(1, units.count, input(bias_ih).at(0, row), bias_.block(0, column));
      blocked::gather(1, units.count, input(bias_hh).at(0, row), bias_.block(1, column));
      for (std::int64_t j = column; j < column + units.count; ++j) bias_[0][j] += bias_[1][j];
    }
  }

  void add_inputs(const Call& call, std::int64_t part, Range units, Range steps,
                  Trace<R>& trace) const {
    const GemmMatrix x =
        layer_.inputs.of(call.input_tensor(sequence)).at(steps.first * layer_.batch, 0);
    for (std::int64_t gate = 0; gate < 4; ++gate) {
      const std::int64_t column = gate * layer_.padded + units.first;
      from_input_[4 * part + gate].multiply(steps.count * layer_.batch, x,
                                            trace.gates.at(trace.gate_row(steps.first), column),
                                            {.addend = Matrix<R>{bias_[0] + column, 0, 1}});
    }
  }

  void step(std::int64_t part, Range units, std::int64_t t, Trace<R>& trace) const {
    const std::int64_t padded = layer_.padded;
    const std::int64_t before = trace.state_row(t);
    const std::int64_t after = trace.state_row(t + 1);
    for (std::int64_t gate = 0; gate < 4; ++gate) {
      const GemmMatrix sums = trace.gates.at(trace.gate_row(t), gate * padded + units.first);
      from_state_[4 * part + gate].multiply(layer_.batch, trace.h.at(before), sums,
                                            {.addend = sums});
    }
    for (std::int64_t row = 0; row < layer_.batch; ++row) {
      R* const gates = trace.gates[trace.gate_row(t) + row];
      const R* const old_c = trace.c[before + row];
      R* const new_c = trace.c[after + row];
      R* const new_h = trace.h[after + row];
      for (std::int64_t j = units.first; j < units.first + units.count; j += lanes<R>) {
        const auto i = sigmoid(load(gates + j));
        const auto f = sigmoid(load(gates + padded + j));
        const auto g = squash(load(gates + 2 * padded + j));
        const auto o = sigmoid(load(gates + 3 * padded + j));
        store(gates + j, i);
        store(gates + padded + j, f);
        store(gates + 2 * padded + j, g);
        store(gates + 3 * padded + j, o);
        store(new_c + j, madd(f, load(old_c + j), i * g));
      }
      // Apart, since it would wait on all of the above.
      for (std::int64_t j = units.first; j < units.first + units.count; j += lanes<R>) {
        store(new_h + j, load(gates + 3 * padded + j) * squash(load(new_c + j)));
      }
    }
  }

  Layer<R> layer_;
  Sheet<R> bias_;
  std::vector<PackedMatrix<R>> from_input_;  // For each part and gate.
  std::vector<PackedMatrix<R>> from_state_;
};

template <class R>
class Forward {
 public:
  explicit Forward(const Problem& problem)
      : recurrence_(problem), trace_(recurrence_.layer(), false) {}

  void operator()(const Call& call) {
    const Layer<R>& layer = recurrence_.layer();
    if (layer.batch == 0) return;
    recurrence_.run(call, trace_, [&](std::int64_t done, Range units) {
      const auto write = [&](const Sheet<R>& state, std::size_t output, std::int64_t row) {
        const Tensor to = call.output_tensor(output);
        blocked::scatter(
            layer.batch, units.count, state.block(trace_.state_row(done), units.first),
            GemmMatrix(address_of(to), to.dtype(), layer.hidden, 1).at(row, units.first));
      };
      write(trace_.h, 0, (done - 1) * layer.batch);
      if (done < layer.steps) return;
      write(trace_.h, 1, 0);
      write(trace_.c, 2, 0);
    });
  }

 private:
  Recurrence<R> recurrence_;
  Trace<R> trace_;
};

/// `premul` decides when the input's product is differentiated: once at the end, or at each step.
template <class R>
class Backward {
 public:
  explicit Backward(const Problem& problem)
      : recurrence_(problem),
        layer_(recurrence_.layer()),
        dy_(problem.upstream(0)),
        dx_(layer_.gradients[sequence] ? problem.output(0) : problem.input(sequence)),
        dz_(layer_.steps * layer_.batch, 4 * layer_.padded),
        dh_(layer_.batch, layer_.padded),
        dc_(layer_.batch, layer_.padded),
        d_bias_(1, 4 * layer_.padded),
        d_weight_(layer_.premul ? 0 : 4 * layer_.hidden, layer_.features) {
    gate_columns_.add_outer(layer_.hidden, 1);
    gate_columns_.add_outer(4, layer_.padded);
    for (std::int64_t part = 0; part < layer_.parts; ++part) {
      to_input_.emplace_back(4 * layer_.hidden, layer_.share(part, layer_.features).count);
      to_state_.emplace_back(4 * layer_.hidden, layer_.share(part, layer_.hidden).count);
    }
  }

  Trace<R> setup(const Call& call) {
    Trace<R> trace(layer_, true);
    if (layer_.batch > 0) recurrence_.run(call, trace, [](std::int64_t, Range) {});
    return trace;
  }

  void operator()(const Call& call, const Trace<R>& trace) {
    // A step's gate gradients are whole only once every part has ended it.
    for (std::int64_t t = layer_.steps; t-- > 0;) {
      layer_.each_part([&](std::int64_t part, Range units) {
        const GemmMatrix dy =
            dy_.of(call.input_tensor(layer_.upstream)).at(t * layer_.batch, units.first);
        if (t + 1 == layer_.steps) {
          begin(call, part, units, dy);
        } else {
          if (!layer_.premul) through_inputs(call, part, units, {t + 1, 1});
          to_state_[part].multiply(layer_.batch, dz(t + 1), dh_.at(0, units.first), {.addend = dy});
        }
        through_cells(units, t, trace);
      });
    }
    layer_.each_part([&](std::int64_t part, Range units) {
      through_inputs(call, part, units, {0, layer_.premul ? layer_.steps : 1});
      finish(call, part, units, trace);
    });
  }

 private:
  /// The gate gradients from a step on, without their padding.
  GemmMatrix dz(std::int64_t step) const {
    GemmMatrix all = dz_.at(step * layer_.batch);
    all.columns = {gate_columns_, 4 * layer_.hidden};
    return all;
  }

  std::optional<GemmMatrix> gradient(const Call& call, std::size_t input) const {
    const auto output = layer_.gradients.at(input);
    return output ? std::optional(matrix_of(call.output_tensor(*output))) : std::nullopt;
  }

  void begin(const Call& call, std::int64_t part, Range units, const GemmMatrix& dy) {
    const auto input = [&](std::size_t i) { return matrix_of(call.input_tensor(i)); };
    const Range features = layer_.share(part, layer_.features);
    to_state_[part].pack(4 * layer_.hidden, units.count, input(weight_hh).at(0, units.first));
    if (layer_.gradients[sequence] && features.count > 0) {
      to_input_[part].pack(4 * layer_.hidden, features.count,
                           input(weight_ih).at(0, features.first));
    }
    for (int gate = 0; gate < 4; ++gate) {
      std::fill_n(d_bias_[0] + gate * layer_.padded + units.first, units.count, R{0});
    }
    if (layer_.batch == 0) return;
    const auto take = [&](const GemmMatrix& from, const Sheet<R>& to) {
      blocked::gather(layer_.batch, units.count, from, to.block(0, units.first));
    };
    take(input(layer_.upstream + 1).at(0, units.first), dh_);
    take(dy, dc_);
    for (std::int64_t row = 0; row < layer_.batch; ++row) {
      for (auto j = units.first; j < units.first + units.count; ++j) dh_[row][j] += dc_[row][j];
    }
    take(input(layer_.upstream + 2).at(0, units.first), dc_);
  }

  void through_cells(Range units, std::int64_t t, const Trace<R>& trace) const {
    const std::int64_t padded = layer_.padded;
    R* const d_bias = d_bias_[0];
    for (std::int64_t row = 0; row < layer_.batch; ++row) {
      const std::int64_t now = t * layer_.batch + row;
      const R* const gates = trace.gates[now];
      const R* const old_c = trace.c[now];
      const R* const new_c = trace.c[now + layer_.batch];
      const R* const dh = dh_[row];
      R* const dc = dc_[row];
      R* const sums = dz_[now];
      for (std::int64_t j = units.first; j < units.first + units.count; j += lanes<R>) {
        const auto i = load(gates + j);
        const auto f = load(gates + padded + j);
        const auto g = load(gates + 2 * padded + j);
        const auto o = load(gates + 3 * padded + j);
        const auto squashed = squash(load(new_c + j));
        const auto out = load(dh + j) * o;
        const auto cell = madd(out, 1 - squashed * squashed, load(dc + j));
        const auto put = [&](int gate, Packet<R> slope) {
          store(sums + gate * padded + j, slope);
          store(d_bias + gate * padded + j, load(d_bias + gate * padded + j) + slope);
        };
        put(0, cell * g * i * (1 - i));
        put(1, cell * load(old_c + j) * f * (1 - f));
        put(2, cell * i * (1 - g * g));
        put(3, out * squashed * (1 - o));
        store(dc + j, cell * f);
      }
    }
  }

  /// weight = dz' x, in the rows of these units.
  void multiply_gates(Range units, Range steps, const GemmMatrix& x, std::int64_t columns,
                      const GemmMatrix& weight, bool adding) const {
    for (std::int64_t gate = 0; gate < 4; ++gate) {
      const GemmMatrix sums = weight.at(gate * layer_.hidden + units.first, 0);
      gemm({units.count, columns, steps.count * layer_.batch},
           dz_.at(steps.first * layer_.batch, gate * layer_.padded + units.first).transposed(),
           x.at(steps.first * layer_.batch, 0), sums, {.addend = adding ? sums : GemmMatrix()});
    }
  }

  void through_inputs(const Call& call, std::int64_t part, Range units, Range steps) const {
    const Range features = layer_.share(part, layer_.features);
    if (layer_.gradients[sequence] && features.count > 0) {
      to_input_[part].multiply(
          steps.count * layer_.batch, dz(steps.first),
          dx_.of(call.output_tensor(0)).at(steps.first * layer_.batch, features.first));
    }
    if (const auto weight = gradient(call, weight_ih)) {
      multiply_gates(units, steps, layer_.inputs.of(call.input_tensor(sequence)), layer_.features,
                     layer_.premul ? *weight : GemmMatrix(d_weight_.at(0)),
                     steps.first + steps.count < layer_.steps);
    }
  }

  void finish(const Call& call, std::int64_t part, Range units, const Trace<R>& trace) const {
    if (const auto dh = gradient(call, h0))
      to_state_[part].multiply(layer_.batch, dz(0), dh->at(0, units.first));
    if (const auto dc = gradient(call, c0); dc && layer_.batch > 0) {
      blocked::scatter(layer_.batch, units.count, dc_.block(0, units.first),
                       dc->at(0, units.first));
    }
    if (const auto weight = gradient(call, weight_hh)) {
      multiply_gates(units, {0, layer_.steps}, trace.h.at(0), layer_.hidden, *weight, false);
    }
    for (std::int64_t gate = 0; gate < 4; ++gate) {
      const std::int64_t row = gate * layer_.hidden + units.first;
      if (const auto weight = gradient(call, weight_ih); weight && !layer_.premul) {
        blocked::scatter(units.count, layer_.features, d_weight_.block(row), weight->at(row, 0));
      }
      for (const std::size_t input : {bias_ih, bias_hh}) {
        if (const auto bias = gradient(call, input)) {
          blocked::scatter(1, units.count, d_bias_.block(0, gate * layer_.padded + units.first),
                           bias->at(0, row));
        }
      }
    }
  }

  Recurrence<R> recurrence_;
  Layer<R> layer_;
  Steps dy_;
  Steps dx_;
  Walk gate_columns_;
  Sheet<R> dz_, dh_, dc_, d_bias_;
  Sheet<R> d_weight_;                      // weight_ih's gradient, while it grows step by step.
  std::vector<PackedMatrix<R>> to_input_;  // For each part.
  std::vector<PackedMatrix<R>> to_state_;
};

template <class R>
void add_for(Backend& backend, DTypes dtypes) {
  backend.add("lstm", cpu, dtypes, [](const Problem& p) { return Forward<R>(p); });
  backend.add("lstm", cpu, dtypes, [](const Problem& p) { return Backward<R>(p); }, Pass::backward);
}

}  // namespace

void add_rnn(Backend& backend) {
  add_for<float>(backend, f16 | bf16 | f32);
  add_for<double>(backend, f64);
}

}  // namespace opbench::eigen
