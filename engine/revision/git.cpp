#include "engine/revision/git.hpp"

#include <fstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;

Program git_program(std::vector<std::string> words) {
  words.insert(words.begin(), "git");
  Program program{std::move(words), without_git_variables()};
  // Or `status` would refresh the index.
  program.environment.insert(program.environment.end(),
                             {"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"});
  return program;
}

}  // namespace

std::vector<std::string> without_git_variables() {
  return {"GIT_DIR",    "GIT_WORK_TREE",  "GIT_INDEX_FILE",
          "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"};
}

std::string web_page_of(const std::string& remote) {
  const std::size_t scheme = remote.find("://");
  const bool is_web = remote.starts_with("https://") || remote.starts_with("http://");
  std::string rest = scheme == std::string::npos ? remote : remote.substr(scheme + 3);
  if (scheme == std::string::npos && rest.find(':') >= rest.find('/')) return "";
  rest.erase(0, rest.rfind('@') + 1);
  rest.resize(std::min(rest.size(), rest.find_first_of("?#")));
  if (const std::size_t colon = rest.find(':'); !is_web && colon < rest.find('/')) {
    // With a scheme it starts a port, which is not the web server's; and without, the path.
    rest.replace(colon, scheme == std::string::npos ? 1 : rest.find('/') - colon + 1, "/");
  }
  rest.erase(rest.find_last_not_of('/') + 1);
  if (rest.ends_with(".git")) rest.resize(rest.size() - 4);
  if (rest.starts_with('/') || rest.find('/') == std::string::npos) return "";
  return (remote.starts_with("http://") ? "http://" : "https://") + rest;
}

std::optional<Repository> Repository::around(const fs::path& path) {
  std::error_code absent;
  fs::path folder = absolute(path);
  while (!is_directory(folder, absent) && folder.has_relative_path()) folder = folder.parent_path();
  const std::vector<std::string> lines = split_lines(
      output_of(git_program({"-C", folder, "rev-parse", "--show-toplevel", "--absolute-git-dir"})));
  if (lines.size() != 2) return {};
  return Repository(lines[0], lines[1]);
}

Program Repository::git(const std::vector<std::string>& words, const fs::path& tree) const {
  std::error_code absent;
  // A submodule may have left the working tree.
  const fs::path& own = is_directory(root_, absent) ? root_ : git_folder_;
  const std::string folder = tree.empty() ? own : tree;
  Program program = git_program({"-C", folder, "--git-dir", git_folder_, "--work-tree", folder});
  program.words.insert(program.words.end(), words.begin(), words.end());
  return program;
}

std::optional<Revision> Repository::head() const {
  std::string commit = ask({"rev-parse", "--verify", "--quiet", "HEAD"});
  if (commit.empty()) return {};
  return Revision{std::move(commit),
                  !ask({"status", "--porcelain", "--untracked-files=no"}).empty(),
                  web_page_of(ask({"config", "remote.origin.url"}))};
}

std::string Repository::advice_if_shallow() const {
  if (ask({"rev-parse", "--is-shallow-repository"}) != "true") return "";
  return "; this clone is shallow, so run `git fetch --unshallow`, or give actions/checkout a "
         "greater `fetch-depth`";
}

std::string Repository::resolve(const std::string& option, const std::string& revision) const {
  const auto commit_of = [&](const std::string& name) {
    // Only a name of one commit gives a bare hash: "^main" does not.
    const std::string hash =
        name.starts_with('-') ? "" : ask({"rev-parse", "--verify", "--quiet", name + "^{commit}"});
    return hash.starts_with('^') ? "" : hash;
  };
  if (std::string commit = commit_of(revision); !commit.empty()) return commit;
  std::string advice = advice_if_shallow();
  if (!commit_of("origin/" + revision).empty())
    advice = fmt::format("; did you mean 'origin/{}'?", revision);
  throw InputError(
      fmt::format("{} {}: the repository {} has no such commit{}", option, revision, root_.string(),
                  advice.empty() ? "; name a branch, a tag or a hash, or fetch it" : advice));
}

std::string Repository::subject_of(const std::string& commit) const {
  return ask({"log", "-1", "--no-show-signature", "--format=%s", commit, "--"});
}

