// The C library's vector functions. They are looked up at run time, because the C library that a
// conda compiler links against is older than the one that the program runs on.
#pragma once

#include <dlfcn.h>

#include <string>

#include "kernels/eigen/packet.hpp"

namespace opbench::eigen {

struct VectorFunction {
  void* address = nullptr;
  const char* library = "scalar libm: no libmvec or SLEEF has this function here";
};

/// By its name in libm, such as "acosf". SLEEF serves where glibc is too old for the function.
inline VectorFunction find_vector_function(const std::string& name, int lane_count) {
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
  symbol += std::to_string(lane_count) + "v_" + name;
  for (const char* library : {"libmvec.so.1", "libsleefgnuabi.so.3"}) {
    void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (void* address = handle != nullptr ? dlsym(handle, symbol.c_str()) : nullptr) {
      return {address, library};
    }
  }
  return {};
}

}  // namespace opbench::eigen
