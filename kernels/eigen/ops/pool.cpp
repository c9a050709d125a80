// Pooling, one row of the result at a time. Packets hold the channels of one place where those are
// innermost and many, and otherwise neighbouring places of a row.
#include "kernels/common/windows.hpp"
#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/fold_rows.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

using fold::rows_into, fold::spaced, fold::Sum;
using windows::Pooling, windows::Range, windows::Window;

constexpr double grain = 1 << 15;  // Input elements that repay waking a thread.
constexpr int slack = 64;          // Elements past a buffer's end that whole packets may touch.

enum class Method : std::uint8_t {
  sliding,   ///< Reduces a window at every column of a padded row, and keeps those a stride apart.
  channels,  ///< Folds the channel vectors of each window's places.
  runs       ///< Sums each window's rows, which are runs in memory.
};

/// What both passes work out beforehand. They read one tensor, and write another.
template <class R>
struct Layout : Pooling {
  explicit Layout(const Problem& problem)
      : Pooling(problem),
        x_width(columns.size * channels),
        y_width(columns.windows * channels),
        threads(threads_for(static_cast<double>(problem.input(0).elements()), grain,
                            problem.threads())),
        from(problem.input(problem.input_count() - 1), Packed::Use::read, threads, fastest()),
        to(problem.output(0), Packed::Use::write, threads, fastest()) {
    const bool close = !columns.adaptive && columns.stride <= 8 && columns.extent() <= slack;
    if (close && 2 * channels <= lanes<R>) {
      method = Method::sliding;
    } else if (channels == 1 && !max) {
      method = Method::runs;
    }
    down = rows.all_windows();
    across = columns.all_windows();
    if (method == Method::channels) return;
    divisors.assign(y_width + slack, 1);
    for (std::int64_t i = 0; i < y_width; ++i) {
      const std::int64_t column = i / channels;
      divisors[i] = static_cast<R>(across[column].divisor);
      places.push_back(column * columns.stride * channels + i % channels);
    }
    room = (columns.size + 4 * slack) * channels + y_width;
    buffers.resize(3 * room * threads);
  }

  /// Calls `write(plane, row, buffer, follows)` for each of `height` rows of every plane. `follows`
  /// says that this thread has just written the row above.
  template <class Write>
  void each_row(std::int64_t height, const Write& write) {
    parallel_for(
        planes * height, 1, threads, [&](std::int64_t begin, std::int64_t end, int thread) {
          R* buffer = buffers.data() + 3 * room * thread;
          for (std::int64_t i = begin, plane = begin / height, row = begin % height; i < end; ++i) {
            write(plane, row, buffer, i > begin && row > 0);
            if (++row < height) continue;
            row = 0;
            ++plane;
          }
        });
  }

  std::int64_t x_width;
  std::int64_t y_width;
  int threads;
  Packed from;
  Packed to;
  Method method = Method::channels;
  std::vector<Window> down;
  std::vector<Window> across;
  std::vector<R> divisors;           ///< The columns' factor, for each element of a result's row.
  std::vector<std::int64_t> places;  ///< Where its window starts in a padded row.
  std::int64_t room = 0;
  std::vector<R> buffers;  ///< Three rows of `room` for each thread.
};

/// A packet of every `stride`th element. Each step takes in those of one more packet of memory.
template <int stride, int step = stride - 1, class R>
Packet<R> load_every(const R* from) {
  if constexpr (step == 0) {
    return load(from);
  } else {
    constexpr int n = lanes<R>;
    return [&]<int... i>(std::integer_sequence<int, i...>) {
      return __builtin_shufflevector(load_every<stride, step - 1>(from), load(from + step * n),
                                     (stride * i / n == step ? n + stride * i % n
                                      : step == 1            ? stride * i % n
                                                             : i)...);
    }(std::make_integer_sequence<int, n>());
  }
}

template <class T, class Op>
class Forward : Layout<Real<T>> {
  using R = Real<T>;
  using P = Packet<R>;
  using Base = Layout<R>;
  using Base::across, Base::channels, Base::columns, Base::divisors, Base::room, Base::rows,
      Base::x_width, Base::y_width;
  static constexpr bool mean = std::is_same_v<Op, Sum>;
  static constexpr int n = lanes<R>;

 public:
  explicit Forward(const Problem& problem) : Base(problem) {
    std::ranges::fill(this->buffers, static_cast<R>(Op::start));  // The padding.
  }

