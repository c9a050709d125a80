// Sampling after top-k and top-p, in the order of the indices, with a block for each row. Each cut
// is a radix selection, and keeps its ties. Weights are in fixed point, so that their sums do not
// depend on the order of the atomic additions.
#include <cmath>

#include "kernels/common/nucleus.hpp"
#include "kernels/common/ranks.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

using Mass = unsigned long long;  // What atomicAdd takes.

struct Sample {
  static constexpr int digit_bits = 8;
  static constexpr int threads = 1 << digit_bits;

  /// The tokens of at least this rank, and their mass.
  struct Cut {
    std::uint32_t rank;
    Mass mass;
  };
  struct Digit {
    std::uint32_t value;
    Mass above;
    Mass through;
  };

  explicit Sample(const Problem& problem)
      : nucleus(problem),
        dtype(problem.dtype()),
        step(problem.input(0).strides().back()),
        coldness(static_cast<float>(1 / nucleus.temperature)),
        unit(std::ldexp(1.0F, 62 - static_cast<int>(std::bit_width(
                                       static_cast<std::uint64_t>(nucleus.vocabulary))))) {
    const Tensor each = problem.input(1);
    for (std::size_t d = each.rank(); d-- > 0;) {
      rows.add_outer(each.shape()[d], {problem.input(0).strides()[d], each.strides()[d]});
    }
  }

  __device__ float logit(std::int64_t row, std::int64_t token) const {
    const std::int64_t offset = row + (token * step);
    if (dtype == DType::f32) return static_cast<const float*>(logits)[offset];
    return dtype == DType::f16 ? wide(static_cast<const Half*>(logits)[offset])
                               : wide(static_cast<const BFloat16*>(logits)[offset]);
  }
  __device__ std::uint32_t rank_of(float x) const { return ranking(bits_as<std::uint32_t>(x)); }
  /// 0 for a token below that rank, and for NaN.
  __device__ Mass weight(float x, float peak, std::uint32_t least_rank) const {
    const float exponent = (x - peak) * coldness;
    const bool counts = rank_of(x) >= least_rank && exponent > -50;
    return counts ? static_cast<Mass>(std::exp(exponent) * unit) : 0;
  }
  /// From 1 to `mass`.
  __device__ static Mass share_of(Mass mass, double share) {
    const auto part = static_cast<Mass>(std::fmax(share, 0.0) * static_cast<double>(mass));
    return part < mass ? part + 1 : mass;
  }

  /// The highest cut that reaches the target, which is from 1 to the mass of the whole row.
  template <class MassOf>
  __device__ __forceinline__ Cut select(const Block& block, std::int64_t row, Mass target,
                                        const MassOf& mass_of) const {
    auto& bins = shared<std::array<Mass, threads>>();
    auto& found = shared<Digit>();
    Cut cut{0, 0};
    Mass above = 0;
#pragma unroll 1
    for (int shift = 32 - digit_bits; shift >= 0; shift -= digit_bits) {
      block.each([&](int thread) { bins[thread] = 0; });
      block.each([&](int thread) {
        for (std::int64_t i = thread; i < nucleus.vocabulary; i += threads) {
          const float x = logit(row, i);
          const std::uint32_t digit = (rank_of(x) ^ cut.rank) >> shift;
          const Mass mass = digit < threads ? mass_of(x) : 0;
          if (mass > 0) atomicAdd(&bins[threads - 1 - digit], mass);
        }
      });
      PerThread<Mass> before;
      block.each_unsynced([&](int thread) { before[thread] = bins[thread]; });
      block.scan(before, Mass{0}, Plus(), threads);
      block.each([&](int thread) {
        const Mass start = above + before[thread];
        if (start >= target || start + bins[thread] < target) return;
        found = {static_cast<std::uint32_t>(threads - 1 - thread), start, start + bins[thread]};
      });
      cut = {cut.rank | (found.value << shift), found.through};
      above = found.above;
    }
    return cut;
  }

  __device__ void operator()(const Block& block) const {
    const auto offsets = rows.offsets(block.index());
    const std::int64_t row = offsets[0];
    const std::int64_t count = nucleus.vocabulary;
    const auto greater = [](float a, float b) { return std::fmax(a, b); };
    const float peak = block.total(greater, [&](int thread) {
      float top = -std::numeric_limits<float>::infinity();
      for (std::int64_t i = thread; i < count; i += threads) top = greater(top, logit(row, i));
      return top;
    });
    Cut cut{0, 0};
    if (nucleus.top_k < count) {
      cut = select(block, row, static_cast<Mass>(nucleus.top_k), [](float) { return Mass{1}; });
    }
    cut.mass = block.total(Plus(), [&](int thread) {
      Mass sum = 0;
      for (std::int64_t i = thread; i < count; i += threads) {
        sum += weight(logit(row, i), peak, cut.rank);
      }
      return sum;
    });
    if (cut.mass == 0) {  // The row has no distribution.
      block.each_unsynced([&](int thread) {
        if (thread == 0) tokens[block.index()] = 0;
      });
      return;
    }
    if (nucleus.top_p < 1) {
      cut = select(block, row, share_of(cut.mass, nucleus.top_p),
                   [&](float x) { return weight(x, peak, cut.rank); });
    }
    pick(block, row, peak, cut.rank, share_of(cut.mass, uniforms[offsets[1]]));
  }

  /// Each thread weighs a run of tokens, and the one whose run holds the target goes through it.
  __device__ __forceinline__ void pick(const Block& block, std::int64_t row, float peak,
                                       std::uint32_t least_rank, Mass target) const {
    const std::int64_t run = divide_up(nucleus.vocabulary, threads);
    PerThread<Mass> own;
    PerThread<Mass> before;
    block.each_unsynced([&](int thread) {
      Mass sum = 0;
      for (std::int64_t i = thread * run; i < (thread + 1) * run && i < nucleus.vocabulary; ++i) {
        sum += weight(logit(row, i), peak, least_rank);
      }
      own[thread] = before[thread] = sum;
    });
    block.scan(before, Mass{0}, Plus(), threads);
    block.each_unsynced([&](int thread) {
      Mass sum = before[thread];
      if (sum >= target || sum + own[thread] < target) return;
      std::int64_t i = thread * run;
      while (sum < target) sum += weight(logit(row, i++), peak, least_rank);
      tokens[block.index()] = i - 1;
    });
  }

  Nucleus nucleus;
  DType dtype;
  std::int64_t step;
  float coldness;  ///< 1 / temperature
  float unit;      ///< The weight of the likeliest token.
  ranks::Ranking<std::uint32_t> ranking{DType::f32};
  Indexer<2> rows;  ///< In the logits and the uniform numbers.
  const void* logits = nullptr;
  const float* uniforms = nullptr;
  std::int64_t* tokens = nullptr;
};

}  // namespace

void add_top_p(Backend& backend) {
  backend.add("top_p_sample", device, Nucleus::dtypes, [](const Problem& problem) -> Runner {
    return [planned = Sample(problem)](const Call& call) {
      Sample kernel = planned;
      kernel.logits = address_of(call.input_tensor(0));
      kernel.uniforms = call.input_tensor(1).data<const float>();
      kernel.tokens = call.output<std::int64_t>(0).data();
      launch(call, kernel.rows.count(), kernel);
    };
  });
}

}  // namespace opbench::gpu
