// A history's file. docs/history.md describes the schema.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "engine/core/error.hpp"
#include "engine/history/history.hpp"

namespace opbench::engine {

struct Added {
  std::size_t entries = 0;
  std::size_t known = 0;     ///< Entries that were there already.
  std::string kept_label{};  ///< Theirs, if it is not the one that was given.
};

struct AcceptedStep {
  SeriesKey series;
  std::int64_t began = 0;  ///< These two are numbers of sweeps.
  std::int64_t through = 0;
  double ratio = 0;  ///< 0 for a case that broke.
};

/// Cuts a file's results down to what a history takes, and returns how many were unfinished, quick
/// or profiled. Throws InputError if all were.
std::size_t keep_benchmarks(Results& results, const std::string& file);

/// While another program holds the history's lock.
struct Waiting {
  std::function<void()> say{};              ///< Called once that has lasted a second.
  const std::atomic<bool>* stop = nullptr;  ///< Ends the wait, with Interrupted.
};

class Store {
 public:
  enum class Use : std::uint8_t { read, write, create };

  /// Throws InputError, and leaves the file untouched, if it is no history that can be so used.
  Store(const std::filesystem::path& file, Use use, Waiting waiting = {});
  ~Store();

  /// All or nothing. It passes over entries that are no benchmarks.
  Added add(const Results& results, const std::string& label, const std::string& commit = "");
  void accept(std::span<const AcceptedStep> regressions, const std::string& note);
  /// One for each machine.
  std::vector<History> read();

  struct Database;

 private:
  template <class Step>
  auto guarded(Step step);
  /// Within a transaction, since a newer opbench may take the file over at any moment.
  bool has_schema();

  std::unique_ptr<Database> database_;
};

}  // namespace opbench::engine
