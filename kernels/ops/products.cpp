#include "kernels/ops/products.hpp"

#include "kernels/ops/elements.hpp"

namespace opbench::ops {
namespace {

/// Cutting both factors to 11 bits moves a product by under 2^-9 of itself.
constexpr double tf32_bound = 0x1p15 + sum_ulps;

template <class T, class U>
struct Accumulator {
  static constexpr bool is_wide = std::is_same_v<T, double> && std::is_same_v<U, double>;
  using Wide = std::conditional_t<is_wide, long double, double>;

  void add(std::int64_t i, std::int64_t j, std::span<const Summation> loops) {
    const Summation loop = loops.empty() ? Summation{1, 0, 0} : loops.front();
    if (loops.size() > 1) {
      for (std::int64_t k = 0; k < loop.count; ++k) {
        add(i + k * loop.left, j + k * loop.right, loops.subspan(1));
      }
      return;
    }
    Wide sum = 0;
    Wide sum_of_sizes = 0;
    for (std::int64_t k = 0; k < loop.count; ++k) {
      Wide term = static_cast<Exact<T>>(left[i + k * loop.left]);
      if (right != nullptr) term *= static_cast<Exact<U>>(right[j + k * loop.right]);
      sum += term;
      sum_of_sizes += std::abs(term);
    }
    value += sum;
    size += sum_of_sizes;
    pieces += std::abs(sum);
  }

  const T* left;
  const U* right;
  Wide value = 0;
  Wide size = 0;
  Wide pieces = 0;
};

}  // namespace

ProductSum sum_products(const Factor& left, const Factor& right, std::span<const Summation> loops) {
  // A projection makes one factor f64.
  const bool mixed = right.tensor && right.tensor->dtype() != left.tensor->dtype();
  if (mixed && right.tensor->dtype() != f64) {
    std::vector<Summation> swapped(loops.begin(), loops.end());
    for (Summation& loop : swapped) std::swap(loop.left, loop.right);
    return sum_products(right, left, swapped);
  }
  return with_float(left.tensor->dtype(), [&]<class T>(T) {
    const auto sum_with = [&]<class U>(U) -> ProductSum {
      Accumulator<T, U> sum{left.tensor->data<const T>(),
                            right.tensor ? right.tensor->data<const U>() : nullptr};
      sum.add(left.offset, right.offset, loops);
      return {sum.value, static_cast<double>(sum.size), static_cast<double>(sum.pieces)};
    };
    return mixed ? sum_with(0.0) : sum_with(T{});
  });
}

ProductBound::ProductBound(const Problem& problem, bool in_steps)
    : dtype_(problem.dtype()),
      model_(problem),
      in_steps_(in_steps),
      tf32_(dtype_ == f32 && problem.attribute<bool>("allow_tf32")) {}

double ProductBound::ulps() const {
  if (is_narrow(dtype_)) return in_steps_ ? 2 : 1;
  return tf32_ ? tf32_bound : sum_ulps;
}

Expected ProductBound::expect(const ProductSum& sum, double terms, double rounded) const {
  if (!std::isfinite(sum.size)) return {sum.value, 0};
  const double scale = model_.scale(static_cast<double>(sum.value), sum.size, terms);
  if (tf32_) return {sum.value, std::max(sum.size, scale * sum_ulps / tf32_bound)};
  if (!is_narrow(dtype_)) return {sum.value, scale};
  // The last rounding takes half an ulp and f32 accumulation another half. Steps take the second.
  const double narrowing = std::ldexp(2 * sum_ulps, digits_of(dtype_) - 24);
  return {sum.value, std::max(narrowing * scale, in_steps_ ? rounded : 0)};
}

Parameter ProductBound::attribute() {
  return {"allow_tf32", false, "lets an f32 kernel cut each factor to 11 significant bits"};
}

std::string ProductBound::summary() {
  return "8 ulp of max(sum |a * b|, |y| * sqrt(terms) / 2), and 2^15 more with allow_tf32; f16 and "
         "bf16 get 8 in f32 and one rounding, and 1 ulp of the parts where a bias, a scale or a "
         "sum over batches may follow as a step of its own";
}

void require_layer_inputs(const Problem& problem) {
  const std::size_t count = problem.input_count();
  require(count == 2 || count == 3, problem, "an input, a weight and perhaps a bias, not ",
          std::to_string(count), count == 1 ? " tensor" : " tensors");
  for (std::size_t i = 0; i < count; ++i) {
    const Tensor input = problem.input(i);
    require(!input.in_list(), problem, "single tensors, not a list");
    require(!input.absent() || i == 2, problem, "a shape for its input and weight, not null");
    require(input.absent() || input.dtype() == problem.dtype(), problem,
            "every input in the case's dtype");
  }
}

}  // namespace opbench::ops
