/* What opbench offers a module: the definitions of its built-in ops.
 *
 * A module that wants them exports `opbench_module_attach` too. opbench calls it each time it loads
 * the module, in its own process or in a worker, before `opbench_module_entry`. An opbench that is
 * older than this header never does. C++ plugins use <opbench/host.hpp>, which exports it. */
#ifndef OPBENCH_HOST_H
#define OPBENCH_HOST_H

#include <opbench/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */

/* It and the ops stay valid for the life of the process. Read a field of either only if its
 * `struct_size` covers it. */
typedef struct opbench_host {
  size_t struct_size;
  const opbench_op* const* ops; /* their names are in lower case; no plugin's op is among them */
  size_t op_count;
} opbench_host;

OPBENCH_EXPORT void opbench_module_attach(const opbench_host* host);

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
