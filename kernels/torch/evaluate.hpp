// The reference for an `aten::` case: the operator itself, on the CPU, as foreign.h describes.
#pragma once

#include <ATen/ops/empty_like.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/DefaultDtype.h>
#include <opbench/foreign.h>

#include "kernels/torch/jitter.hpp"
#include "kernels/torch/results.hpp"

namespace opbench::torch {

/// Makes f64 of what PyTorch would compute from integers in f32, while it lives.
class WideByDefault {
 public:
  WideByDefault() { c10::set_default_dtype(caffe2::TypeMeta::Make<double>()); }
  ~WideByDefault() { c10::set_default_dtype(before_); }
  WideByDefault(const WideByDefault&) = delete;
  WideByDefault& operator=(const WideByDefault&) = delete;

 private:
  caffe2::TypeMeta before_ = c10::get_default_dtype();
};

inline at::Tensor copy_as(const at::Tensor& tensor, at::ScalarType type) {
  return tensor.to(type, /*non_blocking=*/false, /*copy=*/true, at::MemoryFormat::Contiguous);
}

inline double rounded(double number, at::ScalarType type) {
  const auto near = at::scalar_tensor(number, at::kDouble).to(type).item<double>();
  return std::isfinite(near) ? near : number;
}

inline double largest_of(at::ScalarType type) {
  if (type == at::kHalf) return std::numeric_limits<at::Half>::max();
  if (type == at::kBFloat16) return std::numeric_limits<at::BFloat16>::max();
  return type == at::kFloat ? std::numeric_limits<float>::max()
                            : std::numeric_limits<double>::max();
}

/// One call of the operator, and of autograd in the backward pass.
class Evaluation {
 public:
  explicit Evaluation(const Problem& problem) : problem_(problem), binding_(best_binding(problem)) {
    require_one_answer(binding_, problem);
    for (std::size_t i = 0; i < problem.input_count(); ++i) {
      opbench_tensor raw = problem.input(i).raw();
      raw.dl.device = {kDLCPU, 0};
      given_.push_back(wrap(Tensor(raw)));
    }
    inputs_ = given_;
    binding_.revise([](const c10::Argument&, c10::IValue& value) {
      if (value.isDevice()) value = at::Device(at::kCPU);
    });
  }

  std::vector<Result> as_given() { return run(); }

  std::vector<Result> wide() {
    widen();
    return run();
  }

  std::vector<Result> jittered() {
    jitter_.emplace(binding_, problem_, given_);
    widen();
    if (leaves_ties_open(binding_) && !backward()) return with_ties_open();
    if (!given_.empty()) disturb_numbers();
    // An exact op's gradient may still be a sum of upstream ones.
    const std::size_t first = is_exact(binding_) ? problem_.forward_input_count() : 0;
    for (std::size_t i = first; i < inputs_.size(); ++i) {
      if (!is_floating(inputs_[i])) continue;
      jitter_->scale(inputs_[i], given_[i].scalar_type());
      // A grid's coordinates are rounded once 1 is added to them.
      if (i < problem_.forward_input_count() && binding_.argument_of(i).name() == "grid") {
        jitter_->shift(inputs_[i]);
      }
    }
    if (leaves_ties_open(binding_)) jitter_->break_ties(inputs_[0]);
    std::vector<Result> results = run();
    at::Tensor& result = results.front().tensor;
    if (!is_floating(result)) return results;
    // A factory has no input to disturb, and its terms may cancel, as in the middle of `linspace`.
    if (given_.empty()) jitter_->shift(result);
    if (is_among(binding_, "gelu gelu_backward special_ndtr")) result = with_tail_lost(result);
    if (is_among(binding_, "prod cumprod") && is_floating(given_[0]) && !backward()) {
      result = without_overflows(result);
    }
    return results;
  }

 private:
  static bool is_floating(const at::Tensor& x) { return x.defined() && x.is_floating_point(); }
  bool backward() const { return problem_.pass() == Pass::backward; }

  void widen() {
    wide_by_default_.emplace();
    for (at::Tensor& input : inputs_) {
      if (!input.defined()) continue;
      input = copy_as(input, input.is_floating_point() ? at::kDouble : input.scalar_type());
    }
    binding_.revise([&](const c10::Argument& argument, c10::IValue& value) {
      const bool is_dtype =
          without_optional(argument.real_type())->kind() == c10::TypeKind::ScalarTypeType;
      if (is_dtype && value.isInt() && at::isFloatingType(value.toScalarType())) {
        value = at::kDouble;
      }
      if (value.isNone()) value = default_as_given(argument.name());
    });
  }

