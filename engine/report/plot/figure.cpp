#include "engine/report/plot/figure.hpp"

#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/plot/layout.hpp"
#include "engine/report/plot/remarks.hpp"

namespace opbench::engine::plot {
namespace {

/// Null for `inputs`, which is an axis only once x is known.
const Axis* axis_named(std::span<const Axis> axes, const std::string& name, bool may_be_inputs) {
  if (may_be_inputs && name == "inputs") return nullptr;
  const auto found = std::ranges::find(axes, name, &Axis::name);
  if (found != axes.end()) return &*found;
  std::vector<std::string> names;
  std::vector<std::string> varied;
  for (const Axis& axis : axes) {
    names.push_back(axis.name);
    if (axis.levels.size() > 1) varied.push_back(axis.name);
  }
  throw InputError(
      printable(fmt::format("unknown axis '{}'; did you mean '{}'?{}", name, nearest(name, names),
                            varied.empty() ? "" : " These results differ in " + joined(varied))));
}

/// One choice of x and y, and what it would draw.
struct Draft {
  Draft(std::span<const Entry> entries, Curves chosen, const Request& request)
      : curves(std::move(chosen)),
        readings(readings_of(entries, request.y.empty() ? usual_measure(entries, *curves.x)
                                                        : measure_named(request.y))) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (readings.of[i] && curves.x->at(i) != nullptr) drawn.push_back(i);
    }
    layout = layout_of(curves, drawn, request.by);
    for (const std::size_t i : drawn) x_places[curves.x->level_of[i]] = 0;
    for (double place = 0; auto& [level, x] : x_places) {
      x = curves.x->is_numeric ? curves.x->levels[level].number : place++;
    }
  }

  bool has_too_many_words() const { return !curves.x->is_numeric && x_places.size() > most_words; }
  bool fits() const { return !drawn.empty() && layout.fits() && !has_too_many_words(); }

  Curves curves;
  Readings readings;
  std::vector<std::size_t> drawn;
  Layout layout;
  std::map<int, double> x_places;  ///< By level.
};

Draft draft_of(std::span<const Entry> entries, std::span<const Axis> axes, const Request& request) {
  std::vector<const Axis*> by;
  by.reserve(request.by.size());
  for (const std::string& name : request.by) by.push_back(axis_named(axes, name, true));
  const bool wants_threads = request.x.empty() && lower(request.y) == "speedup";
  if (wants_threads || !request.x.empty()) {
    const Axis* x = axis_named(axes, wants_threads ? "threads" : request.x, false);
    if (std::ranges::count(by, x) > 0) {
      throw InputError(printable(x->name) + " is the x axis, so --by cannot take it; name another");
    }
    if (!wants_threads || x->levels.size() > 1) {
      return {entries, curves_of(entries, axes, *x, by), request};
    }
  }
  std::optional<Draft> first;
  for (Curves& curves : candidates_of(entries, axes, by)) {
    Draft draft(entries, std::move(curves), request);
    if (draft.fits()) return draft;
    if (!first) first.emplace(std::move(draft));
  }
  return std::move(first.value());
}

void require_fit(std::span<const Entry> entries, const Draft& draft) {
  if (draft.drawn.empty()) throw InputError(why_empty(entries, *draft.curves.x, draft.readings));
  if (draft.has_too_many_words()) {
    throw InputError(fmt::format(
        "{} has {} values, and an axis holds {}; select fewer, with --op, --case or --tag",
        printable(draft.curves.x->name), draft.x_places.size(), most_words));
  }
  if (!draft.layout.fits()) throw InputError(why_crowded(draft.curves, draft.layout, draft.drawn));
}

std::string phrases_of(std::span<const Axis* const> axes, std::size_t entry) {
  std::vector<std::string> phrases;
  for (const Axis* axis : axes) {
    const Axis::Level* level = axis->at(entry);
    if (level != nullptr && !level->phrase.empty()) phrases.push_back(level->phrase);
  }
  return joined(phrases);
}

void add_titles(Figure& figure, const Draft& draft, const Request& request) {
  const std::vector<const Axis*> differing = varying(draft.curves.fixed, draft.drawn);
  std::string op;
  std::vector<const Axis*> shared;
  for (const Axis* axis : draft.curves.fixed) {
    const Axis::Level* level = axis->at(draft.drawn[0]);
    if (level == nullptr || level->is_usual || std::ranges::count(differing, axis) > 0) continue;
    if (axis->kind == Axis::Kind::op && request.title.empty()) {
      op = level->label + ": ";
    } else {
      shared.push_back(axis);
    }
  }
  figure.subtitle = phrases_of(shared, draft.drawn[0]);
  figure.title = request.title;
  if (!figure.title.empty()) return;
  figure.title = fmt::format("{}{} {}", op, draft.readings.measure->noun, draft.curves.phrase());
  if (op.empty()) figure.title[0] = static_cast<char>(std::toupper(figure.title[0]));
}

