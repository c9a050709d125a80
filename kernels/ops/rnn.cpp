// One layer of an LSTM, in one direction. The gates are in PyTorch's order: input, forget, cell and
// output.
#include <array>

#include "kernels/ops/domains.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/noisy.hpp"
#include "kernels/ops/remembered.hpp"
#include "kernels/ops/summation.hpp"

namespace opbench::ops {
namespace {

/// The scale is a root sum of squares of all that is rounded, and a rounding's deviation is at most
/// 0.58 half ulps. So this is seven deviations or more.
constexpr double bound = 4;

enum Input : std::size_t { sequence, h0, c0, weight_ih, weight_hh, bias_ih, bias_hh, inputs };

void plan_lstm(const Problem& problem, Plan& plan) {
  require(problem.input_count() >= bias_ih && problem.input_count() <= inputs &&
              given(problem, bias_ih).has_value() == given(problem, bias_hh).has_value(),
          problem,
          "input, h0, c0, weight_ih, weight_hh, and both of bias_ih and bias_hh or neither");
  const std::size_t count = given(problem, bias_ih) ? inputs : bias_ih;
  for (std::size_t i = 0; i < count; ++i) {
    const Tensor input = problem.input(i);
    require(!input.in_list() && !input.absent() && input.dtype() == problem.dtype(), problem,
            "single tensors in the case's dtype");
  }
  for (std::size_t i = weight_ih; i < count; ++i) plan.weight(i);
  const Sizes x = problem.input(sequence).shape();
  const Sizes state = problem.input(h0).shape();
  require(
      x.size() == 3 && state.size() == 3 && x[0] > 0 && x[2] > 0 && state[2] > 0, problem,
      "an input of shape [T, B, I] and states of shape [1, B, H], with T, I and H above 0, not ",
      text_of(x), " and ", text_of(state));
  const std::int64_t hidden = state[2];
  const std::array<std::pair<const char*, Shape>, inputs - 1> wanted{{
      {"h0", {1, x[1], hidden}},
      {"c0", {1, x[1], hidden}},
      {"weight_ih", {4 * hidden, x[2]}},
      {"weight_hh", {4 * hidden, hidden}},
      {"bias_ih", {4 * hidden}},
      {"bias_hh", {4 * hidden}},
  }};
  const double reach = 1 / std::sqrt(static_cast<double>(hidden));  // As PyTorch initialises them.
  for (std::size_t i = h0; i < count; ++i) {
    const auto& [name, shape] = wanted.at(i - 1);
    require(std::ranges::equal(problem.input(i).shape(), shape), problem, name, " of shape ",
            text_of(shape), ", not ", text_of(problem.input(i).shape()));
    if (i >= weight_ih) plan.uniform(i, -reach, reach);
  }
  // Far enough to saturate every gate. Larger weights would make the recurrence chaotic.
  for (const Input input : {sequence, c0}) plan.domain(input, up_to(values_for(problem, 4), 0x1p7));
  const Shape y{x[0], x[1], hidden};
  plan.output(problem.dtype(), y);
  plan.output(problem.dtype(), state);
  plan.output(problem.dtype(), state);
  plan.bound(bound);

  const double through_input = 8 * count_of(y) * static_cast<double>(x[2]);
  const double through_state = 8 * count_of(y) * static_cast<double>(hidden);
  const double forward = through_input + through_state;
  const auto wants = [&](std::size_t i) { return wants_gradient(problem, i) ? 1 : 0; };
  const bool backward = problem.pass() == Pass::backward;
  plan.flops(backward ? through_input * (wants(sequence) + wants(weight_ih)) +
                            through_state * (1 + wants(weight_hh))
                      : forward);
  // A cell's five functions and their noise are taken as 1,000 operations.
  require_memorable(problem, count_of(y) + count_of(problem.input(0).shape()));
  plan.least_reference((backward ? 3 : 1) * (forward + 1000 * count_of(y)));
}

template <class Wide>
class Lstm {
 public:
  explicit Lstm(const Problem& problem)
      : problem_(&problem),
        steps_(problem.input(sequence).shape()[0]),
        batch_(problem.input(sequence).shape()[1]),
        hidden_(problem.input(h0).shape()[2]),
        fineness_(std::ldexp(1.0, std::min(digits_of(problem.dtype()) - 24, 0))) {}

