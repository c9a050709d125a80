// What a trace comes to: cases with their calls and time, and the rest with its reasons.
#pragma once

#include "engine/import/inputs.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine::traces {

struct Tally {
  std::int64_t calls = 0;
  double ns = 0;

  void operator+=(const Tally& more) {
    calls += more.calls;
    ns += more.ns;
  }
};

struct Entry {
  Case c;  ///< With no `op` if it is a foreign one.
  Tally tally{};
  Assumptions assumptions{};
  /// If it stands for cases that differ in a length: the least and the greatest.
  std::optional<std::pair<std::int64_t, std::int64_t>> lengths{};
};

/// Each nanosecond of a trace's operators is in one entry, or is left out once.
struct Model {
  std::vector<Entry> entries;                                    ///< The most time first.
  std::map<std::string, std::map<std::string, Tally>> left_out;  ///< By reason, then by operator.
  std::size_t steps = 0;
  bool on_gpu = false;
  bool on_other_device = false;  ///< The cases are, so the trace's shares are not theirs.
  double operator_share = 0;     ///< Of the wall time; 0 if the trace cannot say.
  std::vector<std::string> notes;

  /// The steps, if each entry's calls divide among them; else 1, for the whole trace.
  std::int64_t divisor() const;
  double total_ns() const;
  /// At most: a weight counts each time that a step reads it, as does any input of a foreign op.
  double weight_bytes() const;
};

/// Cases are for `device`, or else the one that the trace was recorded on.
Model model_of(const Trace& trace, const Ops& ops, std::optional<Device> device);

/// Keeps the entries that load and that fit in one spec, and leaves out the others.
void fit_to_spec(Model& model, const Ops& ops);

}  // namespace opbench::engine::traces
