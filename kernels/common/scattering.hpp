// Where `index_add_` and `scatter_add` send their elements, for the kernels of any device.
#pragma once

#include "kernels/common/moves.hpp"

namespace opbench::moves {

/// The inputs are the table, the index and the listing, whose elements are added to the table's.
struct Scattering {
  explicit Scattering(const Problem& problem)
      : dim(problem.attribute<std::size_t>("dim")),
        by_slices(problem.op() == "index_add_"),
        alpha(by_slices ? problem.attribute<double>("alpha") : 1) {}

  /// `listing` and `table` may be the gradients of those inputs.
  Picks picks(const Tensor& listing, const Tensor& index, const Tensor& table) const {
    Axes<3> axes;
    for (std::size_t d = 0; d < table.rank(); ++d) {
      const std::int64_t index_stride = !by_slices ? index.strides()[d]
                                        : d == dim ? index.strides()[0]
                                                   : 0;
      axes.push_back({(by_slices ? listing : index).shape()[d],
                      {listing.strides()[d], index_stride, d == dim ? 0 : table.strides()[d]}});
    }
    return {std::move(axes), table.shape()[dim], table.strides()[dim]};
  }

  std::size_t dim;
  bool by_slices;  ///< The index is a vector, and names whole slices.
  double alpha;
};

/// The copy between two tensors of one shape, which are not empty.
inline Axes<2> copy_between(const Tensor& to, const Tensor& from) {
  Axes<2> axes;
  for (std::size_t d = 0; d < to.rank(); ++d) {
    axes.push_back({to.shape()[d], {to.strides()[d], from.strides()[d]}});
  }
  return copy_axes(std::move(axes));
}

}  // namespace opbench::moves