std::vector<std::string> Repository::parents_of(const std::string& commit) const {
  return split_lines(ask({"rev-parse", commit + "^@"}));
}

std::string Repository::merge_base(const std::string& a, const std::string& b) const {
  return ask({"merge-base", a, b});
}

std::vector<std::string> Repository::line_between(const std::string& good,
                                                  const std::string& bad) const {
  const std::vector<std::string> after =
      split_lines(ask({"rev-list", "--ancestry-path", good + ".." + bad, "--"}));
  const std::set<std::string> descendants(after.begin(), after.end());
  std::vector<std::string> line =
      split_lines(ask({"rev-list", "--first-parent", "--reverse", good + ".." + bad, "--"}));
  std::erase_if(line, [&](const std::string& commit) { return !descendants.contains(commit); });
  return line;
}

/// `git worktree` would write to this repository, and `git clone` misses what no branch has. A
/// build may ask git for its version, so the tags come too.
void Repository::lend_objects(const std::string& commit, const fs::path& folder) const {
  Program init = git_program({"init", "--quiet", "--template=", folder});
  init.environment.emplace_back(commit.size() > 40 ? "GIT_DEFAULT_HASH=sha256"
                                                   : "GIT_DEFAULT_HASH=sha1");
  init.environment.emplace_back("GIT_DEFAULT_REF_FORMAT=files");
  if (const Ended ended = run_program(init); ended.status != 0) throw InputError(ended.err);
  const fs::path common = git_folder_ / ask({"rev-parse", "--git-common-dir"});
  std::ofstream(folder / ".git/objects/info/alternates") << (common / "objects").string() << '\n';
  std::ofstream(folder / ".git/HEAD") << commit << '\n';
  if (const std::string tags = ask({"show-ref", "--tags"}); !tags.empty()) {
    std::ofstream(folder / ".git/packed-refs") << tags << '\n';
  }
  std::error_code not_shallow;
  fs::copy_file(common / "shallow", folder / ".git/shallow", not_shallow);
}

std::optional<Repository> Repository::submodule(const std::string& path,
                                                const fs::path& checkout) const {
  if (exists(root_ / path / ".git")) return around(root_ / path);
  // Each is "submodule.NAME.path", a line end, and the path.
  for (const std::string& entry : split_at(
           ask({"config", "--null", "--file", checkout / ".gitmodules", "--get-regexp", "path$"}),
           '\0')) {
    const std::string ending = ".path\n" + path;
    if (!entry.ends_with(ending)) continue;
    const std::size_t start = entry.find('.') + 1;
    const fs::path folder =
        git_folder_ / "modules" / entry.substr(start, entry.size() - ending.size() - start);
    if (exists(folder)) return Repository(root_ / path, folder);
  }
  return {};
}

std::vector<std::string> Repository::check_out(const std::string& commit, const fs::path& folder,
                                               const std::atomic<bool>* stop) const {
  lend_objects(commit, folder);
  // This repository does it, since it has the filters, and can fetch what a partial clone lacks.
  Program read = git({"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c",
                      "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "read-tree",
                      "--reset", "-u", "--no-recurse-submodules", commit},
                     folder);
  read.environment.push_back("GIT_INDEX_FILE=" + (folder / ".git/index").string());
  read.stop = stop;
  if (const Ended ended = run_program(read); ended.status != 0) {
    throw InputError(fmt::format("{} cannot be checked out of {}; fetch it there{}:\n{}",
                                 short_commit(commit), root_.string(), advice_if_shallow(),
                                 ended.err));
  }
  std::vector<std::string> empty;
  for (const std::string& entry :
       split_at(ask({"ls-tree", "-r", "-z", "--full-tree", commit}), '\0')) {
    constexpr std::string_view link = "160000 commit ";
    if (!entry.starts_with(link)) continue;
    const std::size_t tab = entry.find('\t');
    const std::string path = entry.substr(tab + 1);
    const std::optional<Repository> inner = submodule(path, folder);
    if (!inner) {
      empty.push_back(path);
      continue;
    }
    for (const std::string& deeper :
         inner->check_out(entry.substr(link.size(), tab - link.size()), folder / path, stop)) {
      empty.push_back(fs::path(path) / deeper);
    }
  }
  return empty;
}

}  // namespace opbench::engine
