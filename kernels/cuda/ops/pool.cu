// Pooling. A thread writes one element, or 16 bytes of innermost channels. Windows come from small
// tables, which spare it the divisions.
#include "kernels/common/windows.hpp"
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu::moving {
namespace {

using windows::Pooling, windows::Range, windows::Window;
using Use = Packed::Use;

struct Place {
  std::int64_t plane, row, column, channel;
};

/// A packed tensor, in packs of `per_pack` channels.
struct Grid {
  Grid(std::int64_t height, std::int64_t width, std::int64_t channels, int per_pack)
      : rows(height), columns(width), packs(channels / per_pack), pack_size(per_pack) {}

  __device__ Place place_of(std::int64_t pack) const {
    const auto pixel = packs.divide(pack);
    const auto line = columns.divide(pixel.quotient);
    const auto plane = rows.divide(line.quotient);
    return {plane.quotient, plane.remainder, line.remainder, pixel.remainder * pack_size};
  }
  /// In elements, for the plane and channel of `place`.
  __device__ std::int64_t offset(const Place& place, std::int64_t row, std::int64_t column) const {
    return ((place.plane * rows.size() + row) * columns.size() + column) * packs.size() *
               pack_size +
           place.channel;
  }
  std::int64_t packs_in(std::int64_t planes) const {
    return planes * rows.size() * columns.size() * packs.size();
  }

  Divider rows;
  Divider columns;
  Divider packs;
  int pack_size;
};

struct Geometry {
  Grid x;
  Grid y;
  const Window* down;
  const Window* across;
  const Range* over_row;
  const Range* over_column;
  std::int64_t row_dilation;
  std::int64_t column_dilation;
  bool max;
};

/// Owns the tables.
class Tables : public Pooling {
 public:
  explicit Tables(const Problem& problem)
      : Pooling(problem), down_(rows.all_windows()), across_(columns.all_windows()) {
    if (problem.pass() != Pass::backward) return;
    over_row_ = Workspace<Range>(rows.all_coverings());
    over_column_ = Workspace<Range>(columns.all_coverings());
  }

  Geometry geometry(int per_pack) const {
    return {{rows.size, columns.size, channels, per_pack},
            {rows.windows, columns.windows, channels, per_pack},
            down_.data(),
            across_.data(),
            over_row_.data(),
            over_column_.data(),
            rows.dilation,
            columns.dilation,
            max};
  }

 private:
  Workspace<Window> down_;
  Workspace<Window> across_;
  Workspace<Range> over_row_;
  Workspace<Range> over_column_;
};

/// Writes `y`, or else where in `x` each largest lies.
template <class T, int Lanes>
struct PoolWindow {
  Geometry g;
  const T* x;
  T* y;
  std::int64_t* winners;

  __device__ void operator()(std::int64_t i) const {
    const Place place = g.y.place_of(i);
    const Window down = g.down[place.row];
    const Window across = g.across[place.column];
    const std::int64_t step = g.column_dilation * g.x.packs.size() * Lanes;
    [[maybe_unused]] std::int64_t winner = g.x.offset(place, down.first, across.first);
    Wide<T> held[Lanes];
#pragma unroll
    for (Wide<T>& value : held) value = g.max ? -std::numeric_limits<Wide<T>>::infinity() : 0;
#pragma unroll 1
    for (std::int64_t h = 0; h < down.count; ++h) {
      std::int64_t at = g.x.offset(place, down.first + h * g.row_dilation, across.first);
#pragma unroll 2
      for (std::int64_t w = 0; w < across.count; ++w, at += step) {
        const Pack<T, Lanes> values = load_pack<Lanes>(x + at);
#pragma unroll
        for (int lane = 0; lane < Lanes; ++lane) {
          const Wide<T> value = wide(values[lane]);
          const bool wins = value > held[lane] || std::isnan(value);
          held[lane] = !g.max ? held[lane] + value : wins ? value : held[lane];
          if (Lanes == 1 && wins) winner = at;
        }
      }
    }
    if (Lanes == 1 && winners != nullptr) {
      winners[i] = winner;
      return;
    }
    const auto divisor = static_cast<Wide<T>>(down.divisor * across.divisor);
    Pack<T, Lanes> result;
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane)
      result[lane] = narrow<T>(g.max ? held[lane] : held[lane] / divisor);
    store_pack(y + i * Lanes, result);
  }
};

/// A warp for each mean, where a window's rows are long runs in memory.
template <class T>
struct MeanOfRuns {
  static constexpr int threads = 256;
  Geometry g;
  const T* x;
  T* y;
  std::int64_t count;

  __device__ void operator()(const Block& block) const {
    const std::int64_t first = block.index() * (threads / warp_size);
    PerThread<Wide<T>> sums;
    block.each_unsynced([&](int thread) {
      Wide<T> sum = 0;
      if (const std::int64_t i = first + thread / warp_size; i < count) {
        const Place place = g.y.place_of(i);
        const Window down = g.down[place.row];
        const Window across = g.across[place.column];
        for (std::int64_t h = 0; h < down.count; ++h) {
          const T* run = x + g.x.offset(place, down.first + h, across.first);
          for (std::int64_t w = thread % warp_size; w < across.count; w += warp_size)
            sum += wide(run[w]);
        }
      }
      sums[thread] = sum;
    });
    block.reduce(sums, Plus(), warp_size);
    block.each_unsynced([&](int thread) {
      const std::int64_t i = first + thread / warp_size;
      if (i >= count || thread % warp_size != 0) return;
      const Place place = g.y.place_of(i);
      y[i] = narrow<T>(sums[thread] / static_cast<Wide<T>>(g.down[place.row].divisor *
                                                           g.across[place.column].divisor));
    });
  }
};

/// Each place sums its share of the windows that cover it, so there is no zeroing and no atomic.
template <class T, int Lanes>
struct PoolGradient {
  Geometry g;
  const T* dy;
  const std::int64_t* winners;
  T* dx;

  __device__ void operator()(std::int64_t i) const {
    const Place place = g.x.place_of(i);
    const Range down = g.over_row[place.row];
    const Range across = g.over_column[place.column];
    Wide<T> sums[Lanes]{};
#pragma unroll 1
    for (std::int64_t h = down.first; h < down.end; ++h) {
#pragma unroll 1
      for (std::int64_t w = across.first; w < across.end; ++w) {
        const std::int64_t at = g.y.offset(place, h, w);
        const Pack<T, Lanes> values = load_pack<Lanes>(dy + at);
        if (g.max) {
          const auto places = load_pack<Lanes>(winners + at);
#pragma unroll
          for (int lane = 0; lane < Lanes; ++lane) {
            if (places[lane] == i * Lanes + lane) sums[lane] += wide(values[lane]);
          }
        } else {
          const Wide<T> share = 1 / static_cast<Wide<T>>(g.down[h].divisor * g.across[w].divisor);
#pragma unroll
          for (int lane = 0; lane < Lanes; ++lane) sums[lane] += wide(values[lane]) * share;
        }
      }
    }
    Pack<T, Lanes> result;
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) result[lane] = narrow<T>(sums[lane]);
    store_pack(dx + i * Lanes, result);
  }
};

