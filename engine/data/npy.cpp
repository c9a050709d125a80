// NumPy's .npy: a magic word, a version, and a Python dictionary that describes the bytes after it.
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <istream>

#include "engine/core/error.hpp"
#include "engine/data/stored_tensor.hpp"

namespace opbench::engine {

StoredTensor find_in_npy(std::istream& file) {
  static const std::map<std::string, DType> dtypes{{"f2", f16}, {"f4", f32},    {"f8", f64},
                                                   {"i1", i8},  {"u1", u8},     {"i4", i32},
                                                   {"i8", i64}, {"b1", boolean}};
  file.ignore(6);
  const int version = file.get();
  file.ignore(1);
  std::string text = read_header(file, version == 1 ? 2 : 4);
  // With lists for its tuples, the dictionary is YAML.
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  try {
    const YAML::Node header = YAML::Load(text);
    const auto type = header["descr"].IsSequence() ? "records" : header["descr"].as<std::string>();
    const auto found = dtypes.find(type.substr(type.empty() ? 0 : 1));
    if (found == dtypes.end()) {
      throw InputError(fmt::format(
          "holds NumPy's type '{}', which is none of opbench's dtypes; convert it, or for bf16 "
          "and fp8 "
          "save it as .safetensors",
          type));
    }
    return {stored_geometry(found->second, header["shape"].as<Shape>(),
                            header["fortran_order"].as<bool>()),
            static_cast<std::uint64_t>(file.tellg()), type[0] == '>'};
  } catch (const YAML::Exception&) {
    throw InputError("is damaged: its header lacks a type, an order or a shape; save it again");
  }
}

}  // namespace opbench::engine
