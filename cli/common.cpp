#include "cli/common.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "cli/bundled.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/machine/machine.hpp"
#include "engine/run/sweep_plan.hpp"
#include "engine/run/torch_module.hpp"

namespace opbench::cli {
namespace {

void warn_of_orphans(const engine::Catalogue& catalogue, std::span<const engine::Case> cases) {
  for (const std::string& orphan : catalogue.orphans(cases)) spdlog::warn("{}", orphan);
}

/// The catalogue's definition stands, so that no plugin can choose its own reference for it.
void warn_of_redefinitions(engine::Catalogue& catalogue) {
  for (const std::string& plugin : catalogue.plugin_names()) {
    for (const std::string& op : catalogue.require(plugin).manifest.ops) {
      if (catalogue.ops().at(op).from_plugin) continue;
      spdlog::warn(
          "{} defines '{}', but the built-in definition is used; if yours differs, rename it",
          plugin, op);
    }
  }
}

engine::SpecContext spec_context(const Options& options, engine::Catalogue& catalogue,
                                 bool to_run) {
  const auto find_backend = [&catalogue, to_run](const std::string& name) {
    return engine::known_backend(to_run ? &catalogue.require(name) : catalogue.find(name), name);
  };
  return {.ops = &catalogue.ops(),
          .find_backend = find_backend,
          .usable_cpus = engine::usable_cpus(),
          .set = options.set,
          .threads = options.threads,
          .cache = options.cache,
          .graph = options.graph,
          .tolerance = options.tolerance};
}

engine::Catalogue catalogue_with(
    const Options& options, std::function<engine::Manifest(const engine::ModuleFile&)> inspect) {
  engine::Catalogue catalogue(
      module_folder(), {options.plugins, options.pythons, options.surroundings},
      {std::move(inspect), std::bind_front(engine::torch_module, module_folder())});
  warn_of_redefinitions(catalogue);
  if (options.paths.empty() && options.entry.empty())
    warn_of_orphans(catalogue, {});  // Or a spec may name them.
  return catalogue;
}

}  // namespace

std::filesystem::path module_folder() { return prefix_folder() / "lib/opbench"; }

engine::Catalogue open_catalogue(const Options& options) {
  return catalogue_with(options, [settings = options.settings](const engine::ModuleFile& file) {
    return engine::inspect({module_folder(), settings.timeout}, file, settings.ordinal);
  });
}

engine::Catalogue open_catalogue(const Options& options, const engine::WorkerConfig& config) {
  return catalogue_with(options, [&config, ordinal = options.settings.ordinal](const auto& file) {
    return engine::inspect(config, file, ordinal);
  });
}

std::vector<engine::Case> selected_cases(const Options& options, engine::Catalogue& catalogue,
                                         bool to_run) {
  const engine::SpecContext context = spec_context(options, catalogue, to_run);
  engine::Selection selection = options.selection;
  if (!options.paths.empty() || !options.entry.empty()) {
    if (!options.paths.empty() && !options.entry.empty()) {
      throw engine::InputError("--entry stands for a spec; give one or the other");
    }
    if (!options.inputs.empty()) {
      throw engine::InputError("--inputs goes with --op and no spec; with a spec, use --set");
    }
    std::vector<engine::Case> cases =
        options.entry.empty()
            ? engine::load_cases(find_specs(options.paths), context)
            : engine::parse_cases("benchmarks:\n- " + options.entry, "--entry", context);
    warn_of_orphans(catalogue, cases);
    return engine::select(std::move(cases), selection);
  }
  if (selection.ops.empty() && options.inputs.empty() && !options.plugins.empty()) {
    // A kernel that only an older build has is one that has gone missing.
    std::vector<std::string> names = catalogue.plugin_names();
    std::ranges::move(catalogue.older_names(), std::back_inserter(names));
    return cases_of_kernels(options, catalogue, names);
  }
  if (selection.ops.empty()) {
    throw engine::InputError(
        "name a spec, an op or a plugin, as in `unary`, `mine.yaml`, `--op exp` or `--plugin "
        "mine.so`");
  }
  const engine::AdHoc request{
      std::exchange(selection.ops, {}), options.inputs, std::exchange(selection.dtypes, {}),
      std::exchange(selection.devices, {}), std::exchange(selection.passes, {})};
  return engine::select(engine::ad_hoc_cases({&request, 1}, context), selection);
}

std::vector<engine::Case> cases_of_kernels(const Options& options, engine::Catalogue& catalogue,
                                           std::span<const std::string> backends) {
  const std::vector<engine::AdHoc> requests = engine::requests_for_kernels(catalogue, backends);
  if (requests.empty()) {
    const std::string& label = backends.front();
    const std::string& why = catalogue.require(engine::without_knobs(label)).manifest.unavailable;
    throw engine::InputError(
        why.empty()
            ? label + " has no kernel for an op that opbench knows; name a spec that it serves"
            : label + " cannot run: " + why);
  }
  return engine::select(engine::ad_hoc_cases(requests, spec_context(options, catalogue, true)),
                        options.selection);
}

std::vector<std::string> case_arguments(const Options& options) {
  std::vector<std::string> words;
  words.reserve(options.paths.size());
  for (const std::filesystem::path& path : options.paths)
    words.push_back(engine::path_argument(path));
  const auto add = [&](const char* option, const std::vector<std::string>& values) {
    for (const std::string& value : values) words.insert(words.end(), {option, value});
  };
  if (options.paths.empty()) {
    add("--op", options.selection.ops);
    add("--dtype", options.selection.dtypes);
    add("--device", options.selection.devices);
    add("--pass", options.selection.passes);
  }
  if (!options.entry.empty()) add("--entry", {options.entry});
  if (!options.inputs.empty()) add("--inputs", {options.inputs});
  add("--set", options.set);
  add("--threads", options.threads);
  add("--cache", options.cache);
  if (options.graph) words.emplace_back("--graph");
  return words;
}

std::filesystem::path user_folder(const char* variable, const char* under_home) {
  const char* base = std::getenv(variable);
  if (base != nullptr && *base == '/') return std::filesystem::path(base) / "opbench";
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw std::system_error(ENOENT, std::generic_category(), "$HOME");
  return std::filesystem::path(home) / under_home / "opbench";
}

bool wants_colour(int descriptor) {
  const char* refused = std::getenv("NO_COLOR");
  return isatty(descriptor) != 0 && (refused == nullptr || *refused == '\0');
}

}  // namespace opbench::cli
