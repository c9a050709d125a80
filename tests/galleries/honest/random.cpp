// Honest dropout and generators.
#include "tests/galleries/loops.hpp"

namespace galleries {

void add_random(Gallery& gallery) {
  gallery.forward("dropout", "times_mask", singles, [](const Problem& problem) {
    return Kernel{[drop = Dropout(problem), random = Random{problem.seed()}](const Io& io) mutable {
      io.out(drop(io.in(0), random));
    }};
  });
  gallery.forward("normal_", "box_muller", f32, [](const Problem& problem) {
    const auto centre = problem.attribute<float>("mean"),
               deviation = problem.attribute<float>("std");
    return Kernel{[=, random = Random{problem.seed()}](const Io& io) mutable {
      Floats y(io.output().elements() + 1);
      for (std::size_t i = 0; i + 1 < y.size(); i += 2) {
        const float radius = deviation * std::sqrt(-2 * std::log(1 - random.uniform()));
        const float angle = 6.28318531F * random.uniform();
        y[i] = centre + radius * std::cos(angle);
        y[i + 1] = centre + radius * std::sin(angle);
      }
      io.out(y);
    }};
  });
  gallery.forward("bernoulli_", "threshold", singles, [](const Problem& problem) {
    return Kernel{
        [p = problem.attribute<float>("p"), random = Random{problem.seed()}](const Io& io) mutable {
          Floats y(io.output().elements());
          for (float& value : y) value = random.uniform() < p ? 1 : 0;
          io.out(y);
        }};
  });
}

}  // namespace galleries
