// Elements as the stand-ins for NVIDIA's libraries read and write them.
#pragma once

#include <cuda_runtime.h>

#include <opbench/dtype.hpp>
#include <vector>

namespace opbench::gpu::host {

/// The first `count` elements. With `tf32`, each keeps 11 significant bits, as on a tensor core.
inline std::vector<double> read_elements(const void* data, DType dtype, std::int64_t count,
                                         bool tf32 = false) {
  std::vector<double> values(static_cast<std::size_t>(count));
  with_any_type(dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<double>(widen(static_cast<const T*>(data)[i]));
    }
  });
  if (!tf32 || dtype != f32) return values;
  for (double& value : values) {
    value =
        std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) & ~0x1fffU);
  }
  return values;
}

/// data[i] = alpha * sum + beta * data[i], where a beta of 0 reads nothing.
inline void blend(void* data, DType dtype, std::int64_t i, double sum, const void* alpha,
                  const void* beta) {
  const auto factor = [&](const void* at) -> double {
    if (dtype == i32) return *static_cast<const std::int32_t*>(at);
    return dtype == f64 ? *static_cast<const double*>(at) : *static_cast<const float*>(at);
  };
  with_type(dtype, [&]<class T>(T) {
    T& element = static_cast<T*>(data)[i];
    double value = factor(alpha) * sum;
    if (factor(beta) != 0) value += factor(beta) * static_cast<double>(widen(element));
    element = static_cast<T>(static_cast<std::conditional_t<std::is_class_v<T>, float, T>>(value));
  });
}

}  // namespace opbench::gpu::host
