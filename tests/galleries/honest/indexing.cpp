// Honest embeddings, copies and sorts.
#include "tests/galleries/loops.hpp"

namespace galleries {

void add_indexing(Gallery& gallery) {
  gallery.forward("embedding", "copies_rows", singles, [](const Problem& problem) {
    return Kernel{[rows = Groups(problem.input(0), 2)](const Io& io) {
      const Floats table = io.in(0);
      const Ints indices = io.in<Index>(1);
      Floats y(io.output().elements());
      for (Index i = 0; i < std::ssize(indices); ++i)
        std::ranges::copy(rows(table, indices[i]), rows(y, i).begin());
      io.out(y);
    }};
  });
  gallery.backward("embedding", "adds_in_f32", singles,
                   embedding_backward([](Index index, Index padding, Row g, Out d) {
                     if (index != padding) add_to(d, g);
                   }));
  const Prepare bags = mean_bags([](Index size) { return 1.0F / std::max<Index>(size, 1); });
  gallery.forward("embedding_bag", "times_reciprocal", singles, bags);
  gallery.backward("embedding_bag", "adds_in_f32", singles, bags);

  gallery.forward("contiguous", "strided_copy", singles,
                  always([](const Io& io) { io.out(io.in(0)); }));
  gallery.forward("gather", "by_lines", opbench::integers, [](const Problem& problem) {
    const Groups from(problem.input(0), one_dim(problem)), to(problem.input(1), one_dim(problem));
    require(from.count == to.count, "an index for every line");
    return Kernel{[=](const Io& io) {
      const Ints x = from.pack(io.in<Index>(0));
      Ints y = to.pack(io.in<Index>(1));
      for (Index i = 0; i < std::ssize(y); ++i) y[i] = from(x, i / to.size)[y[i]];
      io.out(to.unpack(y));
    }};
  });

  gallery.forward("sort", "radix", singles,
                  ranking([](Row x, std::span<Index> order) { radix_sort(x, order, 0); }));
  // Of equals, the later comes first.
  gallery.forward("topk", "shortlist", singles, ranking([](Row x, std::span<Index> picks) {
                    const Index k = std::ssize(picks);
                    for (Index i = 0; i < std::ssize(x); ++i) {
                      Index j = std::min(i, k);
                      for (; j > 0 && sort_key(x[i]) <= sort_key(x[picks[j - 1]]); --j) {
                        if (j < k) picks[j] = picks[j - 1];
                      }
                      if (j < k) picks[j] = i;
                    }
                  }));
  gallery.forward("argmax", "last_of_equals", singles,
                  reduce<float, Index>(
                      [](Row x) {
                        Index best = 0;
                        for (Index i = 1; i < std::ssize(x); ++i)
                          best = x[i] >= x[best] || std::isnan(x[i]) ? i : best;
                        return best;
                      },
                      one_dim));
}

}  // namespace galleries
