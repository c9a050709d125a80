#include "engine/import/timeline.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace opbench::engine::traces {
namespace {

/// Times are rounded, so an event that starts within another is taken to end there too.
bool holds(const Event& outer, const Event& inner) {
  return outer.thread == inner.thread &&
         (inner.start_ns < outer.end_ns || inner.end_ns <= outer.end_ns);
}

bool nest(std::deque<Event>& events) {
  // Of two that start and end together, the outer has the lower id.
  std::sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.thread, a.start_ns, b.end_ns, a.external_id) <
           std::tie(b.thread, b.start_ns, a.end_ns, b.external_id);
  });
  std::vector<Event*> open;
  Index index = 0;
  for (Event& event : events) {
    for (; !open.empty() && !holds(*open.back(), event); open.pop_back())
      open.back()->after = index;
    if (open.size() == limit::nesting) return false;
    if (!open.empty()) event.end_ns = std::min(event.end_ns, open.back()->end_ns);
    open.push_back(&event);
    ++index;
  }
  for (Event* event : open) event->after = index;
  return true;
}

class Owners {
 public:
  Owners(const std::deque<Event>& events, std::deque<Launch> launches)
      : events_(events), launches_(std::move(launches)), parents_(events.size(), none) {
    std::ranges::sort(launches_, {}, &Launch::correlation);
    for (Index i = 0; i < events.size(); ++i) {
      for (Index child = i + 1; child < events[i].after; child = events[child].after) {
        parents_[child] = i;
      }
      if (events[i].external_id != 0) by_id_.push_back(i);
    }
    std::ranges::sort(by_id_, {}, [&](Index i) { return events[i].external_id; });
  }

  static constexpr Index none = ~Index{0};

  Index parent_of(Index event) const { return parents_[event]; }

  /// The launch comes first: some releases wrote a kernel's correlation as its external id. But
  /// some name the launch's thread in another way than the operators'.
  Index of(const GpuWork& work) const {
    const auto launch =
        std::ranges::lower_bound(launches_, work.correlation, {}, &Launch::correlation);
    if (launch != launches_.end() && launch->correlation == work.correlation) {
      const auto place = [](const Event& e) { return std::pair(e.thread, e.start_ns); };
      const auto next =
          std::ranges::upper_bound(events_, std::pair(launch->thread, launch->at_ns), {}, place);
      if (next != events_.begin() && next[-1].thread == launch->thread) {
        auto event = static_cast<Index>(next - events_.begin() - 1);
        while (event != none && events_[event].end_ns < launch->at_ns) event = parents_[event];
        return event;
      }
    }
    const auto id = [&](Index i) { return events_[i].external_id; };
    const auto found = std::ranges::lower_bound(by_id_, work.external_id, {}, id);
    return found != by_id_.end() && id(*found) == work.external_id ? *found : none;
  }

 private:
  const std::deque<Event>& events_;
  std::deque<Launch> launches_;
  std::vector<Index> parents_;
  std::vector<Index> by_id_;
};

/// A stream does one thing at a time, so work ends where the next starts. A small overlap is real,
/// since a kernel may start early and wait. Work that outlasts the next altogether has a false
/// length, as ROCm has written, and gets the median of its namesakes'.
void clip_overruns(Trace& trace, std::deque<GpuWork>& all) {
  std::ranges::stable_sort(all, {},
                           [](const GpuWork& w) { return std::pair(w.stream, w.start_ns); });
  std::vector<std::pair<std::size_t, float>> false_ones;  // With the lengths that they stated.
  std::vector<bool> is_false(all.size());
  std::map<std::uint32_t, std::vector<float>> lengths;
  for (std::size_t i = 0; i + 1 < all.size(); ++i) {
    const GpuWork& next = all[i + 1];
    const auto room = static_cast<float>(next.start_ns - all[i].start_ns);
    if (next.stream != all[i].stream || room == 0) continue;
    if (all[i].ns > 2 * (room + next.ns)) {
      false_ones.emplace_back(i, all[i].ns);
      is_false[i] = true;
      lengths[all[i].kernel];
    }
    all[i].ns = std::min(all[i].ns, room);
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto wanted = lengths.find(all[i].kernel);
    if (wanted != lengths.end() && !is_false[i]) wanted->second.push_back(all[i].ns);
  }
  for (auto& [kernel, own] : lengths) std::ranges::sort(own);
  for (const auto& [i, stated] : false_ones) {
    const std::vector<float>& own = lengths[all[i].kernel];
    if (!own.empty()) all[i].ns = std::min(all[i].ns, own[own.size() / 2]);
    trace.overrun_ns += static_cast<double>(stated) - all[i].ns;
  }
  trace.overruns = false_ones.size();
}

void share_out(Trace& trace, Timeline& timeline) {
  const Owners owners(trace.events, std::move(timeline.launches));
  for (const GpuWork& work : timeline.work) {
    if (work.is_transfer) {
      trace.transfer_ns += work.ns;
      continue;
    }
    Index event = owners.of(work);
    if (event == Owners::none) trace.stray_ns += work.ns;
    for (; event != Owners::none; event = owners.parent_of(event)) {
      trace.events[event].gpu_ns += work.ns;
    }
  }
}

/// The profiler opens a step after the last one, in which nothing runs.
void measure_steps(Trace& trace, Timeline& timeline) {
  auto& steps = timeline.steps;
  std::ranges::sort(steps);
  std::vector<bool> busy(steps.size());
  std::int64_t first = INT64_MAX;
  std::int64_t last = 0;
  for (Index i = 0; i < trace.events.size(); i = trace.events[i].after) {
    const std::int64_t at = trace.events[i].start_ns;
    first = std::min(first, at);
    last = std::max(last, trace.events[i].end_ns);
    const auto next =
        std::ranges::upper_bound(steps, at, {}, [](auto& step) { return step.first; });
    if (next != steps.begin() && at <= next[-1].second) busy[next - steps.begin() - 1] = true;
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!busy[i]) continue;
    ++trace.steps;
    trace.steps_ns += static_cast<double>(steps[i].second - steps[i].first);
  }
  // A GPU may work on after its host's last step.
  for (const GpuWork& work : timeline.work) {
    last = std::max(last, work.start_ns + static_cast<std::int64_t>(work.ns));
  }
  trace.steps_ns = std::max(trace.steps_ns, static_cast<double>(last - first));
}

}  // namespace

bool arrange(Trace& trace, Timeline timeline) {
  if (!nest(trace.events)) return false;
  std::ranges::sort(trace.prefills, {}, &Prefill::start_ns);
  trace.on_gpu = !std::ranges::all_of(timeline.work, &GpuWork::is_transfer);
  clip_overruns(trace, timeline.work);
  measure_steps(trace, timeline);
  if (trace.on_gpu) share_out(trace, timeline);
  return true;
}

}  // namespace opbench::engine::traces
