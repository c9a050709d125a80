#include "engine/report/html/past.hpp"

#include "engine/report/history/commits.hpp"
#include "engine/report/history/views.hpp"
#include "engine/report/html/packed.hpp"
#include "engine/report/sections.hpp"

namespace opbench::engine::page {
namespace {

/// The commits that may have made a change: those since the case was last timed before it.
void put_range(Json& json, const Trend& trend, std::uint32_t began, std::uint32_t ended) {
  const std::vector<Measurement>& all = trend.record.measurements;
  const auto first = std::ranges::lower_bound(all, began, {}, &Measurement::sweep);
  const auto before = std::find_if(std::make_reverse_iterator(first), all.rend(), is_timed);
  json["run"] = trend.first_sweep + began;
  if (before == all.rend()) return;
  json["before"] = trend.first_sweep + before->sweep;
  json["ended"] = trend.first_sweep + ended;
  put(json, "url",
      text(compare_url(trend.history.sweeps[before->sweep], trend.history.sweeps[ended])));
}

Json step_json(const Trend& trend, const ChangePoint& change) {
  Json json = object_with_room(10);
  put_range(json, trend, change.began, change.ended);
  json["kind"] = change.is_drift() ? "drift" : "step";
  json["state"] = name_of(change.state);
  json["ratio"] = figure(change.ratio);
  // Accepting a part of a regression raises the time that the rest is counted from.
  const auto open = std::ranges::find_if(trend.series.open, [&](const Regression& one) {
    return change.state == ChangePoint::State::open && one.ratio > 0 && one.began == change.began;
  });
  json["from"] = figure(open == trend.series.open.end() ? change.from_ns : open->from_ns);
  if (change.shared) json["shared"] = true;
  return json;
}

Json breakage_json(const Trend& trend, const Regression& open) {
  Json json = object_with_room(8);
  put_range(json, trend, open.began, open.began);
  json["kind"] = name_of(open.kind);
  json["state"] = "open";
  json["from"] = figure(open.from_ns);
  return json;
}

}  // namespace

Json runs_json(const Trends* trends) {
  if (trends == nullptr) return Json::array();
  return list_of(trends->sweeps, [](const PastSweep& sweep) {
    Json json = object_with_room(10);
    json["number"] = sweep.number;
    json["started"] = text(readable_time(sweep.started));
    put(json, "label", text(label_text(sweep)));
    put(json, "commit", text(commit_text(sweep)));
    put(json, "url", text(commit_url(sweep)));
    return json;
  });
}

Json trend_json(const Trend& trend, std::uint32_t since) {
  Packed runs;
  Packed times;
  Packed levels;
  for (std::size_t i = 0; i < trend.record.measurements.size(); ++i) {
    const Measurement& m = trend.record.measurements[i];
    if (m.status == Status::skipped || m.sweep < since) continue;
    runs.add_whole(trend.first_sweep + m.sweep);
    times.add_figure(m.status == Status::ok ? m.time_ns : NAN);
    levels.add_figure(trend.series.levels_ns[i]);
  }
  Json json = object_with_room(6);
  json["runs"] = runs.text();
  json["times"] = times.text();
  json["levels"] = levels.text();
  for (const Regression& open : trend.series.open) {
    if (open.ratio == 0) json["breakage"] = breakage_json(trend, open);
  }
  Json& steps = json["steps"] = Json::array();
  for (const ChangePoint& change : trend.series.changes) {
    if (change.ended >= since || change.state == ChangePoint::State::open) {
      steps.push_back(step_json(trend, change));
    }
  }
  std::set<std::uint32_t> accepted;
  for (const Acceptance& one : trend.record.acceptances) {
    if (one.through >= since) accepted.insert(trend.first_sweep + one.through);
  }
  put(json, "accepted", accepted);
  return json;
}

}  // namespace opbench::engine::page