  void operator()(const Call& call) {
    const T* x = this->from.template open<const T>(call.input_tensor(0));
    T* y = this->to.template open<T>(call.output_tensor(0));
    if (mean && columns.adaptive && rows.windows * y_width == 1) {
      mean_of_planes(y, x);
    } else {
      each_window(y, x);
    }
    this->to.close(call.output_tensor(0));
  }

 private:
  void each_window(T* y, const T* x) {
    this->each_row(rows.windows, [&](std::int64_t plane, std::int64_t row, R* buffer, bool) {
      const Window window = this->down[row];
      const T* top = x + (plane * rows.size + window.first) * x_width;
      T* result = y + (plane * rows.windows + row) * y_width;
      if (this->method == Method::sliding) return slide(result, top, window, buffer);
      if (this->method == Method::channels) return fold_channels(result, top, window);
      if constexpr (mean) sum_runs(result, top, window);
    });
  }

  [[gnu::flatten]] void slide(T* y, const T* x, Window window, R* padded) const {
    rows_into<Op>(padded + columns.padding * channels, x_width,
                  spaced(x, window.count, rows.dilation * x_width));
    const auto taps = spaced<R>(padded, columns.kernel, columns.dilation * channels);
    const auto finish = [&, counts = divisors.data()](P value, std::int64_t i) {
      return mean ? value / (load(counts + i) * static_cast<R>(window.divisor)) : value;
    };
    if (columns.stride == 1) return rows_into<Op>(y, y_width, taps, finish);
    const std::int64_t width = y_width;
    const auto strided = [&]<int stride>(std::integral_constant<int, stride>) {
      for (std::int64_t i = 0; i < width; i += n) {
        P value = all<P>(Op::start);
        taps([&](const R* tap) { value = Op::step(value, load_every<stride>(tap + stride * i)); });
        store_first(y + i, finish(value, i), std::min<std::int64_t>(n, width - i));
      }
    };
    if (channels == 1 && columns.stride == 2) return strided(std::integral_constant<int, 2>());
    if (channels == 1 && columns.stride == 3) return strided(std::integral_constant<int, 3>());
    if (channels == 1 && columns.stride == 4) return strided(std::integral_constant<int, 4>());
    R* const every = padded + room;
    R* const kept = every + room;
    rows_into<Op>(every, this->places.back() + 1, taps);
    for (std::int64_t i = 0; i < width; ++i) kept[i] = every[this->places[i]];
    rows_into<Op>(y, width, [&](const auto& use) { use(kept); }, finish);
  }

  [[gnu::flatten]] void fold_channels(T* y, const T* x, Window window) const {
    const std::int64_t width = channels;
    const std::int64_t row_step = rows.dilation * x_width;
    const std::int64_t column_step = columns.dilation * channels;
    for (const Window column : across) {
      const R divisor = static_cast<R>(window.divisor * column.divisor);
      const auto taps = [&](const auto& use) {
        for (std::int64_t k = 0; k < window.count; ++k) {
          spaced(x + k * row_step + column.first * width, column.count, column_step)(use);
        }
      };
      rows_into<Op>(y, width, taps,
                    [=](P value, std::int64_t) { return mean ? value / divisor : value; });
      y += width;
    }
  }

  [[gnu::always_inline]] static P sum_of_run(const T* run, std::int64_t count) {
    const std::int64_t whole = (count - 1) & -n;
    P sum = load_first(run + whole, count - whole);
    for (std::int64_t i = 0; i < whole; i += n) sum += load(run + i);
    return sum;
  }
  static T divided(P sum, std::int64_t divisor) {
    return T(Eigen::internal::predux(to_eigen(sum)) / static_cast<R>(divisor));
  }

  [[gnu::flatten]] void sum_runs(T* y, const T* x, Window window) const {
    for (const Window column : across) {
      P sum{};
      spaced(x + column.first, window.count,
             x_width)([&](const T* run) { sum += sum_of_run(run, column.count); });
      *y++ = divided(sum, window.divisor * column.divisor);
    }
  }

  void mean_of_planes(T* y, const T* x) const {
    parallel_for(this->planes, 1, this->threads,
                 [y, x, area = x_width](std::int64_t begin, std::int64_t end, int) {
                   for (std::int64_t i = begin; i < end; ++i)
                     y[i] = divided(sum_of_run(x + i * area, area), area);
                 });
  }
};

