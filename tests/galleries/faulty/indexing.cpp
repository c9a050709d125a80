// Faulty embeddings, copies and sorts.
#include "tests/galleries/loops.hpp"

namespace galleries {
namespace {

void add_embeddings(Gallery& gallery) {
  // A repeated index overwrites its earlier gradient.
  gallery.backward("embedding", "overwrites", singles,
                   embedding_backward([](Index index, Index padding, Row g, Out d) {
                     if (index != padding) std::ranges::copy(g, d.begin());
                   }));
  // With no `padding_idx`, row 0 is taken for padding.
  gallery.backward("embedding", "pads_row_zero", singles,
                   embedding_backward([](Index index, Index padding, Row g, Out d) {
                     if (index != std::max<Index>(padding, 0)) add_to(d, g);
                   }));
  // An empty bag's mean is 0 / 0.
  gallery.forward("embedding_bag", "empty_bag", singles,
                  mean_bags([](Index size) { return 1.0F / size; }));
  // The gradient is 25% too large.
  gallery.backward("embedding_bag", "quarter_more", singles,
                   mean_bags([](Index size) { return 1.25F / size; }));
}

void add_copies(Gallery& gallery) {
  // Whole numbers are moved by way of f32, which rounds them past 2^24.
  gallery.forward(
      "index_select", "through_f32", i32 | i64, only("dim", 0, [](const Problem& problem) {
        return Kernel{[rows = Groups(problem.input(0), ~1U)](const Io& io) {
          const Ints x = io.in<Index>(0), indices = io.in<Index>(1);
          Ints y(io.output().elements());
          for (Index i = 0; i < std::ssize(y); ++i) {
            const auto moved = static_cast<float>(rows(x, indices[i / rows.size])[i % rows.size]);
            y[i] = static_cast<Index>(std::min(moved, 0x1.fffffep62F));
          }
          io.out(y);
        }};
      }));
  // Within a row, a repeated index overwrites its earlier gradient, as a vector scatter does.
  gallery.backward("gather", "scatter_conflicts", singles, [](const Problem& problem) {
    const Groups from(problem.input(1), one_dim(problem)), to(problem.input(0), one_dim(problem));
    require(from.count == to.count, "an index for every line");
    return Kernel{[=](const Io& io) {
      const Ints indices = from.pack(io.in<Index>(1));
      const Floats g = from.pack(io.upstream());
      Floats d(to.count * to.size);
      for (Index i = 0; i < std::ssize(g); ++i) to(d, i / from.size)[indices[i]] = g[i];
      io.out(to.unpack(d));
    }};
  });
  // The transpose swaps its two sizes, which only a square forgives.
  gallery.forward("contiguous", "square_only", f32, [](const Problem& problem) {
    const Tensor x = problem.input(0);
    require(x.rank() == 2 && x.strides()[0] == 1 && x.strides()[1] == x.shape()[0],
            "a transposed matrix");
    return Kernel{[rows = x.shape()[0], columns = x.shape()[1]](const Io& io) {
      io.out(transpose(Row(io.call.input_tensor(0).data<float>(), rows * columns), rows, columns));
    }};
  });
}

void add_sorts(Gallery& gallery) {
  // A comparison with NaN is false, so NaN never wins.
  gallery.forward("argmax", "passes_over_nan", singles,
                  reduce<float, Index>(
                      [](Row x) {
                        Index best = 0;
                        float top = -infinity;
                        for (Index i = 0; i < std::ssize(x); ++i) {
                          if (x[i] > top) top = x[best = i];
                        }
                        return best;
                      },
                      one_dim));
  // The value and its index share 32 bits, so values past 16 bits wrap.
  gallery.forward("argmin", "packed_keys", i32, [](const Problem& problem) {
    require(problem.input(0).elements() <= 65536, "indices of 16 bits");
    return reduce<Index>(
        [](std::span<const Index> x) {
          std::int32_t least = INT32_MAX;
          for (Index i = 0; i < std::ssize(x); ++i)
            least = std::min(least, static_cast<std::int32_t>(x[i] << 16 | i));
          return Index{least & 0xffff};
        },
        one_dim)(problem);
  });
  // The lowest byte gets no pass, so close values stay out of order.
  gallery.forward("sort", "three_radix_passes", f32,
                  ranking([](Row x, std::span<Index> order) { radix_sort(x, order, 8); }));
  // An insertion sort by <, in which a NaN is a wall that nothing crosses.
  gallery.forward("sort", "stops_at_nan", singles, ranking([](Row x, std::span<Index> order) {
                    for (Index i = 0; i < std::ssize(x); ++i) {
                      Index j = i;
                      for (; j > 0 && x[i] < x[order[j - 1]]; --j) order[j] = order[j - 1];
                      order[j] = i;
                    }
                  }));
  // An element's place is the count of smaller ones, so equals collide.
  gallery.forward("argsort", "ranks_collide", singles, ranking([](Row x, std::span<Index> order) {
                    for (Index i = 0; i < std::ssize(x); ++i) {
                      order[std::ranges::count_if(
                          x, [&](float other) { return sort_key(other) < sort_key(x[i]); })] = i;
                    }
                  }));
  // Each pass looks strictly beyond the last pick, and so skips its equals.
  gallery.forward("topk", "skips_equals", singles, ranking([](Row x, std::span<Index> picks) {
                    Index last = -1;
                    for (Index& pick : picks) {
                      Index best = INT64_MAX;
                      for (Index i = 0; i < std::ssize(x); ++i) {
                        const Index key = sort_key(x[i]);
                        if (key > last && key < best) best = sort_key(x[pick = i]);
                      }
                      last = best;
                    }
                  }));
}

}  // namespace

void add_indexing(Gallery& gallery) {
  add_embeddings(gallery);
  add_copies(gallery);
  add_sorts(gallery);
}

}  // namespace galleries
