// The built-in ops and kernels, loaded into the test.
#pragma once

#include <fmt/format.h>

#include "engine/registry/module.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::test {

inline const engine::Ops& ops() {
  static const engine::Ops all = [] {
    engine::Ops found;
    engine::add_ops(engine::load_built_in_ops(OPBENCH_MODULE_DIR), found);
    return found;
  }();
  return all;
}

/// A back end may look up ops as it loads, so those come first.
inline opbench_module load_backend(const std::filesystem::path& file) {
  ops();
  return engine::load_module(file);
}

inline const opbench_module& eigen() {
  static const opbench_module module = load_backend(OPBENCH_MODULE_DIR "/eigen.so");
  return module;
}

/// `entry` holds the keys of one spec entry, as in a flow map.
inline std::vector<engine::Case> cases_of(const std::string& entry) {
  return engine::parse_cases(fmt::format("benchmarks: [{{{}}}]", entry), "test.yaml",
                             {.ops = &ops()});
}

inline engine::Fill repeating(std::vector<double> values) {
  return {engine::Fill::Kind::values, std::move(values)};
}

}  // namespace opbench::test
