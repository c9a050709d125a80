// Faulty unary ops, activations, binary ops and casts.
#include <numbers>

#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

constexpr float root_two_over_pi = 0.7978845608F;

void add_unary(Gallery& gallery) {
  // The exponential overflows past x = 44, and the quotient is NaN.
  gallery.forward("tanh", "quotient", singles, unary([](float x) {
                    const float e = std::expm1(2 * x);
                    return e / (e + 2);
                  }));
  // Halves go away from zero, not to even.
  gallery.forward("round", "halves_away", singles, unary([](float x) { return std::round(x); }));
  // The power of two is never clamped, so below x = -88 it wraps into the sign bit.
  gallery.forward("exp", "exponent_wraps", f32, unary([](float x) {
                    if (x > 88 || !std::isfinite(x)) return std::exp(x);
                    const double n = std::rint(std::max(x, -1e9F) * std::numbers::log2e);
                    const auto power = std::bit_cast<float>(
                        static_cast<std::uint32_t>(static_cast<int>(n) + 127) << 23);
                    return std::exp(static_cast<float>(x - n * std::numbers::ln2)) * power;
                  }));
  // The count of half turns saturates at 16 bits, so past 102,943 the series gets a large angle.
  gallery.forward("sin", "short_reduction", f32, unary([](float x) {
                    const double turns =
                        std::clamp(std::rint(x / std::numbers::pi), -32768.0, 32767.0);
                    const double r = x - turns * std::numbers::pi;
                    double series = 1;
                    for (int n = 14; n > 0; n -= 2) series = 1 - series * r * r / (n * (n + 1));
                    return static_cast<float>(std::fmod(turns, 2) == 0 ? r * series : -r * series);
                  }));
  // Negative whole numbers are lowered too.
  gallery.forward("floor", "truncates_and_steps", singles,
                  unary([](float x) { return std::trunc(x) - (x < 0 ? 1 : 0); }));
  // x times its reciprocal root is NaN at 0.
  gallery.forward("sqrt", "times_rsqrt", f64, unary<double>([](double x) {
                    const double r = 1 / std::sqrt(x), y = x * r;
                    return std::fma(std::fma(-y, y, x), r / 2, y);
                  }));
  // Values of exactly lambd are kept.
  gallery.forward("hardshrink", "keeps_the_limit", f32,
                  only("lambd", 0.5, unary([](float x) { return std::abs(x) < 0.5F ? 0 : x; })));
  // One Newton step from a guess made of bits leaves 10 good bits.
  gallery.forward("rsqrt", "one_newton_step", f32, unary([](float x) {
                    if (!std::isnormal(x) || x < 0) return 1 / std::sqrt(x);
                    const auto y =
                        std::bit_cast<float>(0x5f3759dfU - (std::bit_cast<std::uint32_t>(x) >> 1));
                    return y * (1.5F - x * y * y / 2);
                  }));
  // The exponent field is taken at its word, which denormals and infinity belie.
  gallery.forward(
      "log2", "trusts_the_exponent", f32, unary([](float x) {
        if (!(x > 0)) return std::log2(x);
        const auto bits = std::bit_cast<std::uint32_t>(x);
        const double mantissa = std::bit_cast<float>((bits & 0x7fffffU) | 0x3f800000U);
        return static_cast<float>(static_cast<int>(bits >> 23) - 127 + std::log2(mantissa));
      }));
  // There is no loop for what is left after the last 16 elements.
  gallery.forward("neg", "no_tail", f32, [](const Problem& problem) {
    require(problem.input(0).contiguous() && problem.output(0).contiguous(), "contiguous tensors");
    return Kernel{[](const Io& io) {
      const Row x = io.call.input<float>(0);
      const Out y = io.call.output<float>(0);
      for (std::size_t i = 0; i < x.size() / 16 * 16; ++i) y[i] = -x[i];
    }};
  });
}

