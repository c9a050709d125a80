// Adding a scaled product to a tensor. Its gradients are in binary_backward.cu.
#include "kernels/cuda/elementwise/map.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

template <class W>
struct AddProduct {
  W value;

  __device__ W operator()(W x, W a, W b) const { return x + value * a * b; }
};

template <class T>
Runner prepare_addcmul(const Problem& problem) {
  using F = AddProduct<Wide<T>>;
  const Map<F, T, T, T, T> map(
      F{problem.attribute<Wide<T>>("value")},
      {problem.output(0), problem.input(0), problem.input(1), problem.input(2)});
  return [map](const Call& call) {
    map(call, {address_of(call.output_tensor(0)), address_of(call.input_tensor(0)),
               address_of(call.input_tensor(1)), address_of(call.input_tensor(2))});
  };
}

}  // namespace

void add_update(Backend& backend) {
  for (const char* op : {"addcmul", "addcmul_"}) {
    backend.add(op, device, floats, [](const Problem& problem) {
      return with_float(problem.dtype(), [&]<class T>(T) { return prepare_addcmul<T>(problem); });
    });
  }
}

}  // namespace opbench::gpu
