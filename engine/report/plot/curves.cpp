#include "engine/report/plot/curves.hpp"

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/plot/forms.hpp"

namespace opbench::engine::plot {
namespace {

using Members = std::vector<std::size_t>;

bool always_equals(const Axis& axis, const Axis& x, const Members& members) {
  return x.kind == Axis::Kind::param && axis.kind == Axis::Kind::param && x.levels.size() > 1 &&
         std::ranges::all_of(members, [&](std::size_t i) {
           return axis.at(i) != nullptr && axis.at(i)->label == x.at(i)->label;
         });
}

/// Whether the param gives sizes or shapes, and not an attribute such as `dim`.
bool gives_sizes(const Axis& axis, std::span<const Entry> entries) {
  const auto is_it = [&](const std::string& text) { return text.starts_with(axis.key + '='); };
  return std::ranges::all_of(entries, [&](const Entry& entry) {
    const auto found = entry.result->params.find(axis.key);
    if (found == entry.result->params.end()) return true;
    const Kind kind = kind_of(found->second);
    return (kind == Kind::integer || kind == Kind::integer_list) &&
           std::ranges::none_of(entry.id.attributes, is_it);
  });
}

/// Whether it may differ along a curve, because x says as much.
bool follows(const Axis& axis, const Axis& x, std::span<const Entry> entries) {
  using enum Axis::Kind;
  if (x.kind == id) {
    const bool is_shared = std::ranges::count(axis.level_of, 0) == std::ssize(entries);
    return axis.kind != contender && !is_shared;
  }
  return x.kind == size && axis.kind == param && gives_sizes(axis, entries);
}

std::vector<std::string> forms_in(const Members& family, std::span<const Entry> entries,
                                  const Axis& x) {
  std::vector<std::string> forms;
  for (const std::size_t i : family) forms.push_back(work_text(entries[i]));
  if (x.kind == Axis::Kind::size) {
    for (std::string& form : forms) {
      const std::size_t blank = std::min(form.find(' '), form.size());
      form = outline_of(form.substr(0, blank)) + form.substr(blank);
    }
  }
  if (x.kind != Axis::Kind::param) return forms;
  std::map<std::pair<std::string, int>, std::size_t> places;
  std::vector<Work> works;
  std::vector<std::size_t> work_of;
  for (std::size_t m = 0; m < family.size(); ++m) {
    const std::size_t i = family[m];
    const auto [place, is_new] = places.try_emplace({forms[m], x.level_of[i]}, works.size());
    if (is_new) works.push_back({forms[m], x.at(i), entries[i].result});
    work_of.push_back(place->second);
  }
  const std::vector<std::string> names = forms_of(works, x);
  for (std::size_t m = 0; m < family.size(); ++m) forms[m] = names[work_of[m]];
  return forms;
}

/// It has levels only where they say something: one that all share, or what sets some apart.
Axis inputs_axis(std::span<const Entry> entries, const Members& members, const Curves& curves) {
  Axis axis{.name = "inputs",
            .title = "Inputs",
            .kind = Axis::Kind::inputs,
            .level_of = std::vector(entries.size(), Axis::absent)};
  const Axis& x = *curves.x;
  if (x.kind == Axis::Kind::id) return axis;
  std::vector<const Axis*> of_work = curves.fixed;
  std::erase_if(of_work, [](const Axis* one) {
    return one->kind != Axis::Kind::op && one->kind != Axis::Kind::param;
  });
  std::map<std::string, int> places;
  std::map<std::string, std::string> outline_by_op;
  bool sets_apart = false;
  for (const Members& family : grouped(members, of_work)) {
    const std::vector<std::string> forms = forms_in(family, entries, x);
    for (std::size_t m = 0; m < family.size(); ++m) {
      const Entry& entry = entries[family[m]];
      const auto [place, is_new] = places.try_emplace(forms[m], places.size());
      if (is_new) axis.levels.push_back({forms[m], forms[m].empty() ? "" : "inputs " + forms[m]});
      axis.level_of[family[m]] = place->second;
      sets_apart |= forms[m] != forms[0];
      if (x.kind == Axis::Kind::param && !x.is_numeric) continue;
      const std::string outline = outline_of(work_text(entry));
      sets_apart |= outline_by_op.try_emplace(entry.id.name, outline).first->second != outline;
    }
  }
  if (!sets_apart && (axis.levels.size() > 1 || x.kind == Axis::Kind::size)) {
    axis.levels.clear();
    std::ranges::fill(axis.level_of, Axis::absent);
  }
  return axis;
}

bool is_line(const Members& members, std::span<const Entry> entries, const Axis& x) {
  const auto breaks = [&](std::size_t before, std::size_t after) {
    if (x.level_of[before] == x.level_of[after]) return true;
    return x.kind == Axis::Kind::size &&
           !std::ranges::equal(sizes_in(entries[before].id.inputs),
                               sizes_in(entries[after].id.inputs), std::less_equal());
  };
  return x.is_numeric && std::ranges::adjacent_find(members, breaks) == members.end();
}

/// Lower is better: a spec's own axis, sizes, words, ids, and last what joins few points.
/// Within each, the fewest curves.
std::pair<int, double> rank_of(const Curves& curves, std::size_t entry_count) {
  const Axis& x = *curves.x;
  std::size_t drawn = 0;
  for (const Curve& curve : curves.all) drawn += curve.members.size();
  const double count = static_cast<double>(curves.all.size() + entry_count - drawn);
  const bool is_long = 2 * curves.all.size() <= drawn;
  if (x.kind == Axis::Kind::id) return {4, 0};
  if (!is_long) return {6, count};
  if (x.is_numeric && !std::ranges::all_of(curves.all, &Curve::is_line)) return {5, count};
  if (x.kind == Axis::Kind::size) return {x.name == "flops" ? 1 : 2, count};
  if (x.is_numeric) return {0, count};
  return {3, x.kind == Axis::Kind::contender ? 1e9 : count};
}

}  // namespace

std::string Curves::phrase() const {
  return (x->is_numeric ? "against " : "by ") + (x->key.empty() ? lower(title) : title);
}

std::vector<const Axis*> varying(std::span<const Axis* const> axes,
                                 std::span<const std::size_t> members) {
  std::vector<const Axis*> found;
  for (const Axis* axis : axes) {
    const auto differs = [&](std::size_t i) {
      return axis->level_of[i] != axis->level_of[members[0]];
    };
    if (std::ranges::any_of(members, differs)) found.push_back(axis);
  }
  return found;
}

std::vector<Members> grouped(std::span<const std::size_t> members,
                             std::span<const Axis* const> axes) {
  std::map<std::vector<int>, Members> groups;
  for (const std::size_t i : members) {
    std::vector<int> levels;
    levels.reserve(axes.size());
    for (const Axis* axis : axes) levels.push_back(axis->level_of[i]);
    groups[levels].push_back(i);
  }
  std::vector<Members> all;
  all.reserve(groups.size());
  for (auto& [levels, group] : groups) all.push_back(std::move(group));
  return all;
}

Curves curves_of(std::span<const Entry> entries, std::span<const Axis> axes, const Axis& x,
                 std::span<const Axis* const> by) {
  Members members;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (x.at(i) != nullptr) members.push_back(i);
  }
  Curves curves{.x = &x, .title = ""};
  std::vector<std::string> titles;
  for (const Axis& axis : axes) {
    if (&axis == &x || always_equals(axis, x, members)) {
      titles.push_back(axis.title);
    } else if (std::ranges::count(by, &axis) > 0 ||
               (axis.kind != Axis::Kind::size && axis.kind != Axis::Kind::id &&
                !follows(axis, x, entries))) {
      curves.fixed.push_back(&axis);
    }
  }
  curves.title = joined(titles, " = ");
  curves.inputs = std::make_unique<Axis>(inputs_axis(entries, members, curves));
  const auto first_setting = std::ranges::find(curves.fixed, Axis::Kind::setting, &Axis::kind);
  curves.fixed.insert(first_setting, curves.inputs.get());
  for (Members& group : grouped(members, curves.fixed)) {
    std::ranges::stable_sort(group, {}, [&](std::size_t i) { return x.level_of[i]; });
    const bool joins = is_line(group, entries, x);
    curves.all.push_back({std::move(group), joins});
  }
  return curves;
}

std::vector<Curves> candidates_of(std::span<const Entry> entries, std::span<const Axis> axes,
                                  std::span<const Axis* const> by) {
  const auto arithmetic = std::ranges::count_if(
      entries, [](const Entry& entry) { return entry.result->flops > entry.result->bytes; });
  std::multimap<std::pair<int, double>, Curves> ranked;
  for (const Axis& x : axes) {
    if (x.kind != Axis::Kind::id && (x.levels.size() < 2 || std::ranges::count(by, &x) > 0))
      continue;
    Curves curves = curves_of(entries, axes, x, by);
    std::pair<int, double> rank = rank_of(curves, entries.size());
    // Operations are the size only of work that is mostly arithmetic.
    if (rank.first == 1 && 2 * arithmetic <= std::ssize(entries)) rank = {2, 1e9};
    ranked.emplace(rank, std::move(curves));
  }
  std::vector<Curves> all;
  all.reserve(ranked.size());
  for (auto& [rank, curves] : ranked) all.push_back(std::move(curves));
  return all;
}

}  // namespace opbench::engine::plot
