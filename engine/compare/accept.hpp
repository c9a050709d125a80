// Takes chosen entries of a sweep into a baseline.
#pragma once

#include "engine/spec/select.hpp"

namespace opbench::engine {

struct AcceptedEntry {
  std::string id;
  std::string backend;
  std::optional<double> was_ns;  ///< Nothing if it was added.
  std::optional<double> now_ns;  ///< Nothing if it was dropped.
};

struct AcceptOutcome {
  std::vector<AcceptedEntry> entries{};
  std::size_t out_of_scope = 0;  ///< Chosen, and kept since the sweep would not have run them.
};

/// Entries of other machines stay. Throws InputError, with no time changed, if a chosen entry is no
/// benchmark, or there is nothing to accept.
AcceptOutcome accept(Results& base, const Results& sweep, const Selection& selection,
                     std::span<const std::string> backends = {});

/// Drops the detail of its rounds, which is most of a file, so that a baseline can be reviewed.
void keep_what_a_gate_reads(Result& entry);

}  // namespace opbench::engine
