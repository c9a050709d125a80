// quantized_linear and scaled_mm. A few rows read the codes where they lie. Otherwise cuBLASLt
// multiplies fp8 as it is, and cuBLAS int8, or factors that are first expanded to floats.
#include "kernels/common/quantized_product.hpp"
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/gemm/cublas.hpp"
#include "kernels/cuda/libraries/blas_lt.hpp"
#include "kernels/cuda/libraries/library_call.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

using moving::Packed;

template <int count, class T>
__device__ __forceinline__ Pack<T, count> read_pack(const T* from) {
  if (aligned(from)) return load_pack<count>(from);
  Pack<T, count> pack;
  for (int i = 0; i < count; ++i) pack[i] = from[i];
  return pack;
}

/// A warp for each output. Its lanes take turns at 16 bytes of codes, which lie within one group.
template <class T>
struct Dots {
  static constexpr int threads = 256;
  static constexpr int warps = threads / warp_size;
  const T* x;
  QuantizedFactor weight;
  ValueMatrix bias;
  T* y;
  std::int64_t outputs;
  std::int64_t depth;
  Divider rows;
  Divider group_size;
  std::int64_t columns;

  template <DType codes>
  __device__ float share(std::int64_t row, std::int64_t column, int lane) const {
    constexpr int per_byte = codes == i8 ? 1 : 2;
    constexpr int count = 16 * per_byte;
    float sum = 0;
    for (std::int64_t k = lane * count; k < depth; k += warp_size * count) {
      const auto bytes = read_pack<16>(weight.codes.row(column) + (k / per_byte));
      const auto values = read_pack<count>(x + (row * depth) + k);
      const std::int64_t group = group_size.divide(k).quotient;
      const float zero = weight.zero_point.at(column, group);
      float dot = 0;
#pragma unroll
      for (int i = 0; i < count; ++i) {
        const unsigned bits = per_byte == 1 ? bytes[i % 16] : (bytes[i / 2] >> (4 * (i % 2))) & 15U;
        dot += wide(values[i]) * (value_of_code(codes, static_cast<std::uint8_t>(bits)) - zero);
      }
      sum += dot * weight.scale.at(column, group);
    }
    return sum;
  }

  __device__ void operator()(const Block& block) const {
    // Neighbouring warps take the same column for each row, and so share its cache lines.
    const auto output_of = [&](int thread) {
      return (block.index() * warps) + (thread / warp_size);
    };
    PerThread<float> sums;
    block.each_unsynced([&](int thread) {
      const auto [column, row] = rows.divide(output_of(thread));
      const int lane = thread % warp_size;
      const DType codes = weight.codes.dtype;
      sums[thread] = output_of(thread) >= outputs ? 0
                     : codes == i8                ? share<i8>(row, column, lane)
                     : codes == i4x2              ? share<i4x2>(row, column, lane)
                                                  : share<f4x2>(row, column, lane);
    });
    block.reduce(sums, Plus(), warp_size);
    block.each_unsynced([&](int thread) {
      if (thread % warp_size != 0 || output_of(thread) >= outputs) return;
      const auto [column, row] = rows.divide(output_of(thread));
      y[(row * columns) + column] = narrow<T>(sums[thread] + bias.at(0, column));
    });
  }
};

/// Stores a float as f32, f16 or bf16.
struct Floats {
  void* data;
  DType dtype;

  __device__ void put(std::int64_t i, float value) const {
    if (dtype == f32) static_cast<float*>(data)[i] = value;
    if (dtype == f16) static_cast<Half*>(data)[i] = narrow<Half>(value);
    if (dtype == bf16) static_cast<BFloat16*>(data)[i] = narrow<BFloat16>(value);
  }
};

struct Expand {
  QuantizedFactor factor;
  Floats to;
  Divider depth;
  Divider group_size;
  bool scaled;

