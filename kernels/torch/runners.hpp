// The timed calls: one boxed call, a composite of several, and autograd's backward pass.
#pragma once

#include <c10/core/InferenceMode.h>
#include <torch/csrc/autograd/autograd.h>

#include "kernels/torch/runtime.hpp"

namespace opbench::torch {

inline void copy_all_out(Tensors results, Tensors outputs) {
  if (results.size() < outputs.size()) throw std::runtime_error("PyTorch gave too few results");
  for (std::size_t i = 0; i < outputs.size(); ++i) copy_out(results[i], outputs[i]);
}

class Boxed {
 public:
  /// Sees the results of a call, untimed, and may refuse the case.
  using Collect = std::function<void(const Binding&, const Call&, const c10::Stack& returned)>;

  Boxed(const Problem& problem, Binding binding, Collect collect)
      : binding_(std::move(binding)), collect_(std::move(collect)) {
    configure(problem);
    problem.note(binding_.name());
  }

  c10::Stack setup(const Call& call) const {
    const c10::InferenceMode inference;
    use_stream(call);
    return binding_.bind(inputs_of(call), wrap(call.raw().outputs, binding_.output_count()));
  }

  void operator()(const Call& /*call*/, const c10::Stack& arguments) {
    const c10::InferenceMode inference;
    // The last result goes first, so that its memory is free for this one, as in a Python loop.
    stack_.clear();
    stack_.insert(stack_.end(), arguments.begin(), arguments.end());
    without_backtrace([&] { binding_.handle().callBoxed(stack_); });
  }

  void collect(const Call& call, const c10::Stack& /*arguments*/) const {
    const c10::InferenceMode inference;
    collect_(binding_, call, stack_);
  }

 private:
  Binding binding_;
  Collect collect_;
  c10::Stack stack_;  // Arguments going in, and results coming out.
};

class Composed {
 public:
  struct Wrapped {
    std::vector<at::Tensor> inputs;
    std::vector<at::Tensor> outputs;
  };

  Composed(const Counterpart& counterpart, const Problem& problem)
      : composite_(without_backtrace([&] { return counterpart.compose(problem); })),
        pack_(counterpart.pack == nullptr ? Composite() : counterpart.pack(problem)) {
    configure(problem);
  }

  Wrapped setup(const Call& call) const {
    const c10::InferenceMode inference;
    use_stream(call);
    Wrapped tensors{inputs_of(call), outputs_of(call)};
    if (pack_) tensors.inputs = without_backtrace([&] { return pack_(tensors.inputs, {}); });
    return tensors;
  }

  void operator()(const Call& /*call*/, const Wrapped& tensors) {
    const c10::InferenceMode inference;
    results_.clear();
    results_ = without_backtrace([&] { return composite_(tensors.inputs, tensors.outputs); });
  }

  void collect(const Call& /*call*/, const Wrapped& tensors) const {
    const c10::InferenceMode inference;
    copy_all_out(results_, tensors.outputs);
  }

 private:
  Composite composite_;
  Composite pack_;
  std::vector<at::Tensor> results_;
};

/// What a forward pass has left for autograd.
struct Tape {
  std::vector<at::Tensor> leaves{};
  std::vector<at::Tensor> roots{};
  std::vector<at::Tensor> upstream{};  ///< One for each root.
  /// One for each leaf, or none if opbench never sees the gradients.
  std::vector<at::Tensor> outputs{};
  /// For an `aten::` op: a leaf may be unused, and the timed call never writes to the outputs.
  bool by_name = false;
};

/// `setup` runs the forward pass, and the timed call is `torch.autograd.grad` on its graph.
class Differentiated {
 public:
  using Forward = std::function<Tape(const Call&)>;

  Differentiated(const Problem& problem, Forward forward) : forward_(std::move(forward)) {
    configure(problem);
  }

  Tape setup(const Call& call) const {
    use_stream(call);
    Tape tape = without_backtrace([&] { return forward_(call); });
    if (tape.roots.empty()) throw Unsupported("PyTorch has no gradient for this case");
    return tape;
  }

  void operator()(const Call& /*call*/, const Tape& tape) {
    results_.clear();
    results_ = without_backtrace([&] {
      return ::torch::autograd::grad(tape.roots, tape.leaves, tape.upstream, /*retain_graph=*/true,
                                     /*create_graph=*/false, /*allow_unused=*/tape.by_name);
    });
    for (std::size_t i = 0; i < results_.size(); ++i) {
      at::Tensor& result = results_[i];
      if (!result.defined() || is_own(result, tape.upstream)) continue;
      at::Tensor own = tape.by_name ? result.new_empty(result.sizes()) : tape.outputs[i];
      copy_out(result, own);
      result = std::move(own);
    }
  }

  void collect(const Call& /*call*/, const Tape& tape) const {
    for (std::size_t i = 0; i < tape.outputs.size(); ++i) {
      if (results_.at(i).defined()) {
        copy_out(results_[i], tape.outputs[i]);
      } else {
        tape.outputs[i].zero_();
      }
    }
  }

 private:
  /// Autograd may answer with a view, or with a zero that has no memory. As in `backward()`, that
  /// is not yet a gradient of the input's own.
  static bool is_own(const at::Tensor& gradient, Tensors upstream) {
    return !gradient._is_zerotensor() && gradient.is_non_overlapping_and_dense() &&
           std::ranges::none_of(upstream, [&](auto& given) { return gradient.is_alias_of(given); });
  }

  Forward forward_;
  std::vector<at::Tensor> results_;
};

}  // namespace opbench::torch
