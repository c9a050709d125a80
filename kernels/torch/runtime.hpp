// What every way of calling PyTorch shares: its settings, its stream and its errors.
#pragma once

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#ifdef OPBENCH_TORCH_CUDA
#include <c10/cuda/CUDAStream.h>
#endif

#include "kernels/torch/overload.hpp"

namespace opbench::torch {

inline void use_stream([[maybe_unused]] const Call& call) {
#ifdef OPBENCH_TORCH_CUDA
  const at::Device device = device_of(call.output_tensor(0));
  if (!device.is_cuda()) return;
  c10::cuda::setCurrentCUDAStream(
      c10::cuda::getStreamFromExternal(static_cast<cudaStream_t>(call.stream()), device.index()));
#endif
}

inline void configure(const Problem& problem) {
  at::set_num_threads(problem.threads());
  // On a GPU, PyTorch's defaults run an f32 convolution in TF32, and let f16 and bf16 sum as such.
  const bool tf32 =
      problem.device() == cuda && std::ranges::any_of(attributes_of(problem), [](auto& value) {
        return value.name == tf32_attribute && value.integer;
      });
  at::globalContext().setAllowTF32CuDNN(tf32);
  at::globalContext().setAllowTF32CuBLAS(tf32);
  at::globalContext().setAllowFP16ReductionCuBLAS(false);
  at::globalContext().setAllowBF16ReductionCuBLAS(false);
  at::Generator generator = at::globalContext().defaultGenerator(device_of(problem));
  generator.set_current_seed(problem.seed());
}

template <class Step>
auto without_backtrace(const Step& step) {
  try {
    return step();
  } catch (const c10::NotImplementedError& error) {
    throw Unsupported(error.what_without_backtrace());
  } catch (const c10::Error& error) {
    throw std::runtime_error(error.what_without_backtrace());
  }
}

}  // namespace opbench::torch
