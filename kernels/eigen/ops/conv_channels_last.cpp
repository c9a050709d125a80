#include "kernels/eigen/ops/conv_channels_last.hpp"

#include "kernels/eigen/gemm/registers.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

constexpr double grain = 1 << 17;  // Products that repay waking a thread.
constexpr int packets = 2;
constexpr int together = 4;  // Positions that share each load of the weights.

}  // namespace

template <class R>
bool ChannelsLastDepthwise<R>::suits(const Problem& problem) {
  const Convolution conv(problem);
  const auto is_channels_last = [&](const Tensor& tensor) {
    const Volume volume = conv.volume(tensor);
    return volume.sizes[1] == conv.groups && volume.strides[1] == 1 && volume.elements() > 0;
  };
  return !conv.transposed && conv.groups >= packets * lanes<R> &&
         is_channels_last(problem.input(0)) && is_channels_last(problem.output(0));
}

template <class R>
ChannelsLastDepthwise<R>::ChannelsLastDepthwise(const Problem& problem)
    : conv_(problem),
      source_(conv_.volume(problem.input(0))),
      filter_(conv_.volume(problem.input(1))),
      image_(conv_.volume(problem.output(0))),
      filter_taps_(Walk::over(problem.input(1), 0)),
      weights_((filter_.positions() + 1) * conv_.groups),
      taps_(threads_for(
                static_cast<double>(image_.elements()) * static_cast<double>(filter_.positions()),
                grain, problem.threads()),
            // The spare ones keep the threads' lists on lines of their own.
            std::vector<Tap>(filter_.positions() + 8)) {
  std::fill_n(weights_.data(), conv_.groups, R{0});
}

template <class R>
template <int positions, class T>
void ChannelsLastDepthwise<R>::write_positions(const T* source, std::span<const Tap> taps,
                                               T* image) const {
  constexpr int step = lanes<R>;
  const std::int64_t channels = conv_.groups;
  const std::int64_t source_step = conv_.stride[2] * source_.strides[4];
  const std::int64_t image_step = image_.strides[4];
  const R* bias = weights_.data();
  for (std::int64_t next = 0; next < channels; next += packets * step) {
    const std::int64_t first = std::min(next, channels - packets * step);  // The last overlaps.
    Packet<R> sums[positions * packets];
#pragma GCC unroll 8
    for (int i = 0; i < positions * packets; ++i) sums[i] = load(bias + first + i % packets * step);
    for (const Tap& tap : taps) {
#pragma GCC unroll 2
      for (int j = 0; j < packets; ++j) {
        const Packet<R> weight = load(tap.weights + first + j * step);
#pragma GCC unroll 4
        for (int i = 0; i < positions; ++i) {
          Packet<R>& sum = sums[i * packets + j];
          sum = madd(weight, load(source + (tap.source + first) + i * source_step + j * step), sum);
        }
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < positions * packets; ++i) {
      store(image + i / packets * image_step + first + i % packets * step, sums[i]);
    }
  }
}

/// Rows count along the middle axis, and on through the outer one and the batch.
template <class R>
template <class T>
void ChannelsLastDepthwise<R>::write_row(std::int64_t row, const T* source, T* image,
                                         std::vector<Tap>& taps) const {
  const std::int64_t y = row % image_.sizes[3];
  const std::int64_t z = row / image_.sizes[3] % image_.sizes[2];
  const std::int64_t n = row / image_.sizes[3] / image_.sizes[2];
  source += n * source_.strides[0];
  image += n * image_.strides[0] + z * image_.strides[2] + y * image_.strides[3];
  const auto place = [&](std::size_t axis, std::int64_t position, std::int64_t tap) {
    return position * conv_.stride[axis] + tap * conv_.dilation[axis] - conv_.padding[axis];
  };
  const auto inside = [&](std::size_t axis, std::int64_t at) {
    return at >= 0 && at < source_.sizes[Volume::first_axis + axis];
  };
  const auto list_taps = [&](std::int64_t x) {
    Tap* end = taps.data();
    const R* weights = weights_.data();
    for (std::int64_t i = 0; i < filter_.sizes[2]; ++i) {
      for (std::int64_t j = 0; j < filter_.sizes[3]; ++j) {
        for (std::int64_t k = 0; k < filter_.sizes[4]; ++k) {
          weights += conv_.groups;
          const std::array at{place(0, z, i), place(1, y, j), place(2, x, k)};
          if (!inside(0, at[0]) || !inside(1, at[1]) || !inside(2, at[2])) continue;
          *end++ = {
              at[0] * source_.strides[2] + at[1] * source_.strides[3] + at[2] * source_.strides[4],
              weights};
        }
      }
    }
    return std::span<const Tap>(taps.data(), end);
  };
  const auto is_interior = [&](std::int64_t x) {
    return x < image_.sizes[4] && inside(2, place(2, x, 0)) &&
           inside(2, place(2, x, filter_.sizes[4] - 1));
  };

  for (std::int64_t x = 0; x < image_.sizes[4];) {
    // Positions whose taps all lie inside the row share a list.
    std::int64_t count = 1;
    while (is_interior(x) && is_interior(x + count)) ++count;
    const std::span<const Tap> listed = list_taps(x);
    for (std::int64_t done = 0; done < count;) {
      const T* from = source + done * conv_.stride[2] * source_.strides[4];
      T* to = image + (x + done) * image_.strides[4];
      if (count - done >= together) {
        write_positions<together>(from, listed, to);
        done += together;
      } else {
        write_positions<1>(from, listed, to);
        ++done;
      }
    }
    x += count;
  }
}

template <class R>
void ChannelsLastDepthwise<R>::operator()(const Call& call) {
  const std::int64_t channels = conv_.groups;
  const Tensor filter = call.input_tensor(1);
  if (conv_.has_bias) {
    const Tensor bias = call.input_tensor(2);
    blocked::gather(1, channels, {address_of(bias), bias.dtype(), 0, bias.strides()[0]},
                    blocked::Block<R>{weights_.data(), 0});
  }
  blocked::gather(
      filter_.positions(), channels,
      {address_of(filter), filter.dtype(), {filter_taps_, filter_.positions()}, filter_.strides[0]},
      blocked::Block<R>{weights_.data() + channels, channels});
  blocked::with_storage<R>(filter.dtype(), [&]<class T>(T) {
    const T* source = call.input_tensor(0).data<const T>();
    T* image = call.output_tensor(0).data<T>();
    parallel_for(image_.sizes[0] * image_.sizes[2] * image_.sizes[3], 1,
                 static_cast<int>(taps_.size()),
                 [&](std::int64_t begin, std::int64_t end, int thread) {
                   for (std::int64_t row = begin; row < end; ++row)
                     write_row(row, source, image, taps_[thread]);
                 });
  });
}

template class ChannelsLastDepthwise<float>;
template class ChannelsLastDepthwise<double>;

}  // namespace opbench::eigen
