// The C library's vector functions. They are looked up at run time, because the C library that a
// conda compiler links against is older than the one that the program runs on.
#pragma once

#include <dlfcn.h>

#include <string>

#include "kernels/eigen/elementwise/map.hpp"

namespace opbench::eigen {

struct VectorFunction {
  void* address = nullptr;
  const char* library = "scalar libm: no libmvec or SLEEF has this function here";
};

/// By its name in libm, such as "acosf". SLEEF serves where glibc is too old for the function.
inline VectorFunction find_vector_function(const std::string& name, int lane_count,
                                           std::size_t operands = 1) {
#if defined(__aarch64__)
  std::string symbol = "_ZGVnN";
#elif defined(EIGEN_VECTORIZE_AVX512)
  std::string symbol = "_ZGVeN";
#elif defined(EIGEN_VECTORIZE_AVX2)
  std::string symbol = "_ZGVdN";
#elif defined(EIGEN_VECTORIZE_AVX)
  std::string symbol = "_ZGVcN";
#else
  std::string symbol = "_ZGVbN";
#endif
  symbol += std::to_string(lane_count) + std::string(operands, 'v') + '_' + name;
  for (const char* library : {"libmvec.so.1", "libsleefgnuabi.so.3"}) {
    void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (void* address = handle != nullptr ? dlsym(handle, symbol.c_str()) : nullptr) {
      return {address, library};
    }
  }
  return {};
}

template <class F, class P, class... Others>
P lane_by_lane(P x, Others... others) {
  for (int i = 0; i < lanes<Lane<P>>; ++i) x[i] = F{}(x[i], others[i]...);
  return x;
}

/// Settings that hold the library's function of one or two packets. `F` is the same on scalars.
template <class F>
Settings library_function(const Problem& problem, std::string name) {
  constexpr bool of_two = !std::is_invocable_v<F, float>;
  const auto find = [&]<class P>(P) {
    const VectorFunction found = find_vector_function(name, lanes<Lane<P>>, of_two ? 2 : 1);
    problem.note(found.library);
    if (found.address != nullptr) return found.address;
    if constexpr (of_two) {
      return reinterpret_cast<void*>(static_cast<P (*)(P, P)>(lane_by_lane<F>));
    } else {
      return reinterpret_cast<void*>(static_cast<P (*)(P)>(lane_by_lane<F>));
    }
  };
  if (problem.dtype() == f64) return {.function = find(Packet<double>{})};
  name += 'f';
  return {.function = find(Packet<float>{})};
}

}  // namespace opbench::eigen
