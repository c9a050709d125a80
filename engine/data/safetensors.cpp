// A length, a JSON object that describes each tensor, and then their row-major bytes.
#include "engine/data/safetensors.hpp"

#include <fmt/ranges.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"

namespace opbench::engine {
namespace {

constexpr const char* metadata_key = "__metadata__";
/// In the order of DType. The format has no four-bit integers, so their bytes are stored.
constexpr std::array<std::string_view, all_dtypes.size()> type_words{
    "F16", "BF16", "F32",     "F64",     "I8",      "U8", "I32",
    "I64", "BOOL", "F8_E4M3", "F8_E5M2", "F8_E8M0", "U8", "F4"};

const nlohmann::json& entry_named(const nlohmann::json& header, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& item : header.get_ref<const nlohmann::json::object_t&>()) {
    if (item.first != metadata_key) names.push_back(item.first);
  }
  if (names.empty()) throw InputError("holds no tensor");
  if (name.empty() && names.size() > 1) {
    throw InputError(
        fmt::format("holds {} tensors; choose one, as in `name: {}`", names.size(), names[0]));
  }
  if (!name.empty() && std::ranges::count(names, name) == 0) {
    throw InputError("has an " + unknown("tensor", name, names));
  }
  return header.at(name.empty() ? names[0] : name);
}

}  // namespace

StoredTensor find_in_safetensors(std::istream& file, const std::string& name) {
  const std::string text = read_header(file, 8);
  const auto shallow = [](int depth, auto /*event*/, const auto& /*value*/) { return depth < 8; };
  try {
    const auto header = nlohmann::json::parse(text, shallow);
    const nlohmann::json& entry = entry_named(header, name);
    const auto word = entry.at("dtype").get<std::string>();
    const auto* found = std::ranges::find(type_words, word);
    if (found == type_words.end()) {
      throw InputError(
          fmt::format("holds {}, which is none of opbench's dtypes; convert it", word));
    }
    const auto dtype = static_cast<DType>(found - type_words.begin());
    auto shape = entry.at("shape").get<Shape>();
    if (dtype == f4x2) {  // The format counts values, and we count bytes.
      if (shape.empty() || shape.back() % 2 != 0) {
        throw InputError("holds F4 in rows that are not whole bytes; pad its last dimension");
      }
      shape.back() /= 2;
    }
    const Geometry geometry = stored_geometry(dtype, shape, false);
    const auto [begin, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
    if (end < begin || end - begin != geometry.span_bytes() || end > std::uint64_t{1} << 62) {
      throw InputError("is damaged: a tensor's bytes don't match its shape; save it again");
    }
    return {geometry, static_cast<std::uint64_t>(file.tellg()) + begin};
  } catch (const nlohmann::json::exception&) {
    throw InputError("is damaged: its header does not describe its tensors; save it again");
  }
}

void write_safetensors(const std::filesystem::path& file, std::span<const NamedTensor> tensors,
                       const std::map<std::string, std::string>& metadata) {
  nlohmann::json header{{metadata_key, metadata}};
  std::uint64_t end = 0;
  for (const auto& [name, geometry, data] : tensors) {
    const std::uint64_t begin =
        std::exchange(end, end + (geometry.elements() * size_of(geometry.dtype)));
    Shape shape = geometry.shape;
    if (geometry.dtype == f4x2) (shape.empty() ? shape.emplace_back(1) : shape.back()) *= 2;
    header[name] = {{"dtype", type_words.at(static_cast<std::size_t>(geometry.dtype))},
                    {"shape", shape},
                    {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  std::ofstream out(file, std::ios::binary);
  out.write(reinterpret_cast<const char*>(&length), sizeof length) << text;
  for (const auto& [name, geometry, data] : tensors) {
    const std::vector<std::byte> bytes = row_major(data, geometry);
    out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  out.close();
  if (out.good()) return;
  const int error = errno;
  std::error_code absent;
  std::filesystem::remove(file, absent);
  throw std::system_error(error, std::generic_category(), file.string());
}

}  // namespace opbench::engine
