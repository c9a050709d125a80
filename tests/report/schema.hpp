// Checks against `schemas/result.schema.json`.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/schema.hpp"

namespace opbench::test {

/// The path is from the root of the source tree.
inline nlohmann::json load_json(const std::string& path) {
  return nlohmann::json::parse(std::ifstream(OPBENCH_SOURCE_DIR "/" + path));
}

inline bool follows_schema(const nlohmann::json& json) {
  return opbench::test::conforms(json, "result.schema.json");
}

}  // namespace opbench::test
