#include "engine/revision/kept.hpp"

#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/core/error.hpp"
#include "engine/core/random.hpp"
#include "engine/core/text.hpp"
#include "engine/machine/system.hpp"
#include "engine/result/json.hpp"
#include "engine/revision/git.hpp"
#include "engine/revision/paths.hpp"
#include "engine/run/worker_pool.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;

constexpr const char* contents_file = "build.json";

/// A name comes from a result file, and must lead nowhere else.
bool is_build_name(const std::string& name) {
  return name.size() == 16 && name.find_first_not_of("0123456789abcdef") == name.npos;
}

bool is_the_systems(const fs::path& file) {
  return std::ranges::any_of(std::array{"/lib", "/usr/lib", "/usr/local/cuda"},
                             [&](const char* start) { return file.native().starts_with(start); });
}

}  // namespace

Surroundings KeptBuild::surroundings() const {
  std::set<std::string> folders;
  for (const auto& [file, hash] : files) {
    if (file != module && file.find(".so") != file.npos)
      folders.insert(copy_of(file).parent_path());
  }
  Surroundings own{{}, {"OPBENCH_WORKING_TREE=/", "OPBENCH_OTHER_BUILD=" + root.string()}};
  if (folders.empty()) return own;
  const char* inherited = std::getenv("LD_LIBRARY_PATH");
  own.environment.push_back(
      fmt::format("LD_LIBRARY_PATH={}{}", fmt::join(folders, ":"),
                  inherited == nullptr || *inherited == '\0' ? "" : std::string(":") + inherited));
  return own;
}

KeptBuilds::KeptBuilds(const fs::path& folder, const fs::path& module_folder)
    : folder_(weakly_canonical(absolute(folder))), module_folder_(weakly_canonical(module_folder)) {
  for (const std::string& library : loaded_libraries()) own_libraries_.insert(real_place(library));
}

const std::string& KeptBuilds::hash_of(const fs::path& file) {
  const auto [found, fresh] = hashes_.try_emplace(file);
  if (std::error_code absent; fresh && is_regular_file(file, absent))
    found->second = hash_of_file(file);
  return found->second;
}

/// A Python package imports more as it goes, so a part of one is no use: only the project is kept.
KeptBuilds::Owner KeptBuilds::owner_of(const fs::path& file, const ModuleFile& module) {
  if (file == real_place(module.path)) return Owner::build;
  if (lies_within(file, module_folder_)) return Owner::opbench;
  if (is_the_systems(file) || own_libraries_.contains(file)) return Owner::system;
  if (!module.is_python()) return Owner::build;
  const auto [project, fresh] =
      projects_.try_emplace(module.path, real_place(module.path).parent_path());
  if (const auto repository = fresh ? Repository::around(module.path) : std::nullopt)
    project->second = repository->root();
  return lies_within(file, project->second) && !is_installed(file, project->second) ? Owner::build
                                                                                    : Owner::system;
}

/// A library that has not changed takes its room once.
void KeptBuilds::copy_in(const std::string& file, const std::string& hash, const KeptBuild& to) {
  create_directories(to.copy_of(file).parent_path());
  std::error_code unfit;
  for (const std::string& other : names()) {
    const fs::path twin = folder_of(other) / "root" / fs::path(file).relative_path();
    if (file_size(twin, unfit) != fs::file_size(file) || hash_of(twin) != hash) continue;
    create_hard_link(twin, to.copy_of(file), unfit);
    if (!unfit) return;
  }
  fs::copy_file(file, to.copy_of(file));
}

std::string KeptBuilds::store(const ModuleFile& module, const std::set<std::string>& loaded) {
  KeptBuild build{{}, real_place(module.path), {}, {}};
  std::set<fs::path> files{build.module, build.module + ".preload"};
  for (const std::string& file : loaded) files.insert(real_place(file));
  for (const fs::path& file : files) {
    const Owner owner = owner_of(file, module);
    if (owner == Owner::opbench && file != build.module + ".preload") continue;
    if (hash_of(file).empty()) continue;  // A compiler's scratch file.
    const auto written = last_write_time(file);
    if (owner == Owner::build && written > started_ &&
        written <= fs::file_time_type::clock::now()) {
      throw std::runtime_error(file.string() + " changed during the sweep");
    }
    (owner == Owner::system ? build.shared : build.files)[file] = hash_of(file);
  }
  const std::string contents =
      dump({{"module", build.module}, {"files", build.files}, {"shared", build.shared}});
  std::string name = fmt::format("{:016x}", fixed_hash(contents));
  try {
    if (exists(folder_of(name))) {
      open(name);
      return name;
    }
  } catch (const InputError&) {
    remove_all(folder_of(name));
  }
  // Shards may store the same build at once, so it appears whole or not at all.
  std::string draft = folder_ / ".draft-XXXXXX";
  if (mkdtemp(draft.data()) == nullptr) checked(-1, draft.c_str());
  std::error_code lost;
  try {
    fs::permissions(draft, status(folder_).permissions());
    build.root = fs::path(draft) / "root";
    for (const auto& [file, hash] : build.files) copy_in(file, hash, build);
    if (!(std::ofstream(fs::path(draft) / contents_file) << contents << std::flush))
      checked(-1, draft.c_str());
    fs::rename(draft, folder_of(name), lost);
    if (lost && !exists(folder_of(name) / contents_file)) throw std::system_error(lost, draft);
  } catch (const std::runtime_error&) {
    fs::remove_all(draft, lost);
    throw;
  }
  fs::remove_all(draft, lost);
  return name;
}

KeptBuild KeptBuilds::open(const std::string& name) {
  const fs::path folder = folder_of(name);
  if (!is_build_name(name) || !exists(folder / contents_file)) {
    throw InputError(fmt::format("{} does not have the build {}", folder_.string(), name));
  }
  KeptBuild build{folder / "root", {}, {}, {}};
  // Its name is the hash of this list, which has those of its files.
  if (hash_of_file(folder / contents_file) != name)
    throw InputError(folder.string() + " is damaged");
  const Json contents = Json::parse(std::ifstream(folder / contents_file));
  contents.at("module").get_to(build.module);
  contents.at("files").get_to(build.files);
  contents.at("shared").get_to(build.shared);
  for (const auto& [file, hash] : build.files) {
    if (hash_of(build.copy_of(file)) != hash)
      throw InputError(build.copy_of(file).string() + " is damaged or gone");
  }
  return build;
}

std::string KeptBuilds::stray_file(const KeptBuild& build, const ModuleFile& newer,
                                   const std::set<std::string>& loaded) {
  for (const std::string& name : loaded) {
    const fs::path file = real_place(name);
    if (lies_within(file, build.root) || owner_of(file, newer) != Owner::build) continue;
    const auto is_it = [&](const auto& kept) { return kept.second == hash_of(file); };
    if (!hash_of(file).empty() && std::ranges::none_of(build.files, is_it) &&
        !build.shared.contains(file))
      return file;
  }
  return "";
}

std::vector<std::string> KeptBuilds::changed_files(const KeptBuild& build) {
  std::vector<std::string> changed;
  for (const auto& [file, hash] : build.shared) {
    if (hash_of(file) != hash) changed.push_back(file);
  }
  return changed;
}

std::vector<std::string> KeptBuilds::names() const {
  std::vector<std::string> all;
  for (const fs::path& folder : fs::directory_iterator(folder_)) {
    if (is_build_name(folder.filename()) && exists(folder / contents_file))
      all.push_back(folder.filename());
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace opbench::engine
