#include "kernels/ops/families.hpp"

OPBENCH_BACKEND(ops, backend) {
  backend.version(OPBENCH_VERSION);
  opbench::ops::define_unary(backend);
  opbench::ops::define_binary(backend);
  opbench::ops::define_activation(backend);
  opbench::ops::define_foreach(backend);
  opbench::ops::define_reduction(backend);
  opbench::ops::define_softmax(backend);
  opbench::ops::define_norm(backend);
  opbench::ops::define_matmul(backend);
  opbench::ops::define_conv(backend);
  opbench::ops::define_pool(backend);
  opbench::ops::define_layout(backend);
  opbench::ops::define_linalg(backend);
  opbench::ops::define_interpolate(backend);
  opbench::ops::define_pad(backend);
  opbench::ops::define_scatter(backend);
  opbench::ops::define_embedding(backend);
  opbench::ops::define_sort(backend);
  opbench::ops::define_random(backend);
  opbench::ops::define_dropout(backend);
  opbench::ops::define_attention(backend);
  opbench::ops::define_rnn(backend);
  opbench::ops::define_fusion(backend);
}
