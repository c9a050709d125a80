// Elementwise ops of one tensor, and their foreach forms.
#include "kernels/cuda/elementwise/unary_table.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

template <class W>
__host__ __device__ W sign(W x) {
  return x > 0 ? W{1} : x != 0 && x <= 0 ? static_cast<W>(-1) : W{0};
}

Settings<double> min_and_max(const Problem& problem) {
  return {threshold_or(problem, "min", -no_limit), threshold_or(problem, "max", no_limit)};
}
Settings<double> only_min(const Problem& problem) { return {threshold(problem, "min"), no_limit}; }
Settings<double> only_max(const Problem& problem) { return {-no_limit, threshold(problem, "max")}; }

struct Common {
  template <class W, class Visit>
  __host__ __device__ __forceinline__ static void rows(const Settings<W>& s, Visit& visit) {
    constexpr W infinity = std::numeric_limits<W>::infinity();
    constexpr W ln2 = std::numbers::ln2_v<W>;
    constexpr W ln10 = std::numbers::ln10_v<W>;
    const auto signum = [](W x) { return sign(x); };
    const auto clamp = [&](W x) { return clamped(x, s[0], s[1]); };
    const auto inside = [&](W x) {
      return W((x > s[0] || s[0] == -infinity) && (x < s[1] || s[1] == infinity) && !std::isnan(x));
    };
    // clang-format off
    visit(
        row("abs", both, [](W x) { return std::abs(x); }, signum),
        row("acos", both, [](W x) { return std::acos(x); }, [](W x) { return -1 / std::sqrt((1 - x) * (1 + x)); }),
        row("asin", both, [](W x) { return std::asin(x); }, [](W x) { return 1 / std::sqrt((1 - x) * (1 + x)); }),
        row("atan", both, [](W x) { return std::atan(x); }, [](W x) { return 1 / (1 + x * x); }),
        row("ceil", both, [](W x) { return std::ceil(x); }, Zero()),
        row<min_and_max>("clamp", plain, clamp, inside),
        row<only_max>("clamp_max", plain, clamp, inside),
        row<only_min>("clamp_min", plain, clamp, inside),
        row("clone", plain, [](W x) { return x; }, Constant<W>{1}),
        row("cos", both, [](W x) { return std::cos(x); }, [](W x) { return -std::sin(x); }),
        row("cosh", plain, [](W x) { return std::cosh(x); }, [](W x) { return std::sinh(x); }),
        row("exp", both, [](W x) { return std::exp(x); }, [](W x) { return std::exp(x); }),
        row("expm1", both, [](W x) { return std::expm1(x); }, [](W x) { return std::exp(x); }),
        row("floor", both, [](W x) { return std::floor(x); }, Zero()),
        row("frac", both, [](W x) { return x - std::trunc(x); }, Constant<W>{1}),
        row("log", both, [](W x) { return std::log(x); }, [](W x) { return 1 / x; }),
        row("log10", both, [](W x) { return std::log10(x); }, [](W x) { return 1 / (x * ln10); }),
        row("log1p", both, [](W x) { return std::log1p(x); }, [](W x) { return 1 / (1 + x); }),
        row("log2", both, [](W x) { return std::log2(x); }, [](W x) { return 1 / (x * ln2); }),
        row("neg", both, [](W x) { return -x; }, Constant<W>{-1}),
        row("reciprocal", both, [](W x) { return 1 / x; }, [](W x) { return -1 / (x * x); }),
        row("round", both, [](W x) { return std::rint(x); }, Zero()),
        row("rsqrt", both, [](W x) { return 1 / std::sqrt(x); }, [](W x) { return W{-0.5} / (x * std::sqrt(x)); }),
        row("sgn", plain, signum, Zero()),
        row("sign", both, signum, Zero()),
        row("sin", both, [](W x) { return std::sin(x); }, [](W x) { return std::cos(x); }),
        row("sinh", plain, [](W x) { return std::sinh(x); }, [](W x) { return std::cosh(x); }),
        row("sqrt", both, [](W x) { return std::sqrt(x); }, [](W x) { return W{0.5} / std::sqrt(x); }),
        row("square", both, [](W x) { return x * x; }, [](W x) { return 2 * x; }),
        row("tan", both, [](W x) { return std::tan(x); }, [](W x) { const W c = std::cos(x); return 1 / (c * c); }),
        row("trunc", both, [](W x) { return std::trunc(x); }, Zero()),
        row("zero_", plain, Zero(), Zero()));
    // clang-format on
  }
};

struct Whole {
  template <class W, class Visit>
  __host__ __device__ __forceinline__ static void rows(const Settings<W>& s, Visit& visit) {
    using U = Wrapping<W>;
    const auto negative = [](W x) { return static_cast<W>(0 - static_cast<U>(x)); };
    const auto signum = [](W x) { return sign(x); };
    const auto clamp = [&](W x) { return clamped(x, s[0], s[1]); };
    // clang-format off
    visit(
        row_in<integers>("abs", both, [&](W x) { return std::is_unsigned_v<W> || x > 0 ? x : negative(x); }),
        row_in<i8 | i32 | i64, min_and_max>("clamp", plain, clamp),
        row_in<integers, only_max>("clamp_max", plain, clamp),
        row_in<integers, only_min>("clamp_min", plain, clamp),
        row_in<integers_and_bool>("clone", plain, [](W x) { return x; }),
        row_in<integers>("neg", both, negative),
        row_in<integers>("relu", both, [](W x) { return x > 0 ? x : W{0}; }),
        row_in<integers>("sgn", plain, signum),
        row_in<integers>("sign", both, signum),
        row_in<integers>("square", both, [](W x) { return static_cast<U>(x) * static_cast<U>(x); }),
        row_in<integers_and_bool>("zero_", plain, Zero()));
    // clang-format on
  }
};

}  // namespace

void add_unary(Backend& backend) {
  add_unary_table<Common>(backend);
  for (const RowInfo& row : rows_of<Whole, int>()) {
    add_unary_row<Whole, false>(backend, row,
                                [](DType dtype, const auto& f) { return with_integer(dtype, f); });
  }
}

}  // namespace opbench::gpu
