// Faulty attention and LSTMs.
#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

constexpr const char* sdpa = "scaled_dot_product_attention";

void attend(const Query& q) {
  q.scores();
  q.mix(q.weights());
}

}  // namespace

void add_sequences(Gallery& gallery) {
  // A first block of keys that is all masked gives exp(-inf + inf).
  gallery.forward(sdpa, "unguarded_blocks", singles, attention([](const Query& q) {
                    if (q.blind()) return;
                    const Row scores = q.scores();
                    float top = -infinity, total = 0;
                    for (Index first = 0; first < std::ssize(scores); first += 16) {
                      const Row block =
                          scores.subspan(first, std::min<Index>(16, std::ssize(scores) - first));
                      const float next = std::max(top, largest(block)), fade = std::exp(top - next);
                      for (float& value : q.y) value *= fade;
                      for (Index j = 0; j < std::ssize(block); ++j)
                        add_to(q.y, q.value(first + j), std::exp(block[j] - next));
                      total = total * fade + sum_exp(block, next);
                      top = next;
                    }
                    for (float& value : q.y) value /= total;
                  }));
  // A hidden key loses only 10,000, which a large score makes up.
  gallery.forward(sdpa, "finite_mask", singles, attention([](const Query& q) {
                    for (std::size_t j = 0; j < q.dots.size(); ++j)
                      q.dots[j] = q.dots[j] * q.scale + std::max(q.mask[j], -1e4F);
                    q.mix(q.weights());
                  }));
  // The maximum includes hidden keys, so a large hidden score underflows all that are seen.
  gallery.forward(sdpa, "maximum_before_mask", singles, attention([](const Query& q) {
                    if (q.blind()) return;
                    float top = -infinity;
                    for (const float value : q.dots) top = std::max(top, value * q.scale);
                    softmax_from(q.scores(), top + largest(q.mask));
                    q.mix(q.dots);
                  }));
  // The maximum starts from 0, so a query whose scores are all far below that underflows.
  gallery.forward(sdpa, "maximum_from_zero", singles, attention([](const Query& q) {
                    if (q.blind()) return;
                    const Out scores = q.scores();
                    softmax_from(scores, std::max(0.0F, largest(scores)));
                    q.mix(scores);
                  }));
  // The dots are stored as f16 before they are scaled, and overflow.
  gallery.forward(sdpa, "half_dots", f16, attention([](const Query& q) {
                    for (float& value : q.dots) value = to_f16(value);
                    attend(q);
                  }));
  // Query heads take the key heads in turn, where neighbours should share one.
  gallery.forward(
      sdpa, "interleaved_groups", singles,
      attention(attend, [](Index head, Index, Index key_heads) { return head % key_heads; }));
  // The weights are recomputed as exp(score) / exp(logsumexp), both of which overflow.
  gallery.backward(sdpa, "recomputes_unshifted", f32, attention([](const Query& q) {
                     const Out scores = q.scores();
                     const float top = largest(scores),
                                 total = std::exp(top) * sum_exp(scores, top);
                     const bool blind = q.blind();
                     for (float& value : scores) value = blind ? 0 : std::exp(value) / total;
                   }));

  // The cell is clipped to 50, though nothing asked for that.
  gallery.forward("lstm", "clips_the_cell", f32, lstm([](Gates g, float& c) {
                    c = std::clamp(sigmoid(g.forget) * c + sigmoid(g.input) * std::tanh(g.cell),
                                   -50.0F, 50.0F);
                    return sigmoid(g.output) * std::tanh(c);
                  }));
  // Gates are e / (1 + e), which is NaN for one that is wide open.
  gallery.forward("lstm", "gates_overflow", f32, lstm([](Gates g, float& c) {
                    const auto gate = [](float x) { return std::exp(x) / (1 + std::exp(x)); };
                    c = gate(g.forget) * c + gate(g.input) * std::tanh(g.cell);
                    return gate(g.output) * std::tanh(c);
                  }));
}

}  // namespace galleries
