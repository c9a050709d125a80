// Finds the first commit that is slower or wrong, by comparing builds in pairs.
#pragma once

#include <functional>

#include "engine/result/result.hpp"

namespace opbench::engine {

/// Entries, by id and back end.
using EntryNames = std::set<std::pair<std::string, std::string>>;

using Spans = std::vector<std::pair<std::string, std::string>>;

/// What a bisection needs of a repository and its builds.
struct Commits {
  /// The newer commit's entries, each with its change from the older. With no names, all of them.
  /// Nothing if one of the two does not build or load.
  std::function<std::optional<std::vector<Result>>(
      const std::string& older, const std::string& newer, const EntryNames& wanted)>
      compare;
  /// Those after `good` up to `bad`, oldest first.
  std::function<std::vector<std::string>(const std::string& good, const std::string& bad)> line;
  /// Of a merge: the first and last commit of each line that it joined, and that no search has
  /// seen.
  std::function<Spans(const std::string& commit)> branches;
};

/// An entry that is slower or broken at the bad commit.
struct Symptom {
  Result at_end;               ///< Against the good commit.
  std::optional<Result> step;  ///< At the guilty commit against its parent, if it shows there.

  /// Whether the guilty commit accounts for only a part of the slowdown.
  bool is_partial() const;
};

struct Bisection {
  std::vector<Symptom> symptoms{};      ///< Worst first. With none, the bad commit is not bad.
  std::string commit{};                 ///< The first that was seen to be bad.
  std::string parent{};                 ///< The last that was seen to be good.
  std::vector<std::string> untested{};  ///< Those between them, any of which may be the guilty one.
  std::string merge{};                  ///< The commit that merged its branch.

  /// Whether it is worse than `parent`, in a run of their own.
  bool is_confirmed() const {
    return std::ranges::any_of(symptoms, [](auto& one) { return one.step.has_value(); });
  }
  bool has_several_steps() const {
    return std::ranges::any_of(symptoms, [](auto& one) { return !one.step || one.is_partial(); });
  }
};

/// `at_end` is the comparison of the two commits.
Bisection bisect(const Commits& commits, const std::string& good, const std::string& bad,
                 const std::vector<Result>& at_end);

}  // namespace opbench::engine
