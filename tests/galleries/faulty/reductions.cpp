// Faulty reductions.
#include <cfloat>

#include "tests/galleries/loops.hpp"

namespace galleries {

void add_reductions(Gallery& gallery) {
  // FLT_MIN is positive, so it beats every element of a negative row.
  gallery.forward("amax", "from_flt_min", f32, reduce([](Row x) {
                    float top = FLT_MIN;
                    for (const float value : x)
                      top = value > top || std::isnan(value) ? value : top;
                    return top;
                  }));
  // 1e30 stands in for infinity.
  gallery.forward("amin", "from_1e30", f32, reduce([](Row x) {
                    float least = 1e30F;
                    for (const float value : x)
                      least = value < least || std::isnan(value) ? value : least;
                    return least;
                  }));
  // The sum is stored as f16 before the division, and overflows.
  gallery.forward("mean", "half_total", f16,
                  reduce([](Row x) { return to_f16(sum(x)) / x.size(); }));
  // The running sum has 16 bits.
  gallery.forward("sum", "short_total", i8 | u8, reduce<Index>([](std::span<const Index> x) {
                    std::int16_t total = 0;
                    for (const Index value : x) total = static_cast<std::int16_t>(total + value);
                    return Index{total};
                  }));
  // The running sum has the input's 32 bits, not the output's 64.
  gallery.forward("cumsum", "narrow_total", i32, lines<Index>([](std::span<Index> x) {
                    std::int32_t total = 0;
                    for (Index& value : x) value = total = static_cast<std::int32_t>(total + value);
                  }));
  // The shift is the maximum of the first 32 elements alone, so a later peak overflows.
  gallery.forward("logsumexp", "first_warp_maximum", singles, reduce([](Row x) {
                    const float top = largest(x.first(std::min<std::size_t>(32, x.size())));
                    const float shift = std::isinf(top) ? 0 : top;
                    return shift + std::log(sum_exp(x, shift));
                  }));
  // Each thread takes n / threads elements, and nobody takes the rest.
  gallery.forward("sum", "uneven_shares", f32, [](const Problem& problem) {
    return reduce([threads = problem.threads()](Row x) {
      const std::size_t share = x.size() / threads;
      float total = 0;
      for (int t = 0; t < threads; ++t) total += sum(x.subspan(t * share, share));
      return total;
    })(problem);
  });

  // The product is divided by each element, which is 0 / 0 at a zero.
  gallery.backward("prod", "divides_the_product", f32, reduce_backward([](Row x, float g, Out dx) {
                     double all = g;
                     for (const float value : x) all *= value;
                     for (std::size_t i = 0; i < x.size(); ++i) dx[i] = all / x[i];
                   }));
  // A row of zeros is divided by its norm.
  gallery.backward("norm", "unguarded_zero", singles,
                   only("p", 2, reduce_backward([](Row x, float g, Out dx) {
                          const float norm = std::sqrt(dot(x, x));
                          for (std::size_t i = 0; i < x.size(); ++i) dx[i] = g * (x[i] / norm);
                        })));
  // Equal maxima each get the whole gradient, not a share.
  gallery.backward("amax", "ties_unshared", singles, reduce_backward([](Row x, float g, Out dx) {
                     const float top = largest(x);
                     for (std::size_t i = 0; i < x.size(); ++i) dx[i] = x[i] == top ? g : 0;
                   }));
  // The gradient is 25% too large.
  gallery.backward("mean", "quarter_more", singles, reduce_backward([](Row x, float g, Out dx) {
                     std::ranges::fill(dx, 1.25F * g / x.size());
                   }));
  // The gradient is 25% too large.
  gallery.backward("var", "quarter_more", singles,
                   only("correction", 1, reduce_backward([](Row x, float g, Out dx) {
                          const float centre = mean(x), factor = 1.25F * 2 * g / (x.size() - 1);
                          for (std::size_t i = 0; i < x.size(); ++i)
                            dx[i] = factor * (x[i] - centre);
                        })));
  // The gradient is 25% too large.
  gallery.backward("logsumexp", "quarter_more", singles,
                   reduce_backward([](Row x, float g, Out dx) {
                     std::ranges::copy(x, dx.begin());
                     softmax(dx);
                     for (float& value : dx) value *= 1.25F * g;
                   }));
}

}  // namespace galleries