  __device__ void operator()(std::int64_t i) const {
    const auto [row, k] = depth.divide(i);
    const std::int64_t group = group_size.divide(k).quotient;
    const float value = factor.codes.at(row, k) - factor.zero_point.at(row, group);
    to.put(i, scaled ? value * factor.scale.at(row, group) : value);
  }
};

/// From sums of f32 or i32 to the result. Its scales are those that the factors still lack.
struct Finish {
  const void* sums;
  bool whole;
  bool scales;
  ValueMatrix row_scale;
  ValueMatrix column_scale;
  ValueMatrix bias;
  Floats y;
  Divider columns;

  __device__ void operator()(std::int64_t i) const {
    const auto [row, column] = columns.divide(i);
    float sum = whole ? static_cast<float>(static_cast<const std::int32_t*>(sums)[i])
                      : static_cast<const float*>(sums)[i];
    if (scales) sum *= row_scale.at(row, 0) * column_scale.at(column, 0);
    y.put(i, sum + bias.at(0, column));
  }
};

bool suits_dots(const Problem& problem, const QuantizedProduct& product) {
  constexpr std::int64_t few_rows = 8;
  return product.rows <= few_rows && !fp8.contains(product.codes) &&
         problem.input(1).strides()[1] == 1 &&
         product.group_size() % (16 * values_per_element(product.codes)) == 0;
}

template <class T>
Runner by_dots(const Problem& problem, const QuantizedProduct& product) {
  return [product, x = Packed(problem.input(0), Packed::Use::read)](const Call& call) {
    const std::int64_t outputs = product.rows * product.columns;
    launch(call, divide_up(outputs, Dots<T>::warps),
           Dots<T>{static_cast<const T*>(x.open(call, call.input_tensor(0))), product.right(call),
                   product.bias(call), call.output_tensor(0).data<T>(), outputs, product.depth,
                   Divider(product.rows), Divider(product.group_size()), product.columns});
  };
}

class ByBlas {
 public:
  ByBlas(const Problem& problem, const QuantizedProduct& product)
      : product_(product),
        scales_last_(product.scales_left && product.groups == 1),
        dtype_(factor_dtype(problem)),
        sums_(product.rows * product.columns) {
    const auto row_bytes = product.depth * static_cast<std::int64_t>(size_of(dtype_));
    if (dtype_ != i8) expanded_right_ = Workspace<std::byte>(product.columns * row_bytes);
    if (dtype_ == i8) right_.emplace(problem.input(1), Packed::Use::read, 0);
    if (dtype_ == i8 || !product.scales_left) {
      left_.emplace(problem.input(0), Packed::Use::read);
    } else {
      expanded_left_ = Workspace<std::byte>(product.rows * row_bytes);
    }
  }

  void operator()(const Call& call) const {
    const auto [rows, columns, depth] = std::array{product_.rows, product_.columns, product_.depth};
    const QuantizedFactor right = product_.right(call);
    const QuantizedFactor left = product_.scales_left ? product_.left(call) : QuantizedFactor();
    const void* a =
        left_ ? left_->open(call, call.input_tensor(0)) : expand(call, left, rows, expanded_left_);
    const void* b = right_ ? right_->open(call, call.input_tensor(1))
                           : expand(call, right, columns, expanded_right_);
    if (dtype_ == i8 && !(aligned(a, 4) && aligned(b, 4))) {
      throw Unsupported("cuBLAS needs matrices of i8 that are aligned to 4 bytes");
    }
    if (depth == 0) {
      fill_bytes(call, sums_.data(), 0, sums_.bytes());
    } else {
      // Transposed, so that even a single row is taken to lie along its depth.
      blas_.gemm(call, {columns, rows, depth}, {b, dtype_, depth, 1}, {a, dtype_, 1, depth},
                 {sums_.data(), dtype_ == i8 ? i32 : f32, 1, columns});
    }
    const Tensor y = call.output_tensor(0);
    launch_each(call, rows * columns,
                Finish{sums_.data(), dtype_ == i8, scales_last_, left.scale, right.scale,
                       product_.bias(call), Floats{address_of(y), y.dtype()}, Divider(columns)});
  }

