// What the two paged_attention kernels share.
#pragma once

#include "kernels/common/paged_shape.hpp"
#include "kernels/eigen/gemm/gemm.hpp"
#include "kernels/eigen/runtime/any_kernel.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {

/// The query or the output, as one matrix for each key head of each sequence.
class QueryRows {
 public:
  QueryRows(const Tensor& tensor, const PagedShape& shape)
      : count_(shape.rows()), group_(shape.group) {
    rows_.add_outer(shape.group, tensor.strides()[2]);
    rows_.add_outer(shape.queries, tensor.strides()[1]);
  }

  GemmMatrix of(const Tensor& tensor, std::int64_t sequence, std::int64_t head) const {
    const auto strides = tensor.strides();
    return GemmMatrix(address_of(tensor), tensor.dtype(), {rows_, count_}, strides[3])
        .shifted(sequence * strides[0] + head * group_ * strides[2]);
  }

 private:
  Walk rows_;
  std::int64_t count_;
  std::int64_t group_;
};

inline int paged_threads(const Problem& problem, const PagedShape& shape) {
  constexpr double grain = 1 << 18;  // Products that repay waking a thread.
  const double work = static_cast<double>(shape.sequences * shape.heads) *
                      static_cast<double>(shape.rows() + 8) * static_cast<double>(shape.capacity) *
                      static_cast<double>(2 * shape.width);
  return threads_for(work, grain, problem.threads());
}

/// The kernel that reads the cache where it lies. Empty unless the queries are few, and each key is
/// contiguous and whole pairs of packets.
AnyKernel paged_decode(const Problem& problem);

}  // namespace opbench::eigen
