// From a case that fails to the smallest one that does.
#pragma once

#include <functional>

#include "engine/check/family.hpp"

namespace opbench::engine {

/// Takes each simpler member that `fails`, until none does. It asks at most a few hundred times,
/// and never twice about one case.
Member shrink(const Family& family, Member failing, const std::function<bool(const Case&)>& fails);

}  // namespace opbench::engine
