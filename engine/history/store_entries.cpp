// Sweeps into a history's file, and out of it.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "engine/compare/clock.hpp"
#include "engine/compare/differences.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/history/database.hpp"
#include "engine/measure/statistics.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

using Entries = std::map<std::int64_t, const Result*>;  // By the number of their series.

std::optional<std::string> unless_empty(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

double time_of(const Result& result) {
  return std::isfinite(time_at_home(result)) ? time_at_home(result) : 0;
}

bool is_benchmark(const Result& r, const Context& context) {
  const auto profile = context.settings.find("profile");  // Its failures have no flag.
  if (profile != context.settings.end() && profile->second == Value(true)) return false;
  return !is_baseline_only(r) && r.successor.empty() && !is_unfinished(r) &&
         !r.flags.contains(flag::profiled) && !r.flags.contains(flag::quick);
}

/// A sweep that finds no GPU has another machine label, and would start a history of its own.
void require_its_gpu(Store::Database& database, const Context& context,
                     std::span<const Result* const> results) {
  std::set<std::string_view> skipped;
  for (const Result* r : results) {
    if (r->device != cpu && !r->timing && context.gpu.empty()) skipped.insert(r->id);
  }
  SQLite::Statement row(database, R"(
      SELECT machine, id FROM series
      WHERE instr(machine, ? || '-') = 1 AND device != 'cpu' AND pass != 'compile' ORDER BY 1)");
  for (with(row, context.machine); !skipped.empty() && row.executeStep();) {
    if (!skipped.contains(text_in(row, 1))) continue;
    throw InputError(fmt::format(
        "{}: {} had a GPU, and this sweep found none, so it is not added. If that is intended, "
        "run with --device cpu or another --machine",
        database.file.string(), text_in(row, 0)));
  }
}

/// It is no part of the first schema, whose readers pass over it.
constexpr const char* ratios_table = R"(
CREATE TABLE IF NOT EXISTS ratios (
  sweep INTEGER NOT NULL REFERENCES sweeps,
  series INTEGER NOT NULL REFERENCES series,
  build TEXT NOT NULL,
  ratio REAL,
  low REAL,
  high REAL,
  measured_ns REAL,
  PRIMARY KEY (sweep, series)
) WITHOUT ROWID)";

class Adder {
 public:
  Adder(Store::Database& database, const std::string& label) : database_(database), label_(label) {}

  void add(const Context& context, const std::string& machine,
           std::span<const Result* const> results) {
    const std::string started = start_of(context);
    Entries entries;
    for (const Result* result : results) {
      entries.emplace(series_of(*result, machine, started), result);
    }
    // Sweeps may start in the same second, so only their entries tell them apart.
    std::optional<std::int64_t> part;
    SQLite::Statement twins(database_,
                            "SELECT number, label FROM sweeps WHERE machine = ? AND started = ?");
    for (with(twins, machine, started); twins.executeStep();) {
      if (!drop_known(entries, twins.getColumn(0).getInt64())) continue;
      part = twins.getColumn(0).getInt64();
      if (text_in(twins, 1).empty()) {
        SQLite::Statement update(database_, "UPDATE sweeps SET label = ? WHERE number = ?");
        with(update, label_, *part).exec();
      } else if (!label_.empty() && text_in(twins, 1) != label_) {
        added_.kept_label = text_in(twins, 1);
      }
    }
    if (!part) {
      SQLite::Statement row(
          database_, "INSERT INTO sweeps (machine, started, label, context) VALUES (?, ?, ?, ?)");
      with(row, machine, started, label_, dump(to_json(context))).exec();
      part = database_.getLastInsertRowid();
    }
    for (const auto& [series, result] : entries) insert(*part, series, *result);
  }

  const Added& added() const { return added_; }

 private:
  std::string start_of(const Context& context) {
    SQLite::Statement utc(database_,
                          "SELECT strftime('%Y-%m-%dT%H:%M:%SZ', ?1) WHERE ?1 LIKE '____-__-__%'");
    if (with(utc, context.started).executeStep() && !text_in(utc, 0).empty())
      return std::string(text_in(utc, 0));
    throw InputError(fmt::format(
        "a sweep on {} started at '{}', but a history needs a time such as 2026-01-31T02:00:00Z",
        context.machine, context.started));
  }

