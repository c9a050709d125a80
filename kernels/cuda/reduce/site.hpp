// How a thread of a reduction reaches the operands.
//
// R is the type that arithmetic happens in: float, double or std::int64_t. An operand's dtype is a
// run-time value, the same in every thread, so one kernel serves f32, f16 and bf16.
#pragma once

#include "kernels/cuda/reduce/layout.hpp"

namespace opbench::gpu::reducer {

/// The members that a thread takes at a time: 16 bytes of f16 or bf16, and twice that of the rest.
template <class R>
inline constexpr int piece = 32 / sizeof(R);
template <class R>
using Piece = Pack<R, piece<R>>;

/// The piece of a group that a thread is at. A null operand reads as `absent` and takes no writes.
template <class R>
class Site {
  static constexpr int n = piece<R>;

 public:
  __device__ __forceinline__ Site(const Layout& layout, const Offsets& group)
      : layout_(layout), offsets_(group) {}

  __device__ __forceinline__ Site at(std::int64_t index) const {
    Site site = *this;
    if (layout_.runs.count() > 1) {
      const Divider::Result place = layout_.pieces_in_run.divide(index);
      const Offsets run = layout_.runs.offsets(place.quotient);
#pragma unroll
      for (std::size_t i = 0; i < max_operands; ++i) site.offsets_[i] += run[i];
      index = place.remainder;
    }
    site.first_ = index * n;
    site.count_ =
        layout_.run_size - site.first_ < n ? static_cast<int>(layout_.run_size - site.first_) : n;
    return site;
  }

  /// A whole piece of a group that is one run.
  __device__ __forceinline__ Site at_whole(int index) const {
    Site site = *this;
    site.first_ = index * n;
    site.count_ = n;
    return site;
  }

  /// Has `load` take an operand from registers. Once all is inlined, its test costs nothing.
  template <class T>
  __device__ __forceinline__ void hold(int which, int slot, const Pack<T, n>& pack) {
    held_slots_[which] = slot;
#pragma unroll
    for (int k = 0; k < n; ++k) held_[which][k] = widened(slot, pack[k]);
  }

  __device__ int count() const { return count_; }
  /// The piece's first member, where members lie along one dimension.
  __device__ std::int64_t first() const { return first_; }
  __device__ __forceinline__ bool has(int slot) const { return layout_.data[slot] != nullptr; }

  /// One element: the group's own, or that of a member along one dimension.
  __device__ __forceinline__ R get(int slot, R absent = 0, std::int64_t member = 0) const {
    if (!has(slot)) return absent;
    R value = 0;
    with_stored(slot, [&](auto* data) { value = widened(slot, data[offset(slot, member)]); });
    return value;
  }
  __device__ __forceinline__ std::int64_t index(int slot) const {
    return static_cast<const std::int64_t*>(layout_.data[slot])[offsets_[slot]];
  }
  __device__ __forceinline__ void put(int slot, R value) const {
    if (!has(slot)) return;
    with_stored(slot, [&]<class T>(T* data) { data[offsets_[slot]] = stored<T>(slot, value); });
  }

  /// Lanes from `count` on hold nothing of use.
  __device__ __forceinline__ Piece<R> load(int slot, R absent = 0) const {
    if (slot == held_slots_[0]) return held_[0];
    if (slot == held_slots_[1]) return held_[1];
    Piece<R> values;
    const std::int64_t stride = layout_.strides[slot];
    if (!has(slot) || stride == 0) {
      const R value = get(slot, absent);
#pragma unroll
      for (int k = 0; k < n; ++k) values[k] = value;
      return values;
    }
    with_stored(slot, [&]<class T>(T* data) {
      const T* from = data + offset(slot, first_);
      Pack<T, n> pack{};
      if (is_whole(from, stride)) {
        pack = load_pack<n>(from);
      } else {
#pragma unroll
        for (int k = 0; k < n; ++k) {
          if (k < count_) pack[k] = from[k * stride];
        }
      }
#pragma unroll
      for (int k = 0; k < n; ++k) values[k] = widened(slot, pack[k]);
    });
    return values;
  }

  /// Stores `f(k)` for each lane k.
  template <class F>
  __device__ __forceinline__ void store(int slot, const F& f) const {
    Piece<R> values;
#pragma unroll
    for (int k = 0; k < n; ++k) values[k] = f(k);
    const std::int64_t stride = layout_.strides[slot];
    with_stored(slot, [&]<class T>(T* data) {
      T* to = data + offset(slot, first_);
      Pack<T, n> pack;
#pragma unroll
      for (int k = 0; k < n; ++k) pack[k] = stored<T>(slot, values[k]);
      if (is_whole(to, stride)) return store_pack(to, pack);
#pragma unroll
      for (int k = 0; k < n; ++k) {
        if (k < count_) to[k * stride] = pack[k];
      }
    });
  }

  /// Combines `f(k)` over the members.
  template <class Op, class F>
  __device__ __forceinline__ auto fold(const Op& op, const F& f) const {
    auto total = f(0);
#pragma unroll
    for (int k = 1; k < n; ++k) {
      if (k < count_) total = op(total, f(k));
    }
    return total;
  }

 private:
  __device__ __forceinline__ std::int64_t offset(int slot, std::int64_t member) const {
    return offsets_[slot] + (member * layout_.strides[slot]);
  }

  template <class T>
  __device__ __forceinline__ bool is_whole(const T* address, std::int64_t stride) const {
    return stride == 1 && count_ == n && aligned(address, alignof(Pack<T, n>));
  }

  /// Dtypes of one size move alike, and differ only in `widened` and `stored`.
  template <class F>
  __device__ __forceinline__ void with_stored(int slot, const F& f) const {
    void* data = layout_.data[slot];
    [[maybe_unused]] const DType dtype = layout_.dtypes[slot];
    if constexpr (std::is_same_v<R, float>) {
      if (dtype != f32) return f(static_cast<std::uint16_t*>(data));
    } else if constexpr (std::is_integral_v<R>) {
      if (dtype == i32) return f(static_cast<std::int32_t*>(data));
      if (dtype != i64) return f(static_cast<std::uint8_t*>(data));
    }
    f(static_cast<R*>(data));
  }

  template <class T>
  __device__ __forceinline__ R widened([[maybe_unused]] int slot, T value) const {
    if constexpr (std::is_same_v<T, std::uint16_t>) {
      return layout_.dtypes[slot] == f16 ? wide(bits_as<Half>(value))
                                         : wide(bits_as<BFloat16>(value));
    } else if constexpr (std::is_same_v<T, std::uint8_t>) {
      return layout_.dtypes[slot] == i8 ? R{static_cast<std::int8_t>(value)} : R{value};
    } else {
      return value;
    }
  }

  template <class T>
  __device__ __forceinline__ T stored([[maybe_unused]] int slot, R value) const {
    if constexpr (std::is_same_v<T, std::uint16_t>) {
      return layout_.dtypes[slot] == f16 ? narrow<Half>(value).bits : narrow<BFloat16>(value).bits;
    } else {
      return static_cast<T>(value);
    }
  }

  const Layout& layout_;
  Offsets offsets_;
  std::int64_t first_ = 0;
  int count_ = 0;
  int held_slots_[2] = {-1, -1};
  Piece<R> held_[2] = {};
};

}  // namespace opbench::gpu::reducer
