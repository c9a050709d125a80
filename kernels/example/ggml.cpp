// quantized_linear through ggml, the library under llama.cpp, on its Q4_0, Q8_0 and MXFP4 weights.
// With ggml installed under $GGML, build it with this one command, and run it:
//
//   c++ -std=c++20 -O2 -shared -fPIC $(opbench --cflags) -I$GGML/include ggml.cpp -o ggml.so
//       -L$GGML/lib -Wl,-rpath,$GGML/lib -lggml-cpu -lggml-base
//   opbench run quantized --op quantized_linear --plugin ggml=ggml.so --backend ggml,eigen
//
// ggml picks its instructions when it is compiled. conda-forge's build has no AVX2, and is several
// times slower than one from source. Each result's algorithm says what this one has.
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <opbench/kernel.hpp>

namespace {

using namespace opbench;

constexpr std::int64_t block_values = 32;

template <auto release>
struct Release {
  void operator()(auto* object) const { release(object); }
};
using Context = std::unique_ptr<ggml_context, Release<ggml_free>>;
using Buffer = std::unique_ptr<ggml_backend_buffer, Release<ggml_backend_buffer_free>>;

void require(bool holds, const char* what) {
  if (!holds) throw Unsupported(std::string("ggml needs ") + what);
}

ggml_type type_of(const Problem& problem) {
  const Tensor weight = problem.input(1);
  const Tensor scale = problem.input(2);
  require(problem.attribute<bool>("quantize_input"), "quantize_input");
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor input = problem.input(i);
    require(i < 3 || input.absent(), "no zero point and no bias");
    require(i >= 3 || (input.contiguous() && input.elements() > 0),
            "contiguous tensors, not empty");
  }
  require(weight.constant() && scale.constant(), "a constant weight and scale");
  require(scale.elements() * block_values == weight.shape()[0] * problem.input(0).shape().back(),
          "groups of 32");
  if (weight.dtype() == f4x2 && scale.dtype() == f8e8m0) return GGML_TYPE_MXFP4;
  require((i8 | i4x2).contains(weight.dtype()) && scale.dtype() == f16,
          "i8 or i4x2 with scales of f16, or f4x2 with scales of f8e8m0");
  return weight.dtype() == i8 ? GGML_TYPE_Q8_0 : GGML_TYPE_Q4_0;
}

// A block is a scale and 32 codes. Its byte j holds the nibbles j and j + 16, and Q4_0 adds 8.
std::vector<std::uint8_t> blocks_of(const Tensor& weight, const Tensor& scale, ggml_type type) {
  const std::size_t scale_bytes = size_of(scale.dtype());
  const std::size_t code_bytes = ggml_type_size(type) - scale_bytes;
  const auto* codes = static_cast<const std::uint8_t*>(weight.raw().dl.data);
  const auto* scales = static_cast<const std::uint8_t*>(scale.raw().dl.data);
  std::vector<std::uint8_t> blocks(scale.elements() * ggml_type_size(type));
  for (std::uint8_t* to = blocks.data(); to != blocks.data() + blocks.size();) {
    to = std::copy_n(scales, scale_bytes, to);
    for (int j = 0; j < 16 && type != GGML_TYPE_Q8_0; ++j) {
      *to++ = (nibble_at(codes, j) | (nibble_at(codes, j + 16) << 4)) ^
              (type == GGML_TYPE_Q4_0 ? 0x88 : 0);
    }
    if (type == GGML_TYPE_Q8_0) to = std::copy_n(codes, code_bytes, to);
    codes += code_bytes;
    scales += scale_bytes;
  }
  return blocks;
}

// As in llama.cpp, weights go to the buffer that interleaves rows, if it has a kernel for them.
Buffer place(ggml_context* context, ggml_tensor* weight) {
  ggml_backend_reg_t cpu_library = ggml_backend_cpu_reg();
  const auto extra_types = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(
      ggml_backend_reg_get_proc_address(cpu_library, "ggml_backend_dev_get_extra_bufts"));
  for (auto* type = extra_types(ggml_backend_reg_dev_get(cpu_library, 0)); *type; ++type) {
    if (std::strcmp(ggml_backend_buft_name(*type), "CPU_REPACK") != 0) continue;
    Buffer buffer(ggml_backend_alloc_ctx_tensors_from_buft(context, *type));
    if (weight->extra != nullptr) return buffer;
    weight->buffer = nullptr;
    weight->data = nullptr;
  }
  return Buffer(ggml_backend_alloc_ctx_tensors_from_buft(context, ggml_backend_cpu_buffer_type()));
}

class Linear {
 public:
  struct Graph {
    Context context;
    Buffer weights;
    ggml_tensor* x;
    ggml_tensor* y;
    ggml_cgraph* graph;
    ggml_cplan plan;
  };

  explicit Linear(const Problem& problem)
      : type_(type_of(problem)), threads_(problem.threads()), pool_([&] {
          ggml_threadpool_params settings = ggml_threadpool_params_default(threads_);
          return ggml_threadpool_new(&settings);
        }()) {
    const char* level = ggml_cpu_has_avx512() ? "AVX-512"
                        : ggml_cpu_has_avx2() ? "AVX2"
                                              : "no AVX2";
    problem.note(std::string(ggml_type_name(type_)) + ", built with " + level);
  }

  Graph setup(const Call& call) {
    constexpr std::size_t nodes = 4;
    const Tensor x = call.input_tensor(0);
    const Tensor codes = call.input_tensor(1);
    const std::int64_t depth = x.shape().back();
    Graph made{};
    made.context.reset(
        ggml_init({(nodes * ggml_tensor_overhead()) + ggml_graph_overhead_custom(nodes, false),
                   nullptr, true}));
    ggml_context* context = made.context.get();
    ggml_tensor* weight = ggml_new_tensor_2d(context, type_, depth, codes.shape()[0]);
    made.weights = place(context, weight);
    const std::vector<std::uint8_t> blocks = blocks_of(codes, call.input_tensor(2), type_);
    ggml_backend_tensor_set(weight, blocks.data(), 0, blocks.size());
    made.x = ggml_new_tensor_2d(context, GGML_TYPE_F32, depth, x.elements() / depth);
    made.y = ggml_mul_mat(context, weight, made.x);
    made.graph = ggml_new_graph_custom(context, nodes, false);
    ggml_build_forward_expand(made.graph, made.y);
    made.plan = ggml_graph_plan(made.graph, threads_, pool_.get());
    work_.resize(made.plan.work_size);
    return made;
  }

  void operator()(const Call& call, Graph& made) {
    made.x->data = call.input_tensor(0).raw().dl.data;
    made.y->data = call.output_tensor(0).raw().dl.data;
    made.plan.work_data = work_.data();
    if (ggml_graph_compute(made.graph, &made.plan) != GGML_STATUS_SUCCESS) {
      throw std::runtime_error("ggml could not compute the product");
    }
  }

 private:
  ggml_type type_;
  int threads_;
  std::unique_ptr<ggml_threadpool, Release<ggml_threadpool_free>> pool_;
  std::vector<std::uint8_t> work_;
};

}  // namespace

OPBENCH_BACKEND(ggml, backend) {
  const auto errors_only = [](ggml_log_level level, const char* text, void*) {
    if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
  };
  ggml_log_set(errors_only, nullptr);
  ggml_cpu_init();
  backend.version(ggml_version());
  backend.add("quantized_linear", cpu, f32, [](const Problem& problem) { return Linear(problem); });
}
