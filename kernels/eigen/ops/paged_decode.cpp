// paged_attention for few queries, where reading the cache is the work. Each thread takes an equal
// stretch of all the sequences' tokens, with every head, and keeps a running softmax. A sequence
// that several threads share is merged afterwards.
#include "kernels/eigen/ops/paged_attention.hpp"
#include "kernels/eigen/ops/paged_decode_tiles.hpp"

namespace opbench::eigen {
namespace decode {
namespace {

using blocked::parts_of;
using reducer::Peak;
using enum PagedShape::Input;

constexpr std::int64_t most_rows = 16;  // More repay packing the keys.
constexpr int tallest_tile = 4;

/// A softmax over part of a sequence. Each tile has a packet of peaks and one of totals, whose lane
/// i belongs to row i % rows.
struct Running {
  GemmBuffer<float> sums;
  GemmBuffer<float> peaks;
  GemmBuffer<float> totals;
  std::int64_t sequence = -1;  ///< If it is left to be merged.
};

template <class T>
class Decoder {
 public:
  explicit Decoder(const Problem& problem)
      : shape_(problem),
        queries_(problem.input(query), shape_),
        outputs_(problem.output(0), shape_),
        rows_(shape_.rows() > 2 ? tallest_tile : static_cast<int>(shape_.rows())),
        passes_(parts_of(shape_.rows(), rows_)),
        tiles_(shape_.heads * passes_),
        panel_stride_(passes_ * rows_ * panel),
        floats_(tiles_ * rows_ * shape_.width) {
    const auto running = [&] {
      return Running{GemmBuffer<float>(floats_), GemmBuffer<float>(tiles_ * step),
                     GemmBuffer<float>(tiles_ * step)};
    };
    for (int thread = paged_threads(problem, shape_); thread > 0; --thread) {
      workspaces_.push_back({GemmBuffer<float>(floats_), GemmBuffer<float>(tiles_ * rows_ * chunk),
                             std::vector<const char*>(chunk * shape_.heads), running(), running()});
      std::fill_n(workspaces_.back().queries.data(), floats_, 0.0F);  // Spare rows stay so.
    }
  }

  void operator()(const Call& call) {
    const PageTable pages(call);
    std::int64_t chunks = 0;
    for (std::int64_t i = 0; i < shape_.sequences; ++i) chunks += parts_of(pages.length(i), chunk);
    for (Workspace& work : workspaces_) work.begun.sequence = work.continued.sequence = -1;
    parallel_for(chunks, 1, static_cast<int>(workspaces_.size()),
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   take_stretch(call, begin, end, workspaces_[thread]);
                 });
    for (Workspace& work : workspaces_) {
      if (work.begun.sequence < 0) continue;
      for (Workspace& other : workspaces_) {
        if (other.continued.sequence == work.begun.sequence) merge(work.begun, other.continued);
      }
      finish(call, work.begun.sequence, work.begun);
    }
  }

 private:
  struct Workspace {
    GemmBuffer<float> queries;
    GemmBuffer<float> weights;
    std::vector<const char*> pieces;
    Running continued;  ///< Of a sequence that an earlier thread began.
    Running begun;
  };

  using Tokens = std::array<const T*, chunk>;

  std::int64_t head_start(std::int64_t head) const { return head * (floats_ / shape_.heads); }
  std::int64_t tile_start(std::int64_t tile) const {
    return head_start(tile / passes_) + tile % passes_ * rows_ * panel;
  }
  blocked::Block<float> block_of(const GemmBuffer<float>& buffer, std::int64_t head) const {
    return {buffer.data() + head_start(head), panel, panel, panel_stride_};
  }

  /// [begin, end) counts chunks through all the sequences.
  void take_stretch(const Call& call, std::int64_t begin, std::int64_t end, Workspace& work) const {
    const PageTable pages(call);
    for (std::int64_t sequence = 0; end > 0; ++sequence) {
      const std::int64_t chunks = parts_of(pages.length(sequence), chunk);
      if (begin < chunks) {
        Running& running = begin > 0 ? work.continued : work.begun;
        start(call, sequence, work, running);
        const auto walk = rows_ == 1   ? &Decoder::attend<1>
                          : rows_ == 2 ? &Decoder::attend<2>
                                       : &Decoder::attend<tallest_tile>;
        (this->*walk)(call, sequence, std::max<std::int64_t>(begin, 0) * chunk,
                      std::min(end, chunks) * chunk, work, running);
        if (begin > 0 || end < chunks) {
          running.sequence = sequence;
        } else {
          finish(call, sequence, running);
        }
      }
      begin -= chunks;
      end -= chunks;
    }
  }

