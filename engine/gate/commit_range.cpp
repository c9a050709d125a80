#include "engine/gate/commit_range.hpp"

#include "engine/core/text.hpp"

namespace opbench::engine {

void add_commit_range(Finding& finding, const std::string& good, const std::optional<Revision>& bad,
                      const std::optional<Scope>& scope) {
  if (good.empty() || !bad || good == bad->commit) return;
  finding.commits = short_commit(good) + ".." + short_commit(bad->commit);
  if (bad->dirty) finding.commits += ", or uncommitted work";
  const std::string backend = without_knobs(finding.backend);
  if (!scope || !scope->contains(bisect_arguments) || !scope->contains(bisect_backends) ||
      std::ranges::count(scope->at(bisect_backends), backend) == 0) {
    return;
  }
  std::vector<std::string> words = scope->at(bisect_arguments);
  if (!finding.id.empty()) words.insert(words.end(), {"--case", finding.id});
  const bool hashed = finding.backend.find('@') != std::string::npos;
  words.insert(words.end(), {"--backend", hashed ? backend : finding.backend, "--good",
                             short_commit(good), "--bad", short_commit(bad->commit)});
  finding.bisect = "opbench bisect";
  for (const std::string& word : words) finding.bisect += ' ' + shell_word(word);
}

}  // namespace opbench::engine
