// The values that a quantised tensor's codes can have.
#pragma once

#include <opbench/dtype.hpp>

namespace opbench {

struct CodeRange {
  float low;
  float high;
};

/// Of one of `code_dtypes`. `quantize` clamps to it, so f8e5m2's has no infinities.
constexpr CodeRange code_range(DType codes) {
  switch (codes) {
    case i8: return {-128, 127};
    case i4x2: return {-8, 7};
    case f8e4m3: return {-448, 448};
    case f8e5m2: return {-57344, 57344};
    default: return {-6, 6};
  }
}

}  // namespace opbench
