// `opbench prune`: deletes the kept builds that no result file needs.
#include <spdlog/spdlog.h>

#include "cli/options.hpp"
#include "cli/stored.hpp"
#include "engine/core/error.hpp"
#include "engine/revision/kept.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

Exit prune(const Options& options, bool dry_run) {
  if (!is_directory(options.keep))
    throw InputError(options.keep.string() + ": no such folder; name the one that --keep fills");
  std::set<std::string> needed;
  for (const std::filesystem::path& file : options.paths) {
    const Results results = read_stored({&file, 1}).results;
    std::set<std::string> own;
    for (const Result& entry : results.results)
      own.insert(build_of(entry, results.contexts.at(entry.context)));
    own.erase("");
    // It is the wrong file, and every build would go.
    if (own.empty())
      throw InputError(
          file.string() +
          ": these results were made without --keep; name the baselines whose builds must stay");
    needed.merge(own);
  }
  const KeptBuilds builds(options.keep, module_folder());
  std::vector<std::string> spare = builds.names();
  const std::size_t kept =
      std::erase_if(spare, [&](const std::string& name) { return needed.contains(name); });
  for (const std::string& name : dry_run ? std::vector<std::string>() : spare)
    remove_all(builds.folder_of(name));
  spdlog::info("{} {}, and kept {}", dry_run ? "would have deleted" : "deleted",
               counted(spare.size(), "build"), kept);
  return all_well;
}

}  // namespace

Command prune_command(Options& options) {
  const auto dry_run = std::make_shared<bool>();
  return {.name = "prune",
          .summary = "Delete the kept builds that no baseline needs",
          .examples = {"opbench prune --keep builds baseline.json tonight.json"},
          .groups = {{"Arguments",
                      {required(option("results", "FILE", options.paths,
                                       "The results whose builds must stay"))}},
                     {"Options",
                      {required(option("--keep", "DIR", options.keep, "The folder of builds")),
                       flag_option("--dry-run", *dry_run, "Only count them")}}},
          .run = [&options, dry_run] { return prune(options, *dry_run); }};
}

}  // namespace opbench::cli
