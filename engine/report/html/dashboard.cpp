#include "engine/report/html/dashboard.hpp"

#include <ostream>

#include "engine/compare/limit.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/history/commits.hpp"
#include "engine/report/history/views.hpp"
#include "engine/report/html/html.hpp"
#include "engine/report/html/past.hpp"
#include "engine/report/sections.hpp"

namespace opbench::engine {
namespace {

using namespace page;

std::vector<std::string> latest_flags(const History& history, const Record& record) {
  std::vector<std::string> words = split_at(history.texts[record.measurements.back().flags], ' ');
  std::erase(words, "");
  return words;
}

/// With the figures of its latest sweep.
Json series_json(const Trend& trend, std::size_t machine, std::uint32_t since) {
  const Record& record = trend.record;
  const Measurement& latest = record.measurements.back();
  Json json = object_with_room(16);
  json["id"] = text(record.id);
  json["op"] = text(record.op);
  json["backend"] = text(record.backend);
  json["dtype"] = name_of(record.dtype);
  json["device"] = name_of(record.device);
  json["pass"] = name_of(record.pass);
  json["context"] = machine;
  json["status"] = name_of(latest.status);
  json["latest"] = trend.first_sweep + latest.sweep;
  put(json, "tags", list_of(record.tags, text));
  put(json, "flags", list_of(latest_flags(trend.history, record), text));
  put(json, "reason", text(trend.history.texts[latest.reason]));
  if (is_timed(latest)) json["time"] = figure(latest.time_ns);
  if (trend.series.noise > 0) json["noise"] = figure(trend.series.noise);
  if (!trend.series.open.empty()) {
    json["accept"] = fmt::format("--case {} --backend {} --machine {}", shell_word(record.id),
                                 shell_word(record.backend), shell_word(trend.history.machine));
  }
  json["history"] = trend_json(trend, since);
  return json;
}

void describe_run(Json& run, const History& history, std::size_t sweep) {
  if (sweep == 0) return;
  put(run, "changesUrl", text(compare_url(history.sweeps[sweep - 1], history.sweeps[sweep])));
  put(run, "differences", list_of(history.differences.at(sweep), [](const Difference& one) {
        return Json::array({text(one.what), text(one.was), text(one.now)});
      }));
}

Json dashboard_head(std::span<const SelectedSeries> all, const Trends& trends,
                    std::size_t last_sweeps) {
  Json runs = runs_json(&trends);
  Json machines = Json::array();
  std::set<std::string> flags;
  std::size_t place = 0;
  for (const auto& [history, cases] : all) {
    for (std::size_t sweep = 0; sweep < history.sweeps.size(); ++sweep) {
      Json& run = runs[place++];
      run["context"] = machines.size();
      if (sweep < first_of_last(history, last_sweeps)) run["isCut"] = true;
      describe_run(run, history, sweep);
    }
    machines.push_back({{"machine", text(history.machine)},
                        {"started", text(readable_time(history.sweeps.back().started))}});
    for (const auto& one : cases) {
      for (const std::string& word : latest_flags(history, one.record)) flags.insert(word);
    }
  }
  Json head = object_with_room(6);
  head["contexts"] = std::move(machines);
  head["runs"] = std::move(runs);
  head["meanings"] = meanings_json(flags);
  return head;
}

}  // namespace

void write_dashboard(std::ostream& out, std::span<const SelectedSeries> all,
                     const DashboardOptions& options) {
  const auto& [file, last_sweeps, max_slowdown] = options;
  const Trends trends(all);
  Json head = dashboard_head(all, trends, last_sweeps);
  std::string words = "--db " + shell_word(path_argument(file));
  if (max_slowdown != default_max_slowdown) {
    words += fmt::format(" --max-slowdown {:g}%", 100 * max_slowdown);
  }
  head["dashboard"] = Json{{"maxSlowdown", figure(max_slowdown)}, {"options", words}};
  out << html_before_data << '[';
  write_data(out, head);
  for (std::size_t machine = 0; machine < all.size(); ++machine) {
    const auto& [history, cases] = all[machine];
    const std::uint32_t since = first_of_last(history, last_sweeps);
    for (const auto& [record, series] : cases) {
      if (record.measurements.back().sweep < since && series.open.empty()) continue;
      const Trend& trend = trends.series.at({history.machine, record.id, record.backend});
      write_data(out << ",\n", series_json(trend, machine, since));
    }
  }
  out << ']' << html_after_data;
}

}  // namespace opbench::engine
