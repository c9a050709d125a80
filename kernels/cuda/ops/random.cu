// The random ops. Those that fill a tensor go by their distribution's inverse function.
#include "kernels/common/whole_range.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/random/rejection.hpp"
#include "kernels/cuda/random/sampler.hpp"

namespace opbench::gpu {
namespace {

template <class T>
struct Cauchy {
  Wide<T> median, sigma;
  __device__ Wide<T> operator()(Generator& generator) const {
    // Just below pi / 2 in f32, since the nearest float lies past the pole.
    constexpr auto quarter =
        static_cast<Wide<T>>(sizeof(T) == 8 ? 1.5707963267948966 : 1.5707962513);
    return median + sigma * std::tan(quarter * generator.centred<Wide<T>>());
  }
};

template <class T>
struct Exponential {
  Wide<T> mean;
  __device__ Wide<T> operator()(Generator& generator) const {
    return -mean * std::log(generator.positive<Wide<T>>());
  }
};

template <class T>
struct Normal {
  Wide<T> mean, deviation;
  __device__ Wide<T> operator()(Generator& generator) const {
    return mean + deviation * generator.normal<Wide<T>>();
  }
};

template <class T>
struct Uniform {
  Wide<T> from, to;
  __device__ Wide<T> operator()(Generator& generator) const {
    const auto u = generator.uniform<Wide<T>>();
    const Wide<T> value = u * to + (1 - u) * from;  // to - from may overflow.
    // As in PyTorch, what rounds to the upper end goes to the lower.
    return value < from || wide(narrow<T>(value)) >= to ? from : value;
  }
};

struct WholeNumbers {
  std::uint64_t first;
  std::uint64_t span;  // One less than their count, which may be 2^64.
  __device__ std::int64_t operator()(Generator& generator) const {
    const std::uint64_t high = generator.word();
    const std::uint64_t bits = high << 32 | generator.word();
    return static_cast<std::int64_t>(
        first + static_cast<std::uint64_t>((__uint128_t{bits} * span + bits) >> 64));
  }
};

template <class T, class F>
Runner fill(const Problem& problem, const F& f) {
  return Sampler<F, T, lanes<T>>(problem, f);
}

/// Integers and bool go by their size alone.
template <class F>
Runner with_storage(DType dtype, const F& f) {
  if (floats.contains(dtype)) return with_float(dtype, f);
  if (size_of(dtype) == 1) return f(std::uint8_t{});
  return size_of(dtype) == 4 ? f(std::int32_t{}) : f(std::int64_t{});
}

/// `F` is made from two attributes.
template <template <class> class F>
void add_fill(Backend& backend, const char* op, const char* first, const char* second) {
  backend.add(op, device, floats, [=](const Problem& problem) {
    return with_float(problem.dtype(), [&]<class T>(T) {
      return fill<T>(problem,
                     F<T>{problem.attribute<Wide<T>>(first), problem.attribute<Wide<T>>(second)});
    });
  });
}

Runner bernoulli(const Problem& problem) {
  return with_storage(problem.dtype(), [&]<class T>(T) {
    using W = std::conditional_t<std::is_same_v<T, double>, double, float>;
    return fill<T>(problem, Bernoulli<W>{problem.attribute<W>("p")});
  });
}

Runner exponential(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) {
    return fill<T>(problem,
                   Exponential<T>{static_cast<Wide<T>>(1 / problem.attribute<double>("lambd"))});
  });
}

Runner whole_numbers(const Problem& problem) {
  const WholeRange range = drawn_range(problem);
  const auto first = static_cast<std::uint64_t>(range.first);
  const WholeNumbers f{first, static_cast<std::uint64_t>(range.last) - first};
  return with_storage(problem.dtype(), [&]<class T>(T) { return fill<T>(problem, f); });
}

Runner poisson(const Problem& problem) {
  return with_float(problem.dtype(),
                    [&]<class T>(T) -> Runner { return Sampler<Poisson, T, 1, 0>(problem, {}); });
}

Runner gamma(const Problem& problem) {
  return with_float(problem.dtype(),
                    [&]<class T>(T) -> Runner { return Sampler<Gamma<T>, T, 1, 0>(problem, {}); });
}

Runner negative_binomial(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) -> Runner {
    return Sampler<NegativeBinomial, T, 1, 0, 1>(problem, {});
  });
}

}  // namespace

void add_random(Backend& backend) {
  backend.add("bernoulli_", device, every_dtype, bernoulli);
  backend.add("exponential_", device, floats, exponential);
  backend.add("random_", device, every_dtype, whole_numbers);
  add_fill<Cauchy>(backend, "cauchy_", "median", "sigma");
  add_fill<Normal>(backend, "normal_", "mean", "std");
  add_fill<Uniform>(backend, "uniform_", "from", "to");
  backend.add("gamma", device, floats, gamma);
  backend.add("negative_binomial", device, floats, negative_binomial);
  backend.add("poisson", device, floats, poisson);
  backend.add(
      "poisson", device, floats, [](const Problem&) -> Runner { return zero_outputs; },
      Pass::backward);
}

}  // namespace opbench::gpu
