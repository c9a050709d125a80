// The outer loops of each family of ops. They read shapes and attributes, and leave the arithmetic
// that tells one kernel from another to the function that they are given.
#pragma once

#include "tests/galleries/kit.hpp"

namespace galleries {

// Elementwise ops

template <class T = float>
Prepare unary(std::type_identity_t<T (*)(T)> f) {
  return [=](const Problem&) {
    return Kernel{[=](const Io& io) {
      auto x = io.in<T>(0);
      for (T& value : x) value = f(value);
      io.out(x);
    }};
  };
}

/// Also a unary op's backward pass, as f(x, upstream).
template <class T = float>
Prepare binary(std::type_identity_t<T (*)(T, T)> f) {
  return [=](const Problem&) {
    return Kernel{[=](const Io& io) {
      auto a = spread<T>(io.call.input_tensor(0), io.output().shape());
      const auto b = spread<T>(io.call.input_tensor(1), io.output().shape());
      for (std::size_t i = 0; i < a.size(); ++i) a[i] = f(a[i], b[i]);
      io.out(a);
    }};
  };
}

// Ops over groups of elements

/// Divides a tensor into `count` groups of `size`. Each bit of `dims` is a dimension within groups.
struct Groups {
  Index count = 1, size = 1;
  Ints place;  ///< Of each element, with the groups end to end. Empty if they lie so already.

