// Honest unary ops, activations, binary ops and casts.
#include "tests/galleries/honest/cephes.hpp"
#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

float hard_gate(float x) { return std::clamp(x * (1.0F / 6) + 0.5F, 0.0F, 1.0F); }

/// A backward kernel that works from the output of `forward`, as stored in the case's dtype.
Prepare from_output(float (*forward)(float), float (*slope)(float)) {
  return [=](const Problem& problem) {
    return Kernel{[=](const Io& io) {
                    Floats g = io.upstream();
                    for (std::size_t i = 0; i < g.size(); ++i) g[i] *= slope(io.saved[i]);
                    io.out(g);
                  },
                  [=, dtype = problem.dtype()](const Io& io) {
                    Floats x = io.in(0);
                    for (float& value : x) {
                      const float y = forward(value);
                      value = dtype == f16 ? to_f16(y) : dtype == bf16 ? to_bf16(y) : y;
                    }
                    return x;
                  }};
  };
}

void add_activations(Gallery& gallery) {
  gallery.forward("relu", "readme", f32, unary([](float x) { return x > 0 ? x : 0; }));
  gallery.forward("hardsigmoid", "scale_and_clamp", singles, unary(hard_gate));
  gallery.forward("hardswish", "scale_and_clamp", singles,
                  unary([](float x) { return x * hard_gate(x); }));
  gallery.forward("sigmoid", "polynomial", singles,
                  unary([](float x) { return 1 / (1 + polynomial_exp(-x)); }));
  gallery.forward("silu", "polynomial", singles,
                  unary([](float x) { return x / (1 + polynomial_exp(-x)); }));
  gallery.forward(
      "gelu", "tanh_form", singles,
      only_text("approximate", "tanh", unary([](float x) {
                  return 0.5F * x *
                         (1 + std::tanh(0.7978845608F * x * std::fma(0.044715F * x, x, 1.0F)));
                })));
  gallery.forward("gelu", "erf_in_f32", singles,
                  only_text("approximate", "none", unary([](float x) {
                              return 0.5F * x * (1 + std::erf(x * 0.70710678F));
                            })));
  gallery.forward("selu", "expm1", singles, unary([](float x) {
                    return x > 0 ? 1.05070099F * x : 1.75809934F * std::expm1(x);
                  }));
  gallery.forward("softplus", "max_plus_log1p", singles,
                  only("beta", 1, only("threshold", 20, unary([](float x) {
                                         return std::max(x, 0.0F) +
                                                std::log1p(std::exp(-std::abs(x)));
                                       }))));
  gallery.backward("sigmoid", "saved_output", singles,
                   from_output(sigmoid, [](float y) { return y * (1 - y); }));
  gallery.backward(
      "tanh", "saved_output", singles,
      from_output([](float x) { return std::tanh(x); }, [](float y) { return 1 - y * y; }));
  gallery.backward("silu", "recomputes", singles, binary([](float x, float g) {
                     const float s = sigmoid(x);
                     return g * s * std::fma(x, 1 - s, 1.0F);
                   }));
}

void add_arithmetic(Gallery& gallery) {
  gallery.forward("tanh", "expm1_of_magnitude", f64, unary<double>([](double x) {
                    const double e = std::expm1(-2 * std::abs(x));
                    return std::copysign(-e / (e + 2), x);
                  }));
  gallery.forward("rsqrt", "root_then_divide", singles,
                  unary([](float x) { return 1 / std::sqrt(x); }));
  gallery.forward("round", "magic_number", singles, unary([](float x) {
                    return std::abs(x) < 0x1p23F ? std::copysign(std::abs(x) + 0x1p23F - 0x1p23F, x)
                                                 : x;
                  }));
  gallery.forward("half", "nearest_even", f32, unary(to_f16));
  gallery.forward("div", "times_reciprocal", f16,
                  binary([](float a, float b) { return a * (1 / b); }));
  gallery.forward("hypot", "in_f64", singles, binary([](float a, float b) {
                    return static_cast<float>(
                        std::sqrt(static_cast<double>(a) * a + static_cast<double>(b) * b));
                  }));
  gallery.forward("remainder", "fmod_and_adjust", singles, binary([](float a, float b) {
                    const float r = std::fmod(a, b);
                    return r != 0 && (r < 0) != (b < 0) ? r + b : r;
                  }));
  gallery.forward("remainder", "floored", opbench::integers, binary<Index>([](Index a, Index b) {
                    const Index r = b == 0 || b == -1 ? 0 : a % b;
                    return r != 0 && (r ^ b) < 0 ? r + b : r;
                  }));
  gallery.forward("mul", "wraps", opbench::integers, binary<Index>([](Index a, Index b) {
                    return static_cast<Index>(static_cast<std::uint64_t>(a) * b);
                  }));
}

}  // namespace

void add_elementwise(Gallery& gallery) {
  add_activations(gallery);
  add_arithmetic(gallery);
}

}  // namespace galleries
