// A tensor whose dtype and layout a kernel learns only as it runs. Every thread takes the same
// branch, so one kernel serves all dtypes at the speed of memory.
#pragma once

#ifdef __CUDACC__
#include <cuda_fp8.h>
#endif

#include "kernels/common/casts.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {

/// As `to` casts.
template <class To, class From>
__device__ __forceinline__ To converted(From x) {
  if constexpr (std::is_same_v<From, Half> || std::is_same_v<From, BFloat16>) {
    return static_cast<To>(wide(x));
  } else if constexpr (std::is_class_v<From>) {
    return static_cast<To>(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, Half> || std::is_same_v<To, BFloat16>) {
    return narrow<To>(x);
#ifdef __CUDA_ARCH__
  } else if constexpr (std::is_same_v<To, Float8E4M3>) {
    return bits_as<To>(__nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E4M3));
#endif
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                       !std::is_same_v<To, bool>) {
    return static_cast<To>(to_i64(x));
  } else {
    return static_cast<To>(x);
  }
}

/// `f(lane)` in the first `count` lanes, with one copy of its code.
template <class W, int Lanes, class F>
__device__ __forceinline__ Pack<W, Lanes> lane_by_lane(int count, const F& f) {
  Pack<W, Lanes> values{};
#pragma unroll 1
  for (int lane = 0; lane < count; ++lane) {
    const W value = f(lane);
#pragma unroll
    for (int k = 0; k < Lanes; ++k) values[k] = k == lane ? value : values[k];
  }
  return values;
}

/// Its elements are stored as one of `T`. A pack's first index is a multiple of its lanes.
template <class... T>
class AnyTensor {
 public:
  AnyTensor() = default;
  AnyTensor(DType dtype, const Indexer<1>& indexer)
      : indexer_(indexer),
        dtype_(nibble_pairs.contains(dtype) ? u8 : dtype),
        bytes_(static_cast<int>(size_of(dtype))) {}
  /// In row-major order.
  explicit AnyTensor(const Tensor& tensor)
      : AnyTensor(tensor.dtype(), Indexer<1>::over({tensor})) {}

  void aim(const Tensor& tensor) { data_ = address_of(tensor); }

  template <class W>
  __device__ __forceinline__ W at(std::int64_t index) const {
    const std::int64_t offset = indexer_.offset(index);
    W value{};
    with_data([&](const auto* data) { value = converted<W>(data[offset]); });
    return value;
  }

  template <class W, int Lanes>
  __device__ __forceinline__ Pack<W, Lanes> read(std::int64_t first, int count) const {
    const std::int64_t offset = indexer_.offset(first);
    if (!is_pack(offset, count, Lanes)) {
      return lane_by_lane<W, Lanes>(count, [&](int lane) { return at<W>(first + lane); });
    }
    Pack<W, Lanes> values{};
    with_data([&](const auto* data) {
      const auto stored = load_pack<Lanes>(data + offset);
#pragma unroll
      for (int k = 0; k < Lanes; ++k) values[k] = converted<W>(stored[k]);
    });
    return values;
  }

  template <class W, int Lanes>
  __device__ __forceinline__ void write(std::int64_t first, int count,
                                        Pack<W, Lanes> values) const {
    const std::int64_t offset = indexer_.offset(first);
    if (is_pack(offset, count, Lanes)) {
      return with_data([&]<class Stored>(Stored* data) {
        Pack<Stored, Lanes> stored;
#pragma unroll
        for (int k = 0; k < Lanes; ++k) stored[k] = converted<Stored>(values[k]);
        store_pack(data + offset, stored);
      });
    }
#pragma unroll 1
    for (int lane = 0; lane < count; ++lane) {
      const std::int64_t own = indexer_.offset(first + lane);
      with_data([&]<class Stored>(Stored* data) { data[own] = converted<Stored>(values[0]); });
#pragma unroll
      for (int k = 1; k < Lanes; ++k) values[k - 1] = values[k];
    }
  }

 private:
  template <class F>
  __device__ __forceinline__ void with_data(const F& f) const {
    ((dtype_ == dtype_of<T> ? f(static_cast<T*>(data_)) : void()), ...);
  }

  __device__ __forceinline__ bool is_pack(std::int64_t offset, int count, int width) const {
    const auto address = reinterpret_cast<std::uintptr_t>(data_) + (offset * bytes_);
    return count == width && indexer_.strides(0)[0] == 1 &&
           (indexer_.rank() == 1 || indexer_.size(0) % width == 0) &&
           (address & ((width * bytes_) - 1) & 15) == 0;
  }

  Indexer<1> indexer_{};
  void* data_ = nullptr;
  DType dtype_ = f32;
  int bytes_ = 0;
};

/// Runs `f(first, count)` for each pack of `Lanes` among `count` elements.
template <int Lanes, class F>
struct EachPack {
  F f;
  std::int64_t count;

  __device__ void operator()(std::int64_t pack) const {
    const std::int64_t left = count - (pack * Lanes);
    f(pack * Lanes, left < Lanes ? static_cast<int>(left) : Lanes);
  }
};

template <int Lanes, class F>
void launch_packs(const Call& call, std::int64_t count, const F& f) {
  launch_each(call, divide_up(count, Lanes), EachPack<Lanes, F>{f, count});
}

}  // namespace opbench::gpu
