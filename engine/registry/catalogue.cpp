#include "engine/registry/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/registry/level.hpp"
#include "engine/registry/module.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;

/// Names stand in comma lists and before a knob's colon.
bool is_label(std::string_view word) {
  return !word.empty() &&
         lower(word).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.+-") == word.npos;
}

}  // namespace

Catalogue::Catalogue(const fs::path& module_folder, std::span<const std::string> plugins,
                     Inspector inspect)
    : inspect_(std::move(inspect)) {
  add_ops(load_built_in_ops(module_folder), ops_);
  add_built_ins(module_folder);
  for (const std::string& plugin : plugins) add_plugin(plugin);
}

/// NAME.so is a back end; NAME.missing says how to get one that was not built, and then which
/// namespaces it would serve.
void Catalogue::add_built_ins(const fs::path& folder) {
  std::map<std::string, BackendInfo> found;
  for (const fs::path& place : {folder, level_folder(folder)}) {
    for (const fs::path& file : fs::directory_iterator(place)) {
      const std::string name = file.stem();
      if (file.extension() == ".so" && name != "ops") {
        found[name] = {name, file, false, {}};
        if (place != folder) found[name].manifest.details["level"] = place.filename().string();
      } else if (file.extension() == ".missing" && !found.contains(name)) {
        found[name].name = name;
        std::ifstream lines(file);
        std::getline(lines, found[name].manifest.unavailable);
        for (std::string space; lines >> space;) found[name].manifest.ops.push_back(space);
      }
    }
  }
  for (auto& [name, backend] : found) backends_.push_back(std::move(backend));
}

void Catalogue::add_plugin(const std::string& argument) {
  const std::string label = argument.substr(0, argument.find('='));
  const bool labelled = label != argument && is_label(label) && !fs::exists(argument);
  const fs::path file = labelled ? argument.substr(label.size() + 1) : argument;
  Manifest manifest = inspect_(file);
  const std::string name = labelled ? label : manifest.name;
  const auto taken = [&](const BackendInfo& other) { return lower(other.name) == lower(name); };
  if (!is_label(name) || std::ranges::any_of(backends_, taken)) {
    throw InputError(fmt::format(
        "{0}: the back end's name '{1}' {2}; label it, as in `--plugin new={0}`", file.string(),
        name, is_label(name) ? "is taken" : "may hold only letters, digits and _.+-"));
  }
  if (!std::ranges::all_of(manifest.ops, [&](const auto& op) { return ops_.contains(op); })) {
    add_ops(load_module(file), ops_, true);
  }
  backends_.push_back({name, fs::absolute(file).lexically_normal(), true, std::move(manifest)});
}

std::vector<std::string> Catalogue::backend_names() const {
  std::vector<std::string> names;
  names.reserve(backends_.size());
  for (const BackendInfo& backend : backends_) names.push_back(backend.name);
  return names;
}

std::vector<std::string> Catalogue::plugin_names() const {
  std::vector<std::string> names;
  for (const BackendInfo& backend : backends_) {
    if (backend.plugin) names.push_back(backend.name);
  }
  return names;
}

const BackendInfo* Catalogue::find(std::string_view name) {
  for (BackendInfo& backend : backends_) {
    if (lower(backend.name) != lower(name)) continue;
    if (!backend.plugin && backend.manifest.name.empty() && backend.manifest.unavailable.empty()) {
      try {
        Manifest manifest = inspect_(backend.file);
        manifest.details.merge(backend.manifest.details);
        backend.manifest = std::move(manifest);
      } catch (const InputError& error) {
        backend.manifest.unavailable = error.what();
      }
    }
    return &backend;
  }
  return nullptr;
}

const BackendInfo& Catalogue::require(std::string_view name) {
  if (const BackendInfo* backend = find(name)) return *backend;
  const std::string word = lower(name);
  if (word != "cuda" && word != "jit" && word != "nvrtc") {
    throw InputError(fmt::format("{} (a plugin needs `--plugin {}=FILE.so`)",
                                 unknown("back end", name, backend_names()), name));
  }
  BackendInfo& absent = absent_[word];
  absent.name = word;
  absent.manifest.unavailable = fmt::format("this opbench has no {} back end", word);
  return absent;
}

std::vector<std::string> Catalogue::orphans(std::span<const Case> cases) const {
  std::set<std::string_view> own_names;
  for (const Case& c : cases) own_names.insert(c.name);
  std::vector<std::string> valid = names_of(ops_);
  for (const std::string_view name : own_names) {
    if (!ops_.contains(std::string(name))) valid.emplace_back(name);
  }
  std::set<std::string> messages;
  for (const BackendInfo& backend : backends_) {
    for (const KernelInfo& kernel : backend.manifest.kernels) {
      if (!backend.plugin || ops_.contains(kernel.op) || own_names.contains(kernel.op)) continue;
      if (kernel.op.ends_with("::")) continue;
      messages.insert(fmt::format("plugin '{}' has a kernel for an {}", backend.name,
                                  unknown("op", kernel.op, valid)));
    }
  }
  return {messages.begin(), messages.end()};
}

}  // namespace opbench::engine
