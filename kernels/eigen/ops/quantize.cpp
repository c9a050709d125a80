// Between numbers and codes. Groups lie end to end, so a tensor is one line of values, which goes a
// tile at a time with the tile's scales as f32.
#include "kernels/common/quantized.hpp"
#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/elementwise/convert.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"
#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/simd/codes.hpp"

namespace opbench::eigen {
namespace {

using codes::Floats, codes::Quad, codes::step, codes::width;

constexpr std::int64_t tile = 4096;

/// Value i has entry `i >> shift`. Unless that is 0, a packet's values share one.
struct Factors {
  const float* factors;
  const float* zero_points;
  int shift;

  /// For the `step` values from i on.
  Quad at(const float* entries, std::int64_t i) const {
    if (shift >= std::countr_zero(unsigned{step})) [[likely]] {
      const auto shared = broadcast<Floats>(entries[i >> shift]);
      return {shared, shared, shared, shared};
    }
    return codes::each_of_four([&](int k) {
      const std::int64_t first = i + (k * width);
      return shift == 0 ? load(entries + first) : broadcast<Floats>(entries[first >> shift]);
    });
  }
};

/// Of a multiple of `step` values.
using Transform = void (*)(const std::uint8_t* from, std::int64_t count, Factors, std::uint8_t* to);

template <class T, DType dtype>
[[gnu::flatten]] void quantize(const std::uint8_t* from, std::int64_t count, Factors f,
                               std::uint8_t* to) {
  const auto* x = reinterpret_cast<const T*>(from);
  for (std::int64_t i = 0; i < count; i += step, to += step / values_per_element(dtype)) {
    const Quad factor = f.at(f.factors, i);
    const Quad zero = f.at(f.zero_points, i);
    const auto scaled = [&](int k) {
      const Floats value = load(x + i + (k * width));
      return dtype == i8 || dtype == i4x2 ? madd(value, factor[k], zero[k]) : value * factor[k];
    };
    codes::store_codes<dtype>(to, codes::each_of_four(scaled));
  }
}

template <class T, DType dtype>
[[gnu::flatten]] void dequantize(const std::uint8_t* from, std::int64_t count, Factors f,
                                 std::uint8_t* to) {
  auto* y = reinterpret_cast<T*>(to);
  for (std::int64_t i = 0; i < count; i += step, from += step / values_per_element(dtype)) {
    const Quad x = codes::load_codes<dtype>(from);
    const Quad scale = f.at(f.factors, i);
    const Quad zero = f.at(f.zero_points, i);
    const auto scaled = [&](int k) {
      return (dtype == i8 || dtype == i4x2 ? x[k] - zero[k] : x[k]) * scale[k];
    };
    codes::store_quad(y + i, codes::each_of_four(scaled));
  }
}

template <DType dtype>
Transform transform_for(DType values, bool to_codes) {
  const auto in = [&]<class T>(T) { return to_codes ? quantize<T, dtype> : dequantize<T, dtype>; };
  return values == f32 ? in(0.0F) : values == f16 ? in(Half{}) : in(BFloat16{});
}

Transform transform_for(DType dtype, DType values, bool to_codes) {
  switch (dtype) {
    case i8: return transform_for<i8>(values, to_codes);
    case i4x2: return transform_for<i4x2>(values, to_codes);
    case f8e4m3: return transform_for<f8e4m3>(values, to_codes);
    case f8e5m2: return transform_for<f8e5m2>(values, to_codes);
    default: return transform_for<f4x2>(values, to_codes);
  }
}

std::int64_t bits_in(DType dtype) {
  return 8 * static_cast<std::int64_t>(size_of(dtype)) / values_per_element(dtype);
}

class Quantizer {
 public:
  explicit Quantizer(const Problem& problem)
      : to_codes_(problem.op() == "quantize"),
        scale_dtype_(problem.input(1).dtype()),
        from_bits_(bits_in(problem.input(0).dtype())),
        to_bits_(bits_in(problem.output(0).dtype())),
        transform_(transform_for((to_codes_ ? problem.output(0) : problem.input(0)).dtype(),
                                 problem.dtype(), to_codes_)) {
    for (std::size_t i = 0; given(problem, i); ++i) {
      inputs_.emplace_back(problem.input(i), Packed::Use::read, problem.threads());
    }
    const ScaleLayout layout = scale_layout(problem.input(0), problem.input(1));
    count_ = layout.rows * layout.columns;
    group_ = layout.shared ? count_ : layout.group_size();
    if (group_ >= width && group_ <= tile && std::has_single_bit<std::uint64_t>(group_)) {
      shift_ = std::countr_zero<std::uint64_t>(group_);
    } else if (group_ >= long_group && group_ % 2 == 0) {  // An odd one could end inside a byte.
      shift_ = one_group;
    }
    threads_ = threads_for(static_cast<double>(count_), 1 << 15, problem.threads());
  }

