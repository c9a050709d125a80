// The ops and back ends that this program and the user's plugins provide.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <span>

#include "engine/registry/manifest.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine {

struct BackendInfo {
  std::string name;  ///< A plugin's label, if it was given one.
  ModuleFile file;   ///< Its path is empty if the back end is not built.
  bool plugin = false;
  Manifest manifest{};
  /// If it is PyTorch: the interpreter for ops that are defined in Python, and whose PyTorch an
  /// absent module is built for.
  std::string torch_python{};
};

/// What the command line adds to the built-in modules.
struct Additions {
  std::vector<std::string> plugins{};  ///< Each "FILE" or "LABEL=FILE".
  std::vector<std::string> pythons{};  ///< Each "PATH" or "LABEL=PATH".
  Surroundings surroundings{};         ///< Of the plugins.
};

/// "LABEL=FILE" as its two parts. The label of a plain "FILE" is empty.
std::pair<std::string, std::string> split_label(const std::string& argument);

/// Kernels never run in this process, so a module is loaded here only if it defines ops in C. The
/// rest are inspected elsewhere, and built-in ones only when asked for: libtorch is slow to load.
class Catalogue {
 public:
  /// Each throws InputError with the reason why there is no usable module.
  struct Loader {
    std::function<Manifest(const ModuleFile&)> inspect;
    std::function<std::filesystem::path(const std::string& python, bool may_build)> torch_module;
  };

  /// Throws InputError.
  Catalogue(std::filesystem::path module_folder, const Additions& additions, Loader loader);

  const Ops& ops() const { return ops_; }
  /// Built-in back ends, available or not, then plugins in the order given.
  std::vector<std::string> backend_names() const;
  std::vector<std::string> plugin_names() const;
  /// The plugins, but for Python files that only define ops.
  std::vector<std::string> contender_names() const;
  /// Ignores letter case. Null if there is no such back end.
  const BackendInfo* find(std::string_view name);
  /// The same, but an optional back end that this build lacks is found, as unavailable, and any
  /// other name throws InputError.
  const BackendInfo& require(std::string_view name);
  /// The same, for running its kernels: a PyTorch's module is built now if it is not yet.
  const BackendInfo& ready(std::string_view name);
  /// The same, for running this op: PyTorch runs a Python op in Python, and needs no module.
  const BackendInfo& serving(std::string_view name, const Op& op);
  /// Another build of a back end, as "NAME@BUILD". If it does not load, it is unavailable.
  const BackendInfo& add_older(const BackendInfo& newer, const std::string& build,
                               const std::filesystem::path& file, const Surroundings& surroundings);
  std::vector<std::string> older_names() const;
  /// Of an op that is defined in Python.
  const BackendInfo& definer_of(const Op& op) const;
  /// One message for each plugin kernel whose op nobody defines, and no case is named after.
  std::vector<std::string> orphans(std::span<const Case> cases = {}) const;

 private:
  void add_built_ins();
  void add_plugin(const std::string& argument, const Surroundings& surroundings);
  void require_free(const std::string& name, const std::string& file) const;
  void inspect(BackendInfo& backend, bool may_build);
  std::string python_for(const std::string& name) const;

  std::filesystem::path folder_;
  Loader loader_;
  std::map<std::string, std::string> pythons_;  ///< By label in lower case; "" is the default.
  Ops ops_;
  std::vector<BackendInfo> backends_;
  std::map<std::string, BackendInfo> absent_;
  std::map<std::string, BackendInfo> older_;
  std::map<std::string, BackendInfo> eager_;  ///< Each PyTorch, as it runs Python ops.
  std::set<std::string> built_;               ///< Those whose build has been tried.
};

}  // namespace opbench::engine