  /// The default of an argument, where PyTorch takes it from the dtype.
  c10::IValue default_as_given(const std::string& name) const {
    if (given_.empty() || !is_floating(given_[0])) return {};
    const at::ScalarType type = given_[0].scalar_type();
    if (name == "eps" && mentions(binding_.name(), {"rms_norm"})) {
      return epsilon_of(type == at::kDouble ? type : at::kFloat);
    }
    if (name == "posinf") return largest_of(type);
    if (name == "neginf") return -largest_of(type);
    return {};
  }

  /// A kernel may round a number to the tensors' dtype, or not. So `x > 0.1` may go either way for
  /// the bf16 that is nearest 0.1. A number that the dtype holds stays, as a whole power must.
  void disturb_numbers() {
    const auto disturbed = [&](double number) {
      const double near = rounded(number, jitter_->narrowest());
      if (jitter_->rounds_numbers() || near == number) return near;
      return is_exact(binding_) ? number : jitter_->scaled(number);
    };
    binding_.revise([&](const c10::Argument& argument, c10::IValue& value) {
      // Other reals may decide a size, as an upsampling's scale does.
      const bool is_number = kind_of(argument) == c10::NumberType::Kind;
      if (value.isDouble() && (is_number || argument.name() == "eps" || argument.name() == "q")) {
        value = disturbed(value.toDouble());
      } else if (value.isInt() && is_number && is_floating(given_[0])) {
        const auto whole = static_cast<double>(value.toInt());
        if (const double other = disturbed(whole); other != whole) value = other;
      }
    });
    for (const at::Tensor& input : inputs_) {
      if (is_floating(input) && input.dim() == 0) input.fill_(disturbed(input.item<double>()));
    }
  }

  /// PyTorch takes 1 + erf(x), which loses the left tail in f64 too. A kernel may do better.
  at::Tensor with_tail_lost(const at::Tensor& result) const {
    const c10::InferenceMode inference;
    at::Tensor error = at::full_like(result, 4 * epsilon_of(at::kDouble));
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const bool is_out = i < problem_.forward_input_count() && binding_.argument_of(i).is_out();
      if (!is_out) error = error.mul(inputs_[i].abs());
    }
    return result.add(error);
  }

  /// NaN leaves out a product whose factors, in another order, overflow or vanish on the way.
  at::Tensor without_overflows(const at::Tensor& result) {
    const at::ScalarType working = jitter_->narrowest() == at::kDouble ? at::kDouble : at::kFloat;
    const at::Tensor sizes = inputs_[0].abs();
    inputs_[0] = sizes.clamp_min(1);
    const at::Tensor growth = run().front().tensor;
    inputs_[0] = sizes.masked_fill(sizes.eq(0), 1).clamp_max(1);
    const at::Tensor vanishes = run().front().tensor.lt(4 / largest_of(working));
    const at::Tensor open =
        growth.gt(largest_of(working)).logical_or(vanishes.logical_and(growth.gt(1)));
    return result.masked_fill(open, NAN);
  }

  /// The values stay, and the indices are those of another order of ties.
  std::vector<Result> with_ties_open() {
    std::vector<Result> results = run();
    if (results.size() == 1 && !is_among(binding_, "argsort")) return results;
    at::Tensor& indices = results.back().tensor;
    // A mode is made of ties, and an `out` for integers cannot take f64.
    if (is_among(binding_, "mode") || (has_out(binding_.handle()) && !is_floating(given_[0]))) {
      indices = indices.add(1);
      return results;
    }
    inputs_[0] = copy_as(inputs_[0], at::kDouble);
    jitter_->break_ties(inputs_[0]);
    indices = run().back().tensor;
    return results;
  }

  std::vector<Result> run() {
    const at::Generator& generator = at::globalContext().defaultGenerator(at::kCPU);
    const at::Tensor state = generator.get_state();
    std::vector<Result> results = backward() ? gradients() : forward();
    if (!state.equal(generator.get_state())) throw Unsupported("its result is random");
    if (results.empty()) throw Unsupported("it gives no tensor");
    return results;
  }