  [[gnu::noinline]] Groups(Tensor tensor, unsigned dims) {
    const Shape shape = tensor.shape();
    bool in_order = true;
    for (std::size_t d = 0; d < shape.size(); ++d) {
      const bool within = (dims >> d & 1) != 0;
      in_order = in_order && (within || size == 1);
      (within ? size : count) *= shape[d];
    }
    if (in_order) return;
    place = Ints(count * size);
    for (Index i = 0; i < count * size; ++i) {
      Index rest = i, inner = 1, outer = size;
      for (std::size_t d = shape.size(); d-- > 0; rest /= shape[d]) {
        Index& stride = (dims >> d & 1) != 0 ? inner : outer;
        place[i] += rest % shape[d] * stride;
        stride *= shape[d];
      }
    }
  }
  template <class T>
  [[gnu::noinline]] std::vector<T> pack(const std::vector<T>& values) const {
    auto packed = values;
    for (std::size_t i = 0; i < place.size(); ++i) packed[place[i]] = values[i];
    return packed;
  }
  template <class T>
  [[gnu::noinline]] std::vector<T> unpack(const std::vector<T>& packed) const {
    auto values = packed;
    for (std::size_t i = 0; i < place.size(); ++i) values[i] = packed[place[i]];
    return values;
  }
  auto operator()(auto& packed, Index group) const {
    return std::span(packed).subspan(group * size, size);
  }
};

inline unsigned dim_bit(const Problem& problem, Index dim) {
  return 1U << (dim < 0 ? dim + std::max<Index>(problem.input(0).rank(), 1) : dim);
}
/// From a `dim` that is one number, or null for all.
inline unsigned one_dim(const Problem& problem) {
  const auto dim = problem.optional_attribute<Index>("dim");
  return dim ? dim_bit(problem, *dim) : ~0U;
}
/// From a `dim` that is a list, and empty for all.
inline unsigned listed_dims(const Problem& problem) {
  unsigned dims = 0;
  for (const Index dim : problem.attribute<Ints>("dim")) dims |= dim_bit(problem, dim);
  return dims != 0 ? dims : ~0U;
}

template <class T = float, class Result = T>
Prepare reduce(const std::type_identity_t<std::function<Result(std::span<const T>)>>& f,
               unsigned (*dims)(const Problem&) = listed_dims) {
  return [=](const Problem& problem) {
    return Kernel{[f, groups = Groups(problem.input(0), dims(problem))](const Io& io) {
      const auto x = groups.pack(io.in<T>(0));
      std::vector<Result> y(groups.count);
      for (Index i = 0; i < groups.count; ++i) y[i] = f(groups(x, i));
      io.out(y);
    }};
  };
}

/// f(x, upstream, gradient)
inline Prepare reduce_backward(void (*f)(Row, float, Out)) {
  return [=](const Problem& problem) {
    return Kernel{[f, groups = Groups(problem.input(0), listed_dims(problem))](const Io& io) {
      const Floats x = groups.pack(io.in(0)), g = io.upstream();
      Floats dx(x.size());
      for (Index i = 0; i < groups.count; ++i) f(groups(x, i), g[i], groups(dx, i));
      io.out(groups.unpack(dx));
    }};
  };
}

/// `f` turns a line along `dim` into its result, in place.
template <class T = float>
Prepare lines(std::type_identity_t<void (*)(std::span<T>)> f) {
  return [=](const Problem& problem) {
    return Kernel{[f, groups = Groups(problem.input(0), one_dim(problem))](const Io& io) {
      auto x = groups.pack(io.in<T>(0));
      for (Index i = 0; i < groups.count; ++i) f(groups(x, i));
      io.out(groups.unpack(x));
    }};
  };
}

/// `save` runs untimed on each line. f(saved, upstream) turns the latter into the gradient.
inline Prepare lines_backward(void (*save)(Out), void (*f)(Row, Out)) {
  return [=](const Problem& problem) {
    const Groups groups(problem.input(0), one_dim(problem));
    return Kernel{[=](const Io& io) {
                    Floats g = groups.pack(io.upstream());
                    for (Index i = 0; i < groups.count; ++i) f(groups(io.saved, i), groups(g, i));
                    io.out(groups.unpack(g));
                  },
                  [=](const Io& io) {
                    Floats x = groups.pack(io.in(0));
                    for (Index i = 0; i < groups.count; ++i) save(groups(x, i));
                    return x;
                  }};
  };
}

/// `sort`, `argsort` and `topk`. f(line, indices) picks the indices, smallest value first; lines
/// are negated for the other order.
inline Prepare ranking(void (*f)(Row, std::span<Index>)) {
  return [=](const Problem& problem) {
    const bool down = problem.attribute<bool>(problem.op() == "topk" ? "largest" : "descending");
    const Groups from(problem.input(0), one_dim(problem)), to(problem.output(0), one_dim(problem));
    return Kernel{[=](const Io& io) {
      const Floats x = from.pack(io.in(0));
      Floats keys = x, values(to.count * to.size);
      Ints indices(values.size());
      for (std::size_t i = 0; i < x.size(); ++i) {  // A NaN's sign says at which end it belongs.
        const float key = std::isnan(x[i]) ? std::abs(x[i]) : x[i];
        keys[i] = down ? -key : key;
      }
      for (Index i = 0; i < to.count; ++i) {
        f(from(keys, i), to(indices, i));
        for (Index j = 0; j < to.size; ++j) to(values, i)[j] = from(x, i)[to(indices, i)[j]];
      }
      if (io.call.output_count() == 2) io.out(to.unpack(values));
      io.out(to.unpack(indices), io.call.output_count() - 1);
    }};
  };
}

/// A whole number that sorts as the float does.
inline std::uint32_t sort_key(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return std::signbit(x) ? ~bits : bits | 0x80000000U;
}

/// Least significant byte first, from bit `lowest` up.
inline void radix_sort(Row x, std::span<Index> order, int lowest) {
  for (Index i = 0; i < std::ssize(x); ++i) order[i] = i;
  for (int shift = lowest; shift < 32; shift += 8) {
    const Ints before(order.begin(), order.end());
    Index start[257] = {};
    for (const float value : x) ++start[(sort_key(value) >> shift & 255) + 1];
    for (int digit = 0; digit < 256; ++digit) start[digit + 1] += start[digit];
    for (const Index i : before) order[start[sort_key(x[i]) >> shift & 255]++] = i;
  }
}

/// The sum of term(0) to term(n - 1), in the lanes of a vector register.
template <int lanes = 8>
auto lane_sum(Index n, auto term) {
  decltype(term(0)) sums[lanes] = {};
  for (Index i = 0; i < n; ++i) sums[i % lanes] += term(i);
  for (int width = lanes / 2; width > 0; width /= 2) {
    for (int i = 0; i < width; ++i) sums[i] += sums[i + width];
  }
  return sums[0];
}
[[gnu::noinline]] inline float sum(Row x) {
  return lane_sum(std::ssize(x), [&](Index i) { return x[i]; });
}
[[gnu::noinline]] inline float dot(Row a, Row b) {
  return lane_sum(std::ssize(a), [&](Index i) { return a[i] * b[i]; });
}
inline float mean(Row x) { return sum(x) / x.size(); }
[[gnu::noinline]] inline float variance(Row x, float centre) {
  return lane_sum(std::ssize(x), [&](Index i) { return (x[i] - centre) * (x[i] - centre); }) /
         x.size();
}
inline float largest(Row x) {
  float top = -infinity;
  for (const float value : x) top = std::max(top, value);
  return top;
}
[[gnu::noinline]] inline float sum_exp(Row x, float shift) {
  return lane_sum(std::ssize(x), [&](Index i) { return std::exp(x[i] - shift); });
}
inline void softmax_from(Out x, float shift) {
  for (float& value : x) value = std::exp(value - shift);
  const float total = sum(x);
  for (float& value : x) value /= total;
}
inline void softmax(Out x) { softmax_from(x, largest(x)); }
inline void log_softmax(Out x) {
  const float top = largest(x), log_total = std::log(sum_exp(x, top));
  for (float& value : x) value = value - top - log_total;
}
inline float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

// Norms and losses

/// The groups of `layer_norm` and `rms_norm`.
inline Groups normalised_rows(const Problem& problem) {
  std::size_t rank = 1;
  if (const auto shape = problem.optional_attribute<Ints>("normalized_shape")) {
    rank = shape->size();
  } else if (problem.forward_input_count() > 1 && !problem.input(1).absent()) {
    rank = problem.input(1).rank();
  }
  require(rank <= problem.input(0).rank(), "inputs with the normalised dimensions");
  return {problem.input(0), ~0U << (problem.input(0).rank() - rank)};
}
inline float epsilon(const Problem& problem) {
  return problem.optional_attribute<float>("eps").value_or(0x1p-23F);
}

struct Moments {
  float centre, scale;
};
inline Moments two_pass_moments(Row x, float eps) {
  const float centre = mean(x);
  return {centre, 1 / std::sqrt(variance(x, centre) + eps)};
}

/// `layer_norm` and `rms_norm`, from f(row, eps).
inline Prepare normalise(Moments (*f)(Row, float)) {
  return [=](const Problem& problem) {
    return Kernel{[f, rows = normalised_rows(problem), eps = epsilon(problem)](const Io& io) {
      Floats x = io.in(0);
      const Floats weight = io.in_or(1, rows.size, 1), bias = io.in_or(2, rows.size, 0);
      for (Index i = 0; i < rows.count; ++i) {
        const Out row = rows(x, i);
        const auto [centre, scale] = f(row, eps);
        for (Index j = 0; j < rows.size; ++j)
          row[j] = (row[j] - centre) * scale * weight[j] + bias[j];
      }
      io.out(x);
    }};
  };
}

/// `layer_norm`'s gradients. restore(z, weight, bias) gives the normalised value z as it was kept.
inline Prepare layer_norm_backward(float (*restore)(float, float, float)) {
  return [=](const Problem& problem) {
    return Kernel{[restore, rows = normalised_rows(problem), eps = epsilon(problem)](const Io& io) {
      Floats x = io.in(0), g = io.upstream(), d_weight(rows.size), d_bias(rows.size);
      const Floats weight = io.in_or(1, rows.size, 1), bias = io.in_or(2, rows.size, 0);
      for (Index i = 0; i < rows.count; ++i) {
        const Out z = rows(x, i), d = rows(g, i);
        const auto [centre, scale] = two_pass_moments(z, eps);
        for (Index j = 0; j < rows.size; ++j) {
          z[j] = restore((z[j] - centre) * scale, weight[j], bias[j]);
          d_weight[j] += d[j] * z[j];
          d_bias[j] += d[j];
          d[j] *= weight[j];
        }
        const float level = mean(d), slope = dot(d, z) / rows.size;
        for (Index j = 0; j < rows.size; ++j) d[j] = (d[j] - level - z[j] * slope) * scale;
      }
      io.gradient(0, g);
      io.gradient(1, d_weight);
      io.gradient(2, d_bias);
    }};
  };
}

/// f(channel, weight, bias, running mean, running variance, eps) normalises in place.
inline Prepare batch_norm(bool training, void (*f)(Out, float, float, float, float, float)) {
  return [=](const Problem& problem) {
    require(problem.attribute<bool>("training") == training, "one of training and inference");
    return Kernel{
        [f, channels = Groups(problem.input(0), ~2U), eps = epsilon(problem)](const Io& io) {
          const Index n = channels.count;
          Floats x = channels.pack(io.in(0));
          const Floats weight = io.in_or(1, n, 1), bias = io.in_or(2, n, 0);
          const Floats centre = io.in_or(3, n, 0), var = io.in_or(4, n, 1);
          for (Index c = 0; c < n; ++c)
            f(channels(x, c), weight[c], bias[c], centre[c], var[c], eps);
          io.out(channels.unpack(x));
        }};
  };
}

/// A mean `cross_entropy`, with no class weights or smoothing.
struct Loss {
  Groups rows;
  Index ignored;

