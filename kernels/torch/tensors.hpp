// ATen tensors over the engine's buffers.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include <array>
#include <opbench/views.hpp>

namespace opbench::torch {

/// In the order of DType. Few of PyTorch's operators take pairs of nibbles as anything but bytes.
inline constexpr std::array scalar_types{
    at::kHalf, at::kBFloat16, at::kFloat, at::kDouble,        at::kChar,        at::kByte,
    at::kInt,  at::kLong,     at::kBool,  at::kFloat8_e4m3fn, at::kFloat8_e5m2, at::kFloat8_e8m0fnu,
    at::kByte, at::kByte};

inline at::ScalarType scalar_type(DType dtype) {
  return scalar_types.at(static_cast<std::size_t>(dtype));
}

inline at::Device device_of(const Tensor& tensor) {
  const DLDevice device = tensor.raw().dl.device;
  if (device.device_type == kDLCPU) return at::kCPU;
  return {at::kCUDA, static_cast<at::DeviceIndex>(device.device_id)};
}

/// Only a problem that is to be evaluated has no outputs.
inline at::Device device_of(const Problem& problem) {
  return problem.output_count() == 0 ? at::Device(at::kCPU) : device_of(problem.output(0));
}

inline at::Tensor wrap(const Tensor& tensor) {
  if (tensor.absent()) return {};
  return at::from_blob(tensor.raw().dl.data, {tensor.shape().data(), tensor.rank()},
                       {tensor.strides().data(), tensor.rank()},
                       at::device(device_of(tensor)).dtype(scalar_type(tensor.dtype())));
}

inline std::vector<at::Tensor> wrap(const opbench_tensor* first, std::size_t count) {
  std::vector<at::Tensor> tensors;
  tensors.reserve(count);
  for (const opbench_tensor& raw : std::span(first, count)) tensors.push_back(wrap(Tensor(raw)));
  return tensors;
}

inline std::vector<at::Tensor> inputs_of(const Call& call) {
  return wrap(call.raw().inputs, call.input_count());
}

inline std::vector<at::Tensor> outputs_of(const Call& call) {
  return wrap(call.raw().outputs, call.output_count());
}

/// `copy_` alone would broadcast and convert, and so hide a disagreement with the op.
inline void copy_out(const at::Tensor& result, const at::Tensor& output) {
  if (result.sizes() != output.sizes() || result.scalar_type() != output.scalar_type()) {
    throw std::runtime_error(c10::str("PyTorch gave ", result.scalar_type(), result.sizes(),
                                      " where the op has ", output.scalar_type(), output.sizes()));
  }
  if (!result.is_same(output)) output.copy_(result);
}

}  // namespace opbench::torch
