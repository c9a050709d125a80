// A history as JSON and CSV.
#include "engine/report/exports.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>
#include <sstream>
#include <utility>

#include "engine/report/history/commits.hpp"
#include "engine/report/history/views.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

/// A float's own digits, which widening would spoil.
std::string digits(double x, const char* none) {
  return std::isfinite(x) ? fmt::format("{}", static_cast<float>(x)) : none;
}

Json figure(double x) { return std::isfinite(x) ? Json::parse(digits(x, "")) : Json(); }

double time_of(const Measurement& m) { return m.status == Status::ok ? m.time_ns : NAN; }
double ratio_of(const Regression& found) { return found.ratio > 0 ? found.ratio : NAN; }

Json sweep_json(const PastSweep& sweep) {
  const Revision revision = revision_of(sweep);
  return {{"number", sweep.number},
          {"label", text_or_null(sweep.label)},
          {"started", sweep.started},
          {"commit", text_or_null(revision.commit)},
          {"dirty", sweep.revision ? Json(revision.dirty) : Json()}};
}

Json flags_json(const std::string& flags) {
  Json list = Json::array();
  std::istringstream words(flags);
  for (std::string word; words >> word;) list.push_back(word);
  return list;
}

Json case_json(const History& history, const Record& record) {
  Json json = object_with_room(12);
  json["machine"] = history.machine;
  json["id"] = record.id;
  json["backend"] = record.backend;
  json["flags"] = flags_json(history.texts[record.measurements.back().flags]);
  return json;
}

/// A list with one item a line.
class List {
 public:
  List(std::ostream& out, const char* opening) : out_(out) { out << opening << '['; }

  void add(const std::string& item) { out_ << std::exchange(separator_, ",\n") << item; }

 private:
  std::ostream& out_;
  const char* separator_ = "\n";
};

void write_changes(std::ostream& out, std::span<const SelectedSeries> all) {
  List changes(out, "\n], \"changes\": ");
  for (const auto& [history, cases] : all) {
    for (const auto& [record, series] : cases) {
      for (const ChangePoint& change : series.changes) {
        Json json = case_json(history, record);
        json["kind"] = change.is_drift() ? "drift" : "step";
        json["ratio"] = figure(change.ratio);
        json["state"] = name_of(change.state);
        json["shared"] = change.shared;
        json["began"] = sweep_json(history.sweeps[change.began]);
        json["ended"] = sweep_json(history.sweeps[change.ended]);
        changes.add(dump(json));
      }
    }
  }
  out << "\n]}\n";
}

std::string case_cells(const History& history, const Record& record) {
  return fmt::format("{},{},{}", csv_cell(history.machine), csv_cell(record.id),
                     csv_cell(record.backend));
}

std::string sweep_cells(const PastSweep& sweep) {
  return fmt::format("{},{},{}", sweep.number, csv_cell(sweep.label), csv_cell(sweep.started));
}

/// Whether a tree was dirty is unknown where only a label names the commit.
std::string commit_cells(const PastSweep& sweep) {
  const Revision revision = revision_of(sweep);
  return csv_cell(revision.commit) + (sweep.revision ? fmt::format(",{}", revision.dirty) : ",");
}

}  // namespace

void write_trends_json(std::ostream& out, std::span<const SelectedSeries> all,
                       std::size_t last_sweeps) {
  List sweeps(out, "{\"runs\": ");
  for (const auto& [history, cases] : all) {
    for (const PastSweep& sweep :
         std::span(history.sweeps).subspan(first_of_last(history, last_sweeps))) {
      Json json = sweep_json(sweep);
      json["machine"] = history.machine;
      sweeps.add(dump(json));
    }
  }
  List all_series(out, "\n], \"series\": ");
  for (const auto& [history, cases] : all) {
    // A year has a million points, so they are written without a tree.
    std::vector<std::string> flags;
    std::vector<std::string> reasons;
    for (const std::string& text : history.texts) {
      flags.push_back(dump(flags_json(text)));
      reasons.push_back(dump(text_or_null(text)));
    }
    for (const auto& [record, series] : cases) {
      std::vector<std::string> points;
      for (std::size_t i = 0; i < record.measurements.size(); ++i) {
        const Measurement& m = record.measurements[i];
        if (m.sweep < first_of_last(history, last_sweeps)) continue;
        points.push_back(fmt::format(
            R"({{"run":{},"status":"{}","time_ns":{},"adjusted_ns":{},"level_ns":{},"flags":{},"reason":{}}})",
            history.sweeps[m.sweep].number, name_of(m.status), digits(time_of(m), "null"),
            digits(series.adjusted_ns[i], "null"), digits(series.levels_ns[i], "null"),
            flags[m.flags], reasons[m.reason]));
      }
      Json json = case_json(history, record);
      json["noise"] = figure(series.noise > 0 ? series.noise : NAN);
      std::string head = dump(json);
      head.pop_back();
      all_series.add(fmt::format(R"({},"points":[{}]}})", head, fmt::join(points, ",")));
    }
  }
  write_changes(out, all);
}

