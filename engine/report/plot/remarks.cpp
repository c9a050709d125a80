#include "engine/report/plot/remarks.hpp"

#include "engine/core/text.hpp"

namespace opbench::engine::plot {
namespace {

/// By cause: "wrong", "with no axis N".
using Omissions = std::map<std::string, std::vector<const Result*>>;

Omissions omissions_of(std::span<const Entry> entries, const Axis& x, const Readings& readings) {
  Omissions omissions;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Result& r = *entries[i].result;
    if (r.status != Status::ok) {
      omissions[name_of(r.status)].push_back(&r);
    } else if (x.at(i) == nullptr) {
      omissions["with no axis " + x.name].push_back(&r);
    } else if (readings.of[i] || (r.backend == readings.reference && !r.ratio)) {
      continue;  // The guide at 1 stands for the reference.
    } else if (r.ratio && !readings.reference.empty() && r.ratio->to != readings.reference) {
      omissions["paired with " + r.ratio->to].push_back(&r);
    } else {
      omissions[fmt::format("with {}", r.timing ? readings.measure->lack : "no time")].push_back(
          &r);
    }
  }
  return omissions;
}

std::string tally_of(const Omissions& omissions) {
  Counts counts;
  for (const auto& [cause, results] : omissions) counts.emplace_back(cause, results.size());
  return counts_text(counts);
}

std::size_t count_points(const Figure& figure, const std::function<bool(const Point&)>& is_it) {
  std::size_t count = 0;
  for (const Panel& panel : figure.panels) {
    for (const Line& line : panel.lines) count += std::ranges::count_if(line.points, is_it);
  }
  return count;
}

/// Whether under half of the points, or so, have a neighbour on their line.
bool is_scattered(const Figure& figure) {
  return 3 * count_points(figure, &Point::continues) <
         count_points(figure, std::not_fn(&Point::continues));
}

std::string flags_among(std::span<const Entry> entries, const Axis& x, const Readings& readings) {
  std::map<std::string, std::size_t> counts;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!readings.of[i] || x.at(i) == nullptr) continue;
    for (const std::string& word : entries[i].result->flags) ++counts[word];
  }
  return counts_text({counts.begin(), counts.end()});
}

}  // namespace

void add_remarks(Figure& figure, std::span<const Entry> entries, const Curves& curves,
                 const Readings& readings) {
  const Axis& x = *curves.x;
  std::vector<std::string> sentences{readings.measure->higher_is_better ? "Higher is better."
                                                                        : "Lower is better."};
  if (count_points(figure, [](const Point& point) { return point.y.interval.has_value(); }) > 0) {
    sentences.emplace_back(readings.measure->kind == Measure::Kind::ratio
                               ? "Whiskers are the paired ratios' intervals."
                               : "Whiskers show where a rerun should fall.");
  }
  if (const std::string flags = flags_among(entries, x, readings); !flags.empty()) {
    sentences.push_back("Flagged: " + flags + ".");
  }
  const Omissions omissions = omissions_of(entries, x, readings);
  if (!omissions.empty()) sentences.push_back("Not drawn: " + tally_of(omissions) + ".");
  for (const auto& [cause, results] : omissions) {
    figure.warnings.push_back(fmt::format("not drawn: {} {}{} {}", results.size(), cause,
                                          results.size() > 1 ? ", such as" : ":",
                                          failure_message(*results[0])));
  }
  if (x.kind == Axis::Kind::size && !std::ranges::all_of(curves.all, &Curve::is_line)) {
    sentences.emplace_back("Points of unlike shapes are not joined.");
    figure.warnings.emplace_back(
        "points of unlike shapes are not joined; name the sizes to hold fixed with --by");
  } else if (x.is_numeric && x.levels.size() > 1 && is_scattered(figure)) {
    figure.warnings.push_back(fmt::format(
        "few points differ in {} alone, so few are joined; try --x flops or --x case", x.name));
  }
  figure.footnote = joined(sentences, " ");
}

std::string why_empty(std::span<const Entry> entries, const Axis& x, const Readings& readings) {
  const char* remedy = "`opbench report` shows each result";
  if (std::ranges::any_of(entries, [](const Entry& e) { return e.result->timing.has_value(); })) {
    switch (readings.measure->kind) {
      case Measure::Kind::ratio: remedy = "run two back ends together, as in --backend A,B"; break;
      case Measure::Kind::speedup: remedy = "run one thread too, as in --threads 1,2,4"; break;
      default: remedy = "try --y time, or another --x";
    }
  }
  const std::string tally = tally_of(omissions_of(entries, x, readings));
  return printable(fmt::format("there is nothing to draw: {}; {}",
                               tally.empty() ? "no result has a paired ratio" : tally, remedy));
}

std::string why_crowded(const Curves& curves, const Layout& layout,
                        std::span<const std::size_t> drawn) {
  std::vector<std::string> differences;
  for (const Axis* const& axis : varying(curves.fixed, drawn)) {
    differences.push_back(fmt::format("{} ({})", axis->name, grouped(drawn, {&axis, 1}).size()));
  }
  return printable(fmt::format(
      "that takes {} and {}, and a figure holds {} and {}: besides {}, the results differ in {}. "
      "Select fewer with --op, --case, --dtype or --backend, choose the lines with --by, or try "
      "another --x, such as {}",
      counted(layout.lines, "line"), counted(layout.panels, "panel"), most_lines, most_panels,
      curves.x->name, joined(differences), curves.x->kind == Axis::Kind::size ? "case" : "flops"));
}

}  // namespace opbench::engine::plot
