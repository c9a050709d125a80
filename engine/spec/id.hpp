// Case ids. They are the keys of stored results, so nothing here may change what it gives.
#pragma once

#include "engine/core/case.hpp"

namespace opbench::engine::spec {

std::string id_of(const Case& c);

/// The id with the hashed parts written out: equal only for the same work.
std::string unhashed_id_of(const Case& c);

/// Counts a dimension attribute from the start of input 0. Returns false, and leaves it alone, if
/// the input has no such dimension.
bool resolve_dimensions(Value& value, const std::vector<Input>& inputs);

/// The attributes that differ from the op's defaults.
Values changed_args(const Case& c);

}  // namespace opbench::engine::spec
