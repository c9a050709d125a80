/* A kernel in plain C, on the ABI itself. */
#include <opbench/abi.h>

/* Without OPBENCH_KERNEL_STRIDED, a kernel gets contiguous tensors only. */
static opbench_status run_neg(const opbench_call* call) {
  const float* x = call->inputs[0].dl.data;
  float* y = call->outputs[0].dl.data;
  const int64_t count = call->inputs[0].elements;
  for (int64_t i = 0; i < count; ++i) y[i] = -x[i];
  return OPBENCH_OK;
}

static const opbench_kernel neg = {
    .struct_size = sizeof(opbench_kernel),
    .op = "neg",
    .device = OPBENCH_CPU,
    .pass = OPBENCH_FORWARD,
    .dtypes = OPBENCH_DTYPE_BIT(OPBENCH_F32),
    .run = run_neg,
};

static const opbench_kernel* const kernels[] = {&neg};

const opbench_module* opbench_module_entry(void) {
  static const opbench_module description = {
      .abi_version = OPBENCH_ABI_VERSION,
      .struct_size = sizeof(opbench_module),
      .name = "plain",
      .version = "1",
      .kernels = kernels,
      .kernel_count = sizeof kernels / sizeof kernels[0],
  };
  return &description;
}
