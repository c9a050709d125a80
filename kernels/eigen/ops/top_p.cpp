// Sampling after top-k and top-p, heaviest token first, without sorting the row. A vector pass
// shortlists the tokens that can be kept, and a histogram of their weights finds the few that a
// given mass falls among.
#include <utility>

#include "kernels/common/nucleus.hpp"
#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/combine.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"
#include "kernels/eigen/runtime/parallel.hpp"
#include "kernels/eigen/simd/special.hpp"

namespace opbench::eigen {
namespace {

using P = Packet<float>;
using reducer::Peak;
constexpr std::int64_t step = lanes<float>;
constexpr float masked = -infinity<P>;

/// Past the row's end, lanes are masked.
template <class T>
P load_within(const T* x, std::int64_t i, std::int64_t count) {
  if (i + step <= count) return load(x + i);
  const auto rest = static_cast<int>(count - i);
  return before<P>(rest) ? load_first(x + i, rest) : all<P>(masked);
}

/// Of each lane. NaN is passed over.
template <class T>
P greatest(const T* x, std::int64_t count) {
  P best[4] = {all<P>(masked), all<P>(masked), all<P>(masked), all<P>(masked)};
  std::int64_t i = 0;
  for (; i + (4 * step) <= count; i += 4 * step) {
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) best[k] = Peak::of(best[k], load(x + i + (k * step)));
  }
  for (; i < count; i += step) best[0] = Peak::of(best[0], load_within(x, i, count));
  return Peak::of(Peak::of(best[0], best[1]), Peak::of(best[2], best[3]));
}

/// One thread's work on a row at a time.
class alignas(64) Sampler {
 public:
  explicit Sampler(const Nucleus& nucleus)
      : nucleus_(nucleus), to_exponent_(std::numbers::log2e / nucleus.temperature) {}

  /// A row that has no distribution gives 0.
  template <class T>
  std::int64_t operator()(const T* logits, float uniform) {
    const double share = std::min<double>(uniform, 1 - 0x1p-24);
    const bool cuts = nucleus_.top_p < 1;
    double mass = nucleus_.top_k < nucleus_.vocabulary
                      ? list_top_k(logits)
                      : list_heavy(logits, cuts ? nucleus_.top_p : share);
    if (listed_.empty()) return 0;
    bins_.fill(0);
    for (const Token& token : listed_) bins_[bin_of(token)] += token.value;
    if (cuts) mass = reach(nucleus_.top_p * mass).mass;
    return reach(share * mass).token;
  }

 private:
  struct Token {
    bool operator<(const Token& other) const {
      return value > other.value || (value == other.value && index < other.index);
    }

    float value;  ///< Its logit, and later its weight, which is at most 1.
    std::int64_t index;
  };
  struct Reached {
    std::int64_t token;
    double mass;  ///< Of that token and those before it.
  };
  static constexpr std::uint32_t bin_count = 512;
  static constexpr float least_exponent = -100;

  /// Sixteen for each halving of the weight.
  static std::uint32_t bin_of(const Token& token) {
    const auto below =
        std::bit_cast<std::uint32_t>(1.0F) - std::bit_cast<std::uint32_t>(token.value);
    return std::min(below >> 19, bin_count - 1);
  }

  template <class T>
  void list_from(const T* x, float least) {
    const std::int64_t count = nucleus_.vocabulary;
    listed_.clear();
    const auto take = [&](std::int64_t i, P values) {
      if (!any(values >= least)) return;
      std::array<int, step> found{};
      int taken = 0;
      for (int k = 0; k < step; ++k) {
        found[taken] = k;
        taken += values[k] >= least ? 1 : 0;
      }
      for (const int k : std::span(found).first(taken)) listed_.push_back({values[k], i + k});
    };
    std::int64_t i = 0;
    for (; i + (4 * step) <= count; i += 4 * step) {
      if (!any(greatest(x + i, 4 * step) >= least)) continue;
      for (std::int64_t k = i; k < i + (4 * step); k += step) take(k, load(x + k));
    }
    for (; i < count; i += step) take(i, load_within(x, i, count));
  }

  /// The k-th of the greatest logits of some parts of the row is no more than the row's k-th.
  template <class T>
  float bound_top_k(const T* logits) {
    const std::int64_t parts = (4 * nucleus_.top_k / step) + 1;
    const std::int64_t length = nucleus_.vocabulary / parts / step * step;
    values_.resize(parts * step);
    for (std::int64_t part = 0; part < parts; ++part) {
      store(&values_[part * step], greatest(logits + (part * length), length));
    }
    const auto last = values_.begin() + nucleus_.top_k - 1;
    std::nth_element(values_.begin(), last, values_.end(), std::greater());
    return std::max(*last, std::numeric_limits<float>::lowest());
  }

