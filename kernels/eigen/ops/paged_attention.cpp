// paged_attention for many queries, or any layout: a head's pages are gathered and packed, and then
// meet a block of queries at a time.
#include "kernels/eigen/ops/paged_attention.hpp"

#include "kernels/eigen/ops/attention_tiles.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/queue.hpp"

namespace opbench::eigen {
namespace {

using blocked::parts_of;
using enum PagedShape::Input;

constexpr std::int64_t block_rows = 72;

class PagedPrefill {
 public:
  explicit PagedPrefill(const Problem& problem)
      : shape_(problem),
        queries_(problem.input(query), shape_),
        outputs_(problem.output(0), shape_),
        stride_(blocked::odd_stride<float>(shape_.capacity)) {
    const std::int64_t heads = shape_.sequences * shape_.heads;
    const std::int64_t rows = std::min(block_rows, shape_.rows());
    const std::int64_t wanted = paged_threads(problem, shape_);
    parts_ = std::min(parts_of(wanted, heads), parts_of(shape_.rows(), block_rows));
    for (std::int64_t thread = 0; thread < std::min(wanted, heads * parts_); ++thread) {
      workspaces_.push_back({KeyTiles<float>(shape_.capacity, shape_.width, causal_tile, true),
                             KeyTiles<float>(shape_.capacity, shape_.width, causal_tile, false),
                             GemmBuffer<float>(shape_.capacity * shape_.width),
                             GemmBuffer<float>(rows * shape_.width),
                             GemmBuffer<float>(rows * stride_)});
    }
  }

  void operator()(const Call& call) {
    parallel_queue(shape_.sequences * shape_.heads * parts_, static_cast<int>(workspaces_.size()),
                   [&](std::int64_t task, int thread) {
                     const std::int64_t head = task / parts_;
                     attend(call, head / shape_.heads, head % shape_.heads, task % parts_,
                            workspaces_[thread]);
                   });
  }

 private:
  struct Workspace {
    KeyTiles<float> keys, values;
    GemmBuffer<float> gathered;
    GemmBuffer<float> block;  ///< A block's queries, and then its sums.
    GemmBuffer<float> weights;
  };

  GemmMatrix gather(const Tensor& cache, const PageTable& pages, std::int64_t sequence,
                    std::int64_t head, float* to) const {
    const auto strides = cache.strides();
    const GemmMatrix first_page(address_of(cache), cache.dtype(), strides[1], strides[3]);
    const std::int64_t length = pages.length(sequence);
    for (std::int64_t first = 0; first < length; first += shape_.page_size) {
      const std::int64_t page = pages.page(sequence, first / shape_.page_size);
      blocked::gather<float>(std::min(shape_.page_size, length - first), shape_.width,
                             first_page.shifted(page * strides[0] + head * strides[2]),
                             {to + first * shape_.width, shape_.width});
    }
    return Matrix<float>{to, shape_.width, 1};
  }

  /// The parts take the blocks in turn, since later ones see more keys.
  void attend(const Call& call, std::int64_t sequence, std::int64_t head, std::int64_t part,
              Workspace& work) const {
    const PageTable pages(call);
    const std::int64_t length = pages.length(sequence);
    const std::int64_t width = shape_.width;
    float* const gathered = work.gathered.data();
    work.keys.take(gather(call.input_tensor(key), pages, sequence, head, gathered), length);
    work.values.take(gather(call.input_tensor(value), pages, sequence, head, gathered), length);
    const GemmMatrix q = queries_.of(call.input_tensor(query), sequence, head);
    const GemmMatrix y = outputs_.of(call.output_tensor(0), sequence, head);
    const Matrix<float> block{work.block.data(), width, 1};
    const Matrix<float> weights{work.weights.data(), stride_, 1};

    for (std::int64_t top = part * block_rows; top < shape_.rows(); top += parts_ * block_rows) {
      const std::int64_t rows = std::min(block_rows, shape_.rows() - top);
      const std::int64_t seen =
          std::min(length, blocked::round_up(shape_.seen(length, top + rows - 1), causal_tile));
      blocked::gather<float>(rows, width, q.at(top, 0), {block.data, width});
      work.keys.multiply(rows, seen, block, weights, {shape_.scale});
      std::array<float, block_rows> inverses;
      for (std::int64_t i = 0; i < rows; ++i) {
        inverses[i] = exponentiate(weights.data + i * stride_, shape_.seen(length, top + i), seen);
      }
      work.values.multiply(rows, seen, weights, block, {});
      for (std::int64_t i = 0; i < rows; ++i) {
        for (float& sum : std::span(block.data + i * width, width)) sum *= inverses[i];
      }
      blocked::scatter<float>(rows, width, {block.data, width}, y.at(top, 0));
    }
  }

  PagedShape shape_;
  QueryRows queries_;
  QueryRows outputs_;
  std::int64_t stride_;     // Of scores.
  std::int64_t parts_ = 1;  // Of each head's queries, where there are fewer heads than threads.
  std::vector<Workspace> workspaces_;
};

}  // namespace

void add_paged_attention(Backend& backend) {
  backend.add("paged_attention", cpu, f16 | bf16 | f32, [](const Problem& problem) {
    AnyKernel kernel = paged_decode(problem);
    problem.note(kernel ? "in place" : "packed");
    return kernel ? kernel : any_kernel<PagedPrefill>(problem);
  });
}

}  // namespace opbench::eigen
