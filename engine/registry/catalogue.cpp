#include "engine/registry/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <utility>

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

/// Gives the manifest this kernel for each op that `wants` it and has its pass.
template <class Wants>
void add_for_ops(Manifest& manifest, KernelInfo kernel, const Ops& ops, Wants wants) {
  const DTypes dtypes = kernel.dtypes;
  for (const auto& [name, op] : ops) {
    if (!wants(op) || (kernel.pass == Pass::backward && !op.has(OPBENCH_OP_BACKWARD))) continue;
    kernel.op = name;
    kernel.dtypes = DTypes(dtypes.bits & op.dtypes.bits);
    manifest.kernels.push_back(kernel);
  }
}

}  // namespace

std::pair<std::string, std::string> split_label(const std::string& argument) {
  const std::string label = argument.substr(0, argument.find('='));
  if (label == argument || !is_label(label) || fs::exists(argument)) return {"", argument};
  return {label, argument.substr(label.size() + 1)};
}

Catalogue::Catalogue(fs::path module_folder, const Additions& additions, Loader loader)
    : folder_(std::move(module_folder)), loader_(std::move(loader)) {
  const char* installer = std::getenv("OPBENCH_PYTHON");
  pythons_[""] = installer == nullptr || *installer == '\0' ? "python3" : installer;
  for (const std::string& argument : additions.pythons) {
    const auto [label, path] = split_label(argument);
    if (path.empty()) throw InputError("--python " + argument + ": name an interpreter");
    const bool is_environment =
        path.find('/') != path.npos ? fs::is_directory(path) : fs::exists(path + "/bin/python");
    pythons_[lower(label)] = is_environment ? path + "/bin/python" : path;
  }
  add_ops(load_built_in_ops(folder_), ops_);
  add_built_ins();
  for (const std::string& plugin : additions.plugins) add_plugin(plugin, additions.surroundings);
  // A label that names no back end makes one: that interpreter's PyTorch.
  for (const std::string& argument : additions.pythons) {
    const std::string label = split_label(argument).first;
    const auto is_it = [&](const BackendInfo& one) { return lower(one.name) == lower(label); };
    const auto named = std::ranges::find_if(backends_, is_it);
    if (named == backends_.end()) {
      if (!label.empty()) backends_.push_back({label, {}, true, {}, python_for(label)});
    } else if (!named->torch_python.empty()) {
      named->file = {};
    } else if (!named->file.is_python()) {
      throw InputError(
          fmt::format("--python {}: the back end '{}' is not written in Python", argument, label));
    }
  }
}

std::string Catalogue::python_for(const std::string& name) const {
  const auto own = pythons_.find(lower(name));
  return own == pythons_.end() ? pythons_.at("") : own->second;
}

/// NAME.so is a back end; NAME.missing says how to get one that was not built, and then which
/// namespaces it would serve.
void Catalogue::add_built_ins() {
  std::map<std::string, BackendInfo> found;
  for (const fs::path& place : {folder_, level_folder(folder_)}) {
    for (const fs::path& file : fs::directory_iterator(place)) {
      const std::string name = file.stem();
      if (file.extension() == ".so" && name != "ops") {
        found[name] = {name, {file}};
        if (place != folder_) found[name].manifest.details["level"] = place.filename().string();
      } else if (file.extension() == ".missing" && !found.contains(name)) {
        found[name].name = name;
        std::ifstream lines(file);
        std::getline(lines, found[name].manifest.unavailable);
        for (std::string space; lines >> space;) found[name].manifest.ops.push_back(space);
      }
    }
  }
  if (found.contains("torch")) found["torch"].torch_python = python_for("torch");
  found["inductor"] = {"inductor", {folder_ / "python/inductor.py", python_for("inductor")}};
  for (auto& [name, backend] : found) backends_.push_back(std::move(backend));
}

void Catalogue::require_free(const std::string& name, const std::string& file) const {
  const auto taken = [&](const BackendInfo& other) { return lower(other.name) == lower(name); };
  if (is_label(name) && std::ranges::none_of(backends_, taken)) return;
  throw InputError(
      fmt::format("{0}: the back end's name '{1}' {2}; label it, as in `--plugin new={0}`", file,
                  name, is_label(name) ? "is taken" : "may hold only letters, digits and _.+-"));
}

