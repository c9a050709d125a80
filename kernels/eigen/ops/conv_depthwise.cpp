// With one channel a group, a matrix product would leave all but one lane of each packet idle.
#include "kernels/eigen/gemm/packing.hpp"
#include "kernels/eigen/ops/conv_implicit_gemm.hpp"
#include "kernels/eigen/simd/packet.hpp"

namespace opbench::eigen {
namespace {

using blocked::Block;

constexpr int together = 8;  // Independent sums, to fill the pipelines.

}  // namespace

template <class R>
Depthwise<R>::Depthwise(const GemmSize& largest)
    : width_(largest.columns),
      positions_(largest.rows + together),
      taps_(largest.depth),
      filter_((largest.depth + 1) * width_),
      image_((largest.rows + together) * width_) {
  std::fill_n(filter_.data(), (largest.depth + 1) * width_, R{0});
  std::fill_n(image_.data(), (largest.rows + together) * width_, R{0});
}

template <class R>
const R* Depthwise<R>::list_patches(const ConvolutionStep& step) {
  step.patches.rows.list(step.size.rows, positions_.data());
  std::fill_n(positions_.begin() + step.size.rows, together, 0);
  step.patches.columns.list(step.size.depth, taps_.data());
  return static_cast<const R*>(step.patches.data);
}

template <class R>
void Depthwise<R>::write_image(const ConvolutionStep& step, const GemmMatrix& bias) {
  const auto [rows, columns, depth] = step.size;
  const std::int64_t width = width_;
  const R* patches = list_patches(step);
  const std::int64_t* taps = taps_.data();
  R* const start = filter_.data();
  R* const weights = start + width;
  R* const image = image_.data();
  if (bias.data != nullptr) blocked::gather(1, columns, bias, Block<R>{start, 0});
  blocked::gather(depth, columns, step.filter, Block<R>{weights, width});
  for (std::int64_t top = 0; top < rows; top += together) {
    for (std::int64_t j = 0; j < columns; j += lanes<R>) {
      Packet<R> sums[together];
      const R* patch[together];
#pragma GCC unroll 8
      for (int i = 0; i < together; ++i) {
        sums[i] = load(start + j);
        patch[i] = patches + positions_[top + i] + j;
      }
      for (std::int64_t k = 0; k < depth; ++k) {
        const Packet<R> weight = load(weights + k * width + j);
#pragma GCC unroll 8
        for (int i = 0; i < together; ++i)
          sums[i] = madd(weight, load(patch[i] + taps[k]), sums[i]);
      }
#pragma GCC unroll 8
      for (int i = 0; i < together; ++i) store(image + (top + i) * width + j, sums[i]);
    }
  }
  blocked::scatter(rows, columns, Block<R>{image, width}, step.image);
}

template <class R>
void Depthwise<R>::add_to_filter(const ConvolutionStep& step) {
  constexpr std::int64_t band = 64;  // Positions whose patches stay in L1 for every tap.
  const auto [rows, columns, depth] = step.size;
  const std::int64_t width = width_;
  const R* patches = list_patches(step);
  const Block<R> filter{filter_.data(), width};
  if (step.first_of_filter) {
    std::fill_n(filter.data, depth * width, R{0});
  } else {
    blocked::gather(depth, columns, step.filter, filter);
  }
  blocked::gather(rows, columns, step.image, Block<R>{image_.data(), width});
  for (std::int64_t top = 0; top < rows; top += band) {
    const std::int64_t bottom = std::min(rows, top + band);
    for (std::int64_t j = 0; j < columns; j += lanes<R>) {
      constexpr int most = 9;
      for (std::int64_t first = 0; first < depth; first += most) {
        Packet<R> sums[most]{};
        const R* tap[most];
#pragma GCC unroll 9
        for (int k = 0; k < most; ++k) tap[k] = patches + taps_[std::min(first + k, depth - 1)] + j;
        for (std::int64_t i = top; i < bottom; ++i) {
          const Packet<R> gradient = load(image_.data() + i * width + j);
#pragma GCC unroll 9
          for (int k = 0; k < most; ++k)
            sums[k] = madd(gradient, load(tap[k] + positions_[i]), sums[k]);
        }
#pragma GCC unroll 9
        for (int k = 0; k < most; ++k) {
          if (first + k >= depth) break;
          R* sum = filter.data + (first + k) * width + j;
          store(sum, load(sum) + sums[k]);
        }
      }
    }
  }
  blocked::scatter(depth, columns, filter, step.filter);
}

template class Depthwise<float>;
template class Depthwise<double>;

}  // namespace opbench::eigen
