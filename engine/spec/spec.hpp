// Specs to cases. Bad input throws InputError.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "engine/core/case.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine {

struct KnownBackend {
  std::string name;                               ///< As the back end spells it.
  const std::vector<Parameter>* knobs = nullptr;  ///< Null if they cannot be known here.
};

/// What a spec's words are resolved against, and what the command line overrides.
struct SpecContext {
  const Ops* ops = nullptr;
  /// Looks up a back end that a spec names, and may throw InputError to refuse it. Unset, any back
  /// end and knob is accepted.
  std::function<KnownBackend(const std::string& name)> find_backend{};
  int usable_cpus = 1;                 ///< What `threads: all` means.
  std::vector<std::string> set{};      ///< "AXIS=VALUE"
  std::vector<std::string> threads{};  ///< Numbers or "all"; replaces the specs' if not empty.
  std::vector<std::string> cache{};    ///< Names of a Cache; likewise.
  bool graph = false;
  std::vector<std::string> tolerance{};  ///< "32ulp", "abs=1e-3"; likewise.
  bool plans = true;                     ///< Whether to ask each op if it takes its cases.
};

/// Whether a folder of specs passes over this file or subfolder, which is read only when it is
/// named.
bool is_unread(const std::filesystem::path& path);

/// Each path is a spec, a result file, or a folder of specs. Cases come in spec order, each id
/// once.
std::vector<Case> load_cases(std::span<const std::filesystem::path> paths,
                             const SpecContext& context);

/// `file` names the text in messages.
std::vector<Case> parse_cases(const std::string& text, const std::string& file,
                              const SpecContext& context);

/// `run --op` with no spec. Empty lists take the language's defaults.
struct AdHoc {
  std::vector<std::string> ops;  ///< Names or globs.
  std::string inputs{};          ///< As in an id: "64x256,256x128".
  std::vector<std::string> dtypes{};
  std::vector<std::string> devices{};
  std::vector<std::string> passes{};
};
std::vector<Case> ad_hoc_cases(std::span<const AdHoc> requests, const SpecContext& context);

/// The JSON text of a spec entry that expands to exactly this case.
std::string spec_entry(const Case& c);

/// "mine", or "mine:tile=64".
std::string label_of(const BackendChoice& choice);
/// The reverse, for `--backend`.
BackendChoice choice_of(const std::string& label, const SpecContext& context);

/// As `--tolerance` takes it: "32ulp,domain=-1:1".
std::string tolerance_argument(const Tolerance& tolerance);

}  // namespace opbench::engine
