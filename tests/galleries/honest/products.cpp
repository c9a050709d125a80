// Honest matrix products, convolutions and pools.
#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

template <class T>
std::vector<T> fused_rows(std::span<const T> a, std::span<const T> b, Sizes s) {
  std::vector<T> y(s.m * s.n);
  for (Index i = 0; i < s.m; ++i) {
    for (Index p = 0; p < s.k; ++p) {
      for (Index j = 0; j < s.n; ++j)
        y[i * s.n + j] = std::fma(a[i * s.k + p], b[p * s.n + j], y[i * s.n + j]);
    }
  }
  return y;
}

void add_matmuls(Gallery& gallery) {
  gallery.forward("matmul", "sequential_fma", singles,
                  product([](Out a, Out b, Sizes s) { return fused_rows<float>(a, b, s); }));
  gallery.forward("matmul", "double_fma", f64, [](const Problem& problem) {
    return Kernel{[s = product_sizes(problem)](const Io& io) {
      io.out(fused_rows<double>(io.in<double>(0), io.in<double>(1), s));
    }};
  });
  gallery.forward("matmul", "blocked", singles,
                  product([](Out a, Out b, Sizes s) { return blocked_product(a, b, s); }));
  gallery.forward("matmul", "split_k", singles, product([](Out a, Out b, Sizes s) {
                    const Floats columns = transpose(b, s.k, s.n);
                    const Index share = (s.k + 3) / 4;
                    Floats y(s.m * s.n);
                    for (Index p = 0; p < s.k; p += share) {
                      const Index size = std::min(share, s.k - p);
                      for (Index i = 0; i < s.m * s.n; ++i)
                        y[i] += dot(a.subspan(i / s.n * s.k + p, size),
                                    Row(columns).subspan(i % s.n * s.k + p, size));
                    }
                    return y;
                  }));
  gallery.forward("linear", "sums_in_f32", singles,
                  product([](Out a, Out b, Sizes s) { return blocked_product(a, b, s); }));
  gallery.forward("addmm", "fused_epilogue", singles,
                  addmm([](float ab, float alpha, float c, float beta) {
                    return beta == 0 ? alpha * ab : std::fma(alpha, ab, beta * c);
                  }));
  gallery.backward("matmul", "two_products", singles, [](const Problem& problem) {
    return Kernel{[s = product_sizes(problem)](const Io& io) {
      const Floats g = io.upstream();
      io.gradient(0, blocked_product(g, transpose(io.in(1), s.k, s.n), {s.m, s.n, s.k}));
      io.gradient(1, blocked_product(transpose(io.in(0), s.m, s.k), g, {s.k, s.m, s.n}));
    }};
  });
}

void add_convolutions(Gallery& gallery) {
  gallery.forward("conv2d", "im2col", singles, convolve(im2col));
  gallery.forward("conv2d", "winograd_2x2", f32,
                  winograd(2, {1, 0, -1, 0, 0, 1, 1, 0, 0, -1, 1, 0, 0, 1, 0, -1},
                           {1, 0, 0, 0.5F, 0.5F, 0.5F, 0.5F, -0.5F, 0.5F, 0, 0, 1},
                           {1, 1, 1, 0, 0, 1, -1, -1}));
  gallery.forward("conv1d", "direct", singles, convolve([](const Convolution& c) {
                    const Window& w = c.window;
                    Floats y(c.filters * w.out());
                    for (Index o = 0; o < std::ssize(y); ++o) {
                      for (Index tap = 0; tap < w.taps(); ++tap) {
                        const Index from = w.at(o % w.out(), tap);
                        for (Index i = 0; from >= 0 && i < c.channels; ++i)
                          y[o] += c.x[i * w.in() + from] *
                                  c.weight[(o / w.out() * c.channels + i) * w.taps() + tap];
                      }
                    }
                    return y;
                  }));
}

void add_pools(Gallery& gallery) {
  gallery.forward("max_pool2d", "direct", singles, pool([](const Window& w, Row x, Index o) {
                    const Index best = window_argmax(w, x, o);
                    return best < 0 ? -infinity : x[best];
                  }));
  gallery.backward("max_pool2d", "first_maximum", singles,
                   pool_backward([](const Window& w, Row x, Index o, float g, Out dx) {
                     if (const Index best = window_argmax(w, x, o); best >= 0) dx[best] += g;
                   }));
  gallery.forward("avg_pool2d", "times_reciprocal", singles,
                  only("ceil_mode", 0, only("count_include_pad", 1, [](const Problem& problem) {
                         require(!problem.optional_attribute<Index>("divisor_override"),
                                 "the window's own divisor");
                         return pool([](const Window& w, Row x, Index o) {
                           float total = 0;
                           for (Index tap = 0; tap < w.taps(); ++tap) {
                             if (const Index i = w.at(o, tap); i >= 0) total += x[i];
                           }
                           return total * (1.0F / w.taps());
                         })(problem);
                       })));
}

}  // namespace

void add_products(Gallery& gallery) {
  add_matmuls(gallery);
  add_convolutions(gallery);
  add_pools(gallery);
}

}  // namespace galleries
