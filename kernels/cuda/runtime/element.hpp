// Elements in device code: the types that they are computed in, and packs of 16 bytes.
#pragma once

#include <cuda_runtime.h>
#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <cstdint>
#include <cstring>
#include <opbench/dtype.hpp>
#include <type_traits>

namespace opbench::gpu {

/// What a stored type is computed and summed in: float for f16 and bf16, and otherwise itself.
template <class T>
using Wide = std::conditional_t<std::is_class_v<T>, float, T>;

template <class T>
__host__ __device__ __forceinline__ Wide<T> wide(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, Half>) {
    return __half2float(__ushort_as_half(value.bits));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return __uint_as_float(std::uint32_t{value.bits} << 16);
  } else {
    return value;
  }
#else
  return static_cast<Wide<T>>(value);
#endif
}

/// Rounds to a stored type.
template <class T, class From>
__host__ __device__ __forceinline__ T narrow(From value) {
  const auto computed = static_cast<Wide<T>>(value);
#ifdef __CUDA_ARCH__
  T stored;
  if constexpr (std::is_same_v<T, Half>) {
    stored.bits = __half_as_ushort(__float2half_rn(computed));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    stored.bits = __bfloat16_as_ushort(__float2bfloat16_rn(computed));
  } else {
    stored = computed;
  }
  return stored;
#else
  return static_cast<T>(computed);
#endif
}

/// The same bytes as another type.
template <class To, class From>
__host__ __device__ __forceinline__ To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// The elements in one 16-byte access.
template <class T>
inline constexpr int lanes = 16 / sizeof(T);

/// Neighbouring elements that move in one access, or in several of 16 bytes.
template <class T, int Lanes = lanes<T>>
struct alignas(Lanes * sizeof(T) < 16 ? Lanes * sizeof(T) : 16) Pack {
  T values[Lanes];

  __host__ __device__ T& operator[](int lane) { return values[lane]; }
  __host__ __device__ const T& operator[](int lane) const { return values[lane]; }
};

__host__ __device__ inline bool aligned(const void* address, std::size_t bytes = 16) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

namespace detail {

/// A pack as whole words. The compiler may split a copy of small elements, but not of these.
template <class P>
using Words = std::conditional_t<(sizeof(P) < 4), P, Pack<std::uint32_t, (sizeof(P) + 3) / 4>>;

template <class P>
__device__ __forceinline__ P load_aligned(const void* address) {
#ifdef __CUDACC__
  return *static_cast<const P*>(address);
#else
  host::require(aligned(address, alignof(P)), "a pack was read from a misaligned address");
  P pack;
  memcpy(&pack, address, sizeof pack);
  return pack;
#endif
}

}  // namespace detail

/// The address must be aligned as the pack is.
template <int Lanes, class T>
__device__ __forceinline__ Pack<T, Lanes> load_pack(const T* address) {
  return bits_as<Pack<T, Lanes>>(detail::load_aligned<detail::Words<Pack<T, Lanes>>>(address));
}

template <class T, int Lanes>
__device__ __forceinline__ void store_pack(T* address, const Pack<T, Lanes>& pack) {
#ifdef __CUDACC__
  using Words = detail::Words<Pack<T, Lanes>>;
  *reinterpret_cast<Words*>(address) = bits_as<Words>(pack);
#else
  host::require(aligned(address, alignof(Pack<T, Lanes>)),
                "a pack was written to a misaligned address");
  memcpy(address, &pack, sizeof pack);
#endif
}

}  // namespace opbench::gpu
