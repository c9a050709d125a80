// The reference for an `aten::` case: the operator itself, on the CPU, as foreign.h describes.
#pragma once

#include <ATen/ops/zeros_like.h>
#include <c10/core/DefaultDtype.h>
#include <c10/util/strides.h>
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
    if (jitter_->rounds_numbers() && !given_.empty()) round_numbers();
    // An exact op's gradient may still be a sum of upstream ones.
    const std::size_t first = is_exact(binding_) ? problem_.forward_input_count() : 0;
    for (std::size_t i = first; i < inputs_.size(); ++i) {
      if (is_floating(inputs_[i])) jitter_->scale(inputs_[i], given_[i].scalar_type());
    }
    if (leaves_ties_open(binding_)) jitter_->break_ties(inputs_[0]);
    std::vector<Result> results = run();
    if (!given_.empty()) return results;
    // A factory has no input to disturb, and its terms may cancel, as in the middle of `linspace`.
    for (Result& result : results) {
      if (is_floating(result.tensor)) jitter_->shift(result.tensor);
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

  /// So `x > 0.1` may go either way for the bf16 that is nearest 0.1.
  void round_numbers() {
    const at::ScalarType type = jitter_->narrowest();
    binding_.revise([&](const c10::Argument& argument, c10::IValue& value) {
      if (kind_of(argument) == c10::NumberType::Kind && value.isInt() && is_floating(given_[0])) {
        const auto whole = static_cast<double>(value.toInt());
        if (rounded(whole, type) != whole) value = whole;
      }
      // Others, such as an upsampling's scale, may decide a size.
      const bool is_operand =
          kind_of(argument) == c10::NumberType::Kind || argument.name() == "eps";
      if (is_operand && value.isDouble()) value = rounded(value.toDouble(), type);
    });
    for (const at::Tensor& input : inputs_) {
      if (is_floating(input) && input.dim() == 0) input.fill_(rounded(input.item<double>(), type));
    }
  }

  /// Any of the tied indices is right, so one that the order of ties can change goes out of range.
  std::vector<Result> with_ties_open() {
    std::vector<Result> results = run();
    inputs_[0] = copy_as(inputs_[0], at::kDouble);
    const bool by_position =
        is_among(binding_, "mode");  // Breaking its ties would change the mode.
    if (!by_position) jitter_->break_ties(inputs_[0]);
    // With `out`, the values go to a tensor of the input's own dtype.
    const std::vector<Result> others =
        has_out(binding_.handle()) && !is_floating(given_[0]) ? results : run();
    const bool has_indices = results.size() > 1 || is_among(binding_, "argsort");
    if (!has_indices) return results;
    at::Tensor& indices = results.back().tensor;
    const at::Tensor open = by_position ? indices.ge(0) : indices.ne(others.back().tensor);
    indices = indices.add(open, /*alpha=*/inputs_[0].numel());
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
  auto strides = c10::contiguous_strides(shape);
  opbench_tensor raw{};
  raw.dl.data = dense.data_ptr();
  raw.dl.device = {kDLCPU, 0};
  raw.dl.ndim = static_cast<std::int32_t>(shape.size());
  raw.dl.shape = shape.data();
  raw.dl.strides = strides.data();
  raw.elements = dense.numel();
  raw.dtype = static_cast<std::int32_t>(dtype - scalar_types.begin());
  raw.argument = result.input;
  raw.flags = OPBENCH_TENSOR_CONTIGUOUS;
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
