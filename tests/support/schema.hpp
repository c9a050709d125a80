#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace opbench::test {

/// Whether a document is valid by that file in schemas/. The test needs the tag [valijson].
bool conforms(const nlohmann::json& document, const std::string& schema_file);

}  // namespace opbench::test
