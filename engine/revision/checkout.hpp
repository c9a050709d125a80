// A git revision, built apart from the working tree, and cached for later runs.
#pragma once

#include <functional>

#include "engine/core/error.hpp"
#include "engine/machine/system.hpp"
#include "engine/registry/module_file.hpp"
#include "engine/revision/git.hpp"

namespace opbench::engine {

/// The message has the end of what the build printed.
struct BuildFailed : InputError {
  using InputError::InputError;
};

/// How any revision of one repository is built.
struct Recipe {
  Repository repository;
  std::string command;           ///< For `sh`. Empty if nothing needs building.
  std::filesystem::path folder;  ///< Where it runs, relative to the root.
  std::filesystem::path cache;
  std::string toolchain;  ///< All else that decides what it makes.
  const std::atomic<bool>* stop = nullptr;
};

/// The compilers' versions, the CPU, the SDK's headers, and the variables that a build may read.
std::string toolchain_of(const std::string& command, const std::filesystem::path& headers);

/// Throws BuildFailed, whose message says that it was `what` that failed.
void run_build(const std::string& command, const std::filesystem::path& folder,
               const std::string& what, const std::atomic<bool>* stop);

/// While one exists, nobody takes it out of the cache.
class Checkout {
 public:
  /// Calls `on_build` unless it is cached. If it throws, as BuildFailed, it leaves nothing behind.
  Checkout(const Recipe& recipe, std::string commit, const std::function<void()>& on_build);

  const std::string& commit() const { return commit_; }
  /// Where it has this file of the working tree. One that lies elsewhere is the same for both.
  std::filesystem::path counterpart(const std::filesystem::path& file) const;
  Surroundings surroundings() const;

  /// A build that loads newer code would hide any change. Throws InputError if one of these files
  /// is that. Returns those of the working tree that it has no version of, and so shares.
  std::vector<std::string> require_own(const std::set<std::string>& loaded) const;

 private:
  void lock_shared();
  void require_relative_paths() const;
  void build();
  std::filesystem::path tree() const { return folder_ / "tree"; }

  const Recipe* recipe_;
  std::string commit_;
  std::filesystem::path folder_;
  Descriptor lock_;
};

}  // namespace opbench::engine
