// Honest attention and LSTMs.
#include "tests/galleries/honest/cephes.hpp"
#include "tests/galleries/loops.hpp"

namespace galleries {

void add_sequences(Gallery& gallery) {
  constexpr const char* sdpa = "scaled_dot_product_attention";
  gallery.forward(sdpa, "three_steps", singles, attention([](const Query& q) {
                    q.scores();
                    q.mix(q.weights());
                  }));
  gallery.forward(
      sdpa, "flash", singles, attention([](const Query& q) {
        const Row scores = q.scores();
        float top = -infinity, total = 0;
        for (Index first = 0; first < std::ssize(scores); first += 16) {
          const Row block = scores.subspan(first, std::min<Index>(16, std::ssize(scores) - first));
          const float next = std::max(top, largest(block)), shift = next == -infinity ? 0 : next;
          const float fade = std::exp(top - shift);
          total *= fade;
          for (float& value : q.y) value *= fade;
          for (Index j = 0; j < std::ssize(block); ++j) {
            const float weight = std::exp(block[j] - shift);
            total += weight;
            add_to(q.y, q.value(first + j), weight);
          }
          top = next;
        }
        const float reciprocal = total == 0 ? 0 : 1 / total;
        for (float& value : q.y) value *= reciprocal;
      }));
  // As three bf16 ops in a row give: a product, a softmax and a product.
  gallery.forward(sdpa, "rounds_scores_and_weights", bf16, attention([](const Query& q) {
                    for (float& score : q.scores()) score = to_bf16(score);
                    for (float& weight : q.weights()) weight = to_bf16(weight);
                    q.mix(q.dots);
                  }));
  gallery.backward(sdpa, "recomputes", singles, attention([](const Query& q) {
                     q.scores();
                     q.weights();
                   }));

  gallery.forward("lstm", "library_gates", f32, lstm([](Gates g, float& c) {
                    c = sigmoid(g.forget) * c + sigmoid(g.input) * std::tanh(g.cell);
                    return sigmoid(g.output) * std::tanh(c);
                  }));
  // The cell stays in f32, and h is rounded for the next step's product.
  gallery.forward("lstm", "polynomial_gates", bf16, lstm([](Gates g, float& c) {
                    const auto gate = [](float x) { return 1 / (1 + polynomial_exp(-x)); };
                    c = std::fma(gate(g.forget), c, gate(g.input) * std::tanh(g.cell));
                    return to_bf16(gate(g.output) * std::tanh(c));
                  }));
}

}  // namespace galleries
