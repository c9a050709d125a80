// What the kernels that move, pick and scatter elements share.
#pragma once

#include "kernels/common/moves.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu::moving {

/// Calls `f` with a pack of that many bytes, which moves in one access.
template <class F>
auto with_unit(std::size_t bytes, const F& f) {
  switch (bytes) {
    case 1: return f(Pack<std::uint8_t, 1>{});
    case 2: return f(Pack<std::uint16_t, 1>{});
    case 4: return f(Pack<std::uint32_t, 1>{});
    case 8: return f(Pack<std::uint32_t, 2>{});
    default: return f(Pack<std::uint32_t, 4>{});
  }
}

/// Restates the axes in the widest unit that moves whole, and returns its elements. The first and
/// last strides are the data's, and any between an index's. `offsets` has the bits of any others.
template <std::size_t N>
std::int64_t widen_unit(moves::Axes<N>& axes, DType dtype, std::int64_t offsets) {
  moves::Axis<N>& row = axes[0];
  if (row.strides[0] != 1 || row.strides[N - 1] != 1 || (N > 2 && row.strides[1] != 0)) return 1;
  std::int64_t bits = row.size | offsets | static_cast<std::int64_t>(16 / size_of(dtype));
  for (std::size_t d = 1; d < axes.size(); ++d) bits |= axes[d].strides[0] | axes[d].strides[N - 1];
  const std::int64_t elements = bits & -bits;
  row.size /= elements;
  for (std::size_t d = 1; d < axes.size(); ++d) {
    axes[d].strides[0] /= elements;
    axes[d].strides[N - 1] /= elements;
  }
  return elements;
}

template <std::size_t N>
Indexer<N> indexer_of(const moves::Axes<N>& axes, std::size_t first = 0) {
  Indexer<N> indexer;
  for (std::size_t d = first; d < axes.size(); ++d)
    indexer.add_outer(axes[d].size, axes[d].strides);
  return indexer;
}

/// Kernels choose their packs before they see an address.
template <class T>
T* start_of(const Tensor& tensor) {
  if (!aligned(address_of(tensor)))
    throw Unsupported("a tensor must start at a multiple of 16 bytes");
  return static_cast<T*>(address_of(tensor));
}

/// Strided copies, up to 128 in a launch.
class Copies {
 public:
  Copies(const std::vector<moves::Move>& list, DType dtype);

  void operator()(const Call& call) const { run(call, nullptr, nullptr); }
  /// An address that is not null stands in for the call's tensors.
  void run(const Call& call, std::byte* to, const std::byte* from) const;

 private:
  struct Batch;
  std::shared_ptr<std::vector<Batch>> batches_;
  std::int64_t bytes_;
};

/// A tensor with no gaps, row-major but for one dimension that is fastest. One that lies otherwise
/// goes through a buffer, in the timed call.
class Packed {
 public:
  enum class Use : std::uint8_t { read, write };

  Packed(const Tensor& tensor, Use use, std::optional<std::size_t> fastest = {});

  /// Where the packed elements are, or are to go.
  void* address(const Tensor& tensor) const;
  /// Precedes the reading, and gives that address.
  void* open(const Call& call, const Tensor& tensor) const;
  /// Follows the writing.
  void close(const Call& call, const Tensor& tensor) const;

 private:
  Use use_;
  std::optional<Copies> copy_;
  Workspace<std::byte> buffer_;
};

/// An index tensor of either width. A kernel skips an index out of range; the reference reports it.
struct IndexArray {
  static IndexArray of(const Tensor& tensor) {
    return {address_of(tensor), tensor.dtype() == DType::i64};
  }

  __device__ std::int64_t operator[](std::int64_t offset) const {
    return is_long ? static_cast<const std::int64_t*>(data)[offset]
                   : static_cast<const std::int32_t*>(data)[offset];
  }

  const void* data;
  bool is_long;
};

template <class T>
struct RoundSums {
  T* to;
  const Wide<T>* sums;

  __device__ void operator()(std::int64_t i) const { to[i] = narrow<T>(sums[i]); }
};

/// Where atomic additions build output 0: in place, or for f16 and bf16 in f32.
template <class T>
class GradientSums {
 public:
  explicit GradientSums(const Problem& problem) : count_(problem.output(0).elements()) {
    if (std::is_class_v<T>) wide_ = Workspace<Wide<T>>(count_);
  }

  Wide<T>* zeroed(const Call& call) const {
    void* sums = std::is_class_v<T> ? wide_.data() : address_of(call.output_tensor(0));
    fill_bytes(call, sums, 0, count_ * sizeof(Wide<T>));
    return static_cast<Wide<T>*>(sums);
  }
  void finish([[maybe_unused]] const Call& call) const {
    if constexpr (std::is_class_v<T>) {
      launch_each(call, count_, RoundSums<T>{call.output_tensor(0).data<T>(), wide_.data()});
    }
  }

 private:
  std::int64_t count_;
  Workspace<Wide<T>> wide_;
};

using IndexedRunner = std::function<void(const Call&, std::int64_t* indices)>;

/// A backward pass whose `setup` keeps the indices that the forward pass finds, as autograd does.
struct WithIndices {
  Workspace<std::int64_t> setup(const Call& call) const {
    if (count == 0) return {};
    const Workspace<std::int64_t> indices(count);
    forward(call, indices.data());
    return indices;
  }
  void operator()(const Call& call, const Workspace<std::int64_t>& indices) const {
    backward(call, indices.data());
  }

  std::int64_t count = 0;
  IndexedRunner forward{};
  IndexedRunner backward{};
};

/// `gather`, `index_select` and `embedding`, in either pass.
Runner pick(const Problem& problem);

/// Puts the upstream gradient where indices in its layout say, and 0 elsewhere. None repeats.
IndexedRunner unsort(const Problem& backward);

}  // namespace opbench::gpu::moving
