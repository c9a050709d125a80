// The torch back end: every op is one boxed call through ATen's dispatcher.
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <c10/core/InferenceMode.h>
#include <torch/version.h>
#ifdef OPBENCH_TORCH_CUDA
#include <c10/cuda/CUDAStream.h>
#endif

#include <opbench/kernel.hpp>

#include "kernels/torch/overload.hpp"
#include "kernels/torch/table.hpp"

namespace opbench::torch {
namespace {

void use_stream([[maybe_unused]] const Call& call) {
#ifdef OPBENCH_TORCH_CUDA
  const at::Device device = device_of(call.output_tensor(0));
  if (!device.is_cuda()) return;
  c10::cuda::setCurrentCUDAStream(
      c10::cuda::getStreamFromExternal(static_cast<cudaStream_t>(call.stream()), device.index()));
#endif
}

class Runner {
 public:
  Runner(const Counterpart& counterpart, const Problem& problem)
      : handle_(fairest_overload(counterpart.overload)),
        arguments_(handle_.schema(), problem),
        counted_(counterpart.counted) {
    at::set_num_threads(problem.threads());
    at::Generator generator = at::globalContext().defaultGenerator(device_of(problem.output(0)));
    generator.set_current_seed(problem.seed());
    problem.note(c10::toString(handle_.operator_name()));
  }

  c10::Stack setup(const Call& call) const {
    const c10::InferenceMode inference;
    use_stream(call);
    return arguments_.bind(call);
  }

  void operator()(const Call& /*call*/, const c10::Stack& arguments) {
    const c10::InferenceMode inference;
    // The last result goes first, so that its memory is free for this one, as in a Python loop.
    stack_.clear();
    stack_.insert(stack_.end(), arguments.begin(), arguments.end());
    try {
      handle_.callBoxed(stack_);
    } catch (const c10::NotImplementedError& error) {
      throw Unsupported(error.what_without_backtrace());
    } catch (const c10::Error& error) {
      throw std::runtime_error(error.what_without_backtrace());
    }
  }

  void collect(const Call& call, const c10::Stack& /*arguments*/) const {
    const c10::InferenceMode inference;
    if (counted_) {
      const at::Tensor& values = stack_.front().toTensor();
      copy_out(values, wrap(call.output_tensor(0)).narrow(0, 0, values.numel()));
      wrap(call.output_tensor(1)).fill_(values.numel());
    } else if (!handle_.schema().is_mutable()) {
      for (std::size_t i = 0; i < call.output_count(); ++i) {
        copy_out(stack_.at(i).toTensor(), wrap(call.output_tensor(i)));
      }
    }
  }

 private:
  c10::OperatorHandle handle_;
  Arguments arguments_;
  bool counted_;
  c10::Stack stack_;  // Arguments going in, and results coming out.
};

void describe(Backend& backend) {
  backend.version(TORCH_VERSION);
  backend.record("instruction_set", at::get_cpu_capability());
  backend.record("configuration", at::show_config());
  for (const Counterpart& counterpart : counterparts()) {
    const auto prepare = [&](const Problem& problem) { return Runner(counterpart, problem); };
    backend.add(counterpart.op, cpu, counterpart.dtypes, prepare);
#ifdef OPBENCH_TORCH_CUDA
    backend.add(counterpart.op, cuda, counterpart.dtypes, prepare);
#endif
  }
}

}  // namespace
}  // namespace opbench::torch

OPBENCH_BACKEND(torch, backend) { opbench::torch::describe(backend); }
