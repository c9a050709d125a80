// How a command that judges results ends: with the gate's findings in every output, and its status.
#pragma once

#include "cli/output.hpp"
#include "engine/gate/findings.hpp"

namespace opbench::cli {

enum class Print : std::uint8_t { always, without_files };

struct Delivered {
  Exit status = all_well;
  bool kept = true;  ///< Nothing that was measured would be lost with the journal.
};

/// Sets the findings, and writes the outputs. One that cannot be written is a finding in the rest.
Delivered deliver(engine::Results& results, engine::GatePolicy policy, const Outputs& outputs,
                  Print print = Print::always);

/// The same for a part of what is judged.
Delivered deliver(const engine::Results& judged, engine::Results& shown, engine::GatePolicy policy,
                  const Outputs& outputs, Print print);

/// Logs them, unless a table on the same terminal has just `shown` them, and says what to do.
Exit exit_status_of(std::span<const engine::Finding> findings, bool shown);

}  // namespace opbench::cli