  void start(const Call& call, std::int64_t sequence, Workspace& work, Running& running) const {
    for (std::int64_t head = 0; head < shape_.heads; ++head) {
      blocked::gather(shape_.rows(), shape_.width,
                      queries_.of(call.input_tensor(query), sequence, head),
                      block_of(work.queries, head));
    }
    reorder<T, false>(std::span(work.queries.data(), floats_));
    std::fill_n(running.sums.data(), floats_, 0.0F);
    std::fill_n(running.peaks.data(), tiles_ * step, std::numeric_limits<float>::lowest());
    std::fill_n(running.totals.data(), tiles_ * step, 0.0F);
  }

  /// A chunk that passes the sequence's end repeats its last token, and so reads no junk.
  [[gnu::noinline]] Tokens locate(const Tensor& cache, const PageTable& pages,
                                  std::int64_t sequence, std::int64_t first) const {
    const std::int64_t count = std::min<std::int64_t>(chunk, pages.length(sequence) - first);
    const T* const data = cache.data<const T>();
    std::int64_t entry = first / shape_.page_size;
    std::int64_t slot = first % shape_.page_size;
    Tokens tokens;
    for (std::int64_t k = 0; k < count; ++k) {
      tokens[k] =
          data + pages.page(sequence, entry) * cache.strides()[0] + slot * cache.strides()[1];
      if (++slot < shape_.page_size) continue;
      slot = 0;
      ++entry;
    }
    std::fill(tokens.begin() + count, tokens.end(), tokens[count - 1]);
    return tokens;
  }

  [[gnu::noinline]] Lookahead look_at(const Tensor& cache, const Tokens& tokens,
                                      Workspace& work) const {
    const std::int64_t head_stride = cache.strides()[2];
    const std::int64_t joined = head_stride == shape_.width ? shape_.heads : 1;
    auto piece = work.pieces.begin();
    for (std::int64_t head = 0; head < shape_.heads; head += joined) {
      for (const T* token : tokens) {
        *piece++ = reinterpret_cast<const char*>(token + head * head_stride);
      }
    }
    return {{work.pieces.begin(), piece}, joined * shape_.width * std::int64_t{sizeof(T)}, passes_};
  }

  template <int rows>
  void attend(const Call& call, std::int64_t sequence, std::int64_t begin, std::int64_t end,
              Workspace& work, Running& running) const {
    const PageTable pages(call);
    const Tensor k = call.input_tensor(key);
    const Tensor v = call.input_tensor(value);
    const std::int64_t length = pages.length(sequence);
    const auto each_tile = [&](const Tensor& cache, const Tokens& tokens, const auto& visit) {
      HeadChunk<T> head{tokens.data(), 0, shape_.width, panel_stride_};
      float* weights = work.weights.data();
      for (std::int64_t top = 0; top < floats_; top += passes_ * rows * shape_.width) {
        for (std::int64_t pass = 0; pass < passes_; ++pass, weights += rows * chunk) {
          visit(head, top + pass * rows * panel, weights);
        }
        head.start += cache.strides()[2];
      }
    };
    Tokens keys = locate(k, pages, sequence, begin);
    for (std::int64_t first = begin; first < end; first += chunk) {
      const Tokens values = locate(v, pages, sequence, first);
      Lookahead ahead = look_at(v, values, work);
      std::int64_t tile = 0;
      each_tile(k, keys, [&](const HeadChunk<T>& head, std::int64_t place, float* weights) {
        score_keys<rows>(head, work.queries.data() + place, static_cast<float>(shape_.scale), ahead,
                         weights);
        if (first + chunk + shape_.queries > length + 1) hide(tile, length, first, weights);
        weigh<rows>(tile++, weights, running);
      });
      if (first + chunk < end) keys = locate(k, pages, sequence, first + chunk);
      ahead = look_at(k, keys, work);
      each_tile(v, values, [&](const HeadChunk<T>& head, std::int64_t place, float* weights) {
        add_values<rows>(head, weights, ahead, running.sums.data() + place);
      });
    }
  }

