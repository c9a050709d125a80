// `interpolate` and `pad`, in either pass.
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/resample/copies.hpp"
#include "kernels/eigen/resample/sums.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"

namespace opbench::eigen {
namespace {

AnyKernel resample_kernel(const Problem& problem) {
  if (problem.output(0).elements() == 0) return [](const Call&) {};
  std::vector<resampling::Side> sides = resampling::sides_of(problem);
  if (std::ranges::all_of(sides, &resampling::Side::only_copies)) {
    return resample::Copies(problem, std::move(sides));
  }
  return with_float(problem.dtype(), [&]<class T>(T) -> AnyKernel {
    return resample::Sums<T>(problem, std::move(sides));
  });
}

}  // namespace

void add_interpolate(Backend& backend) {
  backend.add("interpolate", cpu, floats, resample_kernel);
  backend.add("interpolate", cpu, floats, resample_kernel, Pass::backward);
}

void add_pad(Backend& backend) {
  backend.add("pad", cpu, every_dtype, resample_kernel);
  backend.add("pad", cpu, floats, resample_kernel, Pass::backward);
}

}  // namespace opbench::eigen
