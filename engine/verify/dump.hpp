// `--dump`: the tensors of a call that was wrong.
#pragma once

#include <filesystem>

#include "engine/registry/op.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// Writes `input0`..., `expected0`... and `actual0`... as a safetensors file in the folder, and
/// returns its path. Throws std::system_error.
std::filesystem::path dump_call(const std::filesystem::path& folder, const Result& result,
                                const Work& work, const opbench_problem& call);

}  // namespace opbench::engine