  Answers answers() {
    Answers outputs = forward();
    const bool backwards = problem_->pass() == Pass::backward;
    if (backwards) outputs = backward();
    const auto terms =
        problem_->input(sequence).shape()[2] + hidden_ + (backwards ? steps_ * batch_ : steps_);
    const double alike = SumModel(*problem_).coherence(static_cast<double>(terms));
    for (std::vector<Expected>& output : outputs) {
      for (Expected& y : output) y = unless_unbounded(y.value, y.scale * alike);
    }
    return outputs;
  }

 private:
  using Number = Noisy<Wide>;
  using Matrix = NoisyMatrix<Wide>;
  using Factor = NoisyFactor<Wide>;

  /// What a step began with, and its gates.
  struct Step {
    Matrix h;
    Matrix c;
    Matrix gates;
  };

  Matrix rows_of(const Tensor& tensor, std::int64_t step = 0) const {
    return Matrix(Dense<Wide>(tensor, step * batch_, batch_));
  }
  Dense<Wide> weight(Input which) const { return {problem_->input(which), 0, 4 * hidden_}; }

  /// A library's function may be off by a few ulp of 1, even where it is near 0.
  Number activated(Number x, Wide value, Wide slope) const {
    return Number::rounded(value, slope * slope * x.variance + 16 * fineness_ * fineness_);
  }
  Number sigmoid(Number x) const {
    const Wide y = 1 / (1 + std::exp(-x.value));
    return activated(x, y, y * (1 - y));
  }
  Number tanh(Number x) const {
    const Wide y = std::tanh(x.value);
    return activated(x, y, 1 - y * y);
  }

  std::array<Number, 4> gates_at(const Matrix& gates, std::int64_t row, std::int64_t unit) const {
    return {gates.at(row, unit), gates.at(row, hidden_ + unit), gates.at(row, 2 * hidden_ + unit),
            gates.at(row, 3 * hidden_ + unit)};
  }
  void set_gates(Matrix& gates, std::int64_t row, std::int64_t unit,
                 const std::array<Number, 4>& values) const {
    for (int gate = 0; gate < 4; ++gate) gates.set(row, gate * hidden_ + unit, values[gate]);
  }

  static void write(const Matrix& m, std::vector<Expected>& to, std::int64_t part = 0) {
    const std::size_t size = m.values.values.size();
    to.resize(std::max(to.size(), (part + 1) * size));
    for (std::size_t i = 0; i < size; ++i) {
      to[part * size + i] = {m.values.values[i],
                             static_cast<double>(std::sqrt(m.variances.values[i]))};
    }
  }

  Matrix biases() const {
    Matrix sum(batch_, 4 * hidden_);
    if (!given(*problem_, bias_ih)) return sum;
    const Dense<Wide> first(problem_->input(bias_ih), 0, 1);
    const Dense<Wide> second(problem_->input(bias_hh), 0, 1);
    for (std::int64_t row = 0; row < batch_; ++row) {
      for (std::int64_t j = 0; j < first.columns; ++j) {
        // A kernel may add each to a product first, and round that.
        sum.set(row, j, Number::rounded(first[0][j], 0) + Number::rounded(second[0][j], 0));
      }
    }
    return sum;
  }

  Answers forward() {
    const Factor from_input(weight(weight_ih).transposed());
    const Factor from_state(weight(weight_hh).transposed());
    const Matrix bias = biases();
    Matrix h = rows_of(problem_->input(h0));
    Matrix c = rows_of(problem_->input(c0));
    const bool keeping = problem_->pass() == Pass::backward;
    Answers outputs(3);
    if (!keeping) outputs[0].reserve(steps_ * batch_ * hidden_);
    for (std::int64_t t = 0; t < steps_; ++t) {
      Step step{h, c, bias};
      from_input.add_to(rows_of(problem_->input(sequence), t), step.gates, fineness_);
      from_state.add_to(h, step.gates, fineness_);
      for (std::int64_t row = 0; row < batch_; ++row) {
        for (std::int64_t unit = 0; unit < hidden_; ++unit) {
          const auto z = gates_at(step.gates, row, unit);
          const std::array gates{sigmoid(z[0]), sigmoid(z[1]), tanh(z[2]), sigmoid(z[3])};
          set_gates(step.gates, row, unit, gates);
          c.set(row, unit, gates[1] * c.at(row, unit) + gates[0] * gates[2]);
          h.set(row, unit, gates[3] * tanh(c.at(row, unit)));
        }
      }
      if (keeping) {
        kept_.push_back(std::move(step));
      } else {
        write(h, outputs[0], t);
      }
    }
    write(h, outputs[1]);
    write(c, outputs[2]);
    return outputs;
  }

