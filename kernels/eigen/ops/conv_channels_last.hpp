// The forward pass of a depthwise convolution whose channels come last. Packets then lie along the
// channels as they are, so nothing is copied: at the borders, it leaves out the taps in the
// padding.
#pragma once

#include "kernels/common/convolution.hpp"
#include "kernels/eigen/gemm/gemm.hpp"

namespace opbench::eigen {

/// R is the type of the sums.
template <class R>
class ChannelsLastDepthwise {
 public:
  static bool suits(const Problem& problem);
  explicit ChannelsLastDepthwise(const Problem& problem);
  void operator()(const Call& call);

 private:
  struct Tap {
    std::int64_t source;
    const R* weights;
  };

  template <class T>
  void write_row(std::int64_t row, const T* source, T* image, std::vector<Tap>& taps) const;
  template <int positions, class T>
  void write_positions(const T* source, std::span<const Tap> taps, T* image) const;

  Convolution conv_;
  Volume source_;
  Volume filter_;
  Volume image_;
  Walk filter_taps_;
  GemmBuffer<R> weights_;               ///< A row for the bias, and then one for each tap.
  std::vector<std::vector<Tap>> taps_;  ///< For each thread.
};

}  // namespace opbench::eigen
