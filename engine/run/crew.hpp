// A sweep's workers: one for each back end, started when it is first needed.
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

inline Seconds wall_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

class Crew {
 public:
  explicit Crew(const Workshop& workshop) : workshop_(&workshop) {}

  const Workshop& workshop() const { return *workshop_; }

  /// Throws Fault if the module is no longer the file that the sweep began with.
  Worker& worker(const Side& side);
  Worker& probe_worker();
  /// Ends the side's worker, and returns the last of what it printed.
  std::string dismiss(const Side& side);
  void dismiss_all() { workers_.clear(); }

  /// The memory that workers map when they prepare. It replaces what was handed out before.
  std::unique_ptr<SharedMemory> fresh_memory(std::size_t bytes, bool timed = true) const;

 private:
  Worker& hire(const std::string& label, const std::filesystem::path& file);

  const Workshop* workshop_;
  std::map<std::string, Worker> workers_;
};

}  // namespace opbench::engine
