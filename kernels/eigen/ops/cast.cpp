// Copies that may change the dtype.
#include "kernels/common/casts.hpp"
#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/elementwise/convert.hpp"
#include "kernels/eigen/elementwise/multi_loop.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

/// From the last input, which in a backward pass is the upstream gradient.
class Cast {
 public:
  Cast(const Problem& problem, std::size_t output)
      : input_(problem.input_count() - 1),
        output_(output),
        loop_(cast_body(problem.input(input_).dtype(), problem.output(output).dtype()),
              std::array<LoopOperand, 2>{problem.output(output), problem.input(input_)},
              problem.threads()) {}

  void operator()(const Call& call) const {
    loop_(Loop::Bases{address_of(call.output_tensor(output_)),
                      address_of(call.input_tensor(input_))});
  }

 private:
  std::size_t input_;
  std::size_t output_;
  Loop loop_;
};

/// The elementwise loop would gather a transposed source one element at a time.
AnyKernel copy(const Problem& problem) {
  const Tensor to = problem.output(0);
  const Tensor from = problem.input(1);
  moves::Axes<2> axes;
  bool crossed = false;
  for (std::size_t back = to.rank(); back > 0; --back) {
    const std::array strides{broadcast_stride(to, back), broadcast_stride(from, back)};
    axes.push_back({from_end(to, back), strides});
    crossed = crossed || (strides[0] == 1 && strides[1] > 1);
  }
  if (!crossed || from.dtype() != to.dtype() || to.elements() == 0) return Cast(problem, 0);
  const auto bytes = static_cast<double>(to.elements() * size_of(to.dtype()));
  return [blocks = StridedCopy(moves::copy_axes(std::move(axes)), to.dtype()),
          threads = threads_for(bytes, copy_grain, problem.threads())](const Call& call) {
    parallel_for(blocks.blocks(), 1, threads, [&](std::int64_t begin, std::int64_t end, int) {
      blocks.run(words_of<std::byte>(call.output_tensor(0)),
                 words_of<std::byte>(call.input_tensor(1)), begin, end);
    });
  };
}

/// The old values of `copy_`'s destination are lost, so their gradient is 0.
class CopyGradients {
 public:
  explicit CopyGradients(const Problem& problem) : zeroed_(problem.gradient_of(0)), sum_(problem) {
    const auto source = problem.gradient_of(1);
    if (source && problem.output(*source).dtype() != problem.dtype()) {
      cast_.emplace(problem, *source);
    } else {
      sum_.add_gradient(1, MultiLoop::passed_on, {2});
    }
  }

  void operator()(const Call& call) {
    if (zeroed_) {
      const Tensor gradient = call.output_tensor(*zeroed_);
      std::fill_n(static_cast<std::byte*>(address_of(gradient)),
                  gradient.elements() * size_of(gradient.dtype()), std::byte{});
    }
    if (cast_) return (*cast_)(call);
    Saved nothing;
    sum_(call, nothing);
  }

 private:
  std::optional<std::size_t> zeroed_;
  std::optional<Cast> cast_;
  MultiLoop sum_;
};

}  // namespace

void add_cast(Backend& backend) {
  const auto cast = [](const Problem& problem) { return Cast(problem, 0); };
  backend.add("to", cpu, cast_dtypes, cast);
  backend.add("to", cpu, floats, cast, Pass::backward);
  backend.add("copy_", cpu, cast_dtypes, &copy);
  backend.add(
      "copy_", cpu, floats, [](const Problem& problem) { return CopyGradients(problem); },
      Pass::backward);
}

}  // namespace opbench::eigen
