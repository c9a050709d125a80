// Takes a history sweep by sweep, with all of a sweep's cases together. docs/history.md gives the
// method.
#include "engine/history/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/history/tracker.hpp"
#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

/// The chance that a sweep of unchanged cases opens a regression in any of them.
constexpr double false_alarm = 0.02;
/// So many cases that rise together may be the machine's doing, and wait for a second sweep,
constexpr std::size_t fewest_to_share = 30;
/// unless they rise by more than this.
constexpr double most_to_wait = 1.1;

/// One case's part in the sweep at hand.
struct Entry {
  Tracker* tracker;
  const Measurement* measured;
  std::size_t proof = 0;
  bool opened = false;
};

class Replay {
 public:
  Replay(const History& history, double max_slowdown)
      : history_(&history),
        limit_(std::log1p(max_slowdown)),
        trackers_(history.records.size(), Tracker(limit_)),
        next_(history.records.size()) {}

  void take(std::uint32_t sweep) {
    std::map<std::string, std::vector<Entry>> by_backend = entries_of(sweep);
    std::map<std::string, std::vector<Reading>> readings;
    Peers peers{.cases = 0};
    for (const auto& [backend, entries] : by_backend) {
      for (const Entry& entry : entries) {
        ++peers.cases;
        if (const auto& outlier = entry.tracker->outlier()) peers.outliers.push_back(*outlier);
        if (const auto reading = entry.tracker->reading_of(*entry.measured)) {
          readings[backend].push_back(*reading);
        }
      }
    }
    const double unfollowed = correct_for_clock(readings).unfollowed;
    const double threshold = false_alarm / peers.cases;
    for (auto& [backend, entries] : by_backend) {
      for (const Entry& entry : entries) entry.tracker->add(*entry.measured, unfollowed);
      const double common = common_part_of(entries);
      for (Entry& entry : entries) {
        entry.tracker->set_common(common);
        entry.proof = entry.tracker->proof_of_rise(peers, threshold);
      }
      judge_together(entries, waiting_[backend]);
      for (const Entry& entry : entries) {
        if (entry.opened) continue;
        entry.proof > 0 ? entry.tracker->open(entry.proof)
                        : entry.tracker->resolve(peers, threshold);
      }
    }
    accept_through(sweep);
  }

  Series series_of(std::size_t record) const {
    return trackers_[record].series_of(history_->records[record]);
  }

 private:
  std::map<std::string, std::vector<Entry>> entries_of(std::uint32_t sweep) {
    std::map<std::string, std::vector<Entry>> by_backend;
    for (std::size_t r = 0; r < trackers_.size(); ++r) {
      const Record& record = history_->records[r];
      if (next_[r] == record.measurements.size() || record.measurements[next_[r]].sweep != sweep) {
        continue;
      }
      const Measurement& m = record.measurements[next_[r]++];
      if (is_timed(m)) by_backend[record.backend].push_back({&trackers_[r], &m});
    }
    return by_backend;
  }

  /// The median of fewer cases may be a regression, and so may one beyond the limit.
  double common_part_of(std::span<const Entry> entries) const {
    if (entries.size() < fewest_to_share) return 0;
    std::vector<double> all;
    for (const Entry& entry : entries) all.push_back(entry.tracker->latest_deviation());
    return std::clamp(quantile(std::move(all), 0.5), -limit_, limit_);
  }

