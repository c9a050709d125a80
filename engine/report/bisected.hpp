// What a bisection found.
#pragma once

#include "engine/report/document.hpp"
#include "engine/revision/bisection.hpp"

namespace opbench::engine {

struct BisectionReport {
  Bisection found;
  std::string good;
  std::string bad;
  std::map<std::string, std::string> subjects;  ///< Of every commit that it names.
  std::size_t builds = 0;                       ///< Those that were not cached.

  /// Whether one commit is known to be guilty.
  bool is_decided() const { return found.is_confirmed() && found.untested.empty(); }
};

Document document_of(const BisectionReport& report);
void write_json(std::ostream& out, const BisectionReport& report);

}  // namespace opbench::engine
