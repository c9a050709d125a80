// Attention that cuDNN does not take: batched products by cuBLAS round one softmax kernel, on as
// many heads at a time as fit a bounded workspace. The backward pass works the weights out again.
#include <cmath>

#include "kernels/common/attention_shape.hpp"
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/gemm/cublas.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

using moving::Packed;

/// Small in the host build, so that its cases are cut into parts too.
constexpr std::int64_t most_scores = device == Device::cuda ? 1 << 26 : 1 << 13;

struct Greater {
  template <class W>
  __device__ W operator()(W a, W b) const {
    return b > a ? b : a;
  }
};

/// Turns rows of scores into weights and, if there is a `slopes`, the weights' gradient into the
/// scores'. A thread writes only what it alone reads, so the results may replace their sources.
template <class T>
struct Softmax {
  static constexpr int threads = 256;
  static constexpr int pack = lanes<Wide<T>>;
  using W = Wide<T>;
  using Values = Pack<W, pack>;

  W* scores;
  const W* slopes;
  T* weights;
  T* score_slopes;
  std::int64_t keys;
  std::int64_t stride;
  int width;  ///< The threads that share a row.
  bool causal;
  Divider queries;
  std::int64_t first_row;  ///< Among the rows of the whole query.
  std::int64_t rows;
  const void* mask;
  bool mask_is_bool;
  std::int64_t mask_step;
  Indexer<1> mask_rows;

  struct Row {
    std::int64_t number;
    std::int64_t start;
    std::int64_t seen;   ///< The keys that it sees.
    std::int64_t first;  ///< The thread's first key.
  };

  __device__ Row row_of(const Block& block, int thread) const {
    const std::int64_t index = block.index() * (threads / width) + thread / width;
    const std::int64_t reach = causal ? queries.divide(first_row + index).remainder + 1 : keys;
    return {index, index * stride, index >= rows ? 0 : (reach < keys ? reach : keys),
            thread % width * pack};
  }

  __device__ W masked(W score, std::int64_t offset) const {
    if (!mask_is_bool) return score + wide(static_cast<const T*>(mask)[offset]);
    return static_cast<const std::uint8_t*>(mask)[offset] != 0
               ? score
               : -std::numeric_limits<W>::infinity();
  }

  /// Also adds the mask to the scores.
  __device__ W peak_of(const Row& row) const {
    W peak = std::numeric_limits<W>::lowest();
    const std::int64_t offset = mask != nullptr ? mask_rows.offset(first_row + row.number) : 0;
    for (std::int64_t j = row.first; j < row.seen; j += width * pack) {
      Values values = load_pack<pack>(scores + row.start + j);
#pragma unroll
      for (int lane = 0; lane < pack; ++lane) {
        if (j + lane >= row.seen) continue;
        if (mask != nullptr) values[lane] = masked(values[lane], offset + (j + lane) * mask_step);
        peak = Greater()(peak, values[lane]);
      }
      if (mask != nullptr) store_pack(scores + row.start + j, values);
    }
    return peak;
  }

  /// Keys that are not seen read as `unseen`.
  __device__ static Values read(const W* from, const Row& row, std::int64_t j, W unseen) {
    Values values{};
    if (from != nullptr && j < row.seen) values = load_pack<pack>(from + row.start + j);
#pragma unroll
    for (int lane = 0; lane < pack; ++lane)
      values[lane] = j + lane < row.seen ? values[lane] : unseen;
    return values;
  }

