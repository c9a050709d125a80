#include <gnu/libc-version.h>

#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/simd/packet.hpp"

#define OPBENCH_DOTTED(a, b, c) #a "." #b "." #c
#define OPBENCH_EXPANDED(...) OPBENCH_DOTTED(__VA_ARGS__)

OPBENCH_BACKEND(eigen, backend) {
  backend.version(OPBENCH_VERSION);
  backend.record("flags", OPBENCH_FLAGS);
  backend.record("instruction_set", Eigen::SimdInstructionSetsInUse());
#ifdef EIGEN_VERSION_STRING
  backend.record("eigen", EIGEN_VERSION_STRING);
#else
  backend.record("eigen",
                 OPBENCH_EXPANDED(EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION));
#endif
  backend.record("highway", OPBENCH_HIGHWAY);
  backend.record("libc", std::string("glibc ") + gnu_get_libc_version());
  opbench::eigen::add_unary(backend);
  opbench::eigen::add_binary(backend);
  opbench::eigen::add_activation(backend);
  opbench::eigen::add_foreach(backend);
  opbench::eigen::add_reduction(backend);
  opbench::eigen::add_softmax(backend);
  opbench::eigen::add_norm(backend);
  opbench::eigen::add_matmul(backend);
  opbench::eigen::add_quantized_matmul(backend);
  opbench::eigen::add_conv(backend);
  opbench::eigen::add_pool(backend);
  opbench::eigen::add_layout(backend);
  opbench::eigen::add_linalg(backend);
  opbench::eigen::add_interpolate(backend);
  opbench::eigen::add_pad(backend);
  opbench::eigen::add_scatter(backend);
  opbench::eigen::add_embedding(backend);
  opbench::eigen::add_sort(backend);
  opbench::eigen::add_random(backend);
  opbench::eigen::add_dropout(backend);
  opbench::eigen::add_attention(backend);
  opbench::eigen::add_paged_attention(backend);
  opbench::eigen::add_grouped_mm(backend);
  opbench::eigen::add_rnn(backend);
  opbench::eigen::add_fusion(backend);
  opbench::eigen::add_quantize(backend);
  opbench::eigen::add_cast(backend);
  opbench::eigen::add_update(backend);
  opbench::eigen::add_optimizer(backend);
  opbench::eigen::add_rope(backend);
  opbench::eigen::add_swiglu(backend);
  opbench::eigen::add_add_rms_norm(backend);
  opbench::eigen::add_top_p(backend);
  opbench::eigen::add_group_norm(backend);
}
