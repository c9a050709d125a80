// The torch back end for a user's own PyTorch, which python/build_torch.py builds and caches.
#pragma once

#include <filesystem>
#include <string>

namespace opbench::engine {

/// The module for that interpreter's PyTorch. Throws InputError with the reason why there is none.
std::filesystem::path torch_module(const std::filesystem::path& module_folder,
                                   const std::string& python, bool may_build);

}  // namespace opbench::engine
