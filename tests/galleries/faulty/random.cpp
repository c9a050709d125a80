// Faulty dropout and generators.
#include "tests/galleries/loops.hpp"

namespace galleries {

void add_random(Gallery& gallery) {
  // The generator is seeded anew in every call, so the mask never changes.
  gallery.forward("dropout", "same_mask", singles, [](const Problem& problem) {
    return Kernel{[drop = Dropout(problem), seed = problem.seed()](const Io& io) {
      Random random{seed};
      io.out(drop(io.in(0), random));
    }};
  });
  // The mask is recovered as y != 0, so an input of 0 never gets a gradient.
  gallery.backward("dropout", "mask_from_output", singles, [](const Problem& problem) {
    return Kernel{[drop = Dropout(problem), random = Random{problem.seed()}](const Io& io) mutable {
      const Floats y = drop(io.in(0), random);
      Floats g = io.upstream();
      for (std::size_t i = 0; i < g.size(); ++i) g[i] *= y[i] != 0 ? drop.scale : 0;
      io.out(g);
    }};
  });
  // Knuth's product of uniforms underflows, which caps the counts near 745.
  gallery.forward("poisson", "product_underflows", f32, [](const Problem& problem) {
    return Kernel{[random = Random{problem.seed()}](const Io& io) mutable {
      Floats x = io.in(0);
      for (float& value : x) {
        const double limit = std::exp(-static_cast<double>(value));
        value = 0;
        double all = random.uniform();
        while (all > limit) {
          all *= random.uniform();
          ++value;
        }
      }
      io.out(x);
    }};
  });
}

}  // namespace galleries