void Catalogue::add_plugin(const std::string& argument, const Surroundings& surroundings) {
  const auto [label, path] = split_label(argument);
  ModuleFile file{path};
  if (lower(file.path.extension().string()) == ".py") {
    if (!fs::exists(path)) throw InputError(path + ": no such file");
    file = {fs::absolute(path).lexically_normal(),
            python_for(label.empty() ? file.path.stem().string() : label)};
  }
  file.surroundings = surroundings;
  Manifest manifest = loader_.inspect(file);
  const std::string name = label.empty() ? manifest.name : label;
  require_free(name, path);
  for (const OpInfo& function : manifest.functions) ops_.try_emplace(function.name, function, file);
  if (!std::ranges::all_of(manifest.ops, [&](const auto& op) { return ops_.contains(op); })) {
    add_ops(load_module(path), ops_, true);
  }
  file.path = fs::absolute(path).lexically_normal();
  backends_.push_back({name, std::move(file), true, std::move(manifest)});
}

void Catalogue::inspect(BackendInfo& backend, bool may_build) {
  try {
    if (backend.file.path.empty()) {
      backend.file.path = loader_.torch_module(backend.torch_python, may_build);
    }
    Manifest manifest = loader_.inspect(backend.file);
    manifest.details.merge(backend.manifest.details);
    for (KernelInfo& kernel : std::exchange(manifest.kernels, {})) {
      if (kernel.op == every_op) {
        add_for_ops(manifest, kernel, ops_,
                    [](const Op& op) { return !op.from_plugin || op.is_function(); });
        continue;
      }
      // Where PyTorch has its own operators, it has any function of them.
      if (!backend.torch_python.empty() && kernel.op.ends_with("::")) {
        add_for_ops(manifest, kernel, ops_, [](const Op& op) { return op.is_function(); });
      }
      manifest.kernels.push_back(std::move(kernel));
    }
    backend.manifest = std::move(manifest);
  } catch (const InputError& error) {
    backend.manifest.name = backend.name;
    backend.manifest.unavailable = error.what();
  }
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

std::vector<std::string> Catalogue::contender_names() const {
  std::vector<std::string> names;
  for (const BackendInfo& backend : backends_) {
    const bool only_defines = backend.file.is_python() && backend.manifest.kernels.empty();
    if (backend.plugin && !only_defines) names.push_back(backend.name);
  }
  return names;
}

const BackendInfo* Catalogue::find(std::string_view name) {
  for (BackendInfo& backend : backends_) {
    if (lower(backend.name) != lower(name)) continue;
    const bool may_exist = !backend.file.path.empty() || !backend.torch_python.empty();
    const bool is_plugin_file = backend.plugin && backend.torch_python.empty();
    if (may_exist && !is_plugin_file && backend.manifest.name.empty()) inspect(backend, false);
    return &backend;
  }
  return nullptr;
}

const BackendInfo& Catalogue::ready(std::string_view name) {
  const BackendInfo& backend = require(name);
  if (backend.file.path.empty() && !backend.torch_python.empty() &&
      built_.insert(backend.name).second) {
    inspect(*std::ranges::find(backends_, backend.name, &BackendInfo::name), true);
  }
  return backend;
}

const BackendInfo& Catalogue::serving(std::string_view name, const Op& op) {
  const BackendInfo& backend = require(name);
  if (backend.torch_python.empty() || !op.definer.is_python()) return ready(name);
  const auto [found, fresh] = eager_.try_emplace(
      backend.name, BackendInfo{backend.name, {folder_ / "python/eager.py", backend.torch_python}});
  if (fresh) inspect(found->second, false);
  return found->second;
}

const BackendInfo& Catalogue::add_older(const BackendInfo& newer, const std::string& build,
                                        const fs::path& file, const Surroundings& surroundings) {
  const std::string name = newer.name + '@' + build;
  const auto [found, fresh] = older_.try_emplace(
      name,
      BackendInfo{
          name, {file, newer.file.python, surroundings}, newer.plugin, {}, newer.torch_python});
  if (fresh) inspect(found->second, false);
  return found->second;
}

std::vector<std::string> Catalogue::older_names() const {
  std::vector<std::string> names;
  names.reserve(older_.size());
  for (const auto& [name, backend] : older_) names.push_back(name);
  return names;
}

const BackendInfo& Catalogue::definer_of(const Op& op) const {
  return *std::ranges::find(backends_, op.definer, &BackendInfo::file);
}

const BackendInfo& Catalogue::require(std::string_view name) {
  if (const BackendInfo* backend = find(name)) return *backend;
  if (const auto older = older_.find(std::string(name)); older != older_.end())
    return older->second;
  const std::string word = lower(name);
  if (word != "cuda" && word != "jit" && word != "nvrtc") {
    throw InputError(fmt::format("{} (a plugin needs `--plugin {}=FILE`)",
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
      if (kernel.op.find("::") != std::string::npos) continue;
      messages.insert(fmt::format("plugin '{}' has a kernel for an {}", backend.name,
                                  unknown("op", kernel.op, valid)));
    }
  }
  return {messages.begin(), messages.end()};
}

}  // namespace opbench::engine
