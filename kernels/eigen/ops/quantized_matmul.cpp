// quantized_linear and scaled_mm. Threads share out the right factor's panels, which are packed in
// `setup` if it is constant. Blocks of the left factor stay in L2 while the panels pass them.
#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/gemm/registers.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/quantized/float_product.hpp"
#include "kernels/eigen/quantized/integer_product.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

using namespace quantized;

constexpr double product_grain = 1 << 20;  // Products that repay waking a thread.
constexpr double row_grain = 1 << 14;      // Likewise, values of the left factor.
constexpr std::int64_t block_panels = 256 / panel_width;
constexpr std::int64_t sums_stride = (block_panels * panel_width) + 16;
constexpr std::int64_t left_block_bytes = 192 << 10;

class QuantizedMatmul {
 public:
  explicit QuantizedMatmul(const Problem& problem)
      : product_(problem),
        layout_(product_),
        threads_(threads_for(static_cast<double>(product_.rows + 4) *
                                 static_cast<double>(product_.columns * product_.depth),
                             product_grain, problem.threads())),
        row_threads_(threads_for(static_cast<double>((product_.rows - 1) * product_.depth),
                                 row_grain, threads_)),
        block_rows_(std::clamp<std::int64_t>(product_.rows, 1, tallest_tile)),
        sums_(threads_ * block_rows_ * sums_stride) {
    if ((product_.scales_left || product_.quantize_input) && !fp8.contains(product_.codes)) {
      integers_.emplace(layout_, product_.rows);
    } else {
      floats_.emplace(layout_, product_.rows);
    }
    if (!product_.scales_left) x_.emplace(problem.input(0), Packed::Use::read, threads_);
    if (!product_.constant_right) changing_ = Panels(layout_);
    const std::int64_t bytes = integers_ ? integers_->segment_bytes() : floats_->segment_bytes();
    block_segments_ = std::max<std::int64_t>(left_block_bytes / (block_rows_ * bytes), 1);
    problem.note(integers_ ? "products of integers" : "products of dequantised floats");
  }

  Panels setup(const Call& call) const {
    if (!product_.constant_right) return changing_;
    Panels panels(layout_);
    for (std::int64_t i = 0; i < layout_.panels; ++i) panels.pack(layout_, product_.right(call), i);
    return panels;
  }

  void operator()(const Call& call, const Panels& panels) {
    if (product_.rows == 0 || product_.columns == 0) return;
    if (product_.depth > 0) take_left(call);
    parallel_for(layout_.panels, 1, threads_,
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   float* sums = sums_.data() + (thread * block_rows_ * sums_stride);
                   for (std::int64_t top = 0; top < product_.rows; top += block_rows_) {
                     for (std::int64_t panel = begin; panel < end; panel += block_panels) {
                       const Block block{top, std::min(block_rows_, product_.rows - top), panel,
                                         std::min(block_panels, end - panel), sums};
                       for (std::int64_t i = 0;
                            i < block.panels && top == 0 && !product_.constant_right; ++i) {
                         panels.pack(layout_, product_.right(call), panel + i);
                       }
                       start(block, product_.bias(call));
                       multiply(block, panels);
                       blocked::scatter<float>(block.rows, columns_in(block), {sums, sums_stride},
                                               result_of(call).at(top, panel * panel_width));
                     }
                   }
                 });
  }

 private:
  /// Of the result.
  struct Block {
    std::int64_t first_row;
    std::int64_t rows;
    std::int64_t first_panel;
    std::int64_t panels;
    float* sums;
  };

  std::int64_t columns_in(const Block& block) const {
    return std::min(block.panels * panel_width,
                    product_.columns - (block.first_panel * panel_width));
  }

  GemmMatrix result_of(const Call& call) const {
    const Tensor y = call.output_tensor(0);
    return {address_of(y), y.dtype(), product_.columns, 1};
  }

  void take_left(const Call& call) {
    const Tensor input = call.input_tensor(0);
    const auto* x = x_ ? x_->open<const std::byte>(input) : nullptr;
    const auto row_bytes = product_.depth * static_cast<std::int64_t>(size_of(input.dtype()));
    parallel_for(product_.rows, 1, row_threads_, [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t row = begin; row < end; ++row) {
        if (x_ && integers_) {
          integers_->quantize(layout_, row, x + (row * row_bytes), input.dtype());
        } else if (x_) {
          floats_->convert(layout_, row, x + (row * row_bytes), input.dtype());
        } else if (integers_) {
          integers_->copy(layout_, row, product_.left(call));
        } else {
          floats_->dequantize(layout_, row, product_.left(call));
        }
      }
    });
  }

  void start(const Block& block, const ValueMatrix& bias) const {
    const std::int64_t width = block.panels * panel_width;
    std::fill_n(block.sums, width, 0.0F);
    for (std::int64_t j = 0; product_.has_bias && j < columns_in(block); ++j) {
      block.sums[j] = bias.at(0, (block.first_panel * panel_width) + j);
    }
    for (std::int64_t i = 1; i < block.rows; ++i) {
      std::copy_n(block.sums, width, block.sums + (i * sums_stride));
    }
  }

  void multiply(const Block& block, const Panels& panels) const {
    for (std::int64_t first = 0; first < layout_.segments; first += block_segments_) {
      for (std::int64_t i = 0; i < block.panels; ++i) {
        const Tile tile{.layout = &layout_,
                        .panel = panels.data() + ((block.first_panel + i) * layout_.panel_bytes) +
                                 (first * layout_.segment_bytes),
                        .first_segment = first,
                        .segments = std::min(block_segments_, layout_.segments - first),
                        .first_row = block.first_row,
                        .rows = block.rows,
                        .sums = block.sums + (i * panel_width),
                        .sums_stride = sums_stride};
        if (integers_) {
          integers_->multiply(tile);
        } else {
          floats_->multiply(tile);
        }
      }
    }
  }

  QuantizedProduct product_;
  PanelLayout layout_;
  int threads_;
  int row_threads_;
  std::int64_t block_rows_;
  std::int64_t block_segments_;
  GemmBuffer<float> sums_;  ///< A block for each thread.
  std::optional<Packed> x_;
  std::optional<IntegerRows> integers_;  ///< One of these two holds the left factor.
  std::optional<FloatRows> floats_;
  Panels changing_;  ///< Where a right factor that is not constant is packed, in every call.
};

}  // namespace

void add_quantized_matmul(Backend& backend) {
  const auto prepare = [](const Problem& problem) { return QuantizedMatmul(problem); };
  backend.add("quantized_linear", cpu, f32 | f16 | bf16, prepare);
  backend.add("scaled_mm", cpu, i8 | fp8, prepare);
}

}  // namespace opbench::eigen