  std::int64_t series_of(const Result& r, const std::string& machine, const std::string& started) {
    with(describe_, machine, r.id, r.backend, r.op, name_of(r.dtype), name_of(r.device),
         name_of(r.pass), dump(Json(r.tags)), started)
        .executeStep();
    with(find_, machine, r.id, r.backend).executeStep();
    const std::int64_t number = find_.getColumn(0).getInt64();
    find_.reset();
    return number;
  }

  /// If the stored sweep is this one, or a part of it, removes what it has and returns true.
  bool drop_known(Entries& entries, std::int64_t part) {
    constexpr double rounding = 1e-5;  // Tools that rewrite JSON may keep six digits.
    std::vector<std::int64_t> known;
    std::size_t equal_times = 0;
    std::size_t unequal = 0;
    SQLite::Statement stored(database_,
                             "SELECT series, status, time_ns FROM entries WHERE sweep = ?");
    for (with(stored, part); stored.executeStep();) {
      const auto found = entries.find(stored.getColumn(0).getInt64());
      if (found == entries.end()) continue;
      const double time = time_of(*found->second);
      if (text_in(stored, 1) != name_of(timed_status(*found->second)) ||
          std::abs(stored.getColumn(2).getDouble() - time) > rounding * std::abs(time)) {
        ++unequal;
      } else if (found->second->timing) {
        ++equal_times;
      }
      known.push_back(found->first);
    }
    // A sweep that was resumed after it was added has given some cases more rounds.
    if (unequal > equal_times) return false;
    for (const std::int64_t series : known) entries.erase(series);
    added_.known += known.size();
    return !known.empty();
  }

  void insert(std::int64_t part, std::int64_t series, const Result& r) {
    std::optional<double> time;
    std::optional<double> low;
    std::optional<double> high;
    std::optional<std::int64_t> trips;
    if (r.timing) time = time_of(r);
    if (r.timing && r.timing->interval_ns) {
      low = r.timing->interval_ns->low;
      high = r.timing->interval_ns->high;
    }
    if (is_anchored(r) && r.timing) {
      const Ratio ratio = r.predecessor.value().ratio.value_or(Ratio());
      const Interval ends = ratio.interval.value_or(Interval{ratio.value, ratio.value});
      const double older_ns =
          r.predecessor.value().ratio ? r.predecessor.value().origin_ns : time_of(r);
      low = older_ns * ends.low;
      high = older_ns * ends.high;
      with(insert_ratio_, part, series, r.predecessor.value().build, ratio.value, ends.low,
           ends.high, r.timing->time_ns)
          .executeStep();
    }
    // With no interval the baseline's gate has judged nothing, and so clears nothing.
    if (r.baseline && r.baseline->interval) trips = r.baseline->trips ? 1 : 0;
    with(insert_, part, series, name_of(timed_status(r)), time, low, high,
         is_anchored(r) ? std::nullopt : pace_of(r),
         unless_empty(fmt::format("{}", fmt::join(r.flags, " "))), unless_empty(r.reason), trips)
        .executeStep();
    ++added_.entries;
  }

  Store::Database& database_;
  const std::string& label_;
  Added added_;
  SQLite::Statement describe_{database_, R"(
      INSERT INTO series (machine, id, backend, op, dtype, device, pass, tags, as_of)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (machine, id, backend) DO UPDATE
      SET tags = excluded.tags, as_of = excluded.as_of WHERE excluded.as_of >= as_of)"};
  SQLite::Statement find_{database_,
                          "SELECT number FROM series WHERE machine = ? AND id = ? AND backend = ?"};
  SQLite::Statement insert_{database_, R"(
      INSERT INTO entries
        (sweep, series, status, time_ns, low_ns, high_ns, pace_ns, flags, reason, trips)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?))"};
  SQLite::Statement insert_ratio_{database_, "INSERT INTO ratios VALUES (?, ?, ?, ?, ?, ?, ?)"};
};

