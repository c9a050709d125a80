// The nvrtc back end's source, compiled as C++ and run thread by thread on the host.
#include <dlfcn.h>

#include <opbench/detail/adapt.hpp>

#include "kernels/nvrtc/source.hpp"
#include "tests/fusion/expressions.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {
namespace {

using namespace engine;

/// What NVRTC has built in. The sanitizer traps on a pack that is not aligned.
constexpr const char* built_ins = R"(
#include <math.h>
#include <string.h>
#define __device__ static
#define __global__
#define __launch_bounds__(threads)
static struct { unsigned x; } blockIdx, threadIdx;
extern "C" { float (*from_f16)(unsigned short); unsigned short (*to_f16)(float); }
template <class To, class From> To cast_bits(From x) { To y; memcpy(&y, &x, sizeof y); return y; }
#define __uint_as_float cast_bits<float, unsigned>
#define __float_as_uint cast_bits<unsigned, float>
#define __longlong_as_double cast_bits<double, long long>
static double erfinv(double y) {
  long double low = 0, high = 7;
  for (int i = 0; i < 150; ++i) {
    const long double x = (low + high) / 2;
    ((fabs(y) < 0.5 ? erfl(x) < fabs(y) : erfcl(x) > 1 - fabs(y)) ? low : high) = x;
  }
  return fabs(y) < 1 ? copysign(double(low), y) : fabs(y) == 1 ? y * INFINITY : NAN;
}
template <class... P>
void launch(void (*kernel)(P...), void** addresses, unsigned blocks, unsigned threads) {
  struct Arguments { Arguments(void (*f)(P...), P... p) { f(p...); } };
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
      void** next = addresses;
      Arguments{kernel, static_cast<P>(*next++)...};
    }
  }
}
)";

struct Launch {
  fusion::Loop loop;
  void (*run)(void** addresses);

  void operator()(const Call& call) const {
    std::vector<void*> addresses;
    addresses.reserve(loop.streams.size());
    for (const fusion::Stream& stream : loop.streams) addresses.push_back(stream.address(call));
    run(addresses.data());
  }
};

std::vector<Case> cases_to_try() {
  std::vector<Case> cases = random_expressions(24, 1);
  for (const std::string& op : fusion::lowerable_ops()) {
    if (op.ends_with('_') && op != "exp_" && op != "zero_") continue;
    const char* dtype = std::array{"f32", "f64", "f16", "bf16"}[cases.size() % 4];
    cases.push_back(
        cases_of(fmt::format("ops: {}, dtypes: {}, rows: {{M: 3, N: 347}}", op, dtype)).at(0));
  }
  for (const char* inputs : {"[], []", "[0], [1]", "[3, 50], {shape: [3, 50], strides: [64, 1]}",
                             "{shape: [2, 3, 8], strides: [32, 8, 1]}, [2, 1, 8]"}) {
    cases.push_back(fused("x * y + x, x > y", inputs));
  }
  cases.push_back(cases_of("ops: exp_, inputs: [{shape: [3, 50], strides: [64, 1]}]").at(0));
  return cases;
}

TEST_CASE("the generated CUDA source computes each element once, and rightly") {
  const std::vector<Case> cases = cases_to_try();
  std::vector<fusion::Loop> loops;
  std::string text = built_ins;
  for (const Case& c : cases) {
    const nvrtc::Source source = nvrtc::source_of(loops.emplace_back(lowered(c)));
    text += fmt::format(
        "#define loop loop{0}\nnamespace n{0} {{\n{1}"
        "extern \"C\" void run{0}(void** at) {{ launch(loop, at, {2}, {3}); }}\n}}\n#undef loop\n",
        loops.size() - 1, source.text, source.blocks, nvrtc::block_threads);
  }
  const Folder folder;
  folder.write("loops.cpp", text);
  const Finished built = folder.shell(word(OPBENCH_CXX) +
                                      " -std=c++17 -w -shared -fPIC -fsanitize=alignment"
                                      " -fsanitize-undefined-trap-on-error loops.cpp -o loops.so");
  INFO(built.err.substr(0, 2000));
  REQUIRE(built.status == 0);
  void* library = dlopen((folder / "loops.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library != nullptr);
  *static_cast<float (**)(std::uint16_t)>(dlsym(library, "from_f16")) = [](std::uint16_t x) {
    return static_cast<float>(std::bit_cast<Half>(x));
  };
  *static_cast<std::uint16_t (**)(float)>(dlsym(library, "to_f16")) = [](float x) {
    return Half(x).bits;
  };

  for (std::size_t i = 0; i < cases.size(); ++i) {
    Launch launch{loops[i], reinterpret_cast<void (*)(void**)>(
                                dlsym(library, fmt::format("run{}", i).c_str()))};
    opbench_kernel kernel{};
    kernel.struct_size = sizeof kernel;
    kernel.op = cases[i].op->name.c_str();
    kernel.dtypes = floats.bits;
    kernel.flags = OPBENCH_KERNEL_STRIDED;
    kernel.user = &launch;
    detail::adapt_runner<Launch>(kernel);
    const opbench_kernel* kernels = &kernel;
    opbench_module module{};
    module.kernels = &kernels;
    module.kernel_count = 1;
    check_kernel(cases[i], module);
  }
}

}  // namespace
}  // namespace opbench::test
