/* A plugin that is a thin shell on a library, which a test writes and rewrites. */
#include <opbench/abi.h>

void negate(const float* x, float* y, int64_t count);
int kernels_on_offer(void);

static opbench_status run_neg(const opbench_call* call) {
  negate(call->inputs[0].dl.data, call->outputs[0].dl.data, call->inputs[0].elements);
  return OPBENCH_OK;
}

static const opbench_kernel neg = {.struct_size = sizeof(opbench_kernel),
                                   .op = "neg",
                                   .device = OPBENCH_CPU,
                                   .pass = OPBENCH_FORWARD,
                                   .dtypes = OPBENCH_DTYPE_BIT(OPBENCH_F32),
                                   .run = run_neg};

const opbench_module* opbench_module_entry(void) {
  static const opbench_kernel* const kernels[] = {&neg};
  static opbench_module description = {
      .abi_version = OPBENCH_ABI_VERSION,
      .struct_size = sizeof(opbench_module),
      .name = "mine",
      .version = "1",
      .kernels = kernels,
  };
  description.kernel_count = (size_t)kernels_on_offer();
  return &description;
}
