#include "engine/revision/bisection.hpp"

#include <cmath>

namespace opbench::engine {
namespace {

enum class Mark : std::uint8_t { good, unknown, bad };

/// The search follows this many of the worst, and its answer is tried on all.
constexpr std::size_t most_followed = 8;
constexpr int most_searches = 3;

double ratio_of(const Result& entry) {
  return entry.timing && entry.baseline ? entry.baseline->ratio.value_or(1) : HUGE_VAL;
}

std::vector<Symptom> symptoms_in(const std::vector<Result>& entries) {
  std::vector<Symptom> symptoms;
  for (const Result& entry : entries) {
    if (entry.baseline && entry.baseline->trips) symptoms.push_back({entry, {}});
  }
  std::ranges::stable_sort(symptoms, std::greater(),
                           [](auto& one) { return ratio_of(one.at_end); });
  return symptoms;
}

EntryNames names_in(std::span<const Symptom> symptoms) {
  EntryNames names;
  for (const Symptom& one : symptoms) names.emplace(one.at_end.id, one.at_end.backend);
  return names;
}

const Result* entry_like(const Result& wanted, const std::vector<Result>& entries) {
  const auto found = std::ranges::find_if(
      entries, [&](const Result& r) { return r.id == wanted.id && r.backend == wanted.backend; });
  return found == entries.end() || !found->baseline ? nullptr : &*found;
}

/// A commit that is broken in another way than the bad one cannot show whether it has that fault.
Mark mark_of(const Result& at_end, const Result* here) {
  if (here == nullptr) return Mark::unknown;
  if (!at_end.timing) {
    if (here->timing) return Mark::good;
    return is_failure(*here) == is_failure(at_end) ? Mark::bad : Mark::unknown;
  }
  const Change& change = here->baseline.value();
  if (!change.ratio) return Mark::unknown;
  // A step that is barely past the limit would often read below it, so halfway is enough.
  return change.trips || *change.ratio > std::sqrt(ratio_of(at_end)) ? Mark::bad : Mark::good;
}

/// A commit's own step must be real, and large enough to be what the search was following.
bool shows_step(const Result& at_end, const Result& here) {
  if (!at_end.timing) return mark_of(at_end, &here) == Mark::bad;
  const Change& change = here.baseline.value();
  const double followed =
      std::min(std::sqrt(ratio_of(at_end)), 1 + change.paired_limit.value_or(0));
  return change.verdict == Verdict::slower && ratio_of(here) > std::sqrt(followed);
}

class Search {
 public:
  Search(const Commits& commits, std::vector<std::string> line, std::vector<Symptom> symptoms)
      : commits_(&commits), line_(std::move(line)), found_{.symptoms = std::move(symptoms)} {}

  Bisection run() && {
    for (int search = 0; search < most_searches && !found_.is_confirmed(); ++search) {
      marks_[0] = Mark::good;
      marks_[line_.size() - 1] = Mark::bad;
      while (const auto next = untried()) marks_[*next] = test(line_[*next]);
      const auto [good, bad] = bounds();
      confirm(good, bad);
      // Noise may have misled one of these two, and then the search goes on beyond it.
      marks_.erase(good);
      marks_.erase(bad);
    }
    return std::move(found_);
  }

 private:
  std::pair<std::size_t, std::size_t> bounds() const {
    std::size_t good = 0;
    for (const auto& [index, mark] : marks_) {
      if (mark == Mark::bad) return {good, index};
      if (mark == Mark::good) good = index;
    }
    return {good, line_.size() - 1};
  }

  /// The middle of the longest stretch that has not been tried, since broken commits come in runs.
  std::optional<std::size_t> untried() const {
    const auto [good, bad] = bounds();
    std::size_t first = 0;
    std::size_t longest = 1;
    for (auto at = marks_.find(good); at->first != bad; ++at) {
      if (const std::size_t gap = std::next(at)->first - at->first; gap > longest) {
        first = at->first;
        longest = gap;
      }
    }
    return longest > 1 ? std::optional(first + (longest / 2)) : std::nullopt;
  }

  Mark test(const std::string& commit) const {
    const auto followed =
        std::span(found_.symptoms).first(std::min(found_.symptoms.size(), most_followed));
    const auto entries = commits_->compare(line_[0], commit, names_in(followed));
    if (!entries) return Mark::unknown;
    Mark worst = Mark::good;
    for (const Symptom& one : followed)
      worst = std::max(worst, mark_of(one.at_end, entry_like(one.at_end, *entries)));
    return worst;
  }

  void confirm(std::size_t good, std::size_t bad) {
    found_.parent = line_[good];
    found_.commit = line_[bad];
    const auto between = std::span(line_).subspan(good + 1, bad - good - 1);
    found_.untested.assign(between.begin(), between.end());
    const auto entries = commits_->compare(found_.parent, found_.commit, names_in(found_.symptoms));
    for (Symptom& one : found_.symptoms) {
      const Result* here = entries ? entry_like(one.at_end, *entries) : nullptr;
      if (here != nullptr && shows_step(one.at_end, *here)) one.step = *here;
    }
  }

  const Commits* commits_;
  std::vector<std::string> line_;  ///< From the good commit to the bad.
  std::map<std::size_t, Mark> marks_;
  Bisection found_;
};

}  // namespace

bool Symptom::is_partial() const {
  if (!step || !step->timing || !at_end.timing) return false;
  const std::optional<Interval>& part = step->baseline.value().interval;
  const std::optional<Interval>& whole = at_end.baseline.value().interval;
  // The rest must be beyond both runs' noise, and worth a second search.
  return part && whole && part->high < whole->low &&
         std::log(ratio_of(*step)) < 0.85 * std::log(ratio_of(at_end));
}

Bisection bisect(const Commits& commits, const std::string& good, const std::string& bad,
                 const std::vector<Result>& at_end) {
  const std::vector<Symptom> symptoms = symptoms_in(at_end);
  if (symptoms.empty()) return {};
  std::vector<std::string> line = commits.line(good, bad);
  line.insert(line.begin(), good);
  Bisection found = Search(commits, std::move(line), symptoms).run();
  if (!found.is_confirmed() || !found.untested.empty()) return found;

  std::vector<Symptom> merged = found.symptoms;
  std::erase_if(merged, [](const Symptom& one) { return !one.step; });
  for (const auto& [first, last] : commits.branches(found.commit)) {
    const auto on_branch = commits.compare(first, last, names_in(merged));
    const Bisection inner = on_branch ? bisect(commits, first, last, *on_branch) : Bisection();
    if (!inner.is_confirmed()) continue;
    for (Symptom& one : found.symptoms) {
      const auto own = std::ranges::find_if(inner.symptoms, [&](const Symptom& other) {
        return other.at_end.id == one.at_end.id && other.at_end.backend == one.at_end.backend;
      });
      one.step = own == inner.symptoms.end() ? std::nullopt : own->step;
    }
    return {std::move(found.symptoms), inner.commit, inner.parent, inner.untested, found.commit};
  }
  // Each line was fine on its own, so the merge is to blame.
  return found;
}

}  // namespace opbench::engine