  __device__ void operator()(const Block& block) const {
    constexpr W hidden = -std::numeric_limits<W>::infinity();
    PerThread<W> peak;
    PerThread<W> sum;
    PerThread<W> dot;
    block.each_unsynced([&](int thread) { peak[thread] = peak_of(row_of(block, thread)); });
    block.reduce(peak, Greater(), width);
    block.each_unsynced([&](int thread) {
      const Row row = row_of(block, thread);
      sum[thread] = dot[thread] = 0;
      for (std::int64_t j = row.first; j < row.seen; j += width * pack) {
        const Values score = read(scores, row, j, hidden);
        const Values slope = read(slopes, row, j, 0);
#pragma unroll
        for (int lane = 0; lane < pack; ++lane) {
          const W weight = std::exp(score[lane] - peak[thread]);
          sum[thread] += weight;
          dot[thread] += weight * slope[lane];
        }
      }
    });
    block.reduce(sum, Plus(), width);
    if (slopes != nullptr) block.reduce(dot, Plus(), width);
    block.each_unsynced([&](int thread) {
      const Row row = row_of(block, thread);
      const W inverse = sum[thread] == 0 ? 0 : 1 / sum[thread];
      for (std::int64_t j = row.first; row.number < rows && j < keys; j += width * pack) {
        const Values score = read(scores, row, j, hidden);
        const Values slope = read(slopes, row, j, 0);
        Pack<T, pack> p;
        Pack<T, pack> ds;
#pragma unroll
        for (int lane = 0; lane < pack; ++lane) {
          const W weight = std::exp(score[lane] - peak[thread]) * inverse;
          p[lane] = narrow<T>(weight);
          ds[lane] = narrow<T>(weight * (slope[lane] - dot[thread] * inverse));
        }
        store_pack(weights + row.start + j, p);
        if (slopes != nullptr) store_pack(score_slopes + row.start + j, ds);
      }
    });
  }
};

/// The products write scores in the wide type, and read weights in the case's. Where those are one
/// type, one buffer serves.
template <class T>
struct ScoreBuffers {
  explicit ScoreBuffers(std::int64_t count)
      : sums(count), rounded(std::is_class_v<T> ? count : 0) {}
  T* operand() const {
    return std::is_class_v<T> ? rounded.data() : reinterpret_cast<T*>(sums.data());
  }

  Workspace<Wide<T>> sums;
  Workspace<T> rounded;
};

template <class T>
class Attention : AttentionShape {
 public:
  explicit Attention(const Problem& problem)
      : AttentionShape(problem),
        backward_(problem.pass() == Pass::backward),
        rows_(queries * group),
        stride_(divide_up(std::max<std::int64_t>(keys, 1), 8) * 8),  // As tensor cores want it.
        part_rows_(std::min(rows_, std::max<std::int64_t>(most_scores / stride_, 1))),
        part_heads_(part_rows_ < rows_ || rows_ == 0
                        ? 1
                        : std::clamp<std::int64_t>(most_scores / stride_ / rows_, 1,
                                                   std::max<std::int64_t>(heads, 1))),
        scores_(part_heads_ * part_rows_ * stride_),
        slopes_(backward_ ? scores_.sums.size() : 0),
        softmax_(make_softmax(problem)) {
    for (std::size_t i = 0; i < problem.input_count(); ++i) {
      if (i != mask || i == problem.forward_input_count())
        inputs_.emplace_back(i, Packed(problem.input(i), Packed::Use::read));
    }
    for (std::size_t i = 0; i < problem.output_count(); ++i)
      outputs_.emplace_back(problem.output(i), Packed::Use::write);
    for (std::size_t i = 0; i < gradients_.size(); ++i) gradients_.at(i) = problem.gradient_of(i);
  }

