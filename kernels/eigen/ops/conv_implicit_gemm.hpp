// A convolution as many matrix products, with no matrix of patches: the product reads them where
// they lie in the source, or in a padded copy of a few of its rows.
#pragma once

#include "kernels/common/convolution.hpp"
#include "kernels/eigen/gemm/gemm.hpp"

namespace opbench::eigen {

/// image [positions x channels] = patches [positions x terms] * filter [terms x channels].
/// In a depthwise one, channel j has patches of its own, j elements on from those given.
struct ConvolutionStep {
  GemmSize size;
  GemmMatrix patches;
  GemmMatrix filter;
  GemmMatrix image;
  std::int64_t first_channel;
  bool first_of_filter;  ///< No earlier step of this task had this part of the filter.
};

/// Goes over an image, and finds each position's patch in a source. R is the type of the sums.
template <class R>
class ImplicitGemm {
 public:
  /// The image is the fine one if `upward`, else the coarse. The tasks cut its positions into no
  /// more than `most_parts`, and its channels into slices.
  ImplicitGemm(const Problem& problem, bool upward, const Tensor& source, const Tensor& filter,
               const Tensor& image, std::int64_t most_parts);

  bool depthwise() const { return depthwise_; }
  std::int64_t parts() const { return parts_; }
  std::int64_t tasks() const { return parts_ * slices_; }
  std::int64_t part_of(std::int64_t task) const { return task / slices_; }
  /// No step is larger. The columns are whole packets.
  GemmSize largest_step() const;

  struct Tensors {
    const void* source;
    const void* filter;
    DType filter_dtype;
    const void* image;
  };

  /// Calls `visit(step)` for each of a task's steps. Tasks may run side by side.
  template <class Visit>
  void run(std::int64_t task, const Tensors& tensors, const Visit& visit) const {
    walk(task, tensors, &visit,
         [](const void* f, const ConvolutionStep& step) { (*static_cast<const Visit*>(f))(step); });
  }

 private:
  using Visitor = void (*)(const void*, const ConvolutionStep&);

  /// Positions that use the same taps. Going upward, those are every `stride`th.
  struct Phase {
    std::int64_t first;
    std::int64_t count;
    std::int64_t taps = 0;
    std::int64_t first_tap = 0;
    std::int64_t first_shift = 0;  ///< Where that tap reads, from the axis's origin.
  };
  /// Place q of a phase is position first + q * image_step of the image. Its taps read the `span`
  /// positions of the source from origin + q * source_step.
  struct Axis {
    std::int64_t places = 0;
    std::int64_t image_step = 1;
    std::int64_t source_step = 1;
    std::int64_t tap_step = 1;
    std::int64_t shift_step = 1;
    std::int64_t origin = 0;
    std::int64_t span = 1;
    std::vector<Phase> phases{};

    std::int64_t extent(std::int64_t count) const { return (count - 1) * source_step + span; }
  };
  /// Whole images, or a band of one.
  struct Chunk {
    std::int64_t image = 0;
    std::int64_t images = 1;
    std::array<std::int64_t, 3> first{};
    std::array<std::int64_t, 3> places{};
  };
  /// A group's channels of a chunk's source, from the axes' origins.
  struct Window {
    GemmMatrix start;
    std::array<std::int64_t, 5> strides;
  };

  static Axis downward_axis(const Convolution& conv, std::size_t d, std::int64_t size,
                            std::int64_t taps);
  static Axis upward_axis(const Convolution& conv, std::size_t d, std::int64_t size,
                          std::int64_t taps);
  void choose_chunk();
  void choose_tasks(int allowed, std::int64_t most_parts);
  Chunk chunk_at(std::int64_t row, std::int64_t end) const;
  Volume slab_for(const Chunk& chunk) const;
  Window window(const Chunk& chunk, std::int64_t group, const void* source, R* slab) const;
  void walk(std::int64_t task, const Tensors& tensors, const void* f, Visitor visitor) const;
  void take_step(const Chunk& chunk, const Window& window, std::array<const Phase*, 3> phases,
                 ConvolutionStep step, const void* f, Visitor visitor) const;

  DType dtype_;
  bool upward_;
  Volume source_;
  Volume filter_;
  Volume image_;
  std::array<Axis, 3> axes_;
  bool depthwise_;
  std::int64_t source_group_;  // Channels in a group. If depthwise, in a block of groups.
  std::int64_t image_group_;
  bool staged_;
  std::size_t band_axis_ = 0;
  Chunk largest_;
  std::int64_t parts_ = 0;
  std::int64_t slices_ = 1;
  std::vector<GemmBuffer<R>> slabs_;
};

/// A depthwise step's products, with packets along the channels.
template <class R>
class Depthwise {
 public:
  explicit Depthwise(const GemmSize& largest);

  void write_image(const ConvolutionStep& step, const GemmMatrix& bias);
  /// The filter's gradient, which must be in R.
  void add_to_filter(const ConvolutionStep& step);

 private:
  const R* list_patches(const ConvolutionStep& step);

  std::int64_t width_;
  std::vector<std::int64_t> positions_;
  std::vector<std::int64_t> taps_;
  GemmBuffer<R> filter_;
  GemmBuffer<R> image_;
};

}  // namespace opbench::eigen
