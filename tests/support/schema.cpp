#include "tests/support/schema.hpp"

#include <stdexcept>

#ifdef OPBENCH_HAVE_VALIJSON
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

bool opbench::test::conforms(const nlohmann::json& document, const std::string& schema_file) {
  using Adapter = valijson::adapters::NlohmannJsonAdapter;
  static std::map<std::string, valijson::Schema> schemas;
  static valijson::Validator validator;  // It keeps the regular expressions that it compiles.
  const auto [entry, is_new] = schemas.try_emplace(schema_file);
  if (is_new) {
    const auto text =
        nlohmann::json::parse(std::ifstream(OPBENCH_SOURCE_DIR "/schemas/" + schema_file));
    valijson::SchemaParser().populateSchema(Adapter(text), entry->second);
  }
  return validator.validate(entry->second, Adapter(document), nullptr);
}

#else

bool opbench::test::conforms(const nlohmann::json& /*document*/, const std::string& schema_file) {
  throw std::logic_error("only a test with the tag [valijson] may check against " + schema_file);
}

#endif