class Reader {
 public:
  Reader(Store::Database& database, std::string machine)
      : database_(database), history_{.machine = std::move(machine)} {}

  History read() {
    read_series();
    read_sweeps();
    read_acceptances();
    std::erase_if(history_.records, [](const Record& r) { return r.measurements.empty(); });
    return std::move(history_);
  }

 private:
  [[noreturn]] void refuse(const char* what, std::string_view word) const {
    throw InputError(fmt::format("{}: unknown {} '{}'; update opbench, or restore the file",
                                 database_.file.string(), what, printable(word)));
  }

  template <class Enum, std::size_t N>
  Enum known(const char* what, std::string_view word, const std::array<Enum, N>& all) const {
    const auto found = std::ranges::find(all, word, [](Enum value) { return name_of(value); });
    if (found == all.end()) refuse(what, word);
    return *found;
  }

  Context context_in(std::string_view text) const {
    try {
      return read_context(Json::parse(text));
    } catch (const std::exception&) {
      refuse("context", text.substr(0, 40));
    }
  }

  std::uint32_t text_at(std::string_view text) {
    if (text.empty()) return 0;
    const auto [place, is_new] = texts_.try_emplace(std::string(text), history_.texts.size());
    if (is_new) history_.texts.emplace_back(text);
    return place->second;
  }

  void read_series() {
    SQLite::Statement row(database_,
                          "SELECT number, id, backend, op, dtype, device, pass, tags FROM series "
                          "WHERE machine = ? ORDER BY number");
    for (with(row, history_.machine); row.executeStep();) {
      records_[row.getColumn(0).getInt64()] = history_.records.size();
      Record record{.id = std::string(text_in(row, 1)),
                    .backend = std::string(text_in(row, 2)),
                    .op = std::string(text_in(row, 3)),
                    .dtype = known("dtype", text_in(row, 4), all_dtypes),
                    .device = known("device", text_in(row, 5), all_devices),
                    .pass = known("pass", text_in(row, 6), all_passes)};
      for (const Json& tag : Json::parse(text_in(row, 7), nullptr, false)) {
        if (tag.is_string()) record.tags.push_back(tag.get<std::string>());
      }
      history_.records.push_back(std::move(record));
    }
  }

  /// A row of `sweeps` is one context. It joins the sweep before if it could be a shard of that.
  void read_sweeps() {
    constexpr std::int64_t one_night_s = 12 * 3600;
    std::vector<PastSweep>& sweeps = history_.sweeps;
    std::int64_t began_s = 0;
    Context before;
    SQLite::Statement part(
        database_,
        "SELECT number, started, label, strftime('%s', started), context FROM sweeps "
        "WHERE machine = ? ORDER BY started, number");
    for (with(part, history_.machine); part.executeStep();) {
      const PastSweep own{part.getColumn(0).getInt64(), std::string(text_in(part, 1)),
                          std::string(text_in(part, 2))};
      const auto entries = entries_of(own.number);
      const bool repeats = std::ranges::any_of(entries, [&](const auto& entry) {
        const std::vector<Measurement>& earlier = entry.first->measurements;
        return !earlier.empty() && earlier.back().sweep + 1 == sweeps.size();
      });
      if (sweeps.empty() || repeats || part.getColumn(3).getInt64() - began_s > one_night_s ||
          (own.label != sweeps.back().label && !own.label.empty() &&
           !sweeps.back().label.empty())) {
        Context now = context_in(text_in(part, 4));
        history_.differences.push_back(differences_of(sweeps.empty() ? now : before, now));
        sweeps.emplace_back(own).revision = now.revision;
        sweeps.back().scope = now.scope;
        before = std::move(now);
        began_s = part.getColumn(3).getInt64();
      }
      sweeps.back().number = std::min(sweeps.back().number, own.number);
      if (!own.label.empty()) sweeps.back().label = own.label;
      const auto sweep = static_cast<std::uint32_t>(sweeps.size() - 1);
      sweeps_[own.number] = sweep;
      for (const auto& [record, measurement] : entries) {
        record->measurements.emplace_back(measurement).sweep = sweep;
      }
    }
  }

