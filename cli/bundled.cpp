#include "cli/bundled.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"

namespace opbench::cli {
namespace {

namespace fs = std::filesystem;

/// In a build, this is a link to the source's folder.
fs::path spec_folder() { return fs::weakly_canonical(prefix_folder() / "share/opbench/specs"); }

/// A broken link or a closed folder counts: the reader then says what is wrong with it.
bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type() != fs::file_type::not_found;
}

std::string summary_of(const fs::path& file) {
  std::ifstream lines(file);
  std::string text;
  for (std::string line; std::getline(lines, line) && line.starts_with("# ");) {
    text += line.substr(2) + ' ';
  }
  return text.substr(0, text.find(". "));
}

/// `name` is what follows any "specs/". The suggestion is spelt in the way that `typed` is.
[[noreturn]] void refuse(const fs::path& typed, const std::string& name) {
  const std::string lead = typed.string().substr(0, typed.string().size() - name.size());
  std::vector<std::string> choices;
  std::error_code ignored;
  for (const fs::path& file :
       fs::directory_iterator(typed.has_parent_path() ? typed.parent_path() : ".", ignored)) {
    if (file.extension() == ".yaml" || file.extension() == ".yml" || file.stem() == typed.stem()) {
      choices.push_back(typed.parent_path() / file.filename());
    }
  }
  std::ranges::sort(choices);
  std::map<std::string, std::string> in_full;  // "resnet50" is near "models/resnet50".
  const std::string ending = typed.has_extension() ? ".yaml" : "";
  for (const BundledSpec& spec : bundled_specs()) {
    for (const std::string& form : {spec.name, spec.file.stem().string()}) {
      choices.push_back(lead + form + ending);
      if (form != spec.name) in_full[choices.back()] = lead + spec.name + ending;
    }
  }
  choices.emplace_back("specs");
  const std::string near = nearest(typed.string(), choices);
  throw engine::InputError(fmt::format(
      "{}: cannot be read (No such file or directory), and is none of `opbench list --specs`; "
      "did you mean '{}'?",
      typed.string(), in_full.contains(near) && !is_there(near) ? in_full[near] : near));
}

fs::path find_spec(const fs::path& typed) {
  const bool is_plain =
      !typed.empty() && typed.is_relative() &&
      std::ranges::none_of(typed, [](const fs::path& part) { return part == "." || part == ".."; });
  const std::string extension = lower(typed.extension().string());
  if (is_there(typed) || !is_plain || (!extension.empty() && extension != ".yaml")) return typed;
  for (const char* ending : {".yaml", ".yml"}) {
    if (is_there(typed.string() + ending)) return typed.string() + ending;
  }

  std::string name = lower(typed.string());
  if (name == "specs" || name.starts_with("specs/")) name.erase(0, std::string("specs/").size());
  for (const char* ending : {"", ".yaml"}) {
    fs::path file = spec_folder() / (name + ending);
    if (!is_there(file)) continue;
    // It may be the user's own file that was meant, and is gone.
    if (!extension.empty() || name.empty()) {
      spdlog::info("there is no {} here, so the bundled one is used", typed.string());
    }
    return file;
  }
  refuse(typed, name);
}

}  // namespace

fs::path prefix_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::vector<BundledSpec> bundled_specs() {
  const fs::path folder = spec_folder();
  std::vector<BundledSpec> specs;
  std::error_code absent;
  for (const fs::path& file : fs::recursive_directory_iterator(folder, absent)) {
    if (file.extension() != ".yaml") continue;
    specs.push_back({file.lexically_relative(folder).replace_extension(), file, summary_of(file)});
  }
  std::ranges::sort(specs, {}, &BundledSpec::name);
  return specs;
}

std::vector<fs::path> find_specs(std::span<const fs::path> typed) {
  std::vector<fs::path> paths(typed.size());
  std::ranges::transform(typed, paths.begin(), find_spec);
  return paths;
}

}  // namespace opbench::cli
