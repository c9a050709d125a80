#include "engine/revision/checkout.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "engine/core/random.hpp"
#include "engine/core/text.hpp"
#include "engine/revision/paths.hpp"
#include "engine/run/worker_pool.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;

/// These two files lie beside a checkout, and are made before and after its build.
constexpr const char* begun_mark = "begun";
constexpr const char* built_mark = "built";

std::string variable_named(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

/// When a file was last written or replaced. An installer may set its time of modification back.
std::pair<std::int64_t, std::int64_t> changed_at(const fs::path& file) {
  struct stat facts{};
  stat(file.c_str(), &facts);
  return {facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
}

Descriptor open_folder(const fs::path& folder) {
  return Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void discard(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / built_mark, ignored);
  fs::remove_all(folder, ignored);
}

/// Keeps those that were used last, and any that are in use. Whatever a killed build left goes too.
void trim_cache(const fs::path& cache) {
  constexpr std::size_t most_builds = 12;
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_use;
  std::error_code gone;
  for (const fs::path& folder : fs::directory_iterator(cache))
    by_use.emplace(last_write_time(folder, gone), folder);
  std::size_t kept = 0;
  for (const auto& [time, folder] : by_use) {
    const Descriptor lock = open_folder(folder);
    const bool is_free = flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
    if (is_free && (kept >= most_builds || !exists(folder / built_mark))) {
      discard(folder);
    } else {
      ++kept;
    }
  }
}

}  // namespace

std::string toolchain_of(const std::string& command, const fs::path& headers) {
  if (command.empty()) return "";
  std::string text;
  std::set<std::string> variables{
      "CC",        "CXX",     "CUDACXX",   "CFLAGS",           "CXXFLAGS",     "CPPFLAGS",
      "CUDAFLAGS", "LDFLAGS", "RUSTFLAGS", "CMAKE_BUILD_TYPE", "CONDA_PREFIX", "VIRTUAL_ENV"};
  std::set<std::string> compilers{"cc",      "c++",  "gcc",   "g++", "clang",
                                  "clang++", "nvcc", "rustc", "$CC", "$CXX"};
  constexpr const char* letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  for (std::size_t at = command.find('$'); at != std::string::npos;
       at = command.find('$', at + 1)) {
    const std::size_t start = std::min(command.find_first_of(letters, at), command.size());
    variables.insert(command.substr(start, command.find_first_not_of(letters, start) - start));
  }
  variables.erase("PWD");
  for (const std::string& name : variables)
    text += fmt::format("{}={}\n", name, variable_named(name));
  // One that the command names, such as g++-14.
  for (std::string word : split_at(command, ' ')) {
    word.erase(0, word.find('=') + 1);
    const std::string name = fs::path(word).filename();
    const auto is_it = [&](const char* stem) {
      return name.starts_with(stem) && name.find('.') == name.npos;
    };
    if (std::ranges::any_of(std::array{"gcc", "g++", "clang", "nvcc", "icpx"}, is_it))
      compilers.insert(shell_word(word));
  }
  text += output_of(
      {{"sh", "-c", fmt::format("{} --version; true", fmt::join(compilers, " --version; "))}});
  std::ifstream cpu("/proc/cpuinfo");
  for (std::string line; std::getline(cpu, line) && !line.empty();) {
    for (const char* key : {"model", "cpu family", "flags", "Features", "CPU part"}) {
      if (line.starts_with(key)) text += line;
    }
  }
  std::set<std::string> hashes;
  std::error_code none;
  for (const auto& file : fs::directory_iterator(headers, none)) {
    if (file.is_regular_file()) hashes.insert(hash_of_file(file));
  }
  return text + joined(hashes);
}

void run_build(const std::string& command, const fs::path& folder, const std::string& what,
               const std::atomic<bool>* stop) {
  constexpr std::size_t shown_lines = 20;
  const Ended ended = run_program(
      {.words = {"sh", "-c", "exec 2>&1; cd \"$1\" && exec sh -c \"$2\"", "sh", folder, command},
       .environment = without_git_variables(),
       .stop = stop});
  if (ended.status == 0) return;
  const std::vector<std::string> lines = split_lines(ended.out);
  throw BuildFailed(
      fmt::format("{} does not build: `{}` exited with {}{}{}", what, command, ended.status,
                  lines.empty() ? "" : ", and ended by printing:\n",
                  fmt::join(std::span(lines).last(std::min(lines.size(), shown_lines)), "\n")));
}

Checkout::Checkout(const Recipe& recipe, std::string commit, const std::function<void()>& on_build)
    : recipe_(&recipe), commit_(std::move(commit)) {
  const std::uint64_t key = fixed_hash(
      fmt::format("{}\n{}\n{}", recipe.command, recipe.folder.string(), recipe.toolchain));
  folder_ = recipe.cache / fmt::format("{}-{:016x}", commit_.substr(0, 16), key);
  for (lock_shared(); !exists(folder_ / built_mark); lock_shared()) {
    // Another opbench may be about to build it, and will hold it for as long as it measures.
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 || exists(folder_ / built_mark)) {
      lock_ = Descriptor();
      std::this_thread::sleep_for(std::chrono::microseconds(1000 + (getpid() % 9000)));
      continue;
    }
    try {
      on_build();
      build();
    } catch (...) {
      discard(folder_);
      throw;
    }
  }
  last_write_time(folder_, fs::file_time_type::clock::now());
  trim_cache(recipe.cache);
}