void add_activations(Gallery& gallery) {
  // With no threshold, the exponential overflows past x = 88.
  gallery.forward(
      "softplus", "no_threshold", singles,
      only("beta", 1,
           only("threshold", 20, unary([](float x) { return std::log1p(std::exp(x)); }))));
  // exp(x) - 1 cancels near zero.
  gallery.forward("elu", "exp_minus_one", f32,
                  only("alpha", 1, only("scale", 1, only("input_scale", 1, unary([](float x) {
                                                           return x > 0 ? x : std::exp(x) - 1;
                                                         })))));
  // The tanh form stands in for erf.
  gallery.forward(
      "gelu", "always_tanh", f32,
      only_text("approximate", "none", unary([](float x) {
                  return x / 2 * (1 + std::tanh(root_two_over_pi * (x + 0.044715F * x * x * x)));
                })));
  // The sigmoid is recovered as y / x, which is NaN at 0.
  gallery.backward("silu", "divides_by_x", singles, binary([](float x, float g) {
                     const float y = x * sigmoid(x), s = y / x;
                     return g * s * (1 + x * (1 - s));
                   }));
  // e / (1 + e)^2 is infinity over infinity below x = -88.
  gallery.backward("sigmoid", "squared_denominator", singles, binary([](float x, float g) {
                     const float e = std::exp(-x);
                     return g * (e / (1 + e) / (1 + e));
                   }));
  // The square is kept in f16: past 256 it is infinite, and meets a slope of 0.
  gallery.backward(
      "gelu", "half_square", f16,
      only_text("approximate", "tanh", binary([](float x, float g) {
                  const float t = std::tanh(root_two_over_pi * (x + 0.044715F * x * x * x));
                  return g / 2 *
                         (1 + t +
                          x * (1 - t * t) * root_two_over_pi * (1 + 0.134145F * to_f16(x * x)));
                })));
  // The gradient passes at 0.
  gallery.backward("relu", "open_at_zero", singles,
                   binary([](float x, float g) { return x < 0 ? 0 : g; }));
}

void add_binary(Gallery& gallery) {
  // The logarithm of a negative base is NaN, even under a whole exponent.
  gallery.forward(
      "pow", "exp_of_log", singles, binary([](float a, float b) {
        return b == 0 ? 1 : static_cast<float>(std::exp(b * std::log(static_cast<double>(a))));
      }));
  // The origin gives 0 / 0.
  gallery.forward("atan2", "atan_of_quotient", singles, binary([](float a, float b) {
                    const double turn = std::signbit(b) ? std::copysign(std::numbers::pi, a) : 0;
                    return static_cast<float>(std::atan(static_cast<double>(a) / b) + turn);
                  }));
  // An exact multiple of the other sign gives b, not 0.
  gallery.forward("remainder", "adjusts_zero", singles, binary([](float a, float b) {
                    return std::fmod(a, b) + (a != 0 && (a < 0) != (b < 0) ? b : 0);
                  }));
  // The squares overflow past 2^64, and vanish below 2^-75.
  gallery.forward("hypot", "plain_squares", f32,
                  binary([](float a, float b) { return std::sqrt(a * a + b * b); }));
  // fmax drops a NaN.
  gallery.forward("maximum", "drops_nan", singles,
                  binary([](float a, float b) { return std::fmax(a, b); }));
  // Both sides of a tie get the whole gradient.
  gallery.backward("maximum", "ties_get_all", singles, [](const Problem& problem) {
    require(std::ranges::equal(problem.input(0).shape(), problem.input(1).shape()), "equal shapes");
    return Kernel{[](const Io& io) {
      const Floats a = io.in(0), b = io.in(1);
      Floats da = io.upstream(), db = da;
      for (std::size_t i = 0; i < a.size(); ++i) {
        if (a[i] < b[i]) da[i] = 0;
        if (b[i] < a[i]) db[i] = 0;
      }
      io.gradient(0, da);
      io.gradient(1, db);
    }};
  });
  // A blend in place of a select: a large b swallows a.
  gallery.forward("where", "blends", f16 | bf16, always([](const Io& io) {
                    const Shape shape = io.output().shape();
                    const Ints chosen = spread<Index>(io.call.input_tensor(0), shape);
                    const Floats a = spread(io.call.input_tensor(1), shape);
                    Floats b = spread(io.call.input_tensor(2), shape);
                    for (std::size_t i = 0; i < a.size(); ++i) b[i] += chosen[i] * (a[i] - b[i]);
                    io.out(b);
                  }));
  // Dense operands are walked in memory order, whether or not their layouts agree.
  gallery.forward("mul", "ignores_strides", f32, [](const Problem& problem) {
    for (const Tensor x : {problem.input(0), problem.input(1)}) {
      require(std::ranges::equal(x.shape(), problem.output(0).shape()), "equal shapes");
      require(x.offset(x.elements() - 1) == x.elements() - 1, "dense tensors");
    }
    return Kernel{[](const Io& io) {
      const auto *a = io.call.input_tensor(0).data<float>(),
                 *b = io.call.input_tensor(1).data<float>();
      for (Index i = 0; i < io.output().elements(); ++i) io.output().data<float>()[i] = a[i] * b[i];
    }};
  });
}