  explicit Loss(const Problem& problem)
      : rows(problem.input(0), 2), ignored(problem.attribute<Index>("ignore_index")) {
    require(problem.input(0).rank() == 2 && problem.forward_input_count() == 2,
            "a matrix of logits and targets");
    require(problem.attribute<std::string>("reduction") == "mean" &&
                problem.attribute<double>("label_smoothing") == 0,
            "a plain mean");
  }
  float counted(const Ints& target) const {
    return rows.count - std::ranges::count(target, ignored);
  }
};

/// f(logits, target) is one sample's loss, and may overwrite the logits.
inline Prepare cross_entropy(float (*f)(Out, Index)) {
  return [=](const Problem& problem) {
    return Kernel{[f, loss = Loss(problem)](const Io& io) {
      Floats x = io.in(0), each(loss.rows.count);
      const Ints target = io.in<Index>(1);
      for (Index i = 0; i < loss.rows.count; ++i) {
        if (target[i] != loss.ignored) each[i] = f(loss.rows(x, i), target[i]);
      }
      io.out(Floats{sum(each) / loss.counted(target)});
    }};
  };
}

/// `divisor` gives the number of samples that share the upstream gradient.
inline Prepare cross_entropy_backward(float (*divisor)(const Loss&, const Ints&)) {
  return [=](const Problem& problem) {
    return Kernel{[divisor, loss = Loss(problem)](const Io& io) {
      Floats x = io.in(0);
      const Ints target = io.in<Index>(1);
      const float g = io.upstream()[0] / divisor(loss, target);
      for (Index i = 0; i < loss.rows.count; ++i) {
        const Out row = loss.rows(x, i);
        softmax(row);
        if (target[i] != loss.ignored) row[target[i]] -= 1;
        for (float& value : row) value = target[i] != loss.ignored ? value * g : 0;
      }
      io.out(x);
    }};
  };
}

// Products, convolutions and pools

struct Sizes {
  Index m, k, n;
};

[[gnu::noinline]] inline Floats transpose(Row x, Index rows, Index columns) {
  Floats y(x.size());
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) y[j * rows + i] = x[i * columns + j];
  }
  return y;
}

