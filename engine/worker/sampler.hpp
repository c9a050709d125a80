// Which functions a kernel's calls run, by looking at the stack now and then.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace opbench::engine {

struct SampledFunction {
  std::string file;
  std::uint64_t begin = 0;  ///< These two are addresses as the file has them.
  std::uint64_t end = 0;
  double share = 0;  ///< Of the samples, those that had it on the stack.
};

/// Only those of shared libraries, and none if the work was too short to tell.
std::vector<SampledFunction> sample_functions(const std::function<void()>& work);

}  // namespace opbench::engine
