// Cases as result files store them. `spec_entry` is the writing half.
#pragma once

#include "engine/result/json.hpp"
#include "engine/spec/node.hpp"

namespace opbench::engine::spec {

/// JSON, to be read as a spec is. `tokens` are as `read_cases` gives them; without them, messages
/// name `file` alone.
Document document_of(const std::string& file, const Json& value,
                     std::span<const Position> tokens = {});

}  // namespace opbench::engine::spec