/// Each place sums its share of the windows that cover it, so nothing is zeroed or written twice.
template <class T>
class MeanBackward : Layout<Real<T>> {
  using R = Real<T>;
  using P = Packet<R>;
  using Base = Layout<R>;
  using Base::across, Base::channels, Base::columns, Base::down, Base::room, Base::rows,
      Base::x_width, Base::y_width;

 public:
  explicit MeanBackward(const Problem& problem) : Base(problem) {
    over_row_ = rows.all_coverings();
    for (const Window& window : down) row_shares_.push_back(1 / static_cast<R>(window.divisor));
    if (this->method != Method::channels) return;
    over_column_ = columns.all_coverings();
    for (const Window& window : across)
      column_shares_.push_back(1 / static_cast<R>(window.divisor));
  }

  void operator()(const Call& call) {
    const T* dy = this->from.template open<const T>(call.input_tensor(1));
    T* dx = this->to.template open<T>(call.output_tensor(0));
    this->each_row(rows.size, [&](std::int64_t plane, std::int64_t row, R* buffer, bool follows) {
      const T* upstream = dy + plane * rows.windows * y_width;
      T* result = dx + (plane * rows.size + row) * x_width;
      if (follows && over_row_[row] == over_row_[row - 1]) {
        return copy_bytes(result, result - x_width, x_width * sizeof(T));
      }
      if (this->method == Method::channels) return fold_channels(result, upstream, over_row_[row]);
      spread(result, upstream, over_row_[row], buffer);
    });
    this->to.close(call.output_tensor(0));
  }

 private:
  [[gnu::flatten]] void spread(T* dx, const T* dy, Range over, R* spaced_out) const {
    if (this->method == Method::runs && y_width == 1 && across[0].count == x_width) {
      R share = 0;
      for (std::int64_t i = over.first; i < over.end; ++i)
        share += static_cast<R>(dy[i]) * row_shares_[i];
      return rows_into<Sum>(
          dx, x_width, [](const auto&) {},
          [all = share / this->divisors[0] - P{}](P, std::int64_t) { return all; });
    }
    // A place's windows start up to `kernel - 1` before it. The gaps between starts stay 0.
    R* const starts =
        spaced_out + (this->method == Method::sliding ? columns.kernel - 1 : 0) * channels;
    const bool in_place = this->method == Method::sliding && columns.stride == 1;
    R* const shares = in_place ? starts : spaced_out + room;
    rows_into<Sum>(
        shares, y_width,
        [&](const auto& use) {
          for (std::int64_t i = over.first; i < over.end; ++i)
            use(dy + i * y_width, row_shares_[i]);
        },
        [counts = this->divisors.data()](P sum, std::int64_t i) { return sum / load(counts + i); });
    if (this->method == Method::sliding) {
      if (!in_place) {
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < y_width; ++i) starts[this->places[i]] = shares[i];
      }
      return rows_into<Sum>(
          dx, x_width,
          spaced<R>(spaced_out + columns.padding * channels, columns.kernel, channels));
    }
    // Windows are in order, so only the start of one can have been written already.
    std::int64_t written = 0;
    for (std::int64_t i = 0; i < y_width; ++i) {
      const std::int64_t end = across[i].first + across[i].count;
      const R share = shares[i];
      for (std::int64_t k = across[i].first; k < written; ++k) starts[k] += share;
      for (std::int64_t k = std::max(written, across[i].first); k < end; k += lanes<R>) {
        store_first(starts + k, share - P{}, std::min<std::int64_t>(lanes<R>, end - k));
      }
      written = end;
    }
    fold::round_into(dx, starts, x_width);
  }

  [[gnu::flatten]] void fold_channels(T* dx, const T* dy, Range over) const {
    const std::int64_t width = channels;
    for (const Range beside : over_column_) {
      rows_into<Sum>(dx, width, [&](const auto& use) {
        for (std::int64_t i = over.first; i < over.end; ++i) {
          for (std::int64_t j = beside.first; j < beside.end; ++j) {
            use(dy + i * y_width + j * width, row_shares_[i] * column_shares_[j]);
          }
        }
      });
      dx += width;
    }
  }

  std::vector<Range> over_row_;
  std::vector<Range> over_column_;
  std::vector<R> row_shares_;
  std::vector<R> column_shares_;
};

/// `setup` keeps where in its plane each window's largest lies, as autograd does.
class MaxBackward : Layout<double> {
 public:
  using Winners = std::vector<std::int64_t>;