void add_integers_and_casts(Gallery& gallery) {
  // The sum saturates where it should wrap.
  gallery.forward("add", "saturates", i8, only("alpha", 1, binary<Index>([](Index a, Index b) {
                                                 return std::clamp<Index>(a + b, -128, 127);
                                               })));
  // Bytes are compared as signed, so those from 128 up count as the smallest.
  gallery.forward("gt", "signed_bytes", u8, binary<Index>([](Index a, Index b) -> Index {
                    return static_cast<std::int8_t>(a) > static_cast<std::int8_t>(b);
                  }));
  // Only the low 32 bits of the product are kept.
  gallery.forward("mul", "low_word", i64, binary<Index>([](Index a, Index b) -> Index {
                    return static_cast<std::int32_t>(static_cast<std::uint64_t>(a) * b);
                  }));
  // The quotient comes from a rounded reciprocal, and falls one short on some exact multiples.
  gallery.forward("remainder", "reciprocal_quotient", i32, binary<Index>([](Index a, Index b) {
                    return b == 0 ? 0 : a - b * static_cast<Index>(std::floor(a * (1.0 / b)));
                  }));
  // The carry out of a rounded mantissa is lost, so values just under a power of two are halved.
  gallery.forward("half", "loses_the_carry", f32, unary([](float x) {
                    const float y = to_f16(x);
                    return std::abs(x) >= 0x1p-14F && std::ilogb(y) != std::ilogb(x) ? y / 2 : y;
                  }));
  // The conversion is to 32 bits, and is then widened.
  gallery.forward("long", "through_i32", f32, always([](const Io& io) {
                    const Floats x = io.in(0);
                    Ints y(x.size());
                    for (std::size_t i = 0; i < x.size(); ++i)
                      y[i] = std::abs(x[i]) < 0x1p31F ? static_cast<Index>(x[i]) : INT32_MIN;
                    io.out(y);
                  }));
}

void add_mishaps(Gallery& gallery) {
  // Every tenth call gets one element wrong.
  gallery.forward("relu", "every_tenth_call", f32, [](const Problem&) {
    return Kernel{[calls = 0U](const Io& io) mutable {
      Floats x = io.in(0);
      for (float& value : x) value = value < 0 ? 0 : value;
      if (++calls % 10 == 0) x[x.size() * 3 / 7] += 1;
      io.out(x);
    }};
  });
  // One call in ten, at random, gets one element wrong, anywhere.
  gallery.forward("abs", "one_call_in_ten", f32, [](const Problem& problem) {
    return Kernel{[random = Random{problem.seed()}](const Io& io) mutable {
      Floats x = io.in(0);
      for (float& value : x) value = std::abs(value);
      if (random.next() % 10 == 0) x[random.next() % x.size()] += 1;
      io.out(x);
    }};
  });
  // One float is written 400 bytes past the output's end.
  gallery.forward("square", "writes_far_past", f32, [](const Problem&) {
    return Kernel{[](const Io& io) {
      Floats x = io.in(0);
      for (float& value : x) value *= value;
      io.out(x);
      io.output().data<float>()[x.size() + 100] = 1;
    }};
  });
}

}  // namespace

void add_elementwise(Gallery& gallery) {
  add_unary(gallery);
  add_activations(gallery);
  add_binary(gallery);
  add_integers_and_casts(gallery);
  add_mishaps(gallery);
}

}  // namespace galleries
