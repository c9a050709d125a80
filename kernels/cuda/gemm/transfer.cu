#include "kernels/cuda/elementwise/map.hpp"
#include "kernels/cuda/gemm/transfer.hpp"

namespace opbench::gpu {
namespace {

template <class R>
struct ScaleAndAdd {
  R scale;
  __device__ R operator()(R x, R old) const { return scale * x + old; }
};

template <class T>
Transfer transfer_of(const std::array<Tensor, 3>& layouts, double scale, bool adds) {
  using F = ScaleAndAdd<Wide<T>>;
  const Map<F, T, T, T> map(F{static_cast<Wide<T>>(scale)}, layouts);
  return [map, adds](const Call& call, void* to, const void* from) {
    map(call, {to, from, adds ? to : nullptr});
  };
}

}  // namespace

Transfer make_transfer(DType dtype, const std::vector<TransferAxis>& axes, double scale,
                       bool adds) {
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> to_strides;
  std::vector<std::int64_t> from_strides;
  opbench_tensor to{};
  to.elements = 1;
  for (const TransferAxis& axis : axes) {
    sizes.push_back(axis.size);
    to_strides.push_back(axis.to);
    from_strides.push_back(axis.from);
    to.elements *= axis.size;
  }
  to.dtype = static_cast<std::int32_t>(dtype);
  to.dl.ndim = static_cast<int>(axes.size());
  to.dl.shape = sizes.data();
  to.dl.strides = to_strides.data();
  opbench_tensor from = to;
  from.dl.strides = from_strides.data();
  return with_float(dtype, [&]<class T>(T) {
    return transfer_of<T>({Tensor(to), Tensor(from), Tensor(to)}, scale, adds);
  });
}

}  // namespace opbench::gpu
