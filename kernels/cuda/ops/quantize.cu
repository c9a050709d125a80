// Between numbers and codes. A thread takes eight neighbouring values.
#include "kernels/common/code_range.hpp"
#include "kernels/common/quantized.hpp"
#include "kernels/cuda/elementwise/any_tensor.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

constexpr int pack = 8;
using Floats = Pack<float, pack>;

struct Operands {
  Operands(const Problem& problem, const Tensor& as_values, const Tensor& as_codes)
      : values(as_values),
        codes(as_codes),
        nibbles(as_codes),
        scales(problem.input(1)),
        dtype(as_codes.dtype()),
        range(code_range(dtype)),
        shifted(given(problem, 2).has_value()) {
    const ScaleLayout layout = scale_layout(problem.input(0), problem.input(1));
    group = Divider(layout.shared ? as_values.elements() : layout.group_size());
    if (shifted) zero_points = AnyTensor<std::int8_t>(problem.input(2));
  }

  void aim(const Call& call, const Tensor& as_values, const Tensor& as_codes) {
    values.aim(as_values);
    codes.aim(as_codes);
    nibbles.aim(as_codes);
    scales.aim(call.input_tensor(1));
    if (shifted) zero_points.aim(call.input_tensor(2));
  }

  /// `f(the group's index)` for each value, which most packs work out once.
  template <class F>
  __device__ __forceinline__ Floats by_group(std::int64_t first, int count, const F& f) const {
    const Divider::Result place = group.divide(first);
    const bool shared = place.remainder + count <= group.size();
    Floats each = lane_by_lane<float, pack>(
        shared ? 1 : count, [&](int lane) { return f(group.divide(first + lane).quotient); });
#pragma unroll
    for (int k = 1; k < pack; ++k) each[k] = shared ? each[0] : each[k];
    return each;
  }

  __device__ __forceinline__ Floats zero_points_of(std::int64_t first, int count) const {
    if (!shifted) return {};
    return by_group(first, count, [&](std::int64_t i) { return zero_points.at<float>(i); });
  }

  AnyTensor<float, BFloat16, Half> values;
  AnyTensor<std::int8_t, Float8E4M3, Float8E5M2> codes;
  AnyTensor<std::uint8_t> nibbles;  ///< The same, if they are pairs.
  AnyTensor<float, BFloat16, Half, Float8E4M3, Float8E8M0> scales;
  AnyTensor<std::int8_t> zero_points;
  Divider group;
  DType dtype;
  CodeRange range;
  bool shifted;
};

struct Quantize : Operands {
  using Operands::Operands;

  __device__ void operator()(std::int64_t first, int count) const {
    Floats x = values.read<float, pack>(first, count);
    const Floats factor =
        by_group(first, count, [&](std::int64_t i) { return 1 / scales.at<float>(i); });
    const Floats zero = zero_points_of(first, count);
#pragma unroll
    for (int k = 0; k < pack; ++k) {
      const float sum = x[k] * factor[k] + zero[k];
      x[k] = sum < range.low ? range.low : sum > range.high ? range.high : sum;
      if (dtype == i8 || dtype == i4x2) x[k] = std::rint(x[k]);
    }
    if (dtype != i4x2 && dtype != f4x2) return codes.write(first, count, x);
    Pack<unsigned, pack / 2> bytes{};
#pragma unroll
    for (int k = 0; k < pack; ++k) {
      const unsigned nibble = dtype == f4x2 ? to_f4(x[k]) : converted<unsigned>(x[k]) & 15U;
      bytes[k / 2] |= nibble << (4 * (k % 2));
    }
    nibbles.write(first / 2, count / 2, bytes);
  }
};

struct Dequantize : Operands {
  using Operands::Operands;

  __device__ __forceinline__ Floats read_codes(std::int64_t first, int count) const {
    if (dtype != i4x2 && dtype != f4x2) return codes.read<float, pack>(first, count);
    const auto bytes = nibbles.read<unsigned, pack / 2>(first / 2, count / 2);
    Floats x;
#pragma unroll
    for (int k = 0; k < pack; ++k) {
      const unsigned nibble = (bytes[k / 2] >> (4 * (k % 2))) & 15U;
      x[k] = dtype == f4x2 ? from_f4(nibble) : static_cast<float>(from_i4(nibble));
    }
    return x;
  }

  __device__ void operator()(std::int64_t first, int count) const {
    Floats x = read_codes(first, count);
    const Floats scale =
        by_group(first, count, [&](std::int64_t i) { return scales.at<float>(i); });
    const Floats zero = zero_points_of(first, count);
#pragma unroll
    for (int k = 0; k < pack; ++k) x[k] = (x[k] - zero[k]) * scale[k];
    values.write(first, count, x);
  }
};

template <class Kernel>
Runner prepare(const Problem& problem) {
  constexpr bool to_codes = std::is_same_v<Kernel, Quantize>;
  const Tensor x = problem.input(0);
  const Tensor y = problem.output(0);
  return [kernel = Kernel(problem, to_codes ? x : y, to_codes ? y : x)](const Call& call) {
    const Tensor values = to_codes ? call.input_tensor(0) : call.output_tensor(0);
    Kernel aimed = kernel;
    aimed.aim(call, values, to_codes ? call.output_tensor(0) : call.input_tensor(0));
    launch_packs<pack>(call, values.elements(), aimed);
  };
}

}  // namespace

void add_quantize(Backend& backend) {
  backend.add("quantize", device, f16 | bf16 | f32, &prepare<Quantize>);
  backend.add("dequantize", device, f16 | bf16 | f32, &prepare<Dequantize>);
}

}  // namespace opbench::gpu
