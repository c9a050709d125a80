// The C library's vector functions. They are looked up at run time, because the C library that a
// conda compiler links against is older than the one that the program runs on.
#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>

#include "kernels/eigen/elementwise/map.hpp"

namespace opbench::eigen {

struct VectorFunction {
  void* address = nullptr;
  const char* library = "scalar libm: no libmvec or SLEEF has this function here";
};

/// A function on packets of `T`, by libm's name for it on doubles, such as "acos". SLEEF serves
/// where glibc is too old for the function.
template <class T>
VectorFunction find_vector_function(const std::string& name, std::size_t operands) {
#if defined(__aarch64__)
  const std::string prefix = "_ZGVnN";
#elif defined(EIGEN_VECTORIZE_AVX512)
  const std::string prefix = "_ZGVeN";
#elif defined(EIGEN_VECTORIZE_AVX2)
  const std::string prefix = "_ZGVdN";
#elif defined(EIGEN_VECTORIZE_AVX)
  const std::string prefix = "_ZGVcN";
#else
  const std::string prefix = "_ZGVbN";
#endif
  constexpr bool single = std::is_same_v<T, float>;
  const std::string width = std::to_string(lanes<T>);
  const std::string in_glibc =
      prefix + width + std::string(operands, 'v') + '_' + name + (single ? "f" : "");
  const std::string in_sleef = "Sleef_" + name + (single ? 'f' : 'd') + width;
  // SLEEF's names end with their error, in tenths of an ulp.
  const std::pair<const char*, std::string> places[] = {{"libmvec.so.1", in_glibc},
                                                        {"libsleef.so.3", in_sleef + "_u10"},
                                                        {"libsleef.so.3", in_sleef + "_u05"},
                                                        {"libsleef.so.3", in_sleef + "_u15"}};
  for (const auto& [library, symbol] : places) {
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
Settings library_function(const Problem& problem, const std::string& name) {
  constexpr bool of_two = !std::is_invocable_v<F, float>;
  const auto find = [&]<class P>(P) {
    const VectorFunction found = find_vector_function<Lane<P>>(name, of_two ? 2 : 1);
    problem.note(found.library);
    if (found.address != nullptr) return found.address;
    if constexpr (of_two) {
      return reinterpret_cast<void*>(static_cast<P (*)(P, P)>(lane_by_lane<F>));
    } else {
      return reinterpret_cast<void*>(static_cast<P (*)(P)>(lane_by_lane<F>));
    }
  };
  if (problem.dtype() == f64) return {.function = find(Packet<double>{})};
  return {.function = find(Packet<float>{})};
}

}  // namespace opbench::eigen