/// Packs 16 columns of `b` at a time, and keeps their sums in registers.
[[gnu::noinline]] inline Floats blocked_product(Row a, Row b, Sizes s) {
  Floats y(s.m * s.n), panel(s.k * 16);
  for (Index j = 0; j < s.n; j += 16) {
    const Index width = std::min<Index>(16, s.n - j);
    for (Index p = 0; p < s.k; ++p) std::copy_n(&b[p * s.n + j], width, &panel[p * 16]);
    for (Index i = 0; i < s.m; ++i) {
      float sums[16] = {};
      for (Index p = 0; p < s.k; ++p) {
#pragma GCC unroll 16
        for (int lane = 0; lane < 16; ++lane) sums[lane] += a[i * s.k + p] * panel[p * 16 + lane];
      }
      std::copy_n(sums, width, &y[i * s.n + j]);
    }
  }
  return y;
}

/// Of the matrices that are inputs `first` and `first + 1`.
inline Sizes product_sizes(const Problem& problem, std::size_t first = 0) {
  const Shape a = problem.input(first).shape(), b = problem.input(first + 1).shape();
  require(a.size() == 2 && b.size() == 2, "matrices");
  return {a[0], a[1], problem.op() == "linear" ? b[0] : b[1]};
}

/// `matmul` and `linear`, from f(a, b, sizes), which may overwrite its operands.
inline Prepare product(Floats (*f)(Out, Out, Sizes)) {
  return [=](const Problem& problem) {
    return Kernel{[f, s = product_sizes(problem), linear = problem.op() == "linear"](const Io& io) {
      Floats a = io.in(0), b = linear ? transpose(io.in(1), s.n, s.k) : io.in(1);
      Floats y = f(a, b, s);
      if (io.has(2)) {
        const Floats bias = spread(io.call.input_tensor(2), io.output().shape());
        for (Index i = 0; i < s.m * s.n; ++i) y[i] += bias[i];
      }
      io.out(y);
    }};
  };
}

