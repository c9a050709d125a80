// Copies that may change the dtype: a kernel for each type that a cast passes through.
#include "kernels/cuda/elementwise/any_tensor.hpp"
#include "kernels/cuda/ops/binary_backward.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

template <class... Floats>
using WithIntegers =
    AnyTensor<Floats..., std::int8_t, std::uint8_t, std::int32_t, std::int64_t, bool>;

template <class Middle, class Any>
struct Cast {
  static constexpr int pack = 32 / sizeof(Middle);

  Any from;
  Any to;

  __device__ void operator()(std::int64_t first, int count) const {
    to.write(first, count, from.template read<Middle, pack>(first, count));
  }
};

/// Walks `x`, broadcast to `y`, in the order of y's memory.
Indexer<1> along(const Tensor& y, const Tensor& x) {
  Indexer<1> indexer;
  for (const std::size_t d : dimensions_by_stride(y)) {
    indexer.add_outer(y.shape()[d], {broadcast_stride(x, y.rank() - d)});
  }
  return indexer;
}

/// From the last input, which in a backward pass is the upstream gradient.
Runner prepare_cast(const Problem& problem, std::size_t output) {
  const std::size_t input = problem.input_count() - 1;
  const Tensor x = problem.input(input);
  const Tensor y = problem.output(output);
  const auto through = [&]<class Kernel>(Kernel kernel) -> Runner {
    kernel.from = {x.dtype(), along(y, x)};
    kernel.to = {y.dtype(), along(y, y)};
    return [=, count = y.elements()](const Call& call) {
      Kernel aimed = kernel;
      aimed.from.aim(call.input_tensor(input));
      aimed.to.aim(call.output_tensor(output));
      launch_packs<Kernel::pack>(call, count, aimed);
    };
  };
  switch (cast_through(x.dtype(), y.dtype())) {
    case i64: return through(Cast<std::int64_t, WithIntegers<>>());
    case f64: return through(Cast<double, WithIntegers<double>>());
    default:
      return through(
          Cast<float, WithIntegers<float, BFloat16, Half, double, Float8E4M3, Float8E5M2>>());
  }
}

/// The old values of `copy_`'s destination are lost, so their gradient is 0.
Runner prepare_copy_gradients(const Problem& problem) {
  return each_gradient(problem, [&](std::size_t output) -> Runner {
    const Tensor gradient = problem.output(output);
    if (gradient.argument() == 0) {
      return [output, bytes = gradient.elements() * size_of(gradient.dtype())](const Call& call) {
        fill_bytes(call, address_of(call.output_tensor(output)), 0, bytes);
      };
    }
    return gradient.dtype() == problem.dtype() ? summed_upstream(problem, output)
                                               : prepare_cast(problem, output);
  });
}

}  // namespace

void add_cast(Backend& backend) {
  const auto cast = [](const Problem& problem) { return prepare_cast(problem, 0); };
  for (const char* op : {"to", "copy_"}) backend.add(op, device, cast_dtypes, cast);
  for (const char* op : {"half", "long"}) backend.add(op, device, floats, cast);
  for (const char* op : {"to", "half"}) backend.add(op, device, floats, cast, Pass::backward);
  backend.add("copy_", device, floats, &prepare_copy_gradients, Pass::backward);
}

}  // namespace opbench::gpu
