#include "engine/registry/foreign.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <set>
#include <sstream>

#include "engine/core/names.hpp"

namespace opbench::engine {
namespace {

std::string up_to(const std::string& text, const char* ends) {
  return text.substr(0, text.find_first_of(ends));
}

}  // namespace

const Op& foreign_op() {
  // No module can define this name.
  static const Op op(OpInfo{
      .name = "::", .dtypes = floats | fp8 | integers | boolean, .flags = OPBENCH_OP_BACKWARD});
  return op;
}

std::string namespace_of(std::string_view name) {
  const std::size_t colons = name.find("::");
  return colons == std::string_view::npos ? "" : std::string(name.substr(0, colons + 2));
}

std::size_t restored_inputs(const Signature& signature, std::uint32_t op_flags) {
  if ((op_flags & OPBENCH_OP_IN_PLACE) != 0) {
    return (op_flags & OPBENCH_OP_IGNORES_INPUT) == 0 ? 1 : 0;
  }
  std::size_t count = signature.inputs.size();
  while (count > 0 && !signature.inputs[count - 1].has(written_input)) --count;
  return count;
}

Schemas::Schemas(const std::string& lines) {
  std::istringstream in(lines);
  for (std::string line; std::getline(in, line);) lines_.push_back(line);
  std::ranges::sort(lines_);
}

std::vector<std::string> Schemas::matching(const std::string& glob) const {
  const bool overload = glob.find('.') != std::string::npos;
  const std::string pattern = lower(glob);
  std::vector<std::string> found;
  for (const std::string& line : lines_) {
    std::string name = lower(up_to(line, overload ? "(" : ".("));
    if (overload && name.find('.') == std::string::npos) name += ".default";
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) found.push_back(line);
  }
  return found;
}

std::string Schemas::why_unknown(const std::string& name) const {
  if (const auto overloads = matching(up_to(name, ".")); !overloads.empty()) {
    return fmt::format("unknown overload '{}'; the schemas are {}", name,
                       fmt::join(overloads, "; "));
  }
  std::set<std::string> names;
  for (const std::string& line : lines_) names.insert(up_to(line, ".("));
  return unknown("op", up_to(name, "."), std::vector(names.begin(), names.end()));
}

}  // namespace opbench::engine
