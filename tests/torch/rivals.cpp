// Kernels for `aten::` ops that work otherwise than PyTorch's. With `faulty=true` each has one
// fault.
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <opbench/element.hpp>
#include <opbench/kernel.hpp>

namespace {

using namespace opbench;
using Values = std::vector<float>;

Values values_of(const Call& call, std::size_t input) {
  const Tensor tensor = call.input_tensor(input);
  Values values(static_cast<std::size_t>(tensor.elements()));
  for (std::int64_t i = 0; i < tensor.elements(); ++i) values[i] = static_cast<float>(tensor.at(i));
  return values;
}

std::size_t row_length(const Call& call) { return call.input_tensor(0).shape().back(); }

float as_tf32(float x) { return std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) & ~0x1fffU); }

/// By doubling, as on a GPU. The fault is to stop a step early.
Values cumprod(const Call& call, bool faulty) {
  Values x = values_of(call, 0);
  const std::size_t n = row_length(call);
  for (std::size_t step = 1; step < (faulty ? n / 2 : n); step *= 2) {
    for (std::size_t i = x.size(); i-- > 0;) x[i] *= i % n >= step ? x[i - step] : 1;
  }
  return x;
}

/// One term after another, in f32. The fault is to miss the last.
template <bool squared>
Values sum(const Call& call, bool faulty) {
  const Values x = values_of(call, 0);
  const std::size_t n = row_length(call);
  Values sums(x.size() / n);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!faulty || i % n != n - 1) sums[i / n] += squared ? x[i] * x[i] : x[i];
  }
  for (float& total : sums) total = squared ? std::sqrt(total) : total;
  return sums;
}

Values mm(const Call& call, bool faulty) {
  const Values a = values_of(call, 0);
  const Values b = values_of(call, 1);
  const std::size_t k = row_length(call);
  const std::size_t n = b.size() / k;
  Values c(a.size() / k * n);
  for (std::size_t i = 0; i < c.size(); ++i) {
    for (std::size_t j = k; j-- > 0;) {
      const float left = a[i / n * k + j];
      c[i] += (faulty ? as_tf32(left) : left) * b[j * n + i % n];
    }
  }
  return c;
}

Values nearest(const Call& call, bool faulty) {
  Values x = values_of(call, 0);
  for (float& value : x) value = faulty ? std::round(value) : std::nearbyint(value);
  return x;
}

Values gelu(const Call& call, bool faulty) {
  Values values = values_of(call, 0);
  for (float& x : values) {
    x *= faulty ? (1 + std::tanh(0.7978846F * (x + 0.044715F * x * x * x))) / 2
                : std::erfc(-x / std::numbers::sqrt2_v<float>) / 2;
  }
  return values;
}

Values cumsum_backward(const Call& call, bool faulty) {
  Values g = values_of(call, 1);
  const std::size_t n = row_length(call);
  for (std::size_t i = g.size(); i-- > 0;) g[i] += i % n < n - (faulty ? 2 : 1) ? g[i + 1] : 0;
  return g;
}

Values mul_in_place(const Call& call, bool faulty) {
  Values x = values_of(call, 0);
  const Values y = values_of(call, 1);
  for (std::size_t i = 0; i < x.size() - (faulty ? 1 : 0); ++i) x[i] *= y[i];
  return x;
}

/// Of equal elements, the last comes first. The fault is to go by magnitude.
Values argsort(const Call& call, bool faulty) {
  const Values x = values_of(call, 0);
  Values order(x.size());
  std::iota(order.rbegin(), order.rend(), 0.0F);
  std::ranges::stable_sort(order, {}, [&](float place) {
    const float value = x[static_cast<std::size_t>(place)];
    return std::pair(std::isnan(value), std::isnan(value) ? 0 : faulty ? std::abs(value) : value);
  });
  return order;
}

void add(Backend& backend, const char* op, Values (*kernel)(const Call&, bool),
         Pass pass = Pass::forward) {
  const auto prepare = [kernel](const Problem& problem) {
    return [kernel, faulty = problem.knob<bool>("faulty")](const Call& call) {
      const Values result = kernel(call, faulty);
      const Tensor output = call.output_tensor(0);
      with_type(output.dtype(), [&]<class T>(T) {
        std::ranges::transform(result, output.data<T>(), [](double x) { return narrow<T>(x); });
      });
    };
  };
  backend.add(op, cpu, f32 | bf16, prepare, pass);
}

}  // namespace

OPBENCH_BACKEND(rivals, backend) {
  backend.knob({"faulty", false, "gives each kernel a fault"});
  add(backend, "aten::cumprod", cumprod);
  add(backend, "aten::sum", sum<false>);
  add(backend, "aten::linalg_vector_norm", sum<true>);
  add(backend, "aten::mm", mm);
  add(backend, "aten::round", nearest);
  add(backend, "aten::gelu", gelu);
  add(backend, "aten::cumsum", cumsum_backward, Pass::backward);
  add(backend, "aten::mul_", mul_in_place);
  add(backend, "aten::argsort", argsort);
}
