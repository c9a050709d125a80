#include "kernels/eigen/ops/conv_implicit_gemm.hpp"

#include <numeric>

#include "kernels/eigen/gemm/packing.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

using blocked::parts_of;

constexpr double grain = 1 << 18;  // Products that repay waking a thread.
constexpr std::int64_t widest_packet = 16;
constexpr std::size_t first_axis = Volume::first_axis;

bool channels_inner(const Volume& volume, std::size_t channels = 1) {
  return volume.sizes[channels] > 1 && volume.strides[channels] < volume.strides.back();
}

}  // namespace

template <class R>
auto ImplicitGemm<R>::downward_axis(const Convolution& conv, std::size_t d, std::int64_t size,
                                    std::int64_t taps) -> Axis {
  return {.places = size,
          .source_step = conv.stride[d],
          .shift_step = conv.dilation[d],
          .origin = -conv.padding[d],
          .span = (taps - 1) * conv.dilation[d] + 1,
          .phases = {Phase{0, size, taps}}};
}

template <class R>
auto ImplicitGemm<R>::upward_axis(const Convolution& conv, std::size_t d, std::int64_t size,
                                  std::int64_t taps) -> Axis {
  const std::int64_t stride = conv.stride[d];
  const std::int64_t common = std::gcd(stride, conv.dilation[d]);
  Axis axis{.places = parts_of(size, stride),
            .image_step = stride,
            .tap_step = stride / common,
            .shift_step = -conv.dilation[d] / common};
  for (std::int64_t first = 0; first < std::min(stride, size); ++first) {
    axis.phases.push_back({first, parts_of(size - first, stride)});
  }
  std::optional<std::int64_t> highest;
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    const std::int64_t reach = tap * conv.dilation[d] - conv.padding[d];
    const std::int64_t first = (reach % stride + stride) % stride;
    if (first >= size) continue;
    axis.origin = (first - reach) / stride;  // Later taps read no further on.
    highest = highest.value_or(axis.origin);
    if (Phase& phase = axis.phases[first]; phase.taps++ == 0) {
      phase.first_tap = tap;
      phase.first_shift = axis.origin;
    }
  }
  axis.span = highest.value_or(0) - axis.origin + 1;
  for (Phase& phase : axis.phases) phase.first_shift -= phase.taps > 0 ? axis.origin : 0;
  return axis;
}

template <class R>
ImplicitGemm<R>::ImplicitGemm(const Problem& problem, bool upward, const Tensor& source,
                              const Tensor& filter, const Tensor& image, std::int64_t most_parts)
    : dtype_(problem.dtype()), upward_(upward) {
  const Convolution conv(problem);
  source_ = conv.volume(source);
  filter_ = conv.volume(filter);
  image_ = conv.volume(image);
  source_group_ = source_.sizes[1] / conv.groups;
  image_group_ = image_.sizes[1] / conv.groups;
  depthwise_ = conv.groups > 1 && source_group_ == 1 && image_group_ == 1;
  if (depthwise_) {
    const std::int64_t packets = parts_of(conv.groups, widest_packet);
    source_group_ = image_group_ =
        widest_packet * std::min<std::int64_t>(packets, channels_inner(source_) ? 4 : 1);
  }
  staged_ = depthwise_;
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    const Axis& axis = axes_[d] = (upward ? upward_axis : downward_axis)(
        conv, d, image_.sizes[first_axis + d], filter_.sizes[first_axis + d]);
    staged_ = staged_ || axis.origin < 0 ||
              axis.origin + axis.extent(axis.places) > source_.sizes[first_axis + d];
  }
  if (image_.elements() == 0) return;
  choose_chunk();
  choose_tasks(problem.threads(), most_parts);
  if (!staged_) return;

  double padded = static_cast<double>(largest_.images) * static_cast<double>(source_group_);
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    padded *= static_cast<double>(axes_[d].extent(largest_.places[d]));
  }
  if (padded > std::max(0x1p26, 32 * static_cast<double>(source_.elements()))) {
    throw Unsupported("the padded input would be over 32 times the size of the input");
  }
  for (std::int64_t task = 0; task < tasks(); ++task) {
    slabs_.emplace_back(static_cast<std::int64_t>(padded));
  }
}

/// Enough positions to repay packing the filter, and otherwise few enough to stay in L2.
template <class R>
void ImplicitGemm<R>::choose_chunk() {
  while (band_axis_ < 2 && axes_[band_axis_].places == 1) ++band_axis_;
  std::int64_t places = 1;
  std::int64_t fitting = (depthwise_ ? 32 << 10 : 64 << 10) / source_group_;
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    places *= largest_.places[d] = axes_[d].places;
    fitting /= axes_[d].source_step;
  }
  const std::int64_t wanted = std::clamp<std::int64_t>(fitting, depthwise_ ? 256 : 1024, 8192);
  const auto even = [](std::int64_t count, std::int64_t most) {
    return parts_of(count, parts_of(count, std::max<std::int64_t>(most, 1)));
  };
  std::int64_t& rows = largest_.places[band_axis_];
  largest_.images = even(image_.sizes[0], wanted / places);
  rows = even(rows, wanted / (places / rows));
}