/// Another opbench may remove the folder while this one waits for it.
void Checkout::lock_shared() {
  while (true) {
    if (recipe_->stop != nullptr && *recipe_->stop) throw Interrupted();
    struct stat facts{};
    if (lock_.get() < 0 || fstat(lock_.get(), &facts) != 0 || facts.st_nlink == 0) {
      create_directories(folder_);
      lock_ = open_folder(folder_);
      if (lock_.get() < 0 && errno != ENOENT) checked(lock_.get(), folder_.c_str());
      continue;
    }
    if (flock(lock_.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    } else if (fstat(lock_.get(), &facts) == 0 && facts.st_nlink > 0) {
      return;
    }
  }
}

/// What git does not track, such as an environment's compiler, may be named in any way.
void Checkout::require_relative_paths() const {
  const std::string& command = recipe_->command;
  const std::string root = recipe_->repository.root();
  for (auto at = command.find(root); at != command.npos; at = command.find(root, at + 1)) {
    const std::size_t end = command.find_first_of(" \t\n'\";:,&|)", at + root.size());
    const std::string named = command.substr(at, end - at);
    if (!lies_within(named, root) || !exists(counterpart(named))) continue;
    throw InputError(
        fmt::format("--build names {}, so every revision would be built from the working tree; "
                    "give a relative path",
                    named));
  }
}

void Checkout::build() {
  remove_all(tree());
  const std::vector<std::string> empty =
      recipe_->repository.check_out(commit_, tree(), recipe_->stop);
  std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Files' times move in such ticks.
  std::ofstream(folder_ / begun_mark) << recipe_->command << '\n';
  create_directories(tree() / recipe_->folder);
  if (!recipe_->command.empty()) {
    require_relative_paths();
    try {
      run_build(recipe_->command, tree() / recipe_->folder, short_commit(commit_), recipe_->stop);
    } catch (const BuildFailed& failure) {
      throw BuildFailed(fmt::format(
          "{}\nIt was built in a fresh checkout, which has only the files that git tracks{}",
          failure.what(),
          empty.empty()
              ? ""
              : fmt::format(
                    ", and lacks the submodule {}: run `git submodule update --init --recursive`",
                    joined(empty))));
    }
  }
  if (!(std::ofstream(folder_ / built_mark) << commit_ << std::flush)) checked(-1, folder_.c_str());
}

fs::path Checkout::counterpart(const fs::path& file) const {
  const fs::path& root = recipe_->repository.root();
  const fs::path place = real_place(file);
  return lies_within(place, root) ? (tree() / place.lexically_relative(root)).lexically_normal()
                                  : place;
}

Surroundings Checkout::surroundings() const {
  const fs::path& root = recipe_->repository.root();
  Surroundings own{
      tree() / recipe_->folder,
      {"OPBENCH_WORKING_TREE=" + root.string(), "OPBENCH_OTHER_BUILD=" + tree().string()}};
  for (const std::string name : {"LD_LIBRARY_PATH", "PYTHONPATH"}) {
    if (variable_named(name).empty()) continue;
    std::vector<std::string> folders;
    for (const std::string& entry : split_at(variable_named(name), ':')) {
      const fs::path folder = weakly_canonical(fs::absolute(entry.empty() ? "." : entry));
      if (lies_within(folder, root)) folders.push_back(counterpart(folder));
      folders.push_back(folder);
    }
    own.environment.push_back(name + '=' + joined(folders, ":"));
  }
  return own;
}

std::vector<std::string> Checkout::require_own(const std::set<std::string>& loaded) const {
  const fs::path& root = recipe_->repository.root();
  const auto begun = changed_at(folder_ / begun_mark);
  const auto built = changed_at(folder_ / built_mark);
  std::vector<std::string> shared;
  for (const std::string& name : loaded) {
    fs::path file = real_place(name);
    if (lies_within(file, folder_)) file = weakly_canonical(file);  // It may link to the outside.
    if (lies_within(file, folder_)) continue;
    if (const auto changed = changed_at(file);
        !recipe_->command.empty() && changed >= begun && changed <= built) {
      discard(folder_);
      throw InputError(
          fmt::format("building {} wrote {}, outside its checkout, so both builds would load that "
                      "one. Build the working tree again, and give a --build that writes only "
                      "below the folder in which it runs",
                      short_commit(commit_), file.string()));
    }
    if (!lies_within(file, root) || is_installed(file, root)) continue;
    if (!exists(counterpart(file))) {
      shared.push_back(file);
    } else if (hash_of_file(file) != hash_of_file(counterpart(file))) {
      throw InputError(fmt::format(
          "the build of {} loads the working tree's {}, and not its own, so no change would show. "
          "Have the plugin find it by a relative path, as with -Wl,-rpath,'$ORIGIN'",
          short_commit(commit_), file.string()));
    }
  }
  return shared;
}

}  // namespace opbench::engine
