// A sweep's workers: one for each back end, started when it is first needed, and kept through many
// rounds.
#pragma once

#include <memory>

#include "engine/run/worker.hpp"

namespace opbench::engine {

/// A back end at one point of its knobs.
struct Side {
  std::string label;
  std::filesystem::path file;
  Values knobs;  ///< All of them.
  std::string hash;
  std::filesystem::file_time_type written;
};

/// Of the file's bytes, in hex.
std::string hash_of_file(const std::filesystem::path& file);

/// Where a worker's code and stack lie can change a time by a few percent.
enum class Renewal : std::uint8_t {
  now_and_then,
  each_pass_if_cheap,  ///< For rounds that must not share that luck.
  each_pass
};

class Crew {
 public:
  explicit Crew(const Workshop& workshop) : workshop_(&workshop) {}

  const Workshop& workshop() const { return *workshop_; }

  /// Throws Fault if the module is no longer the file that the sweep began with.
  Worker& worker(const Side& side);
  /// A second worker for the side.
  Worker& twin(const Side& side);
  void dismiss_twin(const Side& side);
  Worker& probe_worker();
  /// Ends the side's worker and its twin, and returns the last of what they printed.
  std::string dismiss(const Side& side);
  /// Does so if it is cheap, and memory kept from earlier cases would hide what the next one needs.
  void dismiss_if_laden(const Side& side);
  /// After a pass: ends the side's worker if it is due.
  void renew(const Side& side, Renewal renewal);
  void dismiss_all() { workers_.clear(); }

  /// The memory that workers map when they prepare. It replaces what was handed out before.
  std::unique_ptr<SharedMemory> fresh_memory(const Job& job) const;

 private:
  struct Hand {
    Hand(const Workshop& workshop, const std::filesystem::path& file) : worker(workshop, file) {}

    Worker worker;
    int passes = 0;
  };

  Worker& hire(const std::string& label, const Side& side);

  const Workshop* workshop_;
  std::map<std::string, Hand> workers_;
};

}  // namespace opbench::engine
