/* Files that --plugin must explain. A macro chooses which. */
#include <opbench/abi.h>
#include <stdlib.h>

#if defined(NO_ENTRY)
OPBENCH_EXPORT int something_else(void) { return 0; }
#else
static opbench_status run(const opbench_call* call) { return call ? OPBENCH_OK : OPBENCH_FAILED; }

const opbench_module* opbench_module_entry(void) {
  static const opbench_kernel kernel = {.struct_size = sizeof kernel,
                                        .op = "sigmod",
                                        .dtypes = OPBENCH_DTYPE_BIT(OPBENCH_F32),
                                        .run = run};
  static const opbench_kernel* const kernels[] = {&kernel};
  static opbench_module module = {.abi_version = OPBENCH_ABI_VERSION,
                                  .struct_size = sizeof module,
                                  .name = "mine",
                                  .kernels = kernels,
                                  .kernel_count = 1};
#if defined(OTHER_ABI)
  module.abi_version = 999;
#elif defined(DIES_LOADING)
  abort();
#endif
  return &module;
}
#endif