  explicit MaxBackward(const Problem& problem)
      : Layout(problem),
        dtype_(problem.dtype()),
        x_(problem.input(0), Packed::Use::read, threads, fastest()),
        wide_(size_of(dtype_) < sizeof(float) ? threads * rows.size * x_width : 0) {}

  Winners setup(const Call& call) {
    return with_float(dtype_,
                      [&]<class T>(T) { return find(x_.open<const T>(call.input_tensor(0))); });
  }

  void operator()(const Call& call, const Winners& winners) {
    with_float(dtype_, [&]<class T>(T) {
      const T* dy = from.open<const T>(call.input_tensor(1));
      T* dx = to.open<T>(call.output_tensor(0));
      parallel_for(planes, 1, threads, [&](std::int64_t begin, std::int64_t end, int thread) {
        const std::int64_t area = rows.size * x_width;
        for (std::int64_t plane = begin; plane < end; ++plane) {
          const std::int64_t first = plane * rows.windows * y_width;
          if constexpr (std::is_class_v<T>) {
            scatter(&wide_[thread * area], dy + first, &winners[first]);
            fold::round_into(dx + plane * area, &wide_[thread * area], area);
          } else {
            scatter(dx + plane * area, dy + first, &winners[first]);
          }
        }
      });
    });
    to.close(call.output_tensor(0));
  }

 private:
  template <class T>
  Winners find(const T* x) const {
    Winners winners;
    winners.reserve(planes * rows.windows * y_width);
    for (std::int64_t plane = 0; plane < planes; ++plane, x += rows.size * x_width) {
      for (const Window& row : down) {
        for (const Window& column : across) {
          for (std::int64_t channel = 0; channel < channels; ++channel) {
            winners.push_back(winner(x, row.first * x_width + column.first * channels + channel,
                                     row.count, column.count));
          }
        }
      }
    }
    return winners;
  }

  template <class T>
  std::int64_t winner(const T* x, std::int64_t corner, std::int64_t height,
                      std::int64_t width) const {
    std::int64_t best = corner;
    auto largest = static_cast<Real<T>>(x[corner]);
    for (std::int64_t i = 0; i < height; ++i) {
      for (std::int64_t j = 0; j < width; ++j) {
        const std::int64_t place =
            corner + i * rows.dilation * x_width + j * columns.dilation * channels;
        const auto value = static_cast<Real<T>>(x[place]);
        best += (place - best) *
                (int{value > largest} | int{std::isnan(value)});  // No branch to mispredict.
        largest = static_cast<Real<T>>(x[best]);
      }
    }
    return best;
  }

  /// Zeroes just ahead of the windows, so that the sums land in the cache.
  template <class T>
  void scatter(Real<T>* dx, const T* dy, const std::int64_t* winners) const {
    const std::int64_t batch = 1 + 512 / y_width;
    std::int64_t zeroed = 0;
    for (std::int64_t row = 0; row < rows.windows; row += batch) {
      const std::int64_t end = std::min(row + batch, rows.windows);
      const std::int64_t reach = (end - 1) * rows.stride - rows.padding + rows.extent();
      const std::int64_t needed =
          (end == rows.windows ? rows.size : std::min(reach, rows.size)) * x_width;
      std::fill(dx + zeroed, dx + needed, Real<T>{});
      zeroed = needed;
#pragma GCC unroll 4
      for (std::int64_t i = row * y_width; i < end * y_width; ++i) {
        dx[winners[i]] += static_cast<Real<T>>(dy[i]);
      }
    }
  }

  DType dtype_;
  Packed x_;
  std::vector<float> wide_;
};

template <class Op>
AnyKernel forward(const Problem& problem) {
  return with_float(problem.dtype(),
                    [&]<class T>(T) { return any_kernel<Forward<T, Op>>(problem); });
}

AnyKernel mean_backward(const Problem& problem) {
  return with_float(problem.dtype(),
                    [&]<class T>(T) { return any_kernel<MeanBackward<T>>(problem); });
}

}  // namespace

void add_pool(Backend& backend) {
  for (const char* op : {"max_pool1d", "max_pool2d"}) {
    backend.add(op, cpu, floats, forward<fold::Largest>);
    backend.add(
        op, cpu, floats, [](const Problem& problem) { return MaxBackward(problem); },
        Pass::backward);
  }
  for (const char* op : {"avg_pool1d", "avg_pool2d", "adaptive_avg_pool2d"}) {
    backend.add(op, cpu, floats, forward<Sum>);
    backend.add(op, cpu, floats, mean_backward, Pass::backward);
  }
}

}  // namespace opbench::eigen