  /// Returns their mass.
  template <class T>
  double list_top_k(const T* logits) {
    list_from(logits, bound_top_k(logits));
    return weigh_top_k();
  }

  double weigh_top_k() {
    if (std::ssize(listed_) > nucleus_.top_k) {
      std::nth_element(listed_.begin(), listed_.begin() + nucleus_.top_k, listed_.end());
      listed_.resize(nucleus_.top_k);
    }
    if (listed_.empty()) return 0;
    const float peak = std::min_element(listed_.begin(), listed_.end())->value;
    double mass = 0;
    for (Token& token : listed_) {
      token.value = std::exp2((token.value - peak) * to_exponent_);
      mass += token.value;
    }
    std::erase_if(listed_, [](const Token& token) { return !(token.value > 0); });
    return mass;
  }

  /// Lists tokens that hold at least this share of the row's mass, and returns that mass.
  template <class T>
  double list_heavy(const T* logits, double share) {
    constexpr std::int64_t block = 64 * step;  // Summed in f32.
    const std::int64_t count = nucleus_.vocabulary;
    const float peak = reducer::combine_lanes<Peak>(greatest(logits, count));
    const float scale = to_exponent_;
    values_.resize(count + step);
    float* weights = values_.data();
    double mass = 0;
    for (std::int64_t first = 0; first < count; first += block) {
      P sum{};
      for (std::int64_t i = first, end = std::min(count, first + block); i < end; i += step) {
        const P exponent = (load_within(logits, i, count) - peak) * scale;
        const P weight = exponent > least_exponent ? unguarded_exp2(exponent) : P{};
        store(weights + i, weight);
        sum += weight;
      }
      mass += reducer::combine_lanes<reducer::Sum>(sum);
    }
    const auto light = static_cast<float>((1 - share) * mass / static_cast<double>(count));
    list_from(weights, std::clamp(light, std::numeric_limits<float>::min(), 1.0F));
    return mass;
  }

  /// The first token at which the listed ones weigh this much, or the last.
  Reached reach(double target) {
    double passed = 0;
    std::uint32_t bin = 0;
    for (std::uint32_t next = 1; next < bin_count && passed + bins_[bin] < target; ++next) {
      if (bins_[next] > 0) passed += bins_[std::exchange(bin, next)];
    }
    in_bin_.clear();
    std::ranges::copy_if(listed_, std::back_inserter(in_bin_),
                         [bin](const Token& token) { return bin_of(token) == bin; });
    std::sort(in_bin_.begin(), in_bin_.end());
    Reached reached{0, passed};
    for (const Token& token : in_bin_) {
      reached = {token.index, reached.mass + token.value};
      if (reached.mass >= target) break;
    }
    return reached;
  }

  Nucleus nucleus_;
  float to_exponent_;
  std::vector<float> values_;
  std::vector<Token> listed_;
  std::vector<Token> in_bin_;
  std::array<double, bin_count> bins_{};
};

class TopP {
 public:
  explicit TopP(const Problem& problem)
      : logits_(problem.input(0), Packed::Use::read, problem.threads()),
        samplers_(threads_for(std::min(static_cast<double>(problem.input(0).elements()) / 0x1p15,
                                       static_cast<double>(problem.output(0).elements())),
                              1, problem.threads()),
                  Sampler(Nucleus(problem))) {}

  void operator()(const Call& call) {
    const DType dtype = call.input_tensor(0).dtype();
    if (dtype == f16) return run<Half>(call);
    dtype == bf16 ? run<BFloat16>(call) : run<float>(call);
  }

 private:
  template <class T>
  void run(const Call& call) {
    const T* logits = logits_.open<T>(call.input_tensor(0));
    const std::int64_t vocabulary = call.input_tensor(0).shape().back();
    const Tensor uniforms = call.input_tensor(1);
    const std::span tokens = call.output<std::int64_t>(0);
    parallel_for(std::ssize(tokens), 1, static_cast<int>(samplers_.size()),
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   for (std::int64_t row = begin; row < end; ++row) {
                     tokens[row] =
                         samplers_[thread](logits + (row * vocabulary),
                                           words_of<float>(uniforms)[uniforms.offset(row)]);
                   }
                 });
  }

  Packed logits_;
  std::vector<Sampler> samplers_;
};

}  // namespace

void add_top_p(Backend& backend) {
  backend.add("top_p_sample", cpu, Nucleus::dtypes,
              [](const Problem& problem) { return any_kernel<TopP>(problem); });
}

}  // namespace opbench::eigen