  /// Returns the gradient of a step's gates before their activations, and takes `dc` back a step.
  Matrix through_cells(const Step& step, const Matrix& dy, const Matrix& dh, Matrix& dc) const {
    Matrix dz(batch_, 4 * hidden_);
    for (std::int64_t row = 0; row < batch_; ++row) {
      for (std::int64_t unit = 0; unit < hidden_; ++unit) {
        const auto [i, f, g, o] = gates_at(step.gates, row, unit);
        const Number before = step.c.at(row, unit);
        const Number squashed = tanh(f * before + i * g);
        const Number out = dy.at(row, unit) + dh.at(row, unit);
        const Number cell = dc.at(row, unit) + out * o * (squashed * squashed).complement();
        set_gates(dz, row, unit,
                  {cell * g * i * i.complement(), cell * before * f * f.complement(),
                   cell * i * (g * g).complement(), out * squashed * o * o.complement()});
        dc.set(row, unit, cell * f);
      }
    }
    return dz;
  }

  Answers backward() {
    const std::int64_t features = problem_->input(sequence).shape()[2];
    const Factor to_input(weight(weight_ih));
    const Factor to_state(weight(weight_hh));
    Matrix dh = rows_of(problem_->upstream(1));
    Matrix dc = rows_of(problem_->upstream(2));
    Matrix d_weight_ih(4 * hidden_, features);
    Matrix d_weight_hh(4 * hidden_, hidden_);
    Matrix d_bias(1, 4 * hidden_);
    Matrix ones(1, batch_);
    std::ranges::fill(ones.values.values, 1);
    Answers gradients(inputs);
    for (std::int64_t t = steps_; t-- > 0; kept_.pop_back()) {
      const Matrix dz = through_cells(kept_.back(), rows_of(problem_->upstream(0), t), dh, dc);
      Matrix dx(batch_, features);
      to_input.add_to(dz, dx, fineness_);
      write(dx, gradients[sequence], t);
      dh = Matrix(batch_, hidden_);
      to_state.add_to(dz, dh, fineness_);
      const Matrix turned = dz.transposed();
      Factor(rows_of(problem_->input(sequence), t)).add_to(turned, d_weight_ih, fineness_);
      Factor(kept_.back().h).add_to(turned, d_weight_hh, fineness_);
      Factor(dz).add_to(ones, d_bias, fineness_);
    }
    write(dh, gradients[h0]);
    write(dc, gradients[c0]);
    write(d_weight_ih, gradients[weight_ih]);
    write(d_weight_hh, gradients[weight_hh]);
    write(d_bias, gradients[bias_ih]);
    write(d_bias, gradients[bias_hh]);
    return gradients;
  }

  const Problem* problem_;
  std::int64_t steps_;
  std::int64_t batch_;
  std::int64_t hidden_;
  Wide fineness_;  // An ulp of the accumulator, in ulps of the dtype.
  std::vector<Step> kept_;
};

Answers answers_of(const Problem& problem) {
  return problem.dtype() == f64 ? Lstm<long double>(problem).answers()
                                : Lstm<double>(problem).answers();
}

}  // namespace

void define_rnn(Backend& backend) {
  backend.define(
      {.name = "lstm",
       .family = "rnn",
       .summary = "one LSTM layer: from input, h0, c0, weight_ih, weight_hh and optionally bias_ih "
                  "and bias_hh, the output of each step and the last h and c",
       .default_inputs = "[[T, B, I], [1, B, H], [1, B, H], [4*H, I], [4*H, H], [4*H], [4*H]]",
       .default_axes = "{T: 6, B: 16, I: 64, H: 64}",
       .bound_summary = "4 ulp of the root sum of squares of all that is rounded on the way to an "
                        "element, through every earlier step",
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = {{"premul", false,
                       "multiply the whole sequence by weight_ih at once, not step by step"}},
       .plan = plan_lstm,
       .reference = [](const Problem& problem, std::size_t output, Sizes indices,
                       std::span<Expected> expected) {
         look_up(problem, answers_of, output, indices, expected);
       }});
}

}  // namespace opbench::ops