/// Each part packs the filter again, and each slice stages the source again.
template <class R>
void ImplicitGemm<R>::choose_tasks(int allowed, std::int64_t most_parts) {
  const std::int64_t rows = image_.sizes[0] * axes_[band_axis_].places;
  const auto positions = static_cast<double>(image_.sizes[0] * image_.positions());
  const double terms = static_cast<double>(depthwise_ ? 1 : source_group_) *
                       static_cast<double>(filter_.positions());
  const int threads =
      threads_for(static_cast<double>(image_.elements()) * (terms + 16), grain, allowed);
  const std::int64_t step = depthwise_ ? image_group_ : widest_packet;
  const std::int64_t steps = parts_of(image_.sizes[1], step);
  double least = std::numeric_limits<double>::infinity();
  for (std::int64_t parts = 1; parts <= std::min<std::int64_t>({threads, rows, most_parts});
       ++parts) {
    const std::int64_t slices = std::min(threads / parts, steps);
    const double share = static_cast<double>(parts_of(rows, parts)) / static_cast<double>(rows);
    const double time =
        (share * positions + 16) * static_cast<double>(parts_of(steps, slices) * step + 8);
    if (time >= least) continue;
    least = time;
    parts_ = parts;
    slices_ = slices;
  }
}

template <class R>
GemmSize ImplicitGemm<R>::largest_step() const {
  return {largest_.images * largest_.places[0] * largest_.places[1] * largest_.places[2],
          blocked::round_up(image_group_, widest_packet),
          filter_.positions() * (depthwise_ ? 1 : source_group_)};
}

/// Rows count along the band axis, and on through the batch.
template <class R>
auto ImplicitGemm<R>::chunk_at(std::int64_t row, std::int64_t end) const -> Chunk {
  const std::int64_t height = axes_[band_axis_].places;
  Chunk chunk = largest_;
  chunk.image = row / height;
  chunk.first[band_axis_] = row % height;
  std::int64_t& rows = chunk.places[band_axis_];
  rows = std::min({rows, height - row % height, end - row});
  chunk.images = rows < height ? 1 : std::min(chunk.images, (end - row) / height);
  return chunk;
}

template <class R>
Volume ImplicitGemm<R>::slab_for(const Chunk& chunk) const {
  Volume slab{.sizes = {chunk.images, source_group_}};
  const bool inner = depthwise_ || channels_inner(source_);
  std::int64_t stride = inner ? source_group_ : 1;
  for (std::size_t d = axes_.size(); d-- > 0;) {
    slab.strides[first_axis + d] = stride;
    stride *= slab.sizes[first_axis + d] = axes_[d].extent(chunk.places[d]);
  }
  slab.strides[1] = inner ? 1 : stride;
  slab.strides[0] = inner ? stride : stride * source_group_;
  return slab;
}

template <class R>
auto ImplicitGemm<R>::window(const Chunk& chunk, std::int64_t group, const void* source,
                             R* slab) const -> Window {
  // The part of the window that lies inside the source, and where it starts in each.
  const Volume padded = slab_for(chunk);
  auto sizes = padded.sizes;
  sizes[1] = std::min(source_group_, source_.sizes[1] - group * source_group_);
  std::int64_t from = chunk.image * source_.strides[0] + group * source_group_ * source_.strides[1];
  std::int64_t to = 0;
  for (std::size_t d = first_axis; d < sizes.size(); ++d) {
    const Axis& axis = axes_[d - first_axis];
    const std::int64_t start = axis.origin + chunk.first[d - first_axis] * axis.source_step;
    const std::int64_t low = std::max<std::int64_t>(start, 0);
    sizes[d] = std::min(start + sizes[d], source_.sizes[d]) - low;
    from += low * source_.strides[d];
    to += (low - start) * padded.strides[d];
  }
  if (!staged_) return {GemmMatrix(source, dtype_, 0, 0).shifted(from), source_.strides};

  if (sizes != padded.sizes) std::fill_n(slab, padded.elements(), R{0});
  if (std::ranges::min(sizes) > 0) {
    const std::size_t along = padded.strides[1] == 1 && source_group_ > 1 ? 1 : sizes.size() - 1;
    Walk source_rows;
    Walk slab_rows;
    std::int64_t rows = 1;
    for (std::size_t d = sizes.size(); d-- > 0;) {
      if (d == along) continue;
      source_rows.add_outer(sizes[d], source_.strides[d]);
      slab_rows.add_outer(sizes[d], padded.strides[d]);
      rows *= sizes[d];
    }
    blocked::gather(
        rows, sizes[along],
        GemmMatrix(source, dtype_, {source_rows, rows}, source_.strides[along]).shifted(from),
        blocked::Block<R>{slab + to, {slab_rows, rows}});
  }
  return {Matrix<R>{slab, 0, 0}, padded.strides};
}