 private:
  DType factor_dtype(const Problem& problem) const {
    if (!product_.scales_left) return problem.dtype();
    if (!scales_last_) return f32;
    constexpr std::int64_t longest_exact_sum = (1 << 17) - 1;
    const bool whole = product_.codes == i8 && product_.depth % 8 == 0 && product_.depth > 0 &&
                       product_.depth <= longest_exact_sum && product_.columns % 8 == 0;
    return whole ? i8 : bf16;  // It holds every code exactly.
  }

  const void* expand(const Call& call, const QuantizedFactor& factor, std::int64_t rows,
                     const Workspace<std::byte>& to) const {
    launch_each(call, rows * product_.depth,
                Expand{factor, Floats{to.data(), dtype_}, Divider(product_.depth),
                       Divider(product_.group_size()), !scales_last_});
    return to.data();
  }

  QuantizedProduct product_;
  bool scales_last_;
  DType dtype_;  ///< Of the factors that cuBLAS gets.
  Blas blas_;
  Workspace<float> sums_;
  std::optional<Packed> left_;  ///< A factor is either taken as it is, or expanded.
  std::optional<Packed> right_;
  Workspace<std::byte> expanded_left_;
  Workspace<std::byte> expanded_right_;
};

/// On fp8 tensor cores, which take factors that are contiguous along their depth. Null for others.
Runner in_fp8(const Problem& problem, const QuantizedProduct& product) {
  using Scales = FusedProduct::Scales;
  if (!product.scales_left || !fp8.contains(product.codes) || product.groups > 1 ||
      product.depth == 0)
    return {};
  const auto scales_are = [&](std::int64_t of_left, std::int64_t of_right) {
    const auto are = [&](const Tensor& scales, std::int64_t count) {
      return scales.dtype() == f32 && scales.elements() == count && scales.contiguous();
    };
    return are(problem.input(2), of_left) && are(problem.input(3), of_right);
  };
  const Tensor right = problem.input(1);
  const bool whole = scales_are(1, 1);
  if (!(whole || scales_are(product.rows, product.columns)) || !problem.input(0).contiguous() ||
      right.strides()[0] != 1 || right.strides()[1] < product.depth ||
      (product.has_bias && !problem.input(4).contiguous())) {
    return {};
  }
  const LibraryCall fused(problem,
                          FusedProduct{.rows = product.rows,
                                       .columns = product.columns,
                                       .depth = product.depth,
                                       .left = {problem.input(0).dtype(), false, product.depth},
                                       .right = {product.codes, true, right.strides()[1]},
                                       .result = problem.output(0).dtype(),
                                       .has_bias = product.has_bias,
                                       .scales = whole ? Scales::whole : Scales::outer});
  return [fused, has_bias = product.has_bias](const Call& call) {
    const auto input = [&](std::size_t i) { return address_of(call.input_tensor(i)); };
    fused(call, std::array<void*, FusedProduct::roles>{
                    input(0), input(1), address_of(call.output_tensor(0)),
                    has_bias ? input(4) : nullptr, input(2), input(3)});
  };
}

Runner prepare(const Problem& problem) {
  if (problem.output(0).elements() == 0) return [](const Call&) {};
  const QuantizedProduct product(problem);
  if (product.scales_left || !suits_dots(problem, product)) {
    return by_library_or(
        problem, [&] { return in_fp8(problem, product); },
        [&] { return ByBlas(problem, product); });
  }
  if (problem.dtype() == f16) return by_dots<Half>(problem, product);
  if (problem.dtype() == bf16) return by_dots<BFloat16>(problem, product);
  return by_dots<float>(problem, product);
}

}  // namespace

void add_quantized_matmul(Backend& backend) {
  backend.add("quantized_linear", device, f32 | f16 | bf16, prepare);
  backend.add("scaled_mm", device, i8 | fp8, prepare);
}

}  // namespace opbench::gpu