  void operator()(const Call& call) const {
    if (rows_ == 0 || keys == 0 || value_width == 0) return zero_outputs(call);
    for (const auto& [i, staged] : inputs_) staged.open(call, call.input_tensor(i));
    for (std::int64_t head = 0; head < heads; head += part_heads_) {
      for (std::int64_t top = 0; top < rows_; top += part_rows_) {
        run(call,
            {head, std::min(part_heads_, heads - head), top, std::min(part_rows_, rows_ - top)});
      }
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      outputs_[i].close(call, call.output_tensor(i));
  }

 private:
  /// Whole heads, or some rows of one. The query heads that share a key head are one matrix.
  struct Part {
    std::int64_t head;
    std::int64_t heads;
    std::int64_t top;
    std::int64_t rows;
  };

  Softmax<T> make_softmax(const Problem& problem) const {
    Softmax<T> kernel{};
    kernel.scores = scores_.sums.data();
    kernel.weights = scores_.operand();
    kernel.slopes = backward_ ? slopes_.sums.data() : nullptr;
    kernel.score_slopes = slopes_.operand();
    kernel.keys = keys;
    kernel.stride = stride_;
    kernel.width = keys <= 1024 ? warp_size : Softmax<T>::threads;
    kernel.causal = causal;
    kernel.queries = Divider(queries);
    if (!masked) return kernel;
    const Tensor added = problem.input(mask);
    kernel.mask_is_bool = added.dtype() == boolean;
    kernel.mask_step = broadcast_stride(added, 1);
    for (std::size_t back = 2; back <= problem.input(query).rank(); ++back) {
      kernel.mask_rows.add_outer(from_end(problem.input(query), back),
                                 {broadcast_stride(added, back)});
    }
    return kernel;
  }

  BlasMatrix part_of(const Packed& staged, const Tensor& tensor, const Part& part,
                     bool of_keys) const {
    const std::int64_t columns = tensor.shape().back();
    const std::int64_t rows = of_keys ? keys : rows_;
    const std::int64_t top = part.head * rows + (of_keys ? 0 : part.top);
    return {static_cast<T*>(staged.address(tensor)) + top * columns, dtype_of<T>, columns, 1,
            rows * columns};
  }

  void run(const Call& call, const Part& part) const {
    const auto input = [&](std::size_t which) {
      const auto& [i, staged] = inputs_[which];
      return part_of(staged, call.input_tensor(i), part, which == key || which == value);
    };
    const auto output = [&](std::size_t i, bool of_keys) {
      return part_of(outputs_[i], call.output_tensor(i), part, of_keys);
    };
    const auto square = [&]<class U>(const U* data) {
      return BlasMatrix{data, dtype_of<U>, stride_, 1, part.rows * stride_};
    };
    const auto multiply = [&](std::int64_t rows, std::int64_t columns, std::int64_t depth,
                              const auto&... rest) {
      blas_.gemm(call, BlasSize{rows, columns, depth, part.heads}, rest...);
    };
    constexpr std::size_t upstream = 3;

    multiply(part.rows, keys, width, input(query), input(key).transposed(),
             square(scores_.sums.data()), scale);
    if (backward_) {
      multiply(part.rows, keys, value_width, input(upstream), input(value).transposed(),
               square(slopes_.sums.data()));
    }
    Softmax<T> softmax = softmax_;
    softmax.first_row = part.head * rows_ + part.top;
    softmax.rows = part.heads * part.rows;
    if (masked) softmax.mask = address_of(call.input_tensor(mask));
    launch(call, divide_up(softmax.rows, Softmax<T>::threads / softmax.width), softmax);
    const BlasMatrix p = square(scores_.operand());
    if (!backward_)
      return multiply(part.rows, value_width, keys, p, input(value), output(0, false));

    const BlasMatrix ds = square(slopes_.operand());
    const double kept = part.top == 0 ? 0 : 1;
    if (const auto dq = gradients_[query]) {
      multiply(part.rows, width, keys, ds, input(key), output(*dq, false), scale);
    }
    if (const auto dk = gradients_[key]) {
      multiply(keys, width, part.rows, ds.transposed(), input(query), output(*dk, true), scale,
               kept);
    }
    if (const auto dv = gradients_[value]) {
      multiply(keys, value_width, part.rows, p.transposed(), input(upstream), output(*dv, true),
               1.0, kept);
    }
  }

  Blas blas_;
  bool backward_;
  std::int64_t rows_;  // Of queries, for each key head.
  std::int64_t stride_;
  std::int64_t part_rows_;
  std::int64_t part_heads_;
  ScoreBuffers<T> scores_;
  ScoreBuffers<T> slopes_;
  Softmax<T> softmax_;
  std::vector<std::pair<std::size_t, Packed>> inputs_;  // All but the mask, with their indices.
  std::vector<Packed> outputs_;
  std::array<std::optional<std::size_t>, 3> gradients_;
};

Runner attention(const Problem& problem) {
  problem.note("the general kernel, since " + why_unfused(problem));
  return with_float(problem.dtype(), [&]<class T>(T) -> Runner { return Attention<T>(problem); });
}

}  // namespace

void add_attention(Backend& backend) {
  backend.add("scaled_dot_product_attention", device, floats, attention);
  backend.add("scaled_dot_product_attention", device, floats, attention, Pass::backward);
}

}  // namespace opbench::gpu
