// Takes chosen entries of a sweep into a baseline.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine {

struct Accepted {
  std::string id;
  std::string backend;
  std::optional<double> was_ns;  ///< Nothing if it was added.
  std::optional<double> now_ns;  ///< Nothing if it was dropped.
};

struct Acceptances {
  std::vector<Accepted> entries{};
  std::size_t out_of_scope = 0;  ///< Chosen, and kept since the sweep would not have run them.
};

/// `chosen` has a mark for each of the baseline's entries, then for each of the sweep's. Entries of
/// other machines stay. Throws InputError, with nothing changed, for an entry that is no benchmark.
Acceptances accept(Results& base, const Results& sweep, const std::vector<bool>& chosen);

}  // namespace opbench::engine
