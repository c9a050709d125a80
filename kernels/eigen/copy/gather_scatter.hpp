// Moving elements and slices to and from the places that indices name.
#pragma once

#include "kernels/eigen/copy/strided_copy.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"
#include "kernels/eigen/runtime/walk.hpp"

namespace opbench::eigen {

/// An index tensor's values in row-major order, checked in each call as PyTorch checks them.
class IndexList {
 public:
  IndexList(const Tensor& tensor, std::int64_t limit);

  /// Throws unless each is from 0 to below the limit.
  std::span<const std::int64_t> read(const Tensor& tensor);

 private:
  Walk walk_;
  std::int64_t limit_;
  std::vector<std::int64_t> values_;
};

/// For each row of a table, the places in a list of indices that name it, in ascending order.
class RowChains {
 public:
  RowChains(std::int64_t rows, std::int64_t indices) : first_(rows), next_(indices) {}

  void link(std::span<const std::int64_t> indices) {
    std::ranges::fill(first_, -1);
    link_named(indices);
  }
  /// Leaves stale chains at the rows that no index names, which may be nearly all.
  void link_named(std::span<const std::int64_t> indices) {
    for (const std::int64_t row : indices) first_[row] = -1;
    for (std::int64_t k = std::ssize(indices); k-- > 0;) {
      next_[k] = first_[indices[k]];
      first_[indices[k]] = k;
    }
  }
  bool starts_at(std::int64_t row, std::int64_t place) const { return first_[row] == place; }
  template <class Visit>
  void each(std::int64_t row, const Visit& visit) const {
    for (std::int64_t k = first_[row]; k >= 0; k = next_[k]) visit(k);
  }

 private:
  std::vector<std::int64_t> first_;
  std::vector<std::int64_t> next_;
};

/// Zeroes output 0, and adds each element of the upstream gradient where its index says. With
/// `optional`, an index out of range means nowhere, and is no error.
using ScatterAdd = std::function<void(const Call&, const std::int64_t* indices)>;
ScatterAdd scatter_add(const Problem& backward, std::span<const std::int64_t> index_strides,
                       std::size_t dim, bool optional = false);

AnyKernel gather_kernel(const Problem& problem);
AnyKernel gather_backward(const Problem& problem);

/// `index_select`, and `embedding`.
AnyKernel select_kernel(const Problem& problem);
AnyKernel select_backward(const Problem& problem);

}  // namespace opbench::eigen
