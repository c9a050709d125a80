// Attention, a block of queries at a time: their scores against every key that they see stay in the
// cache. The backward pass works the weights out again, so the forward pass need keep nothing.
#include "kernels/common/attention_shape.hpp"
#include "kernels/eigen/ops/attention_tiles.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

using blocked::parts_of;
using blocked::round_up;
using enum AttentionShape::Input;

constexpr double grain = 1 << 18;      // Products that repay waking a thread.
constexpr std::int64_t few_rows = 16;  // Packing keys for no more than these costs too much.
constexpr std::int64_t most_scores = 1 << 16;

/// A tensor as one matrix for each key head. Query heads that share one lie one under another.
class Heads {
 public:
  /// `like` is the query or the key: the tensor has its rows, or broadcasts to them.
  Heads(const Tensor& tensor, const Tensor& like, std::int64_t group)
      : row_count_(from_end(like, 2) * group), column_stride_(broadcast_stride(tensor, 1)) {
    rows_.add_outer(from_end(like, 2), broadcast_stride(tensor, 2));
    rows_.add_outer(group, broadcast_stride(tensor, 3));
    for (std::size_t back = 3; back <= like.rank(); ++back) {
      const std::int64_t step = back == 3 ? std::max<std::int64_t>(group, 1) : 1;
      heads_.add_outer(from_end(like, back) / step, broadcast_stride(tensor, back) * step);
    }
  }

  GemmMatrix of(const Tensor& tensor, std::int64_t head) const {
    return GemmMatrix(address_of(tensor), tensor.dtype(), {rows_, row_count_}, column_stride_)
        .shifted(tensor.elements() == 0 ? 0 : heads_.offset(head));
  }

 private:
  Walk heads_;
  Walk rows_;
  std::int64_t row_count_;
  std::int64_t column_stride_;
};

/// Normalises a row of weights, and turns their gradient into the scores'.
template <class R>
void through_softmax(R* weights, R* gradient, std::int64_t seen, R inverse) {
  using P = Packet<R>;
  std::fill(gradient + seen, gradient + round_up(seen, lanes<R>), R{0});
  P sum{};
  for (std::int64_t j = 0; j < seen; j += lanes<R>) {
    const P p = load(weights + j) * inverse;
    store(weights + j, p);
    sum = madd(p, load(gradient + j), sum);
  }
  const R mean = reducer::combine_lanes<reducer::Sum>(sum);
  for (std::int64_t j = 0; j < seen; j += lanes<R>) {
    store(gradient + j, load(weights + j) * (load(gradient + j) - mean));
  }
}

template <class R>
class Attention {
 public:
  explicit Attention(const Problem& problem)
      : shape_(problem),
        backward_(problem.pass() == Pass::backward),
        rows_(shape_.queries * shape_.group),
        // Under a causal mask, a block that ran on into the next head would see every key.
        run_(shape_.causal && shape_.queries > few_rows ? shape_.queries : rows_),
        stride_(blocked::odd_stride<R>(shape_.keys)),
        block_(block_rows()),
        blocks_(rows_ == 0 ? 0 : rows_ / run_ * parts_of(run_, block_)),
        tile_(shape_.causal ? causal_tile : shape_.keys) {
    const auto add = [&](const Tensor& tensor, std::size_t input, std::vector<Heads>& to) {
      const bool of_keys = input == key || input == value;
      to.emplace_back(tensor, problem.input(of_keys ? key : query), of_keys ? 1 : shape_.group);
    };
    for (std::size_t i = 0; i < problem.input_count(); ++i) add(problem.input(i), i, inputs_);
    for (std::size_t i = 0; i < problem.output_count(); ++i) {
      add(problem.output(i), problem.output(i).argument(), outputs_);
    }
    for (const std::size_t i : {query, key, value}) gradients_.at(i) = problem.gradient_of(i);
    // The backward pass sums over a head's blocks, so its threads take whole heads.
    tasks_ = shape_.heads * (backward_ ? 1 : blocks_);
    const double work = static_cast<double>(shape_.heads) * static_cast<double>(rows_ + 8) *
                        static_cast<double>(shape_.keys) *
                        static_cast<double>(shape_.width + shape_.value_width);
    const auto threads =
        std::min<std::int64_t>(tasks_, threads_for(work, grain, problem.threads()));
    for (int thread = 0; thread < threads; ++thread) workspaces_.push_back(make_workspace());
  }

