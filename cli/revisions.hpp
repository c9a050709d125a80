// A plugin's git repository, and the plugin as other revisions build it.
#pragma once

#include "cli/command.hpp"
#include "cli/session.hpp"
#include "engine/compare/baseline.hpp"
#include "engine/revision/checkout.hpp"

namespace opbench::cli {

Option build_option(Options& options, const char* help);

/// That of the working directory, unless the first plugin lies in another.
std::optional<engine::Repository> repository_of(const Options& options);

/// Those that make `opbench bisect` run this sweep's cases and plugins.
std::vector<std::string> arguments_to_bisect(const Options& options);

/// Throws InputError, which starts with `asker`, if no plugin lies in a repository.
engine::Recipe recipe_of(const Options& options, const std::string& asker);

/// Runs `--build`, if there is one. Throws InputError if it fails.
void build_working_tree(const Options& options);

/// Throws InputError if it does not build. It counts in `builds` unless it was cached.
engine::Checkout check_out(const engine::Recipe& recipe, const std::string& commit,
                           std::size_t* builds = nullptr);

/// The options with the checkout's plugins, in place of the working tree's.
Options with_plugins_of(const engine::Checkout& checkout, Options options);

/// Pairs each plugin with the one at the same path in a checkout.
class Against {
 public:
  /// `typed` has the plugins by their paths in the working tree. Throws InputError if the checkout
  /// has none of them, or one does not load. Everything must outlive it.
  Against(const Options& typed, const engine::Checkout& older, std::string name,
          engine::Catalogue& catalogue, const Session& session);

  /// The plugins of the repository, which run alone unless `--backend` says otherwise.
  const std::vector<std::string>& backends() const { return backends_; }
  void bind(engine::SweepPlan& plan, engine::Results& blank, engine::Catalogue& catalogue) const;
  /// Takes the checkout's entries out of the sweep. Throws InputError if it ran newer code.
  engine::Baseline take_baseline(engine::Results& sweep) const;

 private:
  void require_own(bool warns) const;

  const Options* options_;
  const engine::Checkout* older_;
  const Session* session_;
  std::string name_;
  std::vector<std::string> backends_;
  std::map<std::string, const engine::BackendInfo*> builds_;  ///< By the newer one's name.
};

}  // namespace opbench::cli
