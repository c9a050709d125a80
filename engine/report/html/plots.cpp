#include "engine/report/html/plots.hpp"

#include "engine/core/text.hpp"
#include "engine/report/html/packed.hpp"
#include "engine/report/plot/layout.hpp"
#include "engine/report/plot/measures.hpp"
#include "engine/report/plot/styles.hpp"

namespace opbench::engine::page {
namespace {

using plot::Axis;
using plot::Entry;

Json packed_wholes(const auto& numbers) {
  Packed packed;
  for (const auto number : numbers) packed.add_whole(static_cast<std::int64_t>(number));
  return packed.text();
}

Json axis_json(const Axis& axis) {
  Json json = object_with_room(7);
  json["name"] = text(axis.name);
  json["levelOf"] = packed_wholes(axis.level_of);
  if (axis.kind == Axis::Kind::id) return json;  // The page has the ids already.
  if (axis.is_numeric) {
    json["numbers"] = list_of(axis.levels, [](const Axis::Level& level) {
      return level.number == figure(level.number) ? figure(level.number) : Json(level.number);
    });
    if (plot::wants_log(axis)) json["log"] = true;
  } else {
    json["labels"] = list_of(axis.levels, [](const auto& level) { return text(level.label); });
  }
  if (axis.kind == Axis::Kind::size) return json;
  json["phrases"] = list_of(axis.levels, [](const auto& level) { return text(level.phrase); });
  if (axis.levels.size() == 1 && axis.levels[0].is_usual) json["isUsual"] = true;
  if (axis.kind == Axis::Kind::contender) json["isContender"] = true;
  return json;
}

Json names_json(std::span<const Axis* const> axes) {
  return list_of(axes, [](const Axis* axis) { return text(axis->name); });
}

Json curves_json(std::span<const Entry> entries, const plot::Curves& curves) {
  std::vector<int> curve_of(entries.size(), Axis::absent);
  std::vector<int> is_line;
  std::vector<std::size_t> timed;
  for (const plot::Curve& curve : curves.all) {
    for (const std::size_t i : curve.members) {
      curve_of[i] = static_cast<int>(is_line.size());
      if (entries[i].result->timing) timed.push_back(i);
    }
    is_line.push_back(curve.is_line ? 1 : 0);
  }
  Json json = object_with_room(9);
  json["name"] = text(curves.x->name);
  json["title"] = text(curves.title);
  json["phrase"] = text(curves.phrase());
  json["measure"] = plot::usual_measure(entries, *curves.x).name;
  json["curveOf"] = packed_wholes(curve_of);
  json["isLine"] = packed_wholes(is_line);
  json["fixed"] = names_json(curves.fixed);
  json["by"] = names_json(plot::layout_of(curves, timed).of_lines);
  json["inputs"] = axis_json(*curves.inputs);
  return json;
}

Json readings_json(const plot::Readings& readings) {
  Packed values;
  Packed lows;
  Packed highs;
  for (const std::optional<plot::Reading>& reading : readings.of) {
    const bool has_interval = reading && reading->interval;
    values.add_figure(reading ? reading->value : NAN);
    lows.add_figure(has_interval ? reading->interval->low / reading->value : NAN);
    highs.add_figure(has_interval ? reading->interval->high / reading->value : NAN);
  }
  return {{"name", readings.measure->name},
          {"title", text(readings.title())},
          {"reference", text(readings.reference)},
          {"values", values.text()},
          {"lows", lows.text()},
          {"highs", highs.text()}};
}

/// Of one op, against whatever varies; or, with no name, of all ops against the op.
Json scope_json(const std::string& op, std::span<const Entry> entries, const Results& results) {
  const std::vector<Axis> axes = plot::axes_of(entries);
  std::vector<plot::Curves> choices;
  if (op.empty()) {
    choices.push_back(plot::curves_of(entries, axes, axes.front()));
  } else {
    choices = plot::candidates_of(entries, axes);
  }
  std::vector<std::ptrdiff_t> rows;
  for (const Entry& entry : entries) rows.push_back(entry.result - results.results.data());
  Json json = object_with_room(6);
  json["op"] = text(op);
  json["rows"] = packed_wholes(rows);
  json["axes"] = list_of(axes, axis_json);
  json["xs"] = list_of(choices, [&](const auto& curves) { return curves_json(entries, curves); });
  Json& ys = json["ys"] = Json::array();
  for (const plot::Measure& measure : plot::all_measures()) {
    const bool is_trivial =
        measure.kind == plot::Measure::Kind::speedup &&
        std::ranges::all_of(entries, [](const Entry& entry) { return entry.id.threads == 1; });
    const plot::Readings readings = plot::readings_of(entries, measure);
    if (!is_trivial && !readings.is_empty()) ys.push_back(readings_json(readings));
  }
  return json;
}

}  // namespace

Json plots_json(const Results& results) {
  std::vector<std::string> names;
  while (names.size() < results.contexts.size()) {
    names.push_back(fmt::format("sweep {}", names.size() + 1));
  }
  const std::vector<Entry> entries = plot::entries_of(results, names);
  std::map<std::string, std::vector<Entry>> by_op;
  for (const Entry& entry : entries) by_op[entry.result->op].push_back(entry);
  Json scopes = Json::array();
  const auto add = [&](const std::string& op, std::span<const Entry> its) {
    Json scope = scope_json(op, its, results);
    if (!scope["ys"].empty()) scopes.push_back(std::move(scope));
  };
  if (by_op.size() > 1 && by_op.size() <= plot::most_words) add("", entries);
  for (const auto& [op, its] : by_op) add(op, its);

  Json json = object_with_room(4);
  json["scopes"] = std::move(scopes);
  json["measures"] = list_of(plot::all_measures(), [](const plot::Measure& measure) {
    return Json{{"name", measure.name},
                {"noun", measure.noun},
                {"higherIsBetter", measure.higher_is_better},
                {"logFrom", measure.log_from}};
  });
  json["markers"] = plot::markers;
  json["most"] =
      Json{{"lines", plot::most_lines}, {"panels", plot::most_panels}, {"words", plot::most_words}};
  return json;
}

}  // namespace opbench::engine::page
