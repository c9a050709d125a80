// paged_attention with a running softmax. A block takes a few rows of queries that share a key
// head; where that leaves the GPU idle, several blocks share their keys and a second kernel merges.
#include "kernels/common/paged_shape.hpp"
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

using moving::Packed;

constexpr int tile_rows = 4;
constexpr int tile_keys = 128;
constexpr float lowest = std::numeric_limits<float>::lowest();
constexpr float hidden = -std::numeric_limits<float>::infinity();

/// A number for each row of a tile.
struct Column {
  float of[tile_rows];
};

struct Peaks {
  __device__ Column operator()(Column a, const Column& b) const {
#pragma unroll
    for (int i = 0; i < tile_rows; ++i) a.of[i] = b.of[i] > a.of[i] ? b.of[i] : a.of[i];
    return a;
  }
};

struct Totals {
  __device__ Column operator()(Column a, const Column& b) const {
#pragma unroll
    for (int i = 0; i < tile_rows; ++i) a.of[i] += b.of[i];
    return a;
  }
};

/// A softmax over some of the keys, for each row of the output and each split of the keys.
struct Parts {
  float* sums;  ///< [row, split, feature]
  float* peaks;
  float* totals;
  std::int64_t splits;
};

template <class T>
struct Cache {
  explicit Cache(const Tensor& tensor)
      : data(moving::start_of<const T>(tensor)),
        page(tensor.strides()[0]),
        slot(tensor.strides()[1]),
        head(tensor.strides()[2]),
        feature(tensor.strides()[3]) {}

  const T* data;
  std::int64_t page;
  std::int64_t slot;
  std::int64_t head;
  std::int64_t feature;
};

template <class T>
struct Attend {
  static constexpr int threads = tile_keys;

  PagedShape shape;
  PageTable pages;
  const T* queries;
  Cache<T> keys;
  Cache<T> values;
  Parts parts;

  /// A tile that passes the last row repeats it.
  struct Tile {
    std::int64_t sequence;
    std::int64_t head;
    std::int64_t split;
    int rows;
    std::int64_t place[tile_rows];  ///< Among the query's rows.
    std::int64_t seen[tile_rows];
  };

  __device__ Tile tile_of(std::int64_t index) const {
    const std::int64_t tiles = divide_up(shape.rows(), tile_rows);
    const std::int64_t top = index / parts.splits % tiles * tile_rows;
    const std::int64_t head = index / parts.splits / tiles;
    const std::int64_t left = shape.rows() - top;
    Tile tile{head / shape.heads,
              head % shape.heads,
              index % parts.splits,
              static_cast<int>(left < tile_rows ? left : tile_rows),
              {},
              {}};
#pragma unroll
    for (int i = 0; i < tile_rows; ++i) {
      const std::int64_t row = top + (i < tile.rows ? i : tile.rows - 1);
      const std::int64_t token = tile.sequence * shape.queries + row / shape.group;
      tile.place[i] = (token * shape.heads + tile.head) * shape.group + row % shape.group;
      tile.seen[i] = shape.seen(pages.length(tile.sequence), row);
    }
    return tile;
  }

  __device__ const T* find(const Cache<T>& cache, const Tile& tile, std::int64_t token) const {
    return cache.data + pages.page(tile.sequence, token / shape.page_size) * cache.page +
           token % shape.page_size * cache.slot + tile.head * cache.head;
  }

  template <int count>
  __device__ Column dots(const Tile& tile, const T* key) const {
    Column sums{};
    for (std::int64_t d = 0; d < shape.width; d += count) {
      const Pack<T, count> k = load_pack<count>(key + d * keys.feature);
#pragma unroll
      for (int i = 0; i < tile_rows; ++i) {
        if (i >= tile.rows) break;
        const Pack<T, count> q = load_pack<count>(queries + tile.place[i] * shape.width + d);
#pragma unroll
        for (int j = 0; j < count; ++j) sums.of[i] += wide(q.values[j]) * wide(k.values[j]);
      }
    }
    return sums;
  }

  __device__ Column scores_of(const Tile& tile, std::int64_t token) const {
    Column scores{};
    if (token < tile.seen[tile_rows - 1]) {
      const T* key = find(keys, tile, token);
      const bool packs = keys.feature == 1 && shape.width % lanes<T> == 0 && aligned(key);
      scores = packs ? dots<lanes<T>>(tile, key) : dots<1>(tile, key);
    }
#pragma unroll
    for (int i = 0; i < tile_rows; ++i) {
      scores.of[i] = token < tile.seen[i] ? scores.of[i] * static_cast<float>(shape.scale) : hidden;
    }
    return scores;
  }

  __device__ float& sum_at(const Tile& tile, int row, std::int64_t feature) const {
    return parts.sums[(tile.place[row] * parts.splits + tile.split) * shape.width + feature];
  }

