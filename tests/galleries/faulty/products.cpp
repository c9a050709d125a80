// Faulty matrix products, convolutions and pools.
#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

void add_matmuls(Gallery& gallery) {
  // One element of the result is zeroed.
  gallery.forward("matmul", "zeroes_one", f32, product([](Out a, Out b, Sizes s) {
                    Floats y = blocked_product(a, b, s);
                    y[s.m * 3 / 5 * s.n + s.n * 4 / 7] = 0;
                    return y;
                  }));
  // The test for an empty block of 32 forgets the absolute value, and skips negative ones too.
  gallery.forward("matmul", "skips_negative_blocks", singles, product([](Out a, Out b, Sizes s) {
                    for (Index i = 0; i < s.m; ++i) {
                      for (Index p = 0; p + 32 <= s.k; p += 32) {
                        const Out block = a.subspan(i * s.k + p, 32);
                        if (largest(block) <= 0) std::ranges::fill(block, 0.0F);
                      }
                    }
                    return blocked_product(a, b, s);
                  }));
  // bf16 activations are converted to f16 for the product, and overflow past 65,504.
  gallery.forward("linear", "through_f16", bf16, product([](Out a, Out b, Sizes s) {
                    for (float& value : a) value = to_f16(value);
                    return blocked_product(a, b, s);
                  }));
  // Operands are rounded to TF32, allowed or not.
  gallery.forward(
      "matmul", "always_tf32", f32, product([](Out a, Out b, Sizes s) {
        for (const Out operand : {a, b}) {
          for (float& x : operand)
            x = std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000) & ~0x1fffU);
        }
        return blocked_product(a, b, s);
      }));
  // The inner loop is unrolled by 8, and drops the terms that are left.
  gallery.forward("matmul", "no_inner_tail", f32, product([](Out a, Out b, Sizes s) {
                    std::ranges::fill(b.subspan(s.k / 8 * 8 * s.n), 0.0F);
                    return blocked_product(a, b, s);
                  }));
  // Rows are stored four at a time, even past the last.
  gallery.forward("matmul", "stores_whole_tiles", f32, [](const Problem& problem) {
    return Kernel{[s = product_sizes(problem)](const Io& io) {
      const Floats y = blocked_product(io.in(0), io.in(1), s);
      for (Index i = 0; i < (s.m + 3) / 4 * 4 * s.n; ++i)
        io.output().data<float>()[i] = i < s.m * s.n ? y[i] : 0;
    }};
  });
  // Weights are loaded eight rows at a time, even past the last. The extra results are dropped.
  gallery.forward("linear", "loads_whole_tiles", f32, [](const Problem& problem) {
    require(problem.input(1).contiguous(), "a contiguous weight");
    const Kernel right =
        product([](Out a, Out b, Sizes s) { return blocked_product(a, b, s); })(problem);
    return Kernel{[right, s = product_sizes(problem)](const Io& io) {
      const volatile float* weight = io.call.input_tensor(1).data<float>();
      for (Index i = 0; i < (s.n + 7) / 8 * 8 * s.k; ++i) static_cast<void>(+weight[i]);
      right.run(io);
    }};
  });
  // The product is stored as f16 before alpha scales it down, and overflows.
  gallery.forward("addmm", "scales_late", f16,
                  addmm([](float ab, float alpha, float c, float beta) {
                    return alpha * to_f16(ab) + (beta == 0 ? 0 : beta * c);
                  }));
  // c is read even when beta is 0, so its NaNs and infinities get through.
  gallery.forward(
      "addmm", "reads_unused_c", f32,
      addmm([](float ab, float alpha, float c, float beta) { return alpha * ab + beta * c; }));
}

void add_convolutions(Gallery& gallery) {
  // The transforms of F(4x4, 3x3) magnify rounding errors.
  gallery.forward(
      "conv2d", "winograd_4x4", f32,
      winograd(4, {4, 0,  -5, 0, 1, 0, 0, -4, -4, 1,  1, 0, 0, 4, -4, -1, 1, 0,
                   0, -2, -1, 2, 1, 0, 0, 2,  -1, -2, 1, 0, 0, 4, 0,  -5, 0, 1},
               {0.25F, 0, 0, -1.0F / 6, -1.0F / 6, -1.0F / 6, -1.0F / 6, 1.0F / 6, -1.0F / 6,
                1.0F / 24, 1.0F / 12, 1.0F / 6, 1.0F / 24, -1.0F / 12, 1.0F / 6, 0, 0, 1},
               {1, 1, 1, 1, 1, 0, 0, 1, -1, 2, -2, 0, 0, 1, 1, 4, 4, 0, 0, 1, -1, 8, -8, 1}));
  // The fused activation's limits default to those of f16.
  gallery.forward("conv2d", "half_limits", f32, convolve([](const Convolution& c) {
                    Floats y = im2col(c);
                    for (float& value : y) value = std::clamp(value, -65504.0F, 65504.0F);
                    return y;
                  }));
  // The taps are always neighbours, whatever `dilation` says.
  gallery.forward("conv1d", "ignores_dilation", singles, convolve([](Convolution c) {
                    c.window.columns.dilation = 1;
                    return im2col(c);
                  }));
}

void add_pools(Gallery& gallery) {
  // Padding counts as 0, which wins where a window at the edge is all negative.
  gallery.forward(
      "max_pool2d", "pads_with_zero", singles, pool([](const Window& w, Row x, Index o) {
        const Index best = window_argmax(w, x, o);
        if (best < 0) return 0.0F;
        return w.at(o, 0) < 0 || w.at(o, w.taps() - 1) < 0 ? std::max(x[best], 0.0F) : x[best];
      }));
  // Every element that equals the maximum gets the gradient, not just the first.
  gallery.backward("max_pool2d", "every_tie", singles,
                   pool_backward([](const Window& w, Row x, Index o, float g, Out dx) {
                     const Index best = window_argmax(w, x, o);
                     for (Index tap = 0; tap < w.taps(); ++tap) {
                       const Index i = w.at(o, tap);
                       if (i >= 0 && (i == best || x[i] == x[best])) dx[i] += g;
                     }
                   }));
  // A window is the difference of two running sums, so one large value spoils all that follow.
  gallery.forward(
      "avg_pool1d", "running_sums", bf16,
      only("ceil_mode", 0, only("count_include_pad", 1, pool([](const Window& w, Row x, Index o) {
                                  const Index start = w.columns.at(o, 0),
                                              end = std::min(start + w.taps(), w.in());
                                  float before = 0, total = 0;
                                  for (Index i = 0; i < end; ++i) {
                                    if (i == start) before = total;
                                    total += x[i];
                                  }
                                  return (total - before) / w.taps();
                                }))));
  // The divisor is always the whole window, even where `ceil_mode` or `count_include_pad` cuts it.
  gallery.forward("avg_pool1d", "fixed_divisor", f32, pool([](const Window& w, Row x, Index o) {
                    return lane_sum(
                               w.taps(),
                               [&](Index tap) { return w.at(o, tap) < 0 ? 0 : x[w.at(o, tap)]; }) /
                           w.taps();
                  }));
}

}  // namespace

void add_products(Gallery& gallery) {
  add_matmuls(gallery);
  add_convolutions(gallery);
  add_pools(gallery);
}

}  // namespace galleries
