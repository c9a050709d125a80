// A git repository, which is only ever read.
#pragma once

#include <filesystem>

#include "engine/machine/process.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

/// What a hook would have set, and would lead another folder's git to this repository's index.
std::vector<std::string> without_git_variables();

/// The web page of a remote, without any password. "" for a folder.
std::string web_page_of(const std::string& remote);

class Repository {
 public:
  /// The one that holds this path, which need not exist yet.
  static std::optional<Repository> around(const std::filesystem::path& path);

  const std::filesystem::path& root() const { return root_; }
  /// Nothing before the first commit.
  std::optional<Revision> head() const;
  /// The commit's whole hash. Throws InputError, which starts with `option`.
  std::string resolve(const std::string& option, const std::string& revision) const;
  std::string subject_of(const std::string& commit) const;
  std::vector<std::string> parents_of(const std::string& commit) const;
  /// "" if they have none, as in a shallow clone.
  std::string merge_base(const std::string& a, const std::string& b) const;
  /// Those after `good` up to `bad`, oldest first, without the commits of merged branches.
  std::vector<std::string> line_between(const std::string& good, const std::string& bad) const;
  /// How to fetch what this clone lacks, after "; ". Empty if it is not shallow.
  std::string advice_if_shallow() const;

  /// Makes `folder` a repository of its own at this commit, which borrows this one's objects.
  /// Returns the submodules that stay empty, as they are here. Throws InputError.
  std::vector<std::string> check_out(const std::string& commit, const std::filesystem::path& folder,
                                     const std::atomic<bool>* stop) const;

 private:
  Repository(std::filesystem::path root, std::filesystem::path git_folder)
      : root_(std::move(root)), git_folder_(std::move(git_folder)) {}

  Program git(const std::vector<std::string>& words, const std::filesystem::path& tree = {}) const;
  std::string ask(const std::vector<std::string>& words) const { return output_of(git(words)); }
  void lend_objects(const std::string& commit, const std::filesystem::path& folder) const;
  std::optional<Repository> submodule(const std::string& path,
                                      const std::filesystem::path& checkout) const;

  std::filesystem::path root_;
  std::filesystem::path git_folder_;
};

}  // namespace opbench::engine
