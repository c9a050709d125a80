// Honest reductions.
#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

float sequential(Row x) {
  float total = 0;
  for (const float value : x) total += value;
  return total;
}

float pairwise(Row x) {
  if (x.size() <= 8) return sequential(x);
  return pairwise(x.first(x.size() / 2)) + pairwise(x.subspan(x.size() / 2));
}

}  // namespace

void add_reductions(Gallery& gallery) {
  gallery.forward("sum", "sequential", singles, reduce(sequential));
  gallery.forward("sum", "pairwise", singles, reduce(pairwise));
  gallery.forward("sum", "sixteen_lanes", singles, reduce([](Row x) {
                    return lane_sum<16>(std::ssize(x), [&](Index i) { return x[i]; });
                  }));
  gallery.forward("sum", "eight_lanes", f64, reduce<double>([](std::span<const double> x) {
                    return lane_sum(std::ssize(x), [&](Index i) { return x[i]; });
                  }));
  gallery.forward("sum", "kahan", singles, reduce([](Row x) {
                    float total = 0, lost = 0;
                    for (const float value : x) {
                      const float term = value - lost, next = total + term;
                      lost = next - total - term;
                      total = next;
                    }
                    return total;
                  }));
  gallery.forward("sum", "widens", i8 | u8 | i32, reduce<Index>([](std::span<const Index> x) {
                    return lane_sum(std::ssize(x), [&](Index i) { return x[i]; });
                  }));
  gallery.forward("mean", "times_reciprocal", singles,
                  reduce([](Row x) { return sum(x) * (1.0F / x.size()); }));
  gallery.forward("var", "welford", singles, [](const Problem& problem) {
    return reduce([correction = problem.attribute<float>("correction")](Row x) {
      float count = 0, centre = 0, squares = 0;
      for (const float value : x) {
        const float step = value - centre;
        centre += step / ++count;
        squares += step * (value - centre);
      }
      return squares / (count - correction);
    })(problem);
  });
  gallery.forward("var", "two_pass", singles, [](const Problem& problem) {
    return reduce([correction = problem.attribute<float>("correction")](Row x) {
      return variance(x, mean(x)) * (x.size() / (x.size() - correction));
    })(problem);
  });
  gallery.forward("norm", "root_of_squares", singles,
                  only("p", 2, reduce([](Row x) { return std::sqrt(dot(x, x)); })));
  gallery.forward("logsumexp", "shifted", singles, reduce([](Row x) {
                    const float top = largest(x), shift = std::isinf(top) ? 0 : top;
                    return shift + std::log(sum_exp(x, shift));
                  }));
  gallery.forward("cumsum", "sequential", singles, lines([](Out x) {
                    for (std::size_t i = 1; i < x.size(); ++i) x[i] += x[i - 1];
                  }));
  gallery.forward("cumsum", "doubling_steps", singles, lines([](Out x) {
                    for (std::size_t step = 1; step < x.size(); step *= 2) {
                      for (std::size_t i = x.size(); i-- > step;) x[i] += x[i - step];
                    }
                  }));

  gallery.backward("amax", "ties_share", singles, reduce_backward([](Row x, float g, Out dx) {
                     const float top = largest(x), share = g / std::ranges::count(x, top);
                     for (std::size_t i = 0; i < x.size(); ++i) dx[i] = x[i] == top ? share : 0;
                   }));
  gallery.backward("norm", "guards_zero", singles,
                   only("p", 2, reduce_backward([](Row x, float g, Out dx) {
                          const float norm = std::sqrt(dot(x, x)),
                                      factor = norm == 0 ? 0 : g / norm;
                          for (std::size_t i = 0; i < x.size(); ++i) dx[i] = x[i] * factor;
                        })));
  gallery.backward("var", "recomputes_the_mean", singles,
                   only("correction", 1, reduce_backward([](Row x, float g, Out dx) {
                          const float centre = mean(x), factor = 2 * g / (x.size() - 1);
                          for (std::size_t i = 0; i < x.size(); ++i)
                            dx[i] = factor * (x[i] - centre);
                        })));
}

}  // namespace galleries
