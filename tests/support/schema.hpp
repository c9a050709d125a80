#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace opbench::test {

/// Skips the test if valijson is absent. Catch2 cannot skip from inside an assertion.
void needs_valijson();

/// Whether a document is valid by that file in schemas/.
bool conforms(const nlohmann::json& document, const std::string& schema_file);

}  // namespace opbench::test