/// f(element of the product, alpha, element of c, beta)
inline Prepare addmm(float (*f)(float, float, float, float)) {
  return [=](const Problem& problem) {
    const auto alpha = problem.attribute<float>("alpha"), beta = problem.attribute<float>("beta");
    return Kernel{[=, s = product_sizes(problem, 1)](const Io& io) {
      Floats y = blocked_product(io.in(1), io.in(2), s);
      const Floats c = spread(io.call.input_tensor(0), io.output().shape());
      for (Index i = 0; i < s.m * s.n; ++i) y[i] = f(y[i], alpha, c[i], beta);
      io.out(y);
    }};
  };
}

/// How a window slides along one axis.
struct Axis {
  Index in = 1, out = 1, taps = 1, stride = 1, padding = 0, dilation = 1;

  Index at(Index position, Index tap) const { return position * stride - padding + tap * dilation; }
  bool holds(Index place) const { return place >= 0 && place < in; }
};

/// The window of a convolution or a pool, in one dimension or two.
struct Window {
  Axis rows, columns;

  [[gnu::noinline]] explicit Window(const Problem& problem) {
    const bool conv = problem.op().starts_with("conv");
    const std::size_t axes = problem.op().ends_with("2d") ? 2 : 1;
    require(problem.input(0).rank() == axes + 2, "batches");
    const Tensor y =
        problem.pass() == opbench::Pass::backward ? problem.upstream() : problem.output(0);
    for (std::size_t d = 0; d < axes; ++d) {
      const auto setting = [&](const char* name, Index absent) {
        const Ints list = problem.optional_attribute<Ints>(name).value_or(Ints());
        return list.empty() ? absent : list[d % list.size()];
      };
      const Index count = conv ? problem.input(1).shape()[d + 2] : setting("kernel_size", 1);
      Axis& axis = d + 1 == axes ? columns : rows;
      axis = {problem.input(0).shape()[d + 2],
              y.shape()[d + 2],
              count,
              setting("stride", conv ? 1 : count),
              setting("padding", 0),
              problem.op().starts_with("avg") ? 1 : setting("dilation", 1)};
    }
  }
  Index in() const { return rows.in * columns.in; }
  Index out() const { return rows.out * columns.out; }
  Index taps() const { return rows.taps * columns.taps; }
  /// The place in an input plane that a tap reads, or -1 for padding.
  Index at(Index position, Index tap) const {
    const Index i = rows.at(position / columns.out, tap / columns.taps);
    const Index j = columns.at(position % columns.out, tap % columns.taps);
    return rows.holds(i) && columns.holds(j) ? i * columns.in + j : -1;
  }
};

/// One group of one image.
struct Convolution {
  Window window;
  Index channels, filters;
  Row x, weight;
};

inline Floats im2col(const Convolution& c) {
  const Window& w = c.window;
  Floats patches(c.channels * w.taps() * w.out());
  for (Index tap = 0; tap < w.taps(); ++tap) {
    for (Index o = 0; o < w.out(); ++o) {
      const Index from = w.at(o, tap);
      for (Index i = 0; from >= 0 && i < c.channels; ++i)
        patches[(i * w.taps() + tap) * w.out() + o] = c.x[i * w.in() + from];
    }
  }
  return blocked_product(c.weight, patches, {c.filters, c.channels * w.taps(), w.out()});
}