/// The titles have what all of the ids share.
void drop_shared_parts(std::vector<std::string>& ids) {
  if (ids.size() < 2) return;
  std::map<std::string, std::size_t> counts;
  for (const std::string& id : ids) {
    const std::vector<std::string> parts = split_at(id, '/');
    for (const std::string& part : std::set(parts.begin(), parts.end())) ++counts[part];
  }
  for (std::string& id : ids) {
    std::vector<std::string> parts = split_at(id, '/');
    const std::string inputs = parts.size() > 1 ? parts[1] : "";
    std::erase_if(parts, [&](const std::string& part) {
      return counts[part] == ids.size() && part != inputs && part.find('=') == std::string::npos;
    });
    id = joined(parts, "/");
  }
}

FigureAxis x_axis_of(const Draft& draft, std::optional<bool> log) {
  const Axis& x = *draft.curves.x;
  FigureAxis axis{.title = draft.curves.title, .is_log = log.value_or(wants_log(x))};
  if (axis.is_log && (!x.is_numeric || draft.x_places.begin()->second <= 0)) {
    throw InputError(fmt::format("--x-scale log needs numbers above 0, and {} is {}; drop it",
                                 printable(x.name),
                                 printable(x.levels[draft.x_places.begin()->first].label)));
  }
  if (x.kind == Axis::Kind::size) {
    axis.unit = x.name == "bytes" ? FigureAxis::Unit::bytes : FigureAxis::Unit::operations;
  }
  if (x.is_numeric) return axis;
  for (const auto& [level, place] : draft.x_places) axis.words.push_back(x.levels[level].label);
  if (x.kind == Axis::Kind::id) drop_shared_parts(axis.words);
  return axis;
}

/// Returns the size of the axis's unit.
double set_y_axis(Figure& figure, const Draft& draft, std::optional<bool> log) {
  const Measure& measure = *draft.readings.measure;
  double low = INFINITY;
  double high = 0;
  for (const std::size_t i : draft.drawn) {
    low = std::min(low, draft.readings.of[i]->value);
    high = std::max(high, draft.readings.of[i]->value);
  }
  figure.y = {.title = draft.readings.title(), .is_log = high >= measure.log_from * low};
  if (!figure.x.words.empty() && measure.higher_is_better) figure.y.is_log = false;  // For bars.
  if (measure.kind == Measure::Kind::ratio) {
    figure.guide = Figure::Guide::one;
    figure.guide_name = draft.readings.reference;
  } else if (measure.kind == Measure::Kind::speedup && draft.curves.x->name == "threads") {
    figure.guide = Figure::Guide::ideal;
    figure.guide_name = "ideal";
    figure.y.is_log = figure.x.is_log;  // So that the ideal is straight.
  }
  figure.y.is_log = log.value_or(figure.y.is_log);
  if (measure.kind != Measure::Kind::time) return 1;
  constexpr std::array units{"ns", "µs", "ms", "s"};
  const double typical = figure.y.is_log ? std::cbrt(low * high * high) : high;
  const int power = std::clamp(static_cast<int>(std::log10(typical) / 3), 0, 3);
  figure.y.title += fmt::format(" ({})", units.at(power));
  return std::pow(1000, power);
}

Line line_of(const Curve& curve, std::span<const Entry> entries, const Draft& draft, double unit) {
  Line line;
  bool continues = false;
  for (const std::size_t i : curve.members) {
    if (std::optional<Reading> y = draft.readings.of[i]) {
      y->value /= unit;
      if (y->interval) y->interval = Interval{y->interval->low / unit, y->interval->high / unit};
      const Result& r = *entries[i].result;
      line.points.push_back(
          {draft.x_places.at(draft.curves.x->level_of[i]), *y, continues,
           fmt::format("{} on {}: {}", r.id, r.backend, with_digits(y->value, 4))});
    }
    continues = curve.is_line && draft.readings.of[i].has_value();
  }
  return line;
}

void add_panels(Figure& figure, std::span<const Entry> entries, const Draft& draft, double unit) {
  const auto& [of_lines, of_panels, lines, panels] = draft.layout;
  std::map<std::size_t, std::size_t> key_of;
  std::map<std::size_t, std::size_t> panel_of;
  for (const auto& members : grouped(draft.drawn, of_lines)) {
    for (const std::size_t i : members) key_of[i] = figure.legend.size();
    figure.legend.push_back(phrases_of(of_lines, members[0]));
  }
  for (const auto& members : grouped(draft.drawn, of_panels)) {
    for (const std::size_t i : members) panel_of[i] = figure.panels.size();
    figure.panels.push_back({phrases_of(of_panels, members[0])});
  }
  for (const Curve& curve : draft.curves.all) {
    const auto shown =
        std::ranges::find_if(curve.members, [&](std::size_t i) { return key_of.contains(i); });
    if (shown == curve.members.end()) continue;
    figure.panels[panel_of[*shown]].lines.emplace_back(line_of(curve, entries, draft, unit)).key =
        key_of[*shown];
  }
}

}  // namespace

Figure figure_of(std::span<const Entry> entries, const Request& request) {
  if (entries.empty()) throw InputError("there are no results to draw");
  const std::vector<Axis> axes = axes_of(entries);
  const Draft draft = draft_of(entries, axes, request);
  require_fit(entries, draft);
  Figure figure;
  add_titles(figure, draft, request);
  figure.x = x_axis_of(draft, request.log_x);
  add_panels(figure, entries, draft, set_y_axis(figure, draft, request.log_y));
  add_remarks(figure, entries, draft.curves, draft.readings);
  return figure;
}

}  // namespace opbench::engine::plot
