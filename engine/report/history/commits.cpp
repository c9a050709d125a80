#include "engine/report/history/commits.hpp"

#include <fmt/format.h>

namespace opbench::engine {
namespace {

bool is_hash(std::string_view word) {
  return word.size() >= 7 && word.size() <= 64 &&
         word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool are_one_commit(std::string_view a, std::string_view b) {
  return a == b || (is_hash(a) && is_hash(b) && (a.starts_with(b) || b.starts_with(a)));
}

/// Any other scheme could run a script.
std::string web_page_of(const Revision& revision) {
  const std::string& url = revision.url;
  if (!url.starts_with("https://") && !url.starts_with("http://")) return "";
  return url.substr(0, url.find_last_not_of('/') + 1);
}

}  // namespace

Revision revision_of(const PastSweep& sweep) {
  if (sweep.revision) return *sweep.revision;
  // Digits alone are more likely a date or a build's number.
  const bool has_letter = sweep.label.find_first_of("abcdef") != std::string::npos;
  return {.commit = is_hash(sweep.label) && has_letter ? sweep.label : ""};
}

std::string commit_text(const PastSweep& sweep) {
  const Revision revision = revision_of(sweep);
  return short_commit(revision.commit) + (revision.dirty ? "-dirty" : "");
}

std::string label_text(const PastSweep& sweep) {
  return are_one_commit(sweep.label, revision_of(sweep).commit) ? "" : short_commit(sweep.label);
}

std::string commit_url(const PastSweep& sweep) {
  const Revision revision = revision_of(sweep);
  const std::string page = web_page_of(revision);
  return page.empty() || !is_hash(revision.commit) ? "" : page + "/commit/" + revision.commit;
}

std::string compare_url(const PastSweep& before, const PastSweep& after) {
  const Revision from = revision_of(before);
  const Revision to = revision_of(after);
  const std::string page = web_page_of(to);
  if (page.empty() || (!from.url.empty() && web_page_of(from) != page) || !is_hash(from.commit) ||
      !is_hash(to.commit) || are_one_commit(from.commit, to.commit)) {
    return "";
  }
  return fmt::format("{}/compare/{}...{}", page, from.commit, to.commit);
}

}  // namespace opbench::engine
