// The builds that sweeps timed, kept in a folder so that later sweeps can run beside them.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "engine/registry/module_file.hpp"

namespace opbench::engine {

/// Each file's hash, by its path when the build was timed.
using FileHashes = std::map<std::string, std::string>;

struct KeptBuild {
  std::filesystem::path root;  ///< Its files lie below this, by their whole paths.
  std::string module;
  FileHashes files;
  FileHashes shared;  ///< The system's and Python's, which it loaded too, and which are not kept.

  std::filesystem::path copy_of(const std::filesystem::path& file) const {
    return root / file.relative_path();
  }
  Surroundings surroundings() const;
};

class KeptBuilds {
 public:
  /// Comes before any plugin is loaded, since the libraries that this process has then are no
  /// build's.
  KeptBuilds(const std::filesystem::path& folder, const std::filesystem::path& module_folder);

  /// Returns the build's name, which depends only on its files. Throws std::runtime_error.
  std::string store(const ModuleFile& module, const std::set<std::string>& loaded);
  /// Throws InputError, which says whether it is absent or damaged.
  KeptBuild open(const std::string& name);

  /// Among what the build's workers loaded, one that belongs with `newer` and that it never had; or
  /// "".
  std::string stray_file(const KeptBuild& build, const ModuleFile& newer,
                         const std::set<std::string>& loaded);
  /// Those of its `shared` files that are no longer as they were.
  std::vector<std::string> changed_files(const KeptBuild& build);

  /// Of every build in the folder.
  std::vector<std::string> names() const;
  std::filesystem::path folder_of(const std::string& name) const { return folder_ / name; }

 private:
  enum class Owner : std::uint8_t { build, system, opbench };

  Owner owner_of(const std::filesystem::path& file, const ModuleFile& module);
  const std::string& hash_of(const std::filesystem::path& file);
  void copy_in(const std::string& file, const std::string& hash, const KeptBuild& to);

  std::filesystem::path folder_;
  std::filesystem::path module_folder_;
  std::set<std::filesystem::path> own_libraries_;
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
  std::map<std::filesystem::path, std::string> hashes_;
  std::map<std::filesystem::path, std::filesystem::path> projects_;  ///< By Python plugin.
};

}  // namespace opbench::engine