inline Prepare convolve(const std::function<Floats(const Convolution&)>& f) {
  return [=](const Problem& problem) {
    const Index groups = problem.attribute<Index>("groups"), images = problem.input(0).shape()[0];
    const Index filters = problem.input(1).shape()[0] / groups,
                channels = problem.input(1).shape()[1];
    return Kernel{[=, w = Window(problem)](const Io& io) {
      const Floats x = io.in(0), weight = io.in(1), bias = io.in_or(2, groups * filters, 0);
      const Index x_size = channels * w.in(), weight_size = filters * channels * w.taps();
      Floats y(io.output().elements());
      for (Index i = 0, to = 0; i < images * groups; ++i) {
        const Floats part = f({w, channels, filters, Row(x).subspan(i * x_size, x_size),
                               Row(weight).subspan(i % groups * weight_size, weight_size)});
        for (Index j = 0; j < std::ssize(part); ++j)
          y[to++] = part[j] + bias[i % groups * filters + j / w.out()];
      }
      io.out(y);
    }};
  };
}

/// Winograd's F(tile x tile, 3 x 3), from its transforms of the data, the filter and the result.
inline Prepare winograd(Index tile, const Floats& data, const Floats& filter,
                        const Floats& result) {
  const Index side = tile + 2, area = side * side;
  // t x t', for a t of `rows` by `n`.
  const auto transform = [](Row t, const float* x, Index rows, Index n, float* y) {
    float half[36] = {};
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < n; ++j) {
        for (Index p = 0; p < n; ++p) half[i * n + j] += t[i * n + p] * x[p * n + j];
      }
      for (Index j = 0; j < rows; ++j) {
        y[i * rows + j] = 0;
        for (Index p = 0; p < n; ++p) y[i * rows + j] += half[i * n + p] * t[j * n + p];
      }
    }
  };
  const Prepare tiled = convolve([=](const Convolution& c) {
    const Axis &rows = c.window.rows, &columns = c.window.columns;
    Floats u(c.filters * c.channels * area), v(c.channels * area), y(c.filters * c.window.out());
    for (Index i = 0; i < c.filters * c.channels; ++i)
      transform(filter, &c.weight[i * 9], side, 3, &u[i * area]);
    for (Index top = 0; top < rows.out; top += tile) {
      for (Index left = 0; left < columns.out; left += tile) {
        for (Index i = 0; i < c.channels; ++i) {
          float patch[36] = {};
          for (Index p = 0; p < area; ++p) {
            const Index row = rows.at(top, p / side), column = columns.at(left, p % side);
            if (rows.holds(row) && columns.holds(column))
              patch[p] = c.x[(i * rows.in + row) * columns.in + column];
          }
          transform(data, patch, side, side, &v[i * area]);
        }
        for (Index k = 0; k < c.filters; ++k) {
          float sums[36] = {}, block[16] = {};
          for (Index i = 0; i < c.channels; ++i) {
            for (Index p = 0; p < area; ++p)
              sums[p] += u[(k * c.channels + i) * area + p] * v[i * area + p];
          }
          transform(result, sums, tile, side, block);
          for (Index p = 0; p < tile * tile; ++p) {
            const Index row = top + p / tile, column = left + p % tile;
            if (row < rows.out && column < columns.out)
              y[(k * rows.out + row) * columns.out + column] = block[p];
          }
        }
      }
    }
    return y;
  });
  return [=](const Problem& problem) {
    const Window w(problem);
    for (const Axis& axis : {w.rows, w.columns})
      require(axis.taps == 3 && axis.stride == 1 && axis.dilation == 1,
              "dense 3x3 filters of stride 1");
    return tiled(problem);
  };
}

/// f(window, plane, position) is one output.
inline Prepare pool(float (*f)(const Window&, Row, Index)) {
  return [=](const Problem& problem) {
    return Kernel{[f, w = Window(problem)](const Io& io) {
      const Floats x = io.in(0);
      Floats y(io.output().elements());
      for (Index i = 0; i < std::ssize(y); ++i)
        y[i] = f(w, Row(x).subspan(i / w.out() * w.in(), w.in()), i % w.out());
      io.out(y);
    }};
  };
}

/// f(window, plane, position, upstream, the plane's gradient) adds one output's share.
inline Prepare pool_backward(void (*f)(const Window&, Row, Index, float, Out)) {
  return [=](const Problem& problem) {
    return Kernel{[f, w = Window(problem)](const Io& io) {
      const Floats x = io.in(0), g = io.upstream();
      Floats dx(x.size());
      for (Index i = 0; i < std::ssize(g); ++i) {
        const Index plane = i / w.out() * w.in();
        f(w, Row(x).subspan(plane, w.in()), i % w.out(), g[i], Out(dx).subspan(plane, w.in()));
      }
      io.out(dx);
    }};
  };
}

