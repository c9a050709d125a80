// `linear` on one token in bf16, which is most of a language model's decoding. Try it on a model:
//
//   c++ -std=c++20 -O3 -march=native -shared -fPIC $(opbench --cflags) gemv.cpp -o gemv.so
//   opbench run models/smollm2-decode --plugin gemv.so
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <opbench/kernel.hpp>
#include <vector>

using opbench::BFloat16;

/// A model can call this too. Two neighbours are read as one word, whose halves are their floats.
extern "C" [[gnu::visibility("default")]] void gemv_bf16(const BFloat16* x, const BFloat16* weight,
                                                         BFloat16* y, std::size_t rows,
                                                         std::size_t width) {
  constexpr std::size_t lanes = 16;
  const std::size_t pairs = width / 2;
  const std::size_t whole = pairs / lanes * lanes;
  thread_local std::vector<float> wide;
  wide.resize(2 * pairs);
  float* even = wide.data();
  float* odd = even + pairs;
  for (std::size_t k = 0; k < 2 * pairs; ++k) (k % 2 == 0 ? even : odd)[k / 2] = float{x[k]};
  for (std::size_t row = 0; row < rows; ++row, weight += width) {
    std::array<float, lanes> sums{};
    for (std::size_t k = 0; k < whole; k += lanes) {
#pragma GCC unroll 1
      for (std::size_t i = 0; i < lanes; ++i) {
        std::uint32_t word = 0;
        std::memcpy(&word, weight + (2 * (k + i)), sizeof word);
        sums[i] += (std::bit_cast<float>(word << 16) * even[k + i]) +
                   (std::bit_cast<float>(word & 0xffff0000) * odd[k + i]);
      }
    }
    float sum = std::reduce(sums.begin(), sums.end());
    for (std::size_t k = 2 * whole; k < width; ++k) sum += float{weight[k]} * float{x[k]};
    y[row] = BFloat16(sum);
  }
}

OPBENCH_BACKEND(gemv, backend) {
  backend.add("linear", opbench::cpu, opbench::bf16, [](const opbench::Problem& problem) {
    const opbench::Tensor x = problem.input(0);
    const opbench::Tensor weight = problem.input(1);
    if (problem.input_count() > 2 || weight.rank() != 2 || x.elements() != x.shape().back() ||
        !x.contiguous() || !weight.contiguous()) {
      throw opbench::Unsupported("takes one contiguous token, and no bias");
    }
    return [](const opbench::Call& call) {
      const auto token = call.input<BFloat16>(0);
      const auto y = call.output<BFloat16>(0);
      gemv_bf16(token.data(), call.input<BFloat16>(1).data(), y.data(), y.size(), token.size());
    };
  });
}
