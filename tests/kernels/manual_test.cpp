// Makes docs/op-reference.md from the registry.
#include <fmt/ranges.h>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {
namespace {

using namespace engine;

std::string escaped(std::string_view text) {
  std::string cell;
  for (const char c : text) {
    if (std::string_view("|*<").find(c) != std::string_view::npos) cell += '\\';
    cell += c;
  }
  return cell;
}

std::string dtypes_text(DTypes dtypes) {
  std::vector<std::string> words;
  for (const auto& [word, group] : {std::pair{"floats", floats}, {"integers", integers}}) {
    if ((dtypes.bits & group.bits) != group.bits) continue;
    words.emplace_back(word);
    dtypes.bits &= ~group.bits;
  }
  for (std::string& name : names_of(dtypes)) words.push_back(std::move(name));
  return fmt::format("{}", fmt::join(words, ", "));
}

/// The cells after the op's name.
std::string cells_of(const Op& op) {
  std::vector<std::string> attributes;
  attributes.reserve(op.attributes.size());
  for (const Parameter& attribute : op.attributes) {
    attributes.push_back(fmt::format("`{}={}`", attribute.name, value_text(attribute.initial)));
  }
  return fmt::format("{} | `{}` | {} | {} | {} | {}", escaped(op.summary), op.default_inputs,
                     fmt::join(attributes, " "), dtypes_text(op.dtypes),
                     op.has(OPBENCH_OP_BACKWARD) ? "yes" : "no", escaped(op.bound_summary));
}

std::string op_reference() {
  std::map<std::string, std::string> families;
  for (const auto& [name, op] : ops()) {
    if (name.ends_with('_') && ops().contains(name.substr(0, name.size() - 1))) continue;
    families[op.family] +=
        fmt::format("| `{}`{} | {} |\n", name,
                    ops().contains(name + '_') ? ", `" + name + "_`" : "", cells_of(op));
  }
  std::string page =
      "# Op reference\n\n"
      "`tests/kernels/manual_test.cpp` makes this page from the registry. `opbench describe OP` "
      "also\n"
      "explains each attribute, and [ops.md](ops.md) has the rules that all ops share.\n";
  for (const auto& [family, rows] : families) {
    page += fmt::format(
        "\n## {}\n\n| op | meaning | default inputs | attributes | dtypes | backward | error bound "
        "|\n"
        "| --- | --- | --- | --- | --- | --- | --- |\n{}",
        family, rows);
  }
  return page;
}

TEST_CASE("the op reference in the manual is current") {
  const std::string page = op_reference();
  const std::filesystem::path made = binary_folder / "op-reference.md";
  std::ofstream(made) << page;
  INFO("copy " << made << " to docs/");
  CHECK((read_file(source_folder / "docs/op-reference.md") == page));
}

}  // namespace
}  // namespace opbench::test