/// The place of a window's first maximum, or of a NaN; -1 if it is all padding.
inline Index window_argmax(const Window& w, Row x, Index position) {
  Index best = -1;
  for (Index tap = 0; tap < w.taps(); ++tap) {
    const Index i = w.at(position, tap);
    if (i >= 0 && (best < 0 || x[i] > x[best] || std::isnan(x[i]))) best = i;
  }
  return best;
}

// Embeddings

/// f(index, padding index or -1, upstream row, that index's gradient)
inline Prepare embedding_backward(void (*f)(Index, Index, Row, Out)) {
  return [=](const Problem& problem) {
    const Groups rows(problem.input(0), 2);
    const auto given = problem.optional_attribute<Index>("padding_idx");
    return Kernel{[=, padding = given ? (*given + rows.count) % rows.count : -1](const Io& io) {
      const Floats g = io.upstream();
      const Ints indices = io.in<Index>(1);
      Floats d(rows.count * rows.size);
      for (Index i = 0; i < std::ssize(indices); ++i)
        f(indices[i], padding, rows(g, i), rows(d, indices[i]));
      io.out(d);
    }};
  };
}

inline void add_to(Out y, Row x, float factor = 1) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

/// A mean `embedding_bag`, in either pass. share(a bag's size) is the weight of each of its rows.
inline Prepare mean_bags(float (*share)(Index)) {
  return only_text("mode", "mean", [=](const Problem& problem) {
    const bool backward = problem.pass() == opbench::Pass::backward;
    return Kernel{[=, rows = Groups(problem.input(0), 2)](const Io& io) {
      const Floats from = backward ? io.upstream() : io.in(0);
      const Ints indices = io.in<Index>(1), offsets = io.in<Index>(2);
      Floats to(io.output().elements());
      for (Index bag = 0; bag < std::ssize(offsets); ++bag) {
        const Index end = bag + 1 < std::ssize(offsets) ? offsets[bag + 1] : std::ssize(indices);
        const float factor = share(end - offsets[bag]);
        if (backward) {
          for (Index i = offsets[bag]; i < end; ++i)
            add_to(rows(to, indices[i]), rows(from, bag), factor);
        } else {
          for (Index i = offsets[bag]; i < end; ++i) add_to(rows(to, bag), rows(from, indices[i]));
          for (float& value : rows(to, bag)) value *= factor;
        }
      }
      io.out(to);
    }};
  });
}

// Attention and the LSTM

/// One query against its head's keys.
struct Query {
  Out dots;  ///< With each key, unscaled. The kernel may overwrite them.
  Row mask;  ///< To be added; -inf for a hidden key.
  float scale;
  Row values;
  Out y;  ///< Zeroed.

  Row value(Index key) const { return values.subspan(key * y.size(), y.size()); }
  bool blind() const { return largest(mask) == -infinity; }
  /// Turns the dots into scores.
  Out scores() const {
    for (std::size_t j = 0; j < dots.size(); ++j) dots[j] = dots[j] * scale + mask[j];
    return dots;
  }
  /// Turns scores into weights. A query that sees no key gives zeros.
  Out weights() const {
    if (blind()) {
      std::ranges::fill(dots, 0.0F);
    } else {
      softmax(dots);
    }
    return dots;
  }
  void mix(Row by) const {
    for (Index j = 0; j < std::ssize(by); ++j) add_to(y, value(j), by[j]);
  }
};

inline Index neighbouring_head(Index head, Index heads, Index key_heads) {
  return head / (heads / key_heads);
}

