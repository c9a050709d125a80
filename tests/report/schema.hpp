// Checks against `schemas/result.schema.json`.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace opbench::test {

/// The path is from the root of the source tree.
inline nlohmann::json load_json(const std::string& path) {
  return nlohmann::json::parse(std::ifstream(OPBENCH_SOURCE_DIR "/" + path));
}

inline bool follows_schema(const nlohmann::json& json) {
  using valijson::adapters::NlohmannJsonAdapter;
  const nlohmann::json text = load_json("schemas/result.schema.json");
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(NlohmannJsonAdapter(text), schema);
  return valijson::Validator().validate(schema, NlohmannJsonAdapter(json), nullptr);
}

}  // namespace opbench::test
