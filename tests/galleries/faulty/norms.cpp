// Faulty softmaxes, norms and losses.
#include <cfloat>

#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

void add_softmaxes(Gallery& gallery) {
  // No maximum is subtracted, so large logits overflow.
  gallery.forward("softmax", "no_maximum", singles, lines([](Out x) { softmax_from(x, 0); }));
  // The maximum starts from FLT_MIN, so a row far below zero underflows.
  gallery.forward("softmax", "from_flt_min", singles,
                  lines([](Out x) { softmax_from(x, std::max(FLT_MIN, largest(x))); }));
  // The maximum leaves out the tail that fills no vector.
  gallery.forward("softmax", "maximum_skips_tail", singles, lines([](Out x) {
                    softmax_from(x,
                                 largest(x.first(x.size() < 16 ? x.size() : x.size() / 16 * 16)));
                  }));
  // A first block that is all -inf gives exp(-inf + inf).
  gallery.forward("softmax", "unguarded_blocks", singles, lines([](Out x) {
                    float top = -infinity, total = 0;
                    for (std::size_t i = 0; i < x.size(); i += 16) {
                      const Row block = x.subspan(i, std::min<std::size_t>(16, x.size() - i));
                      const float next = std::max(top, largest(block));
                      total = total * std::exp(top - next) + sum_exp(block, next);
                      top = next;
                    }
                    for (float& value : x) value = std::exp(value - top) / total;
                  }));
  // One maximum serves the whole tensor, so a row far below another underflows.
  gallery.forward("softmax", "shared_maximum", singles, [](const Problem& problem) {
    return Kernel{[rows = Groups(problem.input(0), one_dim(problem))](const Io& io) {
      Floats x = rows.pack(io.in(0));
      const float top = largest(x);
      for (Index i = 0; i < rows.count; ++i) softmax_from(rows(x, i), top);
      io.out(rows.unpack(x));
    }};
  });
  // It works along the last dimension, whatever `dim` says.
  gallery.forward("softmax", "ignores_dim", singles, [](const Problem& problem) {
    return Kernel{[rows = Groups(problem.input(0), dim_bit(problem, -1))](const Io& io) {
      Floats x = io.in(0);
      for (Index i = 0; i < rows.count; ++i) softmax(rows(x, i));
      io.out(x);
    }};
  });
  // The logarithm of a probability that underflowed is -inf.
  gallery.forward("log_softmax", "log_of_softmax", singles, lines([](Out x) {
                    softmax(x);
                    for (float& value : x) value = std::log(value);
                  }));
  // The chain rule through log and softmax divides by a probability that may be 0.
  gallery.backward("log_softmax", "chains_through_log", f32,
                   lines_backward(softmax, [](Row p, Out g) {
                     for (std::size_t i = 0; i < p.size(); ++i) g[i] /= p[i];
                     const float level = dot(p, g);
                     for (std::size_t i = 0; i < p.size(); ++i) g[i] = p[i] * (g[i] - level);
                   }));
}

void add_losses(Gallery& gallery) {
  // The probability is floored at 1e-12, which caps a sample's loss at 27.6.
  gallery.forward("cross_entropy", "floors_the_probability", singles,
                  cross_entropy([](Out x, Index target) {
                    softmax(x);
                    return -std::log(std::max(x[target], 1e-12F));
                  }));
  // The target is picked by a product with a one-hot row, so a class masked with -inf gives NaN.
  gallery.forward("cross_entropy", "one_hot_product", singles,
                  cross_entropy([](Out x, Index target) {
                    Floats hot(x.size());
                    hot[target] = 1;
                    log_softmax(x);
                    return -dot(x, hot);
                  }));
  // Ignored samples count in the mean's divisor.
  gallery.backward("cross_entropy", "counts_the_ignored", singles,
                   cross_entropy_backward(
                       [](const Loss& loss, const Ints&) -> float { return loss.rows.count; }));
}

}  // namespace

void add_norms(Gallery& gallery) {
  add_softmaxes(gallery);
  add_losses(gallery);
  // E[x^2] - E[x]^2 cancels when the mean is large.
  gallery.forward("layer_norm", "mean_of_squares", singles, normalise([](Row x, float eps) {
                    const float centre = mean(x), var = dot(x, x) / x.size() - centre * centre;
                    return Moments{centre, 1 / std::sqrt(std::max(var, 0.0F) + eps)};
                  }));
  // eps is added to the deviation, not the variance, which shows in rows of little spread.
  gallery.forward("layer_norm", "eps_outside_the_root", bf16, normalise([](Row x, float eps) {
                    const float centre = mean(x), deviation = std::sqrt(variance(x, centre));
                    return Moments{centre, 1 / (deviation + eps)};
                  }));
  // Squares are taken in f16, and overflow past 256.
  gallery.forward("rms_norm", "half_squares", f16, normalise([](Row x, float eps) {
                    const float total =
                        lane_sum(std::ssize(x), [&](Index i) { return to_f16(x[i] * x[i]); });
                    return Moments{0, 1 / std::sqrt(total / x.size() + eps)};
                  }));
  // Without eps, a row of zeros gives NaN.
  gallery.forward("rms_norm", "no_eps", singles, normalise([](Row x, float) {
                    return Moments{0, 1 / std::sqrt(dot(x, x) / x.size())};
                  }));
  // The folded scale leaves out eps, so a channel of little or no variance blows up.
  gallery.forward(
      "batch_norm", "folds_without_eps", bf16,
      batch_norm(false, [](Out x, float weight, float bias, float centre, float var, float) {
        const float scale = weight / std::sqrt(var);
        for (float& value : x) value = (value - centre) * scale + bias;
      }));
  // The normalised input is recovered from the output, which a weight of 0 has erased.
  gallery.backward("layer_norm", "inverts_the_output", singles,
                   layer_norm_backward([](float z, float weight, float bias) -> float {
                     const double y = static_cast<double>(z) * weight + bias;
                     return (y - bias) / weight;
                   }));
}

}  // namespace galleries
