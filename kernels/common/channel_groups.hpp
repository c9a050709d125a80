// How `group_norm` and `instance_norm` divide the channels of [N, C, ...], on any device.
#pragma once

#include "kernels/common/tensors.hpp"

namespace opbench {

struct ChannelGroups {
  static bool serves(const Problem& problem) {
    return problem.op() == "group_norm" || problem.op() == "instance_norm";
  }

  explicit ChannelGroups(const Problem& problem)
      : shape(problem.input(0).shape().begin(), problem.input(0).shape().end()),
        samples(shape[0]),
        channels(shape[1]),
        groups(problem.op() == "group_norm" ? problem.attribute<std::int64_t>("num_groups")
                                            : channels),
        width(channels / groups) {
    for (std::size_t d = 2; d < shape.size(); ++d) positions *= shape[d];
    shape[1] = width;
    shape.insert(shape.begin() + 1, groups);
  }

  /// For `shape`, of a tensor that has the input's.
  std::vector<std::int64_t> strides_of(const Tensor& tensor) const {
    std::vector<std::int64_t> strides(tensor.strides().begin(), tensor.strides().end());
    strides.insert(strides.begin() + 1, width * strides[1]);
    return strides;
  }

  std::vector<std::int64_t> shape;  ///< [samples, groups, width, ...]
  std::int64_t samples;
  std::int64_t channels;
  std::int64_t groups;         ///< In a sample.
  std::int64_t width;          ///< The channels in a group.
  std::int64_t positions = 1;  ///< In a plane, which is one channel of one sample.
};

}  // namespace opbench