  [[gnu::noinline]] void hide(std::int64_t tile, std::int64_t length, std::int64_t first,
                              float* scores) const {
    for (int i = 0; i < rows_; ++i) {
      const std::int64_t seen = shape_.seen(length, tile % passes_ * rows_ + i) - first;
      for (std::int64_t k = std::max<std::int64_t>(seen, 0); k < chunk; ++k) {
        scores[k * rows_ + i] = -infinity<Floats>;
      }
    }
  }

  /// Turns a tile's scores into weights.
  template <int rows>
  void weigh(std::int64_t tile, float* scores, Running& running) const {
    const Floats old = load(running.peaks.data() + tile * step);
    Floats peak = old;
    for (int j = 0; j < rows * chunk; j += step) peak = Peak::of(peak, load(scores + j));
    if (any(peak > old)) raise(running, tile, across_keys<Peak, rows>(peak));
    peak = load(running.peaks.data() + tile * step);
    Floats total{};
#pragma GCC unroll 2
    for (int j = 0; j < rows * chunk; j += step) {
      const Floats weight = weight_of(load(scores + j) - peak);
      store(scores + j, weight);
      total += weight;
    }
    float* const totals = running.totals.data() + tile * step;
    store(totals, load(totals) + total);
  }

  /// Multiplies row i of a tile's sums by lane i.
  [[gnu::noinline]] void scale_rows(Running& running, std::int64_t tile, Floats factors) const {
    float* sums = running.sums.data() + tile_start(tile);
    for (std::int64_t d = 0; d < shape_.width; d += panel, sums += panel_stride_) {
      for (int j = 0; j < 2 * rows_; ++j) {
        store(sums + j * step, load(sums + j * step) * factors[j / 2]);
      }
    }
  }

  /// Restates a tile for peaks that are no lower than its own.
  [[gnu::noinline]] void raise(Running& running, std::int64_t tile, Floats peak) const {
    float* const peaks = running.peaks.data() + tile * step;
    float* const totals = running.totals.data() + tile * step;
    const Floats factors = weight_of(load(peaks) - peak);
    store(peaks, peak);
    store(totals, load(totals) * factors);
    scale_rows(running, tile, factors);
  }

  void merge(Running& into, Running& from) const {
    for (std::int64_t tile = 0; tile < tiles_; ++tile) {
      const Floats peak =
          Peak::of(load(into.peaks.data() + tile * step), load(from.peaks.data() + tile * step));
      raise(into, tile, peak);
      raise(from, tile, peak);
    }
    const auto add = [](float* to, const float* terms, std::int64_t count) {
      for (std::int64_t j = 0; j < count; j += step) store(to + j, load(to + j) + load(terms + j));
    };
    add(into.totals.data(), from.totals.data(), tiles_ * step);
    add(into.sums.data(), from.sums.data(), floats_);
  }

  [[gnu::noinline]] void finish(const Call& call, std::int64_t sequence, Running& running) const {
    for (std::int64_t tile = 0; tile < tiles_; ++tile) {
      Floats totals{};
      for (int i = 0; i < step; ++i) totals[i % rows_] += running.totals.data()[tile * step + i];
      scale_rows(running, tile, totals == 0 ? Floats{} : 1 / totals);
    }
    reorder<T, true>(std::span(running.sums.data(), floats_));
    for (std::int64_t head = 0; head < shape_.heads; ++head) {
      blocked::scatter(shape_.rows(), shape_.width, block_of(running.sums, head),
                       outputs_.of(call.output_tensor(0), sequence, head));
    }
  }

  PagedShape shape_;
  QueryRows queries_;
  QueryRows outputs_;
  int rows_;             // In a tile.
  std::int64_t passes_;  // The tiles of one key head.
  std::int64_t tiles_;
  std::int64_t panel_stride_;
  std::int64_t floats_;  // In the queries, or the sums, of all the tiles.
  std::vector<Workspace> workspaces_;
};

}  // namespace
}  // namespace decode

AnyKernel paged_decode(const Problem& problem) {
  const PagedShape shape(problem);
  if (shape.rows() > decode::most_rows || shape.width % decode::panel != 0 ||
      problem.input(PagedShape::key).strides()[3] != 1 ||
      problem.input(PagedShape::value).strides()[3] != 1) {
    return {};
  }
  AnyKernel kernel;
  blocked::with_storage<float>(
      problem.dtype(), [&]<class T>(T) { kernel = any_kernel<decode::Decoder<T>>(problem); });
  return kernel;
}

}  // namespace opbench::eigen