  void operator()(const Call& call) {
    if (tasks_ == 0) return;
    parallel_for(tasks_, 1, static_cast<int>(workspaces_.size()),
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   for (std::int64_t task = begin; task < end; ++task) {
                     if (backward_) {
                       differentiate(call, task, workspaces_[thread]);
                     } else {
                       attend(call, task, task == begin, workspaces_[thread]);
                     }
                   }
                 });
  }

 private:
  struct Workspace {
    KeyTiles<R> keys_across, values, keys_down;
    GemmBuffer<R> weights, gradient, sums, key_sums, query_sums;
    std::vector<R> inverses;
  };

  /// Some queries of one key head.
  struct Block {
    std::int64_t head;
    std::int64_t top;
    std::int64_t rows;
    std::int64_t seen;  ///< The keys, up to the end of a tile.
  };

  std::int64_t block_rows() const {
    const std::int64_t most =
        std::clamp<std::int64_t>(most_scores / stride_ / 24 * 24, 48, shape_.causal ? 72 : 96);
    return run_ <= most ? std::max<std::int64_t>(run_, 1) : parts_of(run_, parts_of(run_, most));
  }

  Workspace make_workspace() const {
    const std::int64_t tile = rows_ > few_rows ? tile_ : 0;
    const std::int64_t keys = shape_.keys;
    return {KeyTiles<R>(keys, shape_.width, tile, true),
            KeyTiles<R>(keys, shape_.value_width, tile, backward_),
            KeyTiles<R>(keys, shape_.width, backward_ ? tile : 0, false),
            GemmBuffer<R>(block_ * stride_),
            GemmBuffer<R>(backward_ ? block_ * stride_ : 0),
            GemmBuffer<R>(backward_ ? keys * shape_.value_width : block_ * shape_.value_width),
            GemmBuffer<R>(backward_ ? keys * shape_.width : 0),
            GemmBuffer<R>(backward_ ? block_ * shape_.width : 0),
            std::vector<R>(block_)};
  }

  Block block_at(std::int64_t head, std::int64_t index) const {
    const std::int64_t parts = parts_of(run_, block_);
    const std::int64_t first = index % parts * block_;
    const std::int64_t rows = std::min(block_, run_ - first);
    const std::int64_t reach = round_up(std::min(first + rows, shape_.queries), causal_tile);
    return {head, index / parts * run_ + first, rows,
            shape_.causal ? std::min(reach, shape_.keys) : shape_.keys};
  }

  GemmMatrix input(const Call& call, std::size_t i, std::int64_t head) const {
    return inputs_[i].of(call.input_tensor(i), head);
  }
  GemmMatrix output(const Call& call, std::size_t i, std::int64_t head) const {
    return outputs_[i].of(call.output_tensor(i), head);
  }
  static GemmMatrix matrix(const GemmBuffer<R>& buffer, std::int64_t stride) {
    return Matrix<R>{buffer.data(), stride, 1};
  }

  static void hide(R* row, std::int64_t count, const GemmMatrix& flags) {
    const auto* seen = static_cast<const std::uint8_t*>(flags.data) + flags.rows.start();
    const auto apply = [&](auto stride) {
      for (std::int64_t j = 0; j < count; ++j) {
        row[j] += seen[j * stride] != 0 ? R{0} : -std::numeric_limits<R>::infinity();
      }
    };
    if (flags.columns.stride == 1) return apply(std::integral_constant<int, 1>());
    apply(flags.columns.stride);
  }

  /// Leaves the block's weights in the workspace, and beside them what normalises each row.
  void weigh(const Call& call, const Block& block, Workspace& work) const {
    const GemmMatrix masking =
        shape_.masked ? input(call, mask, block.head).at(block.top, 0) : GemmMatrix();
    const bool flags = masking.dtype == boolean;
    work.keys_across.multiply(
        block.rows, block.seen, input(call, query, block.head).at(block.top, 0),
        matrix(work.weights, stride_), {shape_.scale, flags ? GemmMatrix() : masking});
    for (std::int64_t i = 0; i < block.rows; ++i) {
      R* const row = work.weights.data() + i * stride_;
      const std::int64_t count =
          shape_.causal ? std::min(block.seen, (block.top + i) % shape_.queries + 1) : block.seen;
      if (flags) hide(row, count, masking.at(i, 0));
      work.inverses[i] = exponentiate(row, count, block.seen);
    }
  }

  void attend(const Call& call, std::int64_t task, bool first, Workspace& work) const {
    const Block block = block_at(task / blocks_, task % blocks_);
    const std::int64_t width = shape_.value_width;
    if (width == 0) return;
    if (first || block.top == 0) {
      work.keys_across.take(input(call, key, block.head));
      work.values.take(input(call, value, block.head));
    }
    weigh(call, block, work);
    work.values.multiply(block.rows, block.seen, matrix(work.weights, stride_),
                         matrix(work.sums, width), {});
    for (std::int64_t i = 0; i < block.rows; ++i) {
      R* const row = work.sums.data() + i * width;
      const R inverse = work.inverses[i];
      for (std::int64_t c = 0; c < width; ++c) row[c] *= inverse;
    }
    blocked::scatter<R>(block.rows, width, {work.sums.data(), width},
                        output(call, 0, block.head).at(block.top, 0));
  }

  void differentiate(const Call& call, std::int64_t head, Workspace& work) const {
    const auto [dq, dk, dv] = gradients_;
    const GemmMatrix weights = matrix(work.weights, stride_);
    const GemmMatrix gradient = matrix(work.gradient, stride_);
    const GemmMatrix value_sums = matrix(work.sums, shape_.value_width);
    const GemmMatrix key_sums = matrix(work.key_sums, shape_.width);
    std::fill_n(work.sums.data(), shape_.keys * shape_.value_width, R{0});
    std::fill_n(work.key_sums.data(), shape_.keys * shape_.width, R{0});
    work.keys_across.take(input(call, key, head));
    work.values.take(input(call, value, head));
    if (dq) work.keys_down.take(input(call, key, head));

    for (std::int64_t index = 0; index < blocks_; ++index) {
      const Block block = block_at(head, index);
      const GemmMatrix dy = input(call, inputs_.size() - 1, head).at(block.top, 0);
      weigh(call, block, work);
      work.values.multiply(block.rows, block.seen, dy, gradient, {});
      for (std::int64_t i = 0; i < block.rows; ++i) {
        through_softmax(work.weights.data() + i * stride_, work.gradient.data() + i * stride_,
                        block.seen, work.inverses[i]);
      }
      if (dv) {
        gemm({block.seen, shape_.value_width, block.rows}, weights.transposed(), dy, value_sums,
             {1, value_sums});
      }
      if (dk) {
        gemm({block.seen, shape_.width, block.rows}, gradient.transposed(),
             input(call, query, head).at(block.top, 0), key_sums, {shape_.scale, key_sums});
      }
      if (dq) {
        work.keys_down.multiply(block.rows, block.seen, gradient,
                                matrix(work.query_sums, shape_.width), {shape_.scale});
        blocked::scatter<R>(block.rows, shape_.width, {work.query_sums.data(), shape_.width},
                            output(call, *dq, head).at(block.top, 0));
      }
    }
    if (dk) {
      blocked::scatter<R>(shape_.keys, shape_.width, {work.key_sums.data(), shape_.width},
                          output(call, *dk, head));
    }
    if (dv) {
      blocked::scatter<R>(shape_.keys, shape_.value_width, {work.sums.data(), shape_.value_width},
                          output(call, *dv, head));
    }
  }

  AttentionShape shape_;
  bool backward_;
  std::int64_t rows_;    // Of queries, for each key head.
  std::int64_t run_;     // The rows that are cut into blocks together.
  std::int64_t stride_;  // Of scores.
  std::int64_t block_;
  std::int64_t blocks_;  // For each key head.
  std::int64_t tile_;
  std::int64_t tasks_ = 0;
  std::vector<Heads> inputs_;
  std::vector<Heads> outputs_;
  std::array<std::optional<std::size_t>, 3> gradients_;
  std::vector<Workspace> workspaces_;
};

}  // namespace

void add_attention(Backend& backend) {
  const char* const op = "scaled_dot_product_attention";
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add(
        op, cpu, f16 | bf16 | f32, [](const Problem& p) { return Attention<float>(p); }, pass);
    backend.add(op, cpu, f64, [](const Problem& p) { return Attention<double>(p); }, pass);
  }
}

}  // namespace opbench::eigen
