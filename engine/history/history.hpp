// What a history holds of one machine.
#pragma once

#include "engine/result/result.hpp"

namespace opbench::engine {

/// With all of its shards. Commands and exports call it a run.
struct PastSweep {
  std::int64_t number = 0;  ///< As commands name it.
  std::string started;      ///< ISO 8601, UTC
  std::string label;        ///< A commit or any other text. May be empty.
  std::optional<Revision> revision{};
  std::optional<Scope> scope{};
};

struct SeriesKey {
  std::string machine;
  std::string id;
  std::string backend;

  auto operator<=>(const SeriesKey&) const = default;
};

/// What the sweep's own baseline made of a time.
enum class GateOutcome : std::uint8_t { none, passed, tripped };

struct Measurement {
  std::uint32_t sweep = 0;  ///< In `History::sweeps`.
  Status status = Status::ok;
  GateOutcome gate = GateOutcome::none;
  float time_ns = 0;        ///< These three are 0 if unknown.
  float high_ns = 0;        ///< The top of the interval.
  float pace_ns = 0;        ///< Of the clock, when it was fastest.
  std::uint32_t flags = 0;  ///< These two are in `History::texts`. Blanks separate flags.
  std::uint32_t reason = 0;
};

struct Acceptance {
  std::uint32_t began = 0;    ///< The sweep where the regression began,
  std::uint32_t through = 0;  ///< and the case's latest when it was accepted.
  double ratio = 0;           ///< 0 for a case that broke.
};

/// One case on one back end. Oldest first, with at most one measurement a sweep.
struct Record {
  std::string id;
  std::string backend;
  std::string op;
  DType dtype = f32;
  Device device = cpu;
  Pass pass = Pass::forward;
  std::vector<std::string> tags{};
  std::vector<Measurement> measurements{};
  std::vector<Acceptance> acceptances{};
};

struct History {
  std::string machine;
  std::vector<PastSweep> sweeps{};                     ///< Oldest first.
  std::vector<std::vector<Difference>> differences{};  ///< Of each sweep from the one before.
  std::vector<Record> records{};
  std::vector<std::string> texts{""};
};

inline bool was_ever_run(const Record& record) {
  return std::ranges::any_of(record.measurements,
                             [](const Measurement& m) { return m.status != Status::skipped; });
}

/// As it was after this many sweeps.
inline History until(History history, std::uint32_t count) {
  history.sweeps.resize(count);
  for (Record& record : history.records) {
    std::erase_if(record.measurements, [&](const Measurement& m) { return m.sweep >= count; });
    std::erase_if(record.acceptances, [&](const Acceptance& one) { return one.through >= count; });
  }
  std::erase_if(history.records, [](const Record& r) { return r.measurements.empty(); });
  return history;
}

}  // namespace opbench::engine
