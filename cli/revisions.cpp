#include "cli/revisions.hpp"

#include <spdlog/spdlog.h>

#include "cli/bundled.hpp"
#include "cli/stored.hpp"
#include "engine/compare/predecessors.hpp"
#include "engine/core/names.hpp"
#include "engine/revision/paths.hpp"

namespace opbench::cli {
namespace {

using namespace engine;
namespace fs = std::filesystem;

fs::path plugin_file(const std::string& argument) { return split_label(argument).second; }

bool has_plugin_in(const Options& options, const Repository& repository) {
  return std::ranges::any_of(options.plugins, [&](const std::string& plugin) {
    return lies_within(real_place(plugin_file(plugin)), repository.root());
  });
}

}  // namespace

Option build_option(Options& options, const char* help) {
  return {"--build", "COMMAND", help, [&options](const std::string& command) {
            if (command.empty())
              throw InputError("--build: the command is empty; give one, as in --build make");
            options.build = command;
          }};
}

std::optional<Repository> repository_of(const Options& options) {
  std::optional<Repository> here = Repository::around(".");
  if (options.plugins.empty() || (here && has_plugin_in(options, *here))) return here;
  const std::optional<Repository> there = Repository::around(plugin_file(options.plugins[0]));
  return there ? there : here;
}

std::vector<std::string> arguments_to_bisect(const Options& options) {
  std::vector<std::string> words = case_arguments(options);
  bool is_compiled = false;
  for (const std::string& plugin : options.plugins) {
    words.insert(words.end(), {"--plugin", plugin});
    is_compiled = is_compiled || lower(plugin_file(plugin).extension().string()) != ".py";
  }
  for (const std::string& python : options.pythons) words.insert(words.end(), {"--python", python});
  for (const std::string& bound : options.tolerance)
    words.insert(words.end(), {"--tolerance", bound});
  if (options.settings.strict) words.emplace_back("--strict");
  if (options.max_slowdown)
    words.insert(words.end(),
                 {"--max-slowdown", fmt::format("{:g}%", 100 * *options.max_slowdown)});
  if (is_compiled || !options.build.empty()) {
    words.insert(words.end(),
                 {"--build", options.build.empty() ? "YOUR BUILD COMMAND" : options.build});
  }
  return words;
}

Recipe recipe_of(const Options& options, const std::string& asker) {
  if (options.plugins.empty())
    throw InputError(asker + " compares builds of a plugin; name it with --plugin FILE");
  const std::optional<Repository> repository = repository_of(options);
  if (!repository || !has_plugin_in(options, *repository)) {
    throw InputError(fmt::format(
        "{}: {} lies in no git repository that `git status` can read; build it inside its own",
        asker, plugin_file(options.plugins[0]).string()));
  }
  const bool is_inside = lies_within(fs::current_path(), repository->root());
  if (!is_inside && !options.build.empty()) {
    throw InputError(fmt::format(
        "--build runs in the current folder, which is outside the repository; run opbench in {}",
        repository->root().string()));
  }
  catch_signals();
  return {.repository = *repository,
          .command = options.build,
          .folder = is_inside ? fs::current_path().lexically_relative(repository->root()) : ".",
          .cache = weakly_canonical(user_folder("XDG_CACHE_HOME", ".cache") / "builds"),
          .toolchain = toolchain_of(options.build, prefix_folder() / "include/opbench"),
          .stop = &stop_signal()};
}

void build_working_tree(const Options& options) {
  if (options.build.empty()) return;
  catch_signals();
  spdlog::info("building the working tree");
  run_build(options.build, ".", "the working tree", &stop_signal());
}

Checkout check_out(const Recipe& recipe, const std::string& commit, std::size_t* builds) {
  return {recipe, commit, [&] {
            spdlog::info("{} {} {}", recipe.command.empty() ? "checking out" : "building",
                         short_commit(commit), printable(recipe.repository.subject_of(commit)));
            if (builds != nullptr) ++*builds;
          }};
}

Options with_plugins_of(const Checkout& checkout, Options options) {
  for (std::string& plugin : options.plugins) {
    const auto [label, file] = split_label(plugin);
    plugin = (label.empty() ? "" : label + '=') + checkout.counterpart(file).string();
  }
  options.surroundings = checkout.surroundings();
  return options;
}

Against::Against(const Options& typed, const Checkout& older, std::string name,
                 Catalogue& catalogue, const Session& session)
    : options_(&typed), older_(&older), session_(&session), name_(std::move(name)) {
  const std::vector<std::string> names = catalogue.plugin_names();
  const std::vector<std::string> contenders = catalogue.contender_names();
  std::vector<std::string> lacking;
  for (std::size_t i = 0; i < typed.plugins.size(); ++i) {
    const fs::path file = plugin_file(typed.plugins[i]);
    const fs::path other = older.counterpart(file);
    if (other == real_place(file) || std::ranges::count(contenders, names.at(i)) == 0) continue;
    backends_.push_back(names[i]);
    if (!exists(other)) {
      lacking.push_back(file);
      continue;
    }
    const BackendInfo& build = catalogue.add_older(
        catalogue.require(names[i]), short_commit(older.commit()), other, older.surroundings());
    if (!build.manifest.unavailable.empty()) {
      throw InputError(
          fmt::format("{} of {} cannot run: {}", file.string(), name_, build.manifest.unavailable));
    }
    builds_[names[i]] = &build;
  }
  if (backends_.empty()) throw InputError("no plugin of the repository has a kernel to compare");
  if (builds_.empty()) {
    throw InputError(fmt::format("{} has no {}{}", name_, joined(lacking),
                                 typed.build.empty()
                                     ? "; say how to make it, as in --build make"
                                     : " after its build; see that --build makes it by relative "
                                       "paths, or name a later revision"));
  }
  if (!lacking.empty())
    spdlog::warn("{} has no {}, so those cases are new", printable(name_),
                 printable(joined(lacking)));
  require_own(false);
}

void Against::require_own(bool warns) const {
  for (const auto& [name, build] : builds_) {
    const std::vector<std::string> shared = older_->require_own(session_->loaded_by(build->file));
    if (shared.empty()) continue;
    const std::string cause = fmt::format(
        "{} has no {}, so both builds load the working tree's, and no change in it would show",
        name_, joined(shared));
    const auto is_library = [](const std::string& file) { return !file.ends_with(".py"); };
    if (options_->build.empty() && std::ranges::any_of(shared, is_library))
      throw InputError(cause + "; say how to make it with --build");
    if (warns) spdlog::warn("{}", printable(cause));
  }
}

void Against::bind(SweepPlan& plan, Results& blank, Catalogue& catalogue) const {
  bool has_pair = blank.results.empty();
  bind_predecessors(plan, blank, catalogue,
                    [&](Result& entry, const BackendInfo& own) -> const BackendInfo* {
                      if (!builds_.contains(own.name)) return nullptr;
                      entry.predecessor = {older_->commit()};
                      has_pair = true;
                      return builds_.at(own.name);
                    });
  if (!has_pair)
    throw InputError(
        fmt::format("--backend leaves out {}, so nothing would be compared with {}; add it",
                    joined(backends_), name_));
}

Baseline Against::take_baseline(Results& sweep) const {
  require_own(true);
  Context context = sweep.contexts.at(0);
  context.started.clear();
  context.revision = Revision{older_->commit()};
  for (const auto& [name, build] : builds_) {
    Values& details = context.backends[name];
    for (const auto& [key, value] : build->manifest.details) details[key] = value;
    details["version"] = build->manifest.version;
    details[kept_build] = older_->commit();
  }
  return {.name = name_,
          .results = {{std::move(context)}, take_predecessors(sweep)},
          .max_slowdown = options_->max_slowdown.value_or(default_paired_slowdown),
          .paired_slowdown = options_->max_slowdown.value_or(default_paired_slowdown)};
}

}  // namespace opbench::cli
