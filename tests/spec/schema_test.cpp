// The schema and the manual, against the real reader.
#include "tests/support/schema.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "engine/spec/values.hpp"
#include "tests/spec/generator.hpp"
#include "tests/spec/support.hpp"

namespace opbench::engine::test {
namespace {

using Json = nlohmann::json;

const std::filesystem::path root = OPBENCH_SOURCE_DIR;

std::string text_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

/// As an editor would see it: `1_000` is text, and `1e6` a number.
Json to_json(const spec::Node& node) {
  Json json;
  if (node.is_list()) {
    json = Json::array();
    for (const spec::Node* item : node.children) json.push_back(to_json(*item));
  } else if (node.is_map()) {
    json = Json::object();
    for (const auto& [key, value] : node.fields("a map")) json[key.text] = to_json(value);
  } else if (node.is_scalar()) {
    json = !node.quoted && Json::accept(node.text) ? Json::parse(node.text) : Json(node.text);
  }
  return json;
}

bool validates(const std::string& text) {
  const Json document = to_json(*spec::parse_yaml(text, "t.yaml").root());
  return opbench::test::conforms(document, "spec.schema.json");
}

/// The fenced blocks of the manual, each with its language.
std::vector<std::pair<std::string, std::string>> manual_blocks() {
  std::vector<std::pair<std::string, std::string>> blocks;
  std::ifstream page(root / "docs/specs.md");
  bool inside = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) blocks.emplace_back(line.substr(3), "");
    } else if (inside) {
      blocks.back().second += line + '\n';
    }
  }
  return blocks;
}

}  // namespace

TEST_CASE("the schema accepts what the reader accepts, and what it stores", "[valijson]") {
  Generator generator(5);
  for (int trial = 0; trial < 100; ++trial) {
    const std::string keys = generator.keys();
    CAPTURE(keys);
    REQUIRE(validates("benchmarks: [{" + keys + "}]"));
    REQUIRE(validates("benchmarks: " + spec_entry(entry(keys).back())));
  }
  const std::string loose =
      "{version: '1', x-a: 1, benchmarks: {ops: Exp, inputs: [[1e3, 1_000, 010, '7', 2.0, N]], "
      "dtypes: [Torch.BFloat16, np.float32], devices: CPU, threads: [ALL, '2'], cache: Cold, "
      "graph: off, grid: {N: {from: 1, to: 1_000, times: 1e1}}, sample: {count: 1, weights: {N: "
      "[1, 0.5, 0, 1]}}, configs: {tags: 7, sample: null}}}";
  CHECK(refusal(loose) == "(accepted)");
  CHECK(validates(loose));
}

TEST_CASE("the schema refuses what the reader refuses for its form", "[valijson]") {
  for (const BadEntry& bad : malformed) {
    CAPTURE(bad.keys);
    CHECK(!validates(bad.text()));
  }
  for (const char* text : {"{}", "benchmarks: []", "{version: 2, benchmarks: {ops: exp}}",
                           "{extra: 1, benchmarks: {ops: exp}}", "benchmarks: {tags: a}"}) {
    CAPTURE(text);
    CHECK(refusal(text) != "(accepted)");
    CHECK(!validates(text));
  }
}

TEST_CASE("the bundled specs validate", "[valijson]") {
  for (const auto& file : std::filesystem::recursive_directory_iterator(root / "specs")) {
    CAPTURE(file.path().string());
    if (file.path().extension() == ".yaml") CHECK(validates(text_of(file)));
  }
}

TEST_CASE("each spec in the manual loads, and lists what the text after it shows", "[valijson]") {
  const auto blocks = manual_blocks();
  int listings = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const auto& [language, text] = blocks[i];
    if (language != "yaml") continue;
    CAPTURE(text);
    CHECK(validates(text));
    std::string listing;
    for (const Case& c : parse_cases(text, "specs.md", context())) {
      CHECK(c.refusal.empty());
      listing += c.id + '\n';
    }
    if (i + 1 < blocks.size() && blocks[i + 1].first == "text") {
      CHECK(listing == blocks[i + 1].second);
      ++listings;
    }
  }
  CHECK(listings >= 4);
}

}  // namespace opbench::engine::test
