#include "engine/worker/gpu_probes.hpp"

namespace opbench::engine {
namespace {

const opbench_device& table_of(const opbench_call* call) {
  return static_cast<const GpuDevice*>(call->state)->table();
}

opbench_status copy(const opbench_call* call) {
  const opbench_tensor& from = call->inputs[0];
  const std::size_t bytes =
      static_cast<std::size_t>(from.elements) * size_of(static_cast<DType>(from.dtype));
  return table_of(call).copy(call->outputs[0].dl.data, from.dl.data, bytes, call->message);
}

opbench_status arithmetic(const opbench_call* call) {
  const std::int32_t dtype = call->inputs[0].dtype;
  return table_of(call).compute(dtype, GpuProbes::flops_of(static_cast<DType>(dtype)),
                                call->message);
}

}  // namespace

GpuProbes::GpuProbes(GpuDevice& device) {
  for (opbench_kernel& kernel : kernels_) {
    kernel.struct_size = sizeof kernel;
    kernel.device = OPBENCH_CUDA;
    kernel.dtypes = floats.bits;
    kernel.user = &device;
  }
  kernels_[0].op = "copy";
  kernels_[0].run = copy;
  kernels_[1].op = "arithmetic";
  kernels_[1].run = arithmetic;
  module_.kernels = listed_.data();
  module_.kernel_count = listed_.size();
}

}  // namespace opbench::engine
