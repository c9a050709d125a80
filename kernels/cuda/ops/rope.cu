// Rotary position embedding. A thread turns one pair, or copies two elements that follow the pairs.
#include "kernels/common/rotation.hpp"
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

template <class T>
struct Rotate {
  using W = Wide<T>;

  explicit Rotate(const Problem& problem) : r(problem), in_head(divide_up(r.width, 2)) {
    const Tensor from = problem.input(r.source());
    const Tensor to = problem.output(0);
    const Tensor at = problem.input(Rotation::positions_input);
    const Tensor angles = problem.input(Rotation::table_input);
    for (std::size_t d = from.rank() - 1; d-- > 0;) {
      heads.add_outer(from.shape()[d],
                      {from.strides()[d], to.strides()[d], d < at.rank() ? at.strides()[d] : 0});
    }
    x_step = from.strides().back();
    y_step = to.strides().back();
    table_pitch = angles.strides()[0];
    table_step = angles.strides()[1];
    wide_table = angles.dtype() != problem.dtype();
  }

  __device__ W from_table(std::int64_t position, std::int64_t column) const {
    const std::int64_t offset = (position * table_pitch) + (column * table_step);
    return wide_table ? static_cast<const W*>(table)[offset]
                      : wide(static_cast<const T*>(table)[offset]);
  }

  __device__ void operator()(std::int64_t i) const {
    const Divider::Result place = in_head.divide(i);
    const std::int64_t pair = place.remainder;
    const auto offsets = heads.offsets(place.quotient);
    const T* from = x + offsets[0];
    T* to = y + offsets[1];
    if (pair >= r.pairs) {
      for (std::int64_t k = 2 * pair; k < (2 * pair) + 2 && k < r.width; ++k) {
        to[k * y_step] = from[k * x_step];
      }
      return;
    }
    const std::int64_t position = positions[offsets[2]];
    if (position < 0 || position >= r.table_rows) return;
    const W cos = from_table(position, pair);
    const W sin = from_table(position, r.pairs + pair) * (r.backward ? -1 : 1);
    const std::int64_t first = r.interleaved ? 2 * pair : pair;
    const std::int64_t second = first + (r.interleaved ? 1 : r.pairs);
    const W a = wide(from[first * x_step]);
    const W b = wide(from[second * x_step]);
    to[first * y_step] = narrow<T>((a * cos) - (b * sin));
    to[second * y_step] = narrow<T>((b * cos) + (a * sin));
  }

  Rotation r;
  Divider in_head;
  Indexer<3> heads;  ///< In x, y and the positions.
  std::int64_t x_step = 1;
  std::int64_t y_step = 1;
  std::int64_t table_pitch = 0;
  std::int64_t table_step = 1;
  bool wide_table = false;
  const T* x = nullptr;
  T* y = nullptr;
  moving::IndexArray positions{};
  const void* table = nullptr;
};

Runner prepare_rope(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) -> Runner {
    return [planned = Rotate<T>(problem)](const Call& call) {
      Rotate<T> kernel = planned;
      kernel.x = call.input_tensor(kernel.r.source()).template data<const T>();
      kernel.y = call.output_tensor(0).data<T>();
      kernel.positions = moving::IndexArray::of(call.input_tensor(Rotation::positions_input));
      kernel.table = address_of(call.input_tensor(Rotation::table_input));
      launch_each(call, kernel.heads.count() * kernel.in_head.size(), kernel);
    };
  });
}

}  // namespace

void add_rope(Backend& backend) {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add("rope", device, floats, [](const Problem& p) { return prepare_rope(p); }, pass);
  }
}

}  // namespace opbench::gpu