/// Either pass. For the backward one, `f` must leave the weights in `dots`.
inline Prepare attention(void (*f)(const Query&),
                         Index (*key_head)(Index, Index, Index) = neighbouring_head) {
  return [=](const Problem& problem) {
    const Shape qs = problem.input(0).shape(), ks = problem.input(1).shape(),
                vs = problem.input(2).shape();
    require(qs.size() == 4 && ks[1] == vs[1],
            "four dimensions, with a value head for each key head");
    const Index batch = qs[0], heads = qs[1], length = qs[2], width = qs[3];
    const Index key_heads = ks[1], keys = ks[2], value_width = vs[3];
    const float scale = problem.optional_attribute<float>("scale").value_or(1 / std::sqrt(width));
    const bool causal = problem.attribute<bool>("is_causal"),
               backward = problem.pass() == opbench::Pass::backward;
    return Kernel{[=](const Io& io) {
      const Floats q = io.in(0), k = io.in(1), v = io.in(2),
                   g = backward ? io.upstream() : Floats();
      const Index queries = batch * heads * length, all[] = {batch, heads, length, keys};
      Floats mask(queries * keys), dots(keys), pulls(keys), y(queries * value_width);
      Floats dq(q.size()), dk(k.size()), dv(v.size());
      if (io.has(3) && io.call.input_tensor(3).dtype() == boolean) {
        const Ints seen = spread<Index>(io.call.input_tensor(3), all);
        for (std::size_t i = 0; i < mask.size(); ++i) mask[i] = seen[i] != 0 ? 0 : -infinity;
      } else if (io.has(3)) {
        mask = spread(io.call.input_tensor(3), all);
      }
      const auto row = [](auto& x, Index i, Index size) {
        return std::span(x).subspan(i * size, size);
      };
      for (Index i = 0; i < queries; ++i) {
        const Index head = i / length / heads * key_heads +
                           key_head(i / length % heads, heads, key_heads),
                    first = head * keys;
        for (Index j = 0; j < keys; ++j) {
          dots[j] = dot(row(q, i, width), row(k, first + j, width));
          if (causal && j > i % length) mask[i * keys + j] = -infinity;
        }
        f({dots, row(mask, i, keys), scale, row(v, head, keys * value_width),
           row(y, i, value_width)});
        if (!backward) continue;
        for (Index j = 0; j < keys; ++j)
          pulls[j] = dot(row(g, i, value_width), row(v, first + j, value_width));
        const float level = dot(dots, pulls);
        for (Index j = 0; j < keys; ++j) {
          const float d_dot = dots[j] * (pulls[j] - level) * scale;
          add_to(row(dq, i, width), row(k, first + j, width), d_dot);
          add_to(row(dk, first + j, width), row(q, i, width), d_dot);
          add_to(row(dv, first + j, value_width), row(g, i, value_width), dots[j]);
        }
      }
      if (!backward) return io.out(y);
      io.gradient(0, dq);
      io.gradient(1, dk);
      io.gradient(2, dv);
    }};
  };
}

/// A unit's gates, before their activations.
struct Gates {
  float input, forget, cell, output;
};

/// step(gates, c) updates the cell, and returns h.
inline Prepare lstm(float (*step)(Gates, float&)) {
  return [=](const Problem& problem) {
    const Shape shape = problem.input(0).shape();
    const Index steps = shape[0], batch = shape[1], width = shape[2],
                units = problem.input(1).shape()[2];
    return Kernel{[=](const Io& io) {
      const Index n = 4 * units;
      const Floats from_x =
          blocked_product(io.in(0), transpose(io.in(3), n, width), {steps * batch, width, n});
      const Floats recurrent = transpose(io.in(4), n, units);
      Floats h = io.in(1), c = io.in(2), bias = io.in_or(5, n, 0), y(steps * batch * units);
      add_to(bias, io.in_or(6, n, 0));
      for (Index t = 0; t < steps; ++t) {
        const Floats from_h = blocked_product(h, recurrent, {batch, units, n});
        for (Index i = 0; i < batch * units; ++i) {
          const auto gate = [&](Index which) {
            const Index column = which * units + i % units, at = i / units * n + column;
            return from_x[t * batch * n + at] + from_h[at] + bias[column];
          };
          y[t * batch * units + i] = h[i] = step({gate(0), gate(1), gate(2), gate(3)}, c[i]);
        }
      }
      io.out(y);
      io.out(h, 1);
      io.out(c, 2);
    }};
  };
}

// Dropout

struct Dropout {
  float p, scale;

  explicit Dropout(const Problem& problem)
      : p(problem.attribute<bool>("train") ? problem.attribute<float>("p") : 0),
        scale(p < 1 ? 1 / (1 - (p > 0 ? problem.attribute<double>("p") : 0)) : 0) {}
  Floats operator()(Floats x, Random& random) const {
    for (float& value : x) value *= random.uniform() < p ? 0 : scale;
    return x;
  }
};

}  // namespace galleries