void write_check_json(std::ostream& out, std::span<const SelectedSeries> all,
                      std::span<const Finding> findings) {
  write_findings(out << '{', findings);
  List regressions(out, ", \"regressions\": ");
  std::vector<std::string> shared;
  for (const SelectedSeries& chosen : all) {
    const History& history = chosen.history;
    const std::vector<OpenRegression> open = open_in(chosen);
    for (const auto& [record, found] : open) {
      Json json = case_json(history, *record);
      json["kind"] = name_of(found->kind);
      json["ratio"] = figure(ratio_of(*found));
      json["from_ns"] = figure(found->from_ns);
      json["shared"] = found->shared;
      json["began"] = sweep_json(history.sweeps[found->began]);
      json["status"] = name_of(record->measurements.back().status);
      json["reason"] = text_or_null(history.texts[record->measurements.back().reason]);
      regressions.add(dump(json));
    }
    for (const std::vector<OpenRegression>& step : shared_steps(open)) {
      const auto& [record, typical] = step[step.size() / 2];
      shared.push_back(dump(Json{{"machine", history.machine},
                                 {"backend", record->backend},
                                 {"cases", step.size()},
                                 {"ratio", figure(typical->ratio)},
                                 {"began", sweep_json(history.sweeps[typical->began])}}));
    }
  }
  List steps(out, "\n], \"shared\": ");
  for (const std::string& step : shared) steps.add(step);
  write_changes(out, all);
}

void write_trends_csv(std::ostream& out, std::span<const SelectedSeries> all,
                      std::size_t last_sweeps) {
  out << "machine,id,backend,run,label,started,status,flags,time_ns,adjusted_ns,level_ns,reason,"
         "commit,dirty\n";
  for (const auto& [history, cases] : all) {
    std::vector<std::string> commits;
    commits.reserve(history.sweeps.size());
    for (const PastSweep& sweep : history.sweeps) commits.push_back(commit_cells(sweep));
    for (const auto& [record, series] : cases) {
      const std::string name = case_cells(history, record);
      for (std::size_t i = 0; i < record.measurements.size(); ++i) {
        const Measurement& m = record.measurements[i];
        if (m.sweep < first_of_last(history, last_sweeps)) continue;
        out << fmt::format("{},{},{},{},{},{},{},{},{}\n", name,
                           sweep_cells(history.sweeps[m.sweep]), name_of(m.status),
                           csv_cell(history.texts[m.flags]), digits(time_of(m), ""),
                           digits(series.adjusted_ns[i], ""), digits(series.levels_ns[i], ""),
                           csv_cell(history.texts[m.reason]), commits[m.sweep]);
      }
    }
  }
}

void write_check_csv(std::ostream& out, std::span<const SelectedSeries> all) {
  out << "machine,id,backend,run,label,started,status,flags,kind,shared,ratio,from_ns,reason,"
         "commit,dirty\n";
  for (const SelectedSeries& chosen : all) {
    const History& history = chosen.history;
    for (const auto& [record, found] : open_in(chosen)) {
      const Measurement& latest = record->measurements.back();
      out << fmt::format("{},{},{},{},{},{},{},{},{},{}\n", case_cells(history, *record),
                         sweep_cells(history.sweeps[found->began]), name_of(latest.status),
                         csv_cell(history.texts[latest.flags]), name_of(found->kind), found->shared,
                         digits(ratio_of(*found), ""), digits(found->from_ns, ""),
                         csv_cell(history.texts[latest.reason]),
                         commit_cells(history.sweeps[found->began]));
    }
  }
}

}  // namespace opbench::engine
