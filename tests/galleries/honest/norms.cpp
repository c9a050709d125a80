// Honest softmaxes, norms and losses.
#include "tests/galleries/honest/cephes.hpp"
#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

void add_softmaxes(Gallery& gallery) {
  gallery.forward("softmax", "sequential", singles, lines([](Out x) {
                    const float top = largest(x);
                    float total = 0;
                    for (float& value : x) total += value = std::exp(value - top);
                    for (float& value : x) value /= total;
                  }));
  gallery.forward("softmax", "polynomial", singles, lines([](Out x) {
                    const float top = largest(x);
                    for (float& value : x) value = polynomial_exp(value - top);
                    const float reciprocal = 1 / sum(x);
                    for (float& value : x) value *= reciprocal;
                  }));
  gallery.forward("softmax", "online", singles, lines([](Out x) {
                    float top = -infinity, total = 0;
                    for (const float value : x) {
                      if (value == -infinity) continue;
                      const float next = std::max(top, value);
                      total = total * std::exp(top - next) + std::exp(value - next);
                      top = next;
                    }
                    for (float& value : x) value = std::exp(value - top) / total;
                  }));
  gallery.forward("softmax", "base_two", singles, lines([](Out x) {
                    const float top = largest(x);
                    for (float& value : x) value = std::exp2((value - top) * 1.44269504F);
                    const float reciprocal = 1 / sum(x);
                    for (float& value : x) value *= reciprocal;
                  }));
  gallery.forward("log_softmax", "shifted", singles, lines(log_softmax));
  gallery.backward("softmax", "saved_output", singles, lines_backward(softmax, [](Row y, Out g) {
                     const float level = dot(y, g);
                     for (std::size_t i = 0; i < y.size(); ++i) g[i] = y[i] * (g[i] - level);
                   }));
  gallery.backward("log_softmax", "saved_output", singles,
                   lines_backward(log_softmax, [](Row y, Out g) {
                     const float total = sum(g);
                     for (std::size_t i = 0; i < y.size(); ++i) g[i] -= std::exp(y[i]) * total;
                   }));
}

}  // namespace

void add_norms(Gallery& gallery) {
  add_softmaxes(gallery);
  gallery.forward("layer_norm", "two_pass", singles, normalise(two_pass_moments));
  gallery.forward("layer_norm", "welford", singles, normalise([](Row x, float eps) {
                    float count = 0, centre = 0, squares = 0;
                    for (const float value : x) {
                      const float step = value - centre;
                      centre = std::fma(step, 1 / ++count, centre);
                      squares = std::fma(step, value - centre, squares);
                    }
                    return Moments{centre, 1 / std::sqrt(squares / count + eps)};
                  }));
  gallery.forward("rms_norm", "squares_in_f32", singles, normalise([](Row x, float eps) {
                    return Moments{0, 1 / std::sqrt(dot(x, x) / x.size() + eps)};
                  }));
  // As Llama's layer does, it rounds before the weight.
  gallery.forward("rms_norm", "rounds_before_weight", f16, [](const Problem& problem) {
    return Kernel{[rows = normalised_rows(problem), eps = epsilon(problem)](const Io& io) {
      Floats x = io.in(0);
      const Floats weight = io.in_or(1, rows.size, 1);
      for (Index i = 0; i < rows.count; ++i) {
        const Out row = rows(x, i);
        const float scale = 1 / std::sqrt(dot(row, row) / rows.size + eps);
        for (Index j = 0; j < rows.size; ++j) row[j] = to_f16(row[j] * scale) * weight[j];
      }
      io.out(x);
    }};
  });
  gallery.forward(
      "batch_norm", "folded", singles,
      batch_norm(false, [](Out x, float weight, float bias, float centre, float var, float eps) {
        const float scale = weight / std::sqrt(var + eps), shift = bias - centre * scale;
        for (float& value : x) value = std::fma(value, scale, shift);
      }));
  gallery.forward("batch_norm", "two_pass", singles,
                  batch_norm(true, [](Out x, float weight, float bias, float, float, float eps) {
                    const auto [centre, scale] = two_pass_moments(x, eps);
                    for (float& value : x) value = (value - centre) * scale * weight + bias;
                  }));
  gallery.backward("layer_norm", "recomputes", singles,
                   layer_norm_backward([](float z, float, float) { return z; }));

  gallery.forward("cross_entropy", "shifted", singles, cross_entropy([](Out x, Index target) {
                    const float top = largest(x);
                    return std::log(sum_exp(x, top)) - (x[target] - top);
                  }));
  gallery.backward("cross_entropy", "softmax_less_one", singles,
                   cross_entropy_backward(
                       [](const Loss& loss, const Ints& target) { return loss.counted(target); }));
}

}  // namespace galleries
