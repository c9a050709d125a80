#include "cli/keeper.hpp"

#include <spdlog/spdlog.h>

#include "engine/compare/join.hpp"
#include "engine/compare/predecessors.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/revision/paths.hpp"

namespace opbench::cli {

using namespace engine;

Keeper::Keeper(const std::filesystem::path& folder)
    : builds_(writable_folder("--keep", folder), module_folder()) {
  // Python workers then report the data files that they read, as `_imports.py` says.
  const std::string when_and_where =
      fmt::format("{:.3f} {}", Seconds(std::chrono::system_clock::now().time_since_epoch()).count(),
                  std::filesystem::current_path().string());
  setenv("OPBENCH_KEEPING", when_and_where.c_str(), 1);
}

std::string Keeper::stray_in(const Older& older, const Session& session) {
  return builds_.stray_file(older.build, older.newer, session.loaded_by(older.backend->file));
}

Keeper::Older Keeper::load(const std::string& name, const BackendInfo& newer, Catalogue& catalogue,
                           const Session& session) {
  Older older{.newer = newer.file};
  try {
    older.build = builds_.open(name);
  } catch (const InputError& error) {
    older.obstacle = error.what();
    return older;
  }
  const std::filesystem::path module = older.build.copy_of(older.build.module);
  Surroundings surroundings = older.build.surroundings();
  const std::filesystem::path here = older.build.copy_of(std::filesystem::current_path());
  if (newer.file.is_python() && is_directory(here)) surroundings.folder = here;
  older.backend = &catalogue.add_older(newer, name.substr(0, 8), module, surroundings);
  // An old-style RPATH comes before LD_LIBRARY_PATH, but not before a library that is loaded
  // already.
  if (const std::string stray = stray_in(older, session); older.build.files.contains(stray)) {
    std::string first =
        "LD_PRELOAD=" +
        std::string(std::getenv("LD_PRELOAD") == nullptr ? "" : std::getenv("LD_PRELOAD"));
    for (const std::string& loaded : session.loaded_by(older.backend->file)) {
      const std::filesystem::path file = real_place(loaded);
      // LD_PRELOAD cannot hold a path with a space, and LD_LIBRARY_PATH leads to the copy.
      if (older.build.files.contains(file)) first += ':' + file.filename().string();
    }
    surroundings.environment.push_back(std::move(first));
    older.backend = &catalogue.add_older(newer, name.substr(0, 9), module, surroundings);
  }
  older.obstacle = older.backend->manifest.unavailable;
  if (const std::vector<std::string> changed = builds_.changed_files(older.build);
      !changed.empty() && older.obstacle.empty()) {
    older.shares_change = true;
    spdlog::warn(
        "both builds of {} load {}{}, which changed since the baseline; turns cannot show that, so "
        "on the baseline's machine the times are compared too",
        newer.name, printable(changed[0]),
        changed.size() > 1 ? fmt::format(" and {} more", changed.size() - 1) : "");
  }
  return older;
}

bool Keeper::bind(const Baseline& baseline, SweepPlan& plan, Results& blank, Catalogue& catalogue,
                  const Session& session) {
  const Results unpaired = blank;
  const Join join(baseline.results, unpaired, true);
  std::set<std::string> never_kept;
  bool has_pair = false;
  bind_predecessors(plan, blank, catalogue,
                    [&](Result& entry, const BackendInfo& own) -> const BackendInfo* {
                      const Result* was = join.timed_match(entry);
                      if (was == nullptr) return nullptr;
                      const Context& then = baseline.results.contexts.at(was->context);
                      const std::string name = build_of(*was, then);
                      if (name.empty()) {
                        if (!own.file.is_python() || own.plugin) never_kept.insert(own.name);
                        return nullptr;
                      }
                      const std::pair key{own.name, name};
                      if (!older_.contains(key)) older_[key] = load(name, own, catalogue, session);
                      const Older& older = older_.at(key);
                      entry.predecessor = {.build = name,
                                           .reason = older.obstacle,
                                           .shares_change = older.shares_change,
                                           .origin = home_of(*was, then),
                                           .origin_ns = time_at_home(*was)};
                      if (!older.obstacle.empty() || !is_unfinished(entry)) return nullptr;
                      has_pair = true;
                      return older.backend;
                    });
  if (!never_kept.empty()) {
    spdlog::warn(
        "{} was made without --keep, so {}'s times are compared with it; make it again, or "
        "`accept` all of tonight's",
        printable(baseline.name), joined(never_kept));
  }
  for (const auto& [key, older] : older_) {
    if (!older.obstacle.empty())
      spdlog::warn("{}'s kept build cannot run, so its times are compared: {}", key.first,
                   printable(older.obstacle));
  }
  return has_pair;
}

void Keeper::settle(Results& sweep, const Session& session) {
  take_predecessors(sweep);
  for (auto& [key, older] : older_) {
    if (!older.obstacle.empty()) continue;
    if (const std::string stray = stray_in(older, session); !stray.empty()) {
      older.obstacle = fmt::format(
          "it loads the newer {}; have the plugin find that by a relative path, as with "
          "-Wl,-rpath,'$ORIGIN'",
          stray);
    }
  }
  for (Result& entry : sweep.results) {
    if (!entry.predecessor) continue;
    Predecessor& noted = *entry.predecessor;
    const auto older = older_.find({without_knobs(entry.backend), noted.build});
    if (older != older_.end() && !older->second.obstacle.empty()) {
      noted = {.build = noted.build,
               .reason = older->second.obstacle,
               .origin = noted.origin,
               .origin_ns = noted.origin_ns};
    }
    // A bare time belongs to the machine that gave it.
    if (entry.timing && !noted.ratio) noted.origin.clear();
  }
}

std::vector<std::string> Keeper::store(Results& sweep, Catalogue& catalogue,
                                       const Session& session) {
  std::set<std::string> timed;
  for (const Result& entry : sweep.results) {
    if (entry.timing) timed.insert(without_knobs(entry.backend));
  }
  std::vector<std::string> faults;
  for (auto& [name, details] : sweep.contexts.at(0).backends) {
    if (!timed.contains(name)) continue;
    const BackendInfo& backend = catalogue.require(name);
    if (backend.file.is_python() && !backend.plugin) continue;  // All of it is the interpreter's.
    try {
      details[kept_build] = builds_.store(backend.file, session.loaded_by(backend.file));
    } catch (const std::runtime_error& error) {
      faults.push_back(fmt::format("the build of {} could not be kept: {}", name, error.what()));
    }
  }
  return faults;
}

}  // namespace opbench::cli
