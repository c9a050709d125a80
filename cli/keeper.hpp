// `run --keep`: stores the builds that a sweep timed, and pairs it with its baseline's.
#pragma once

#include "cli/session.hpp"
#include "engine/compare/baseline.hpp"
#include "engine/revision/kept.hpp"

namespace opbench::cli {

class Keeper {
 public:
  /// Throws InputError if the folder cannot be written.
  explicit Keeper(const std::filesystem::path& folder);

  /// Returns whether any entry has an older build to run beside. The baseline must outlive it.
  bool bind(const engine::Baseline& baseline, engine::SweepPlan& plan, engine::Results& blank,
            engine::Catalogue& catalogue, const Session& session);
  /// Takes the older builds' entries out of the sweep, and drops any ratio that cannot be believed.
  void settle(engine::Results& sweep, const Session& session);
  /// Names each build in the sweep's context. Returns why any could not be stored.
  std::vector<std::string> store(engine::Results& sweep, engine::Catalogue& catalogue,
                                 const Session& session);

 private:
  struct Older {
    engine::KeptBuild build{};
    engine::ModuleFile newer{};
    const engine::BackendInfo* backend = nullptr;
    std::string obstacle{};
    bool shares_change = false;
  };

  Older load(const std::string& name, const engine::BackendInfo& newer,
             engine::Catalogue& catalogue, const Session& session);
  std::string stray_in(const Older& older, const Session& session);

  engine::KeptBuilds builds_;
  std::map<std::pair<std::string, std::string>, Older> older_;  ///< By back end and build.
};

}  // namespace opbench::cli