template <class T, int Lanes>
void pool_windows(const Call& call, const Tables& tables, const void* x, void* y,
                  std::int64_t* winners) {
  const Geometry g = tables.geometry(Lanes);
  launch_each(call, g.y.packs_in(tables.planes),
              PoolWindow<T, Lanes>{g, static_cast<const T*>(x), static_cast<T*>(y), winners});
}

template <class T>
void pool(const Call& call, const Tables& tables, const void* x, void* y) {
  if (tables.channels % lanes<T> == 0)
    return pool_windows<T, lanes<T>>(call, tables, x, y, nullptr);
  if (tables.max || tables.channels > 1 || tables.columns.window(0).count < 16) {
    return pool_windows<T, 1>(call, tables, x, y, nullptr);
  }
  const Geometry g = tables.geometry(1);
  const std::int64_t count = g.y.packs_in(tables.planes);
  launch(call, divide_up(count * warp_size, MeanOfRuns<T>::threads),
         MeanOfRuns<T>{g, static_cast<const T*>(x), static_cast<T*>(y), count});
}

template <class T, int Lanes>
void spread(const Call& call, const Tables& tables, const void* dy, const std::int64_t* winners,
            void* dx) {
  const Geometry g = tables.geometry(Lanes);
  launch_each(call, g.x.packs_in(tables.planes),
              PoolGradient<T, Lanes>{g, static_cast<const T*>(dy), winners, static_cast<T*>(dx)});
}

Runner pool_forward(const Problem& problem) {
  const Tables tables(problem);
  const Packed x(problem.input(0), Use::read, tables.fastest());
  const Packed y(problem.output(0), Use::write, tables.fastest());
  const auto run = with_float(problem.dtype(), []<class T>(T) { return &pool<T>; });
  return [=](const Call& call) {
    run(call, tables, x.open(call, call.input_tensor(0)), y.open(call, call.output_tensor(0)));
    y.close(call, call.output_tensor(0));
  };
}

WithIndices pool_backward(const Problem& problem) {
  const Tables tables(problem);
  const Packed x(problem.input(0), Use::read, tables.fastest());
  const Packed dy(problem.upstream(), Use::read, tables.fastest());
  const Packed dx(problem.output(0), Use::write, tables.fastest());
  const auto find = with_float(problem.dtype(), []<class T>(T) { return &pool_windows<T, 1>; });
  const auto run = with_float(problem.dtype(), [&]<class T>(T) {
    return tables.channels % lanes<T> == 0 ? &spread<T, lanes<T>> : &spread<T, 1>;
  });
  return {tables.max ? problem.upstream().elements() : 0,
          [=](const Call& call, std::int64_t* winners) {
            find(call, tables, x.open(call, call.input_tensor(0)), nullptr, winners);
          },
          [=](const Call& call, const std::int64_t* winners) {
            run(call, tables, dy.open(call, call.input_tensor(1)), winners,
                dx.open(call, call.output_tensor(0)));
            dx.close(call, call.output_tensor(0));
          }};
}

}  // namespace
}  // namespace opbench::gpu::moving

namespace opbench::gpu {

void add_pool(Backend& backend) {
  for (const char* op :
       {"max_pool1d", "max_pool2d", "avg_pool1d", "avg_pool2d", "adaptive_avg_pool2d"}) {
    backend.add(op, device, floats, moving::pool_forward);
    backend.add(op, device, floats, moving::pool_backward, Pass::backward);
  }
}

}  // namespace opbench::gpu
