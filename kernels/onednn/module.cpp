// The onednn back end: each op is one primitive.
#include <omp.h>

#include "kernels/common/convolution.hpp"
#include "kernels/onednn/primitive.hpp"

static_assert(DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= 309, "needs oneDNN 3.9 or later");
static_assert(DNNL_CPU_THREADING_RUNTIME == DNNL_RUNTIME_OMP, "needs a oneDNN built for OpenMP");

namespace opbench::onednn {
namespace {

void add(Backend& backend, std::initializer_list<const char*> ops,
         Primitive (*prepare)(const Problem&), DTypes dtypes = f16 | bf16 | f32) {
  for (const char* op : ops) {
    backend.add(op, cpu, dtypes, [prepare](const Problem& problem) {
      for (std::size_t i = 0; i < problem.input_count(); ++i) {
        if (given(problem, i) && problem.input(i).elements() == 0) {
          throw Unsupported("the onednn back end takes no empty tensor");
        }
      }
      omp_set_num_threads(problem.threads());  // A primitive divides its work as it is made.
      return prepare(problem);
    });
  }
}

void describe(Backend& backend) {
  const dnnl::version_t& version = *dnnl::version();
  backend.version(std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
                  std::to_string(version.patch));
  add(backend, {"matmul", "bmm", "addmm", "linear"}, prepare_product);
  add(backend, {"scaled_mm"}, prepare_scaled_mm, i8);
  for (const char* op : convolution_ops) add(backend, {op}, prepare_convolution);
  add(backend, {"layer_norm", "rms_norm"}, prepare_layer_norm);
  add(backend, {"batch_norm"}, prepare_batch_norm);
  add(backend, {"softmax", "log_softmax"}, prepare_softmax);
  add(backend, {"max_pool1d", "max_pool2d", "avg_pool1d", "avg_pool2d", "adaptive_avg_pool2d"},
      prepare_pool);
}

}  // namespace
}  // namespace opbench::onednn

OPBENCH_BACKEND(onednn, backend) { opbench::onednn::describe(backend); }