  std::vector<std::pair<Record*, Measurement>> entries_of(std::int64_t part) {
    std::vector<std::pair<Record*, Measurement>> entries;
    SQLite::Statement row(
        database_,
        "SELECT series, status, 1 + (trips != 0), time_ns, high_ns, pace_ns, flags, "
        "reason FROM entries WHERE sweep = ?");
    for (with(row, part); row.executeStep();) {
      const auto record = records_.find(row.getColumn(0).getInt64());
      if (record == records_.end()) continue;
      entries.emplace_back(
          &history_.records[record->second],
          Measurement{.status = known("status", text_in(row, 1), all_statuses),
                      .gate = static_cast<GateOutcome>(row.getColumn(2).getInt64()),
                      .time_ns = static_cast<float>(row.getColumn(3).getDouble()),
                      .high_ns = static_cast<float>(row.getColumn(4).getDouble()),
                      .pace_ns = static_cast<float>(row.getColumn(5).getDouble()),
                      .flags = text_at(text_in(row, 6)),
                      .reason = text_at(text_in(row, 7))});
    }
    return entries;
  }

  void read_acceptances() {
    SQLite::Statement row(database_,
                          "SELECT series, began, through, ratio FROM acceptances ORDER BY rowid");
    while (row.executeStep()) {
      const auto record = records_.find(row.getColumn(0).getInt64());
      const auto began = sweeps_.find(row.getColumn(1).getInt64());
      const auto through = sweeps_.find(row.getColumn(2).getInt64());
      if (record == records_.end() || began == sweeps_.end() || through == sweeps_.end()) continue;
      history_.records[record->second].acceptances.push_back(
          {.began = began->second,
           .through = through->second,
           .ratio = row.getColumn(3).getDouble()});
    }
  }

  Store::Database& database_;
  History history_;
  std::unordered_map<std::int64_t, std::size_t> records_;   // By the number of their series.
  std::unordered_map<std::int64_t, std::uint32_t> sweeps_;  // By the numbers of their parts.
  std::unordered_map<std::string, std::uint32_t> texts_;
};

}  // namespace

std::size_t keep_benchmarks(Results& results, const std::string& file) {
  std::erase_if(results.results, is_baseline_only);
  const std::size_t left_out = std::erase_if(results.results, [&](const Result& r) {
    return !is_benchmark(r, results.contexts.at(r.context));
  });
  if (left_out > 0 && results.results.empty()) {
    throw InputError(file +
                     ": its results are unfinished, quick or profiled, so it holds no benchmark; "
                     "finish the sweep with --resume, or run it without --quick and --profile");
  }
  // The batches of a year of files would fill the memory.
  for (Result& result : results.results) {
    for (Round& round : result.rounds) round.batches_ns = std::vector<float>();
  }
  return left_out;
}

Added Store::add(const Results& results, const std::string& label, const std::string& commit) {
  std::vector<std::vector<const Result*>> parts(results.contexts.size());
  for (const Result& r : results.results) {
    if (is_benchmark(r, results.contexts.at(r.context))) parts[r.context].push_back(&r);
  }
  return guarded([&] {
    SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    has_schema();
    for (std::size_t i = 0; i < parts.size(); ++i)
      require_its_gpu(*database_, results.contexts[i], parts[i]);
    database_->exec(ratios_table);
    Adder adder(*database_, label);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      Context context = results.contexts[i];
      name_commit(context, commit);
      std::map<std::string, std::vector<const Result*>> by_home;
      for (const Result* r : parts[i]) by_home[home_of(*r, context)].push_back(r);
      for (const auto& [machine, own] : by_home) adder.add(context, machine, own);
    }
    transaction.commit();
    return adder.added();
  });
}

std::vector<History> Store::read() {
  return guarded([&] {
    std::vector<History> histories;
    const SQLite::Transaction snapshot(*database_);
    if (!has_schema()) return histories;
    SQLite::Statement row(*database_, "SELECT DISTINCT machine FROM sweeps ORDER BY 1");
    while (row.executeStep()) {
      histories.push_back(Reader(*database_, row.getColumn(0).getString()).read());
    }
    return histories;
  });
}

}  // namespace opbench::engine