  /// Where most cases rise, they prove it for one another. A case that stood still has no part.
  void judge_together(std::span<Entry> entries, bool& waiting) const {
    if (entries.size() < fewest_to_share) return;
    std::vector<double> all;
    std::vector<double> sudden;
    for (const Entry& entry : entries) {
      all.push_back(entry.tracker->rise());
      if (entry.proof == 1) sudden.push_back(all.back());
    }
    const double median = quantile(all, 0.5);
    const auto moved = [&](double rise) { return rise > median / 2; };
    const bool most = median > limit_ && static_cast<std::size_t>(
                                             std::ranges::count_if(all, moved)) >= fewest_to_share;
    const bool second = std::exchange(waiting, false) && most;
    if (!most && sudden.size() < fewest_to_share) return;
    const double shift = most ? median : quantile(sudden, 0.5);
    const bool waits = !second && shift <= std::log(most_to_wait);
    waiting = waits && most;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      Entry& entry = entries[i];
      if (waits && entry.proof == 1 && all[i] - shift <= limit_) entry.proof = 0;
      entry.opened = !waits && most && moved(all[i]);
      if (entry.opened) entry.tracker->open_step(second ? 2 : 1);
    }
  }

  void accept_through(std::uint32_t sweep) {
    for (std::size_t r = 0; r < trackers_.size(); ++r) {
      for (const Acceptance& accepted : history_->records[r].acceptances) {
        if (accepted.through == sweep && accepted.ratio > 0 && std::isfinite(accepted.ratio)) {
          trackers_[r].accept(accepted);
        }
      }
    }
  }

  const History* history_;
  double limit_;
  std::vector<Tracker> trackers_;
  std::vector<std::size_t> next_;  ///< Each record's first measurement that is yet to be taken.
  std::map<std::string, bool> waiting_;  ///< By back end: most of its cases rose in the last sweep.
};

void open_breakage(Series& series, const Record& record) {
  using Kind = Regression::Kind;
  const std::vector<Measurement>& all = record.measurements;
  std::size_t first = all.size();
  while (first > 0 && all[first - 1].status != Status::ok) --first;
  if (first == 0 || first == all.size()) return;
  // To accept that a case is skipped is not to accept that it is wrong.
  std::size_t alike = all.size();
  while (all[alike - 1].status == all.back().status) --alike;
  for (const Acceptance& accepted : record.acceptances) {
    if (accepted.ratio > 0 || accepted.through < all[first].sweep) continue;
    const auto then = std::ranges::lower_bound(all, accepted.through, {}, &Measurement::sweep);
    if (then != all.end() && then->status == all.back().status) return;
    first = std::max(first, alike);
  }
  series.open.push_back(
      {.kind = all.back().status == Status::skipped ? Kind::missing : Kind::broken,
       .began = all[first].sweep,
       .from_ns = series.levels_ns.back(),
       .to_accept = {.began = all[first].sweep, .through = all.back().sweep}});
}

void mark_shared(Analysis& analysis) {
  std::map<std::tuple<std::string_view, std::uint32_t, bool>, std::size_t> counts;
  const auto count = [&](std::size_t r, std::uint32_t began, bool slower) -> std::size_t& {
    return counts[{analysis.history.records[r].backend, began, slower}];
  };
  const auto is_rise = [](const ChangePoint& change) {
    return change.state != ChangePoint::State::faster;
  };
  for (std::size_t r = 0; r < analysis.series.size(); ++r) {
    for (const ChangePoint& change : analysis.series[r].changes)
      ++count(r, change.began, is_rise(change));
  }
  for (std::size_t r = 0; r < analysis.series.size(); ++r) {
    for (ChangePoint& change : analysis.series[r].changes) {
      change.shared = count(r, change.began, is_rise(change)) >= fewest_to_share;
    }
    for (Regression& open : analysis.series[r].open) {
      open.shared = open.ratio > 0 && count(r, open.began, true) >= fewest_to_share;
    }
  }
}

}  // namespace

Analysis analyse(History history, double max_slowdown) {
  Analysis analysis{.history = std::move(history)};
  Replay replay(analysis.history, max_slowdown);
  for (std::uint32_t sweep = 0; sweep < analysis.history.sweeps.size(); ++sweep) replay.take(sweep);
  for (std::size_t r = 0; r < analysis.history.records.size(); ++r) {
    open_breakage(analysis.series.emplace_back(replay.series_of(r)), analysis.history.records[r]);
  }
  mark_shared(analysis);
  return analysis;
}

}  // namespace opbench::engine
