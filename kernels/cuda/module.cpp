#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

OPBENCH_BACKEND(cuda, backend) {
  backend.version(OPBENCH_VERSION);
  backend.record("nvcc", OPBENCH_NVCC);
  backend.record("architectures", OPBENCH_ARCHITECTURES);
  opbench::gpu::add_unary(backend);
  opbench::gpu::add_special(backend);
  opbench::gpu::add_binary(backend);
  opbench::gpu::add_binary_backward(backend);
  opbench::gpu::add_activation(backend);
  opbench::gpu::add_reduction(backend);
  opbench::gpu::add_softmax(backend);
  opbench::gpu::add_norm(backend);
  opbench::gpu::add_matmul(backend);
  opbench::gpu::add_quantized_matmul(backend);
  opbench::gpu::add_conv(backend);
  opbench::gpu::add_pool(backend);
  opbench::gpu::add_layout(backend);
  opbench::gpu::add_linalg(backend);
  opbench::gpu::add_interpolate(backend);
  opbench::gpu::add_pad(backend);
  opbench::gpu::add_scatter(backend);
  opbench::gpu::add_embedding(backend);
  opbench::gpu::add_sort(backend);
  opbench::gpu::add_random(backend);
  opbench::gpu::add_dropout(backend);
  opbench::gpu::add_fused_attention(backend);
  opbench::gpu::add_attention(backend);
  opbench::gpu::add_paged_attention(backend);
  opbench::gpu::add_grouped_mm(backend);
  opbench::gpu::add_rnn(backend);
  opbench::gpu::add_fusion(backend);
  opbench::gpu::add_quantize(backend);
  opbench::gpu::add_cast(backend);
  opbench::gpu::add_update(backend);
  opbench::gpu::add_optimizer(backend);
  opbench::gpu::add_rope(backend);
  opbench::gpu::add_swiglu(backend);
  opbench::gpu::add_add_rms_norm(backend);
  opbench::gpu::add_top_p(backend);
  opbench::gpu::add_group_norm(backend);
  // Last, so that the kernels are listed on a machine that cannot run them.
  opbench::gpu::require_gpu();
}
