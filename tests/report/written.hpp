// Results in a format, as text.
#pragma once

#include <sstream>

#include "engine/gate/findings.hpp"
#include "engine/report/formats.hpp"

namespace opbench::test {

/// With its findings, as `report` writes them.
inline std::string as(std::string_view format, engine::Results results,
                      const engine::ReportOptions& options = {}) {
  results.findings = findings_of(results, {});
  std::ostringstream out;
  engine::format_named(format).write(out, results, options);
  return out.str();
}

inline std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace opbench::test