  std::vector<Result> call() const {
    const std::vector<at::Tensor> operands =
        binding_.with_copies(Tensors(inputs_).first(problem_.forward_input_count()));
    std::vector<Result> results = results_of(binding_, operands, binding_.call(operands, {}));
    for (const auto& [tensor, input] : results) {
      if (input >= 0 && tensor.sizes() != inputs_[input].sizes()) {
        throw Unsupported("it resizes an input");
      }
    }
    return results;
  }

  std::vector<Result> forward() const {
    const c10::InferenceMode inference;
    return call();
  }

  std::vector<Result> gradients() {
    const opbench_tensor* described = problem_.raw().inputs;
    Tape tape{.leaves = make_leaves(binding_, described,
                                    Tensors(inputs_).first(problem_.forward_input_count()))};
    add_roots(tape, call(), described, inputs_);
    if (tape.roots.empty()) throw Unsupported("PyTorch has no gradient for this case");
    if (jitter_ && !is_exact(binding_)) {
      // A gradient may be made from the rounded result, as tanh's is. The graph shares its memory.
      for (const at::Tensor& root : tape.roots) {
        if (root.scalar_type() != at::kDouble || !root.is_non_overlapping_and_dense()) continue;
        jitter_->scale(root.variable_data(), jitter_->narrowest());
      }
    }
    const std::vector<at::Tensor> found =
        ::torch::autograd::grad(tape.roots, tape.leaves, tape.upstream, /*retain_graph=*/false,
                                /*create_graph=*/false, /*allow_unused=*/true);
    std::vector<Result> results;
    results.reserve(found.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      results.push_back({found[i].defined() ? found[i] : at::zeros_like(tape.leaves[i])});
    }
    return results;
  }

  const Problem& problem_;
  Binding binding_;
  std::vector<at::Tensor> given_;   // The engine's memory.
  std::vector<at::Tensor> inputs_;  // What the call gets.
  std::optional<WideByDefault> wide_by_default_;
  std::optional<Jitter> jitter_;
};

inline void hand_over(const Result& result, opbench_results& results) {
  const auto dtype = std::ranges::find(scalar_types, result.tensor.scalar_type());
  if (result.tensor.layout() != at::kStrided || result.tensor.is_nested()) {
    throw Unsupported("its result is not a dense tensor");
  }
  if (dtype == scalar_types.end()) {
    throw Unsupported(
        c10::str("opbench has no dtype for its result, ", result.tensor.scalar_type()));
  }
  // A zero or a negation may be only a mark on the tensor, until it is copied.
  const bool is_plain =
      result.tensor.is_contiguous() && !result.tensor._is_zerotensor() && !result.tensor.is_neg();
  const at::Tensor dense = is_plain ? result.tensor : copy_as(result.tensor, *dtype);
  std::vector<std::int64_t> shape = dense.sizes().vec();
  std::vector<std::int64_t> strides = at::empty_like(result.tensor).strides().vec();
  opbench_tensor raw{};
  raw.dl.data = dense.data_ptr();
  raw.dl.device = {kDLCPU, 0};
  raw.dl.ndim = static_cast<std::int32_t>(shape.size());
  raw.dl.shape = shape.data();
  raw.dl.strides = strides.data();
  raw.elements = dense.numel();
  raw.dtype = static_cast<std::int32_t>(dtype - scalar_types.begin());
  raw.argument = result.input;
  raw.flags = result.tensor.is_contiguous() ? OPBENCH_TENSOR_CONTIGUOUS : 0;
  results.add(&results, &raw);
}

/// Whatever PyTorch throws here, the timed call may still run: it may need no f64, or no CPU.
inline opbench_status evaluate(const opbench_problem* raw, std::int32_t precision,
                               opbench_results* results) {
  static std::string reason;
  try {
    without_backtrace([&] {
      opbench_message unused{};
      const Problem problem(*raw, &unused);
      configure(problem);
      Evaluation evaluation(problem);
      for (const Result& result : precision == OPBENCH_AS_GIVEN ? evaluation.as_given()
                                  : precision == OPBENCH_WIDE   ? evaluation.wide()
                                                                : evaluation.jittered()) {
        hand_over(result, *results);
      }
    });
    return OPBENCH_OK;
  } catch (const std::exception& error) {
    reason = error.what();
    reason.resize(std::min(reason.size(), reason.find('\n')));
    results->reason = reason.c_str();
    return OPBENCH_UNSUPPORTED;
  }
}

}  // namespace opbench::torch