  void operator()(const Call& call) {
    Inputs data{};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      data[i] = inputs_[i].open<std::uint8_t>(call.input_tensor(i));
    }
    auto* output = words_of<std::uint8_t>(call.output_tensor(0));
    parallel_for(count_, tile, threads_, [&](std::int64_t begin, std::int64_t end, int) {
      while (begin < end) {
        const std::int64_t most = shift_ == one_group ? group_ - (begin % group_) : tile;
        const std::int64_t count = std::min(most, end - begin);
        run(data, begin, count, output);
        begin += count;
      }
    });
  }

 private:
  using Inputs = std::array<const std::uint8_t*, 3>;
  using Entries = std::array<float, tile + (2 * max_step)>;

  static constexpr std::int64_t long_group = 256;  ///< Pays for a call of its own.
  static constexpr int one_group = 62;

  /// Turns an entry for each group into one for each value, and for those that fill the last step.
  void spread(Entries& entries, std::int64_t groups, std::int64_t begin, std::int64_t count) const {
    std::int64_t end = count + step;
    for (std::int64_t g = groups; g-- > 0;) {
      const std::int64_t start = std::max<std::int64_t>((g * group_) - (begin % group_), 0);
      std::fill(entries.begin() + start, entries.begin() + end, float{entries[g]});
      end = start;
    }
  }

  void run(const Inputs& data, std::int64_t begin, std::int64_t count, std::uint8_t* output) const {
    static constexpr Entries no_zero_points{};
    const std::int64_t first = begin / group_;
    const std::int64_t groups = ((begin + count - 1) / group_) - first + 1;
    Entries factors;
    Entries zero_points;
    read_as_f32(scale_dtype_, data[1] + (first * size_of(scale_dtype_)), groups, factors.data());
    std::fill_n(factors.begin() + groups, width, 1.0F);
    for (std::int64_t g = 0; to_codes_ && g < groups; g += width) {
      store(&factors[g], 1 / load(&factors[g]));
    }
    if (shift_ == 0) spread(factors, groups, begin, count);
    if (data[2] != nullptr) {
      read_as_f32(i8, data[2] + first, groups, zero_points.data());
      if (shift_ == 0) spread(zero_points, groups, begin, count);
    }
    Factors f{factors.data(), data[2] != nullptr ? zero_points.data() : no_zero_points.data(),
              shift_};

    const std::int64_t whole = count & -step;
    transform_(data[0] + (begin * from_bits_ / 8), whole, f, output + (begin * to_bits_ / 8));
    if (whole == count) return;
    alignas(64) std::uint8_t from[step * sizeof(float)]{};
    alignas(64) std::uint8_t to[step * sizeof(float)];
    std::memcpy(from, data[0] + ((begin + whole) * from_bits_ / 8),
                (count - whole) * from_bits_ / 8);
    f.factors += whole >> shift_;
    if (data[2] != nullptr) f.zero_points += whole >> shift_;
    transform_(from, step, f, to);
    std::memcpy(output + ((begin + whole) * to_bits_ / 8), to, (count - whole) * to_bits_ / 8);
  }

  bool to_codes_;
  DType scale_dtype_;
  std::int64_t from_bits_;
  std::int64_t to_bits_;
  Transform transform_;
  std::vector<Packed> inputs_;
  std::int64_t count_;
  std::int64_t group_;
  int shift_ = 0;
  int threads_;
};

}  // namespace

void add_quantize(Backend& backend) {
  for (const char* op : {"quantize", "dequantize"}) {
    backend.add(op, cpu, f16 | bf16 | f32, &any_kernel<Quantizer>);
  }
}

}  // namespace opbench::eigen
