#include "kernels/ops/families.hpp"

OPBENCH_BACKEND(ops, backend) {
  backend.version(OPBENCH_VERSION);
  opbench::ops::define_unary(backend);
  opbench::ops::define_binary(backend);
  opbench::ops::define_matmul(backend);
  opbench::ops::define_sort(backend);
  opbench::ops::define_random(backend);
}