template <class R>
void ImplicitGemm<R>::walk(std::int64_t task, const Tensors& tensors, const void* f,
                           Visitor visitor) const {
  const std::int64_t rows = image_.sizes[0] * axes_[band_axis_].places;
  const std::int64_t begin = rows * part_of(task) / parts_;
  const std::int64_t end = rows * (part_of(task) + 1) / parts_;
  const std::int64_t step = depthwise_ ? image_group_ : widest_packet;
  const std::int64_t steps = parts_of(image_.sizes[1], step);
  const std::int64_t low = steps * (task % slices_) / slices_ * step;
  const std::int64_t high =
      std::min(image_.sizes[1], steps * (task % slices_ + 1) / slices_ * step);
  const bool by_fine = upward_ && !depthwise_;  // Which of the filter's channels are the image's.

  for (std::int64_t row = begin; row < end;) {
    const Chunk chunk = chunk_at(row, end);
    for (std::int64_t group = low / image_group_; group * image_group_ < high; ++group) {
      const Window source =
          window(chunk, group, tensors.source, staged_ ? slabs_[task].data() : nullptr);
      const std::int64_t channel = std::max(low, group * image_group_);
      const std::int64_t filter_offset =
          by_fine ? group * source_group_ * filter_.strides[0] +
                        (channel - group * image_group_) * filter_.strides[1]
                  : channel * filter_.strides[0];
      const ConvolutionStep common{
          .size = {0, std::min(high, (group + 1) * image_group_) - channel, 0},
          .patches = source.start,
          .filter = GemmMatrix(tensors.filter, tensors.filter_dtype, 0, filter_.strides[by_fine])
                        .shifted(filter_offset),
          .image = GemmMatrix(tensors.image, dtype_, 0, image_.strides[1])
                       .shifted(chunk.image * image_.strides[0] + channel * image_.strides[1]),
          .first_channel = channel,
          .first_of_filter = row == begin};
      for (const Phase& outer : axes_[0].phases) {
        for (const Phase& middle : axes_[1].phases) {
          for (const Phase& inner : axes_[2].phases) {
            take_step(chunk, source, {&outer, &middle, &inner}, common, f, visitor);
          }
        }
      }
    }
    row += chunk.images * chunk.places[band_axis_];
  }
}

template <class R>
void ImplicitGemm<R>::take_step(const Chunk& chunk, const Window& window,
                                std::array<const Phase*, 3> phases, ConvolutionStep step,
                                const void* f, Visitor visitor) const {
  Walk patch_rows;
  Walk image_rows;
  Walk patch_terms;
  Walk filter_terms;
  // The terms go in the filter's order, so that it packs quickly.
  const std::size_t summed = upward_ ? 0 : 1;
  const std::int64_t channels = depthwise_ ? 1 : source_group_;
  const auto add_channels = [&] {
    patch_terms.add_outer(channels, window.strides[1]);
    filter_terms.add_outer(channels, filter_.strides[summed]);
  };
  const bool channels_first = channels_inner(filter_, summed);
  if (channels_first) add_channels();
  std::int64_t positions = chunk.images;
  std::int64_t terms = channels;
  for (std::size_t d = axes_.size(); d-- > 0;) {
    const Axis& axis = axes_[d];
    const Phase& phase = *phases[d];
    const std::int64_t places = std::min(chunk.places[d], phase.count - chunk.first[d]);
    if (places <= 0) return;
    const std::int64_t in_source = window.strides[first_axis + d];
    const std::int64_t in_image = image_.strides[first_axis + d];
    const std::int64_t in_filter = filter_.strides[first_axis + d];
    patch_rows.add_outer(places, axis.source_step * in_source);
    image_rows.add_outer(places, axis.image_step * in_image);
    patch_terms.add_outer(phase.taps, axis.shift_step * in_source);
    filter_terms.add_outer(phase.taps, axis.tap_step * in_filter);
    step.patches = step.patches.shifted(phase.first_shift * in_source);
    step.image = step.image.shifted((phase.first + chunk.first[d] * axis.image_step) * in_image);
    step.filter = step.filter.shifted(phase.first_tap * in_filter);
    positions *= places;
    terms *= phase.taps;
  }
  if (!channels_first) add_channels();
  patch_rows.add_outer(chunk.images, window.strides[0]);
  image_rows.add_outer(chunk.images, image_.strides[0]);
  step.size.rows = positions;
  step.size.depth = terms;
  step.patches.rows = {patch_rows, positions};
  step.patches.columns = {patch_terms, terms};
  step.filter.rows = {filter_terms, terms};
  step.image.rows = {image_rows, positions};
  visitor(f, step);
}

template class ImplicitGemm<float>;
template class ImplicitGemm<double>;

}  // namespace opbench::eigen