  __device__ void operator()(const Block& block) const {
    const Tile tile = tile_of(block.index());
    const std::int64_t reach = tile.seen[tile_rows - 1];
    Column* const weights = shared<std::array<Column, threads>>().data();
    const T** const rows = shared<std::array<const T*, threads>>().data();
    Column peak{{lowest, lowest, lowest, lowest}};
    Column total{};
    // A thread keeps to its own features, so its sums need no barrier.
    block.each_unsynced([&](int thread) {
      for (std::int64_t d = thread; d < shape.width; d += threads) {
#pragma unroll
        for (int i = 0; i < tile_rows; ++i) sum_at(tile, i, d) = 0;
      }
    });
    for (std::int64_t first = tile.split * threads; first < reach;
         first += parts.splits * threads) {
      const Column old = peak;
      peak = Peaks()(old, block.total(Peaks(), [&](int thread) {
        if (first + thread < reach) rows[thread] = find(values, tile, first + thread);
        return weights[thread] = scores_of(tile, first + thread);
      }));
      const Column added = block.total(Totals(), [&](int thread) {
#pragma unroll
        for (int i = 0; i < tile_rows; ++i) {
          weights[thread].of[i] = std::exp(weights[thread].of[i] - peak.of[i]);
        }
        return weights[thread];
      });
      Column kept{};
#pragma unroll
      for (int i = 0; i < tile_rows; ++i) {
        kept.of[i] = std::exp(old.of[i] - peak.of[i]);
        total.of[i] = total.of[i] * kept.of[i] + added.of[i];
      }
      const int count = static_cast<int>(reach - first < threads ? reach - first : threads);
      block.each([&](int thread) {
        for (std::int64_t d = thread; d < shape.width; d += threads) {
          Column sums{};
          for (int k = 0; k < count; ++k) {
            const float value = wide(rows[k][d * values.feature]);
#pragma unroll
            for (int i = 0; i < tile_rows; ++i) sums.of[i] += weights[k].of[i] * value;
          }
#pragma unroll
          for (int i = 0; i < tile_rows; ++i) {
            if (i < tile.rows) sum_at(tile, i, d) = sum_at(tile, i, d) * kept.of[i] + sums.of[i];
          }
        }
      });
    }
    block.each_unsynced([&](int thread) {
#pragma unroll
      for (int i = 0; i < tile_rows; ++i) {
        if (thread != i || i >= tile.rows) continue;
        parts.peaks[tile.place[i] * parts.splits + tile.split] = peak.of[i];
        parts.totals[tile.place[i] * parts.splits + tile.split] = total.of[i];
      }
    });
  }
};

template <class T>
struct Merge {
  Parts parts;
  Divider width;
  T* y;

  __device__ void operator()(std::int64_t index) const {
    const auto [row, feature] = width.divide(index);
    const std::int64_t first = row * parts.splits;
    float peak = lowest;
    for (std::int64_t i = first; i < first + parts.splits; ++i) {
      peak = parts.peaks[i] > peak ? parts.peaks[i] : peak;
    }
    float sum = 0;
    float total = 0;
    for (std::int64_t i = first; i < first + parts.splits; ++i) {
      const float share = std::exp(parts.peaks[i] - peak);
      sum += share * parts.sums[i * width.size() + feature];
      total += share * parts.totals[i];
    }
    y[index] = narrow<T>(total == 0 ? 0 : sum / total);
  }
};

template <class T>
Runner paged_attention(const Problem& problem) {
  const PagedShape shape(problem);
  const std::int64_t elements = problem.output(0).elements();
  if (elements == 0) return [](const Call&) {};
  const std::int64_t tiles = shape.sequences * shape.heads * divide_up(shape.rows(), tile_rows);
  // Few in the host build, so that a block there takes several tiles of keys too.
  const std::int64_t wanted = device == Device::cuda ? 8 * multiprocessors() : 8;
  const std::int64_t splits =
      std::min(divide_up(wanted, tiles), divide_up(shape.capacity, tile_keys));
  const std::int64_t count = elements / shape.width * splits;
  return [=, staged = Packed(problem.input(PagedShape::query), Packed::Use::read),
          memory = Workspace<float>(count * (shape.width + 2))](const Call& call) {
    const Parts parts{memory.data() + 2 * count, memory.data(), memory.data() + count, splits};
    const void* const q = staged.open(call, call.input_tensor(PagedShape::query));
    launch(call, tiles * splits,
           Attend<T>{shape, PageTable(call), static_cast<const T*>(q),
                     Cache<T>(call.input_tensor(PagedShape::key)),
                     Cache<T>(call.input_tensor(PagedShape::value)), parts});
    launch_each(call, elements, Merge<T>{parts, Divider(shape.width), call.output<T>(0).data()});
  };
}

}  // namespace

void add_paged_attention(Backend& backend) {
  backend.add("paged_attention", device, f16, &paged_attention<Half>);
  backend.add("paged_attention", device, bf16, &paged_attention<BFloat16>);
  backend.add("paged_attention", device, f32, &paged_attention<float>);
}

}  // namespace opbench::gpu
