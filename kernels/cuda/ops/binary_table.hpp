// The floating ops of two tensors, with their slopes along a and along b.
#pragma once

#include "kernels/cuda/elementwise/table.hpp"

namespace opbench::gpu {

inline Settings<double> alpha(const Problem& problem) {
  return {problem.attribute<double>("alpha")};
}

/// With another factor, the slopes of `mul` are those of `addcmul`.
inline Settings<double> unscaled(const Problem& /*problem*/) { return {1}; }

struct Arithmetic {
  template <class W, class Visit>
  __host__ __device__ __forceinline__ static void rows(const Settings<W>& s, Visit& visit) {
    const auto share = [](W a, W b) { return a == b ? W{0.5} : W(!(a < b)); };
    const auto other_share = [&](W a, W b) { return share(b, a); };
    // clang-format off
    visit(
        row<unscaled>("mul", plain, [](W a, W b) { return a * b; }, ScaledOperand<1, W>{s[0]}, ScaledOperand<0, W>{s[0]}),
        row<alpha>("add", plain, [&](W a, W b) { return a + s[0] * b; }, Constant<W>{1}, Constant<W>{s[0]}),
        row<alpha>("sub", plain, [&](W a, W b) { return a - s[0] * b; }, Constant<W>{1}, Constant<W>{-s[0]}),
        row("div", plain, [](W a, W b) { return a / b; }, [](W, W b) { return 1 / b; }, [](W a, W b) { return -a / b / b; }),
        row("maximum", plain, [](W a, W b) { return a > b || std::isnan(a) ? a : b; }, share, other_share),
        row("minimum", plain, [](W a, W b) { return a < b || std::isnan(a) ? a : b; }, other_share, share),
        row("atan2", plain, [](W a, W b) { return std::atan2(a, b); },
            [](W a, W b) { return a == 0 && b == 0 ? 0 : b / (a * a + b * b); },
            [](W a, W b) { return a == 0 && b == 0 ? 0 : -a / (a * a + b * b); }),
        row("hypot", plain, [](W a, W b) { return std::hypot(a, b); },
            [](W a, W b) { return a / std::hypot(a, b); }, [](W a, W b) { return b / std::hypot(a, b); }),
        row("pow", plain, [](W a, W b) { return std::pow(a, b); },
            [](W a, W b) { return b == 0 ? 0 : b * std::pow(a, b - 1); },
            [](W a, W b) { return a == 0 && b >= 0 ? 0 : std::pow(a, b) * std::log(a); }),
        row("remainder", plain, [](W a, W b) { return remainder_of(a, b); }, Constant<W>{1},
            [](W a, W b) { return -std::rint((a - remainder_of(a, b)) / b); }));
    // clang-format on
  }

  template <class W>
  __host__ __device__ static W remainder_of(W a, W b) {
    const W rest = std::fmod(a, b);
    return rest != 0 && (a < 0) != (b < 0) ? rest + b : rest;
  }
};

}  // namespace opbench::gpu
