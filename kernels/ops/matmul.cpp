// Matrix products, by PyTorch's rules for vectors and batches.
#include "kernels/ops/families.hpp"
#include "kernels/ops/rules.hpp"

namespace opbench::ops {
namespace {

/// In ulp of the accumulator at the scale below. Rounding errors add up like a random walk, so in
/// any order of summation they stay under this whatever the length; TF32 products exceed it.
constexpr double accumulation_bound = 8;

/// An operand as a batch of lines: rows of the left one, columns of the right one.
struct Lines {
  Lines(const Tensor& x, bool is_left) : terms(x.shape()[0]), term_stride(x.strides()[0]) {
    if (x.rank() == 1) return;
    const std::size_t along = x.rank() - (is_left ? 1 : 2);
    const std::size_t across = x.rank() - (is_left ? 2 : 1);
    batch = x.shape().first(x.rank() - 2);
    batch_strides = x.strides().first(x.rank() - 2);
    count = x.shape()[across];
    stride = x.strides()[across];
    terms = x.shape()[along];
    term_stride = x.strides()[along];
  }

  std::int64_t start(std::int64_t matrix, Sizes whole_batch, std::int64_t line) const {
    std::int64_t index = source_index(matrix, whole_batch, batch);
    std::int64_t offset = line * stride;
    for (std::size_t d = batch.size(); d-- > 0;) {
      offset += index % batch[d] * batch_strides[d];
      index /= batch[d];
    }
    return offset;
  }

  Sizes batch;
  Sizes batch_strides;
  std::int64_t count = 1;
  std::int64_t stride = 0;
  std::int64_t terms;
  std::int64_t term_stride;
};

void plan_matmul(const Problem& problem, Plan& plan) {
  require_inputs(problem, 2);
  const Tensor a = problem.input(0);
  const Tensor b = problem.input(1);
  require(a.rank() > 0 && b.rank() > 0, problem, "inputs with at least one dimension");
  const Lines rows(a, true);
  const Lines columns(b, false);
  require(rows.terms == columns.terms, problem, "inner sizes that agree, but those of ",
          text_of(a.shape()), " and ", text_of(b.shape()), " are ", std::to_string(rows.terms),
          " and ", std::to_string(columns.terms));
  Shape shape = broadcast(rows.batch, columns.batch);
  if (a.rank() > 1) shape.push_back(rows.count);
  if (b.rank() > 1) shape.push_back(columns.count);
  plan.output(problem.dtype(), shape);
  plan.flops(2 * count_of(shape) * static_cast<double>(rows.terms));
  plan.sum_terms(rows.terms);
  plan.bound(is_narrow(problem.dtype()) ? 1 : accumulation_bound);
}

template <class T>
void multiply(const Problem& problem, Sizes indices, std::span<Expected> expected) {
  using Wide = std::conditional_t<std::is_same_v<T, double>, long double, double>;
  using Exact = std::conditional_t<std::is_class_v<T>, float, T>;
  const T* a = problem.input(0).data<const T>();
  const T* b = problem.input(1).data<const T>();
  const Lines rows(problem.input(0), true);
  const Lines columns(problem.input(1), false);
  const Shape batch = broadcast(rows.batch, columns.batch);
  // Of a narrow dtype's 1 ulp, the last rounding takes half, and f32 accumulation gets the rest.
  const double narrowing =
      std::is_class_v<T> ? std::ldexp(2 * accumulation_bound, digits_of(dtype_of<T>) - 24) : 1;
  // Terms of one sign make partial sums large, and the errors then grow with the root of the
  // length.
  const double drift = std::sqrt(static_cast<double>(rows.terms)) / 2;

  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::int64_t line = indices[i] / columns.count;
    const std::int64_t row = rows.start(line / rows.count, batch, line % rows.count);
    const std::int64_t column = columns.start(line / rows.count, batch, indices[i] % columns.count);
    Wide sum = 0;
    Wide size = 0;
    for (std::int64_t k = 0; k < rows.terms; ++k) {
      const Wide term = Wide{static_cast<Exact>(a[row + k * rows.term_stride])} *
                        static_cast<Exact>(b[column + k * columns.term_stride]);
      sum += term;
      size += std::abs(term);
    }
    expected[i] = {sum, narrowing * static_cast<double>(std::max(size, drift * std::abs(sum)))};
  }
}

}  // namespace

void define_matmul(Backend& backend) {
  backend.define({.name = "matmul",
                  .family = "matmul",
                  .summary = "matrix product; vectors and broadcast batches too",
                  .default_inputs = "[[M, K], [K, N]]",
                  .default_axes = "{M: 256, N: 256, K: 256}",
                  .bound_summary =
                      "8 ulp of max(sum |a * b|, |y| * sqrt(K) / 2); f16 and bf16 get that much "
                      "in f32, and one rounding",
                  .plan = plan_matmul,
                  .reference = [](const Problem& problem, std::size_t, Sizes indices,
                                  std::span<Expected> expected) {
                    with_type(problem.dtype(), [&]<class T>(T) {
                      if constexpr (!std::is_integral_v<T>) multiply<T>(problem, indices, expected);
                    });
                  }});
}

}  // namespace opbench::ops
