#include "engine/run/gate.hpp"

#include <fmt/format.h>

namespace opbench::engine {

std::vector<std::string> gate_failures(std::span<const Result> entries, double max_slowdown) {
  std::vector<std::string> failures;
  for (const Result& entry : entries.subspan(1)) {
    if (entries[0].status == Status::ok && entry.status != Status::ok) {
      failures.push_back(fmt::format("{} is {} on {}: {}", entry.id,
                                     entry.status == Status::skipped ? "missing" : "broken",
                                     entry.backend, entry.reason));
    } else if (entry.ratio && entry.ratio->verdict == Verdict::slower &&
               entry.ratio->value > 1 + max_slowdown) {
      failures.push_back(fmt::format("{} is {:.1f}% slower on {} than on {}", entry.id,
                                     100 * (entry.ratio->value - 1), entry.backend,
                                     entry.ratio->to));
    }
  }
  return failures;
}

}  // namespace opbench::engine
