// The SDK's conversions, for formats_test.py to call. A code is held in a word of 32 bits.
#include <algorithm>
#include <opbench/names.hpp>
#include <string_view>

namespace {

using namespace opbench;

template <class F>
void with_format(std::string_view name, F f) {
  for (const DType dtype : {f16, bf16, f8e4m3, f8e5m2, f8e8m0}) {
    if (name_of(dtype) != name) continue;
    with_any_type(dtype, [&]<class T>(T zero) {
      if constexpr (std::is_class_v<T>) f(zero);
    });
  }
}

}  // namespace

extern "C" OPBENCH_EXPORT void encode(const char* name, const float* values, std::uint32_t* codes,
                                      std::size_t count) {
  if (std::string_view(name) == "f4") std::transform(values, values + count, codes, to_f4);
  with_format(name, [&]<class T>(T) {
    std::transform(values, values + count, codes, [](float value) { return T(value).bits; });
  });
}

extern "C" OPBENCH_EXPORT void decode(const char* name, const std::uint32_t* codes, float* values,
                                      std::size_t count) {
  if (std::string_view(name) == "f4") std::transform(codes, codes + count, values, from_f4);
  if (std::string_view(name) == "i4") std::transform(codes, codes + count, values, from_i4);
  with_format(name, [&]<class T>(T element) {
    std::transform(codes, codes + count, values, [&](std::uint32_t code) {
      element.bits = code;
      return static_cast<float>(element);
    });
  });
}
