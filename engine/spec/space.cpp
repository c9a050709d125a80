#include "engine/spec/space.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/names.hpp"
#include "engine/core/random.hpp"
#include "engine/spec/limits.hpp"

namespace opbench::engine::spec {
namespace {

void read_range(const Node& range, Axis& axis) {
  constexpr std::int64_t widest = (std::int64_t{1} << 62) - 1;  // So that to - from fits.
  range.allow_keys("a range", {"from", "to", "step", "times"});
  const Node* step = range.find("step");
  const Node* times = range.find("times");
  if (step != nullptr && times != nullptr) range.refuse("give `step` or `times`, not both");
  const std::int64_t from = read_whole(range.require("from", "1"), "the start of this range",
                                       times != nullptr ? 1 : -widest, widest);
  const std::int64_t to =
      read_whole(range.require("to", "1024"), "the end of this range", from, widest);
  if (times == nullptr) {
    axis.range = &range;
    axis.from = from;
    axis.step = step == nullptr ? 1 : read_whole(*step, "`step`", 1);
    axis.size = static_cast<std::uint64_t>((to - from) / axis.step) + 1;
    return;
  }
  const std::int64_t factor = read_whole(*times, "`times`", 2);
  for (std::int64_t value = from;; value *= factor) {
    Setting& setting = axis.listed.emplace_back();
    setting.value = value;
    setting.node = &range;
    if (value > to / factor) break;
  }
  axis.size = axis.listed.size();
}

}  // namespace

Setting Axis::at(std::uint64_t index) const {
  if (range == nullptr) return listed[index];
  return {from + (static_cast<std::int64_t>(index) * step), range};
}

Axis read_axis(const Node& key, const Node& values) {
  Axis axis{&key};
  if (values.is_map()) {
    read_range(values, axis);
    return axis;
  }
  for (const Node* item : values.items(fmt::format("values for {}", key.shown()))) {
    axis.listed.push_back({read_value(*item), item});
  }
  axis.size = axis.listed.size();
  return axis;
}

Space::Space(const Node* rows, const Node* grid) {
  if (rows != nullptr) read_rows(*rows);
  if (grid == nullptr) return;
  constexpr std::string_view wanted = "axes and their values, as in {M: [8, 64]}";
  if (grid->children.empty()) grid->expected(wanted);
  for (const auto& [key, values] : grid->fields(wanted)) {
    if (find(key.text) != nullptr) {
      key.refuse("the axis {} is in both `rows` and `grid`; keep one", key.shown());
    }
    add(read_axis(key, values), factors_.size());
    factors_.push_back({key.text, axes_.back().size});
  }
}

void Space::read_rows(const Node& rows) {
  constexpr std::string_view wanted = "a row, as in {M: 8, N: 16}";
  const std::vector<const Node*> all = rows.items(wanted);
  factors_[0].size = all.size();
  for (const Field& field : all[0]->fields(wanted)) add({.key = &field.key, .size = all.size()}, 0);
  for (const Node* row : all) {
    if (row->children.empty()) row->expected(wanted);
    for (const Field& field : row->fields(wanted)) {
      if (find(field.key.text) == nullptr) {
        field.key.refuse("every row names the first row's axes: {}",
                         unknown("axis", field.key.text, names()));
      }
    }
    for (Axis& axis : axes_) {
      const Node* value = row->find(axis.name());
      if (value == nullptr) {
        row->refuse("this row lacks the axis '{}'; every row names the same axes", axis.name());
      }
      axis.listed.push_back({read_value(*value), value});
    }
  }
}

void Space::add(Axis axis, std::size_t factor) {
  if (!is_name(axis.name())) {
    axis.key->refuse("{} cannot name an axis; use letters, digits and '_', with no digit first",
                     axis.key->shown());
  }
  if (axes_.size() == limit::axes) axis.key->refuse("more axes than the limit of {}", limit::axes);
  axes_.push_back(std::move(axis));
  factor_of_.push_back(factor);
}

std::vector<const Node*> Space::exclude(const Node& rule) {
  constexpr std::string_view wanted = "the values to exclude, as in {M: 256, N: 64}";
  if (rule.children.empty()) rule.expected(wanted);
  std::vector<const Node*> strangers;
  std::vector<std::size_t> axes;
  std::vector<Value> values;
  for (const auto& [key, value] : rule.fields(wanted)) {
    const Axis* axis = find(key.text);
    if (axis == nullptr) {
      strangers.push_back(&key);
      continue;
    }
    const auto holds_list = [](const Setting& setting) { return setting.node->is_list(); };
    if (value.is_list() && std::ranges::none_of(axis->listed, holds_list)) {
      value.refuse("{} holds no lists; write a rule for each value to exclude", key.shown());
    }
    axes.push_back(static_cast<std::size_t>(axis - axes_.data()));
    values.push_back(read_value(value));
  }
  if (strangers.empty()) excluded_[axes].insert(std::move(values));
  return strangers;
}

void Space::sample(const Node& options) {
  options.allow_keys("options, as in {count: 5, seed: 7}", {"count", "seed", "weights"});
  sample_ = &options;
  count_ = static_cast<std::size_t>(
      read_whole(options.require("count", "5"), "a sample's count", 1, limit::cases));
  if (const Node* seed = options.find("seed")) {
    seed_ = static_cast<std::uint64_t>(read_whole(*seed, "a seed", 0));
  }
  const Node* weights = options.find("weights");
  if (weights == nullptr) return;
  for (const auto& [key, list] : weights->fields("weights by axis, as in {M: [1, 1, 4]}")) {
    const Axis* axis = find(key.text);
    if (axis == nullptr) key.refuse("{}", unknown("axis", key.text, names()));
    Factor& factor = factors_[factor_of_[static_cast<std::size_t>(axis - axes_.data())]];
    if (!factor.weights.empty()) key.refuse("the rows have weights already, by another axis");
    for (const Node* weight : list.items("a weight for each value")) {
      factor.weights.push_back(read_non_negative(*weight, "a weight"));
    }
    if (factor.weights.size() != factor.size) {
      list.refuse("{} has {} values but {} weights; give one for each", key.shown(), factor.size,
                  factor.weights.size());
    }
    const double sum = std::accumulate(factor.weights.begin(), factor.weights.end(), 0.0);
    if (!std::isnormal(sum)) list.refuse("these weights must add up to a finite number above 0");
  }
}

void Space::set(const Axis& axis) {
  const Axis* old = find(axis.name());
  const auto index = old == nullptr ? axes_.size() : static_cast<std::size_t>(old - axes_.data());
  if (old == nullptr) add(axis, 0);
  axes_[index] = axis;
  if (factor_of_[index] == 0) {
    factor_of_[index] = factors_.size();
    factors_.emplace_back();
  }
  factors_[factor_of_[index]] = {axis.name(), axis.size};
}

const Axis* Space::find(std::string_view name) const {
  const auto found = std::ranges::find(axes_, name, &Axis::name);
  return found == axes_.end() ? nullptr : &*found;
}

std::vector<std::string> Space::names() const {
  std::vector<std::string> all(axes_.size());
  std::ranges::transform(axes_, all.begin(), &Axis::name);
  return all;
}

double Space::all_points() const {
  double points = 1;
  for (const Factor& factor : factors_) points *= static_cast<double>(factor.size);
  return points;
}

double Space::size() const {
  return sample_ == nullptr ? all_points() : std::min(all_points(), static_cast<double>(count_));
}

Point Space::point_at(const Position& position) const {
  Point point;
  point.reserve(axes_.size());
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    point.emplace_back(axes_[i].name(), axes_[i].at(position[factor_of_[i]]));
  }
  return point;
}

bool Space::excluded(const Point& point) const {
  std::vector<Value> values;
  for (const auto& [axes, rules] : excluded_) {
    values.clear();
    for (const std::size_t axis : axes) values.push_back(point[axis].second.value);
    if (rules.contains(values)) return true;
  }
  return false;
}

bool Space::advance(Position& position) const {
  for (std::size_t i = position.size(); i-- > 0;) {
    if (++position[i] < factors_[i].size) return true;
    position[i] = 0;
  }
  return false;
}

// Specs rely on getting the same points for ever: change nothing that this computes.
std::set<Space::Position> Space::draw() const {
  std::vector<std::uint64_t> streams;  // By name, so that the order of a grid's keys is immaterial.
  std::vector<std::vector<double>> sums;
  for (const Factor& factor : factors_) {
    streams.push_back(mix(seed_, fixed_hash(factor.name)));
    std::vector<double>& sum = sums.emplace_back(factor.weights);
    std::partial_sum(sum.begin(), sum.end(), sum.begin());
  }
  std::set<Position> chosen;
  Position position(factors_.size());
  const auto consider = [&] {
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      if (!factors_[i].weights.empty() && factors_[i].weights[position[i]] == 0) return;
    }
    if (excluded_.empty() || !excluded(point_at(position))) chosen.insert(position);
  };

  const std::size_t draws = static_cast<double>(count_) < all_points() ? (20 * count_) + 10'000 : 0;
  for (std::size_t n = 0; n < draws && chosen.size() < count_; ++n) {
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      const std::uint64_t bits = mix(streams[i], n);
      position[i] = bits % factors_[i].size;
      if (sums[i].empty()) continue;
      const auto hit =
          std::upper_bound(sums[i].begin(), sums[i].end() - 1, to_unit(bits) * sums[i].back());
      position[i] = static_cast<std::uint64_t>(hit - sums[i].begin());
    }
    consider();
  }

  // Draws that keep repeating have used up the likely points: take the rest in order.
  std::ranges::fill(position, 0);
  for (std::int64_t steps = 0; chosen.size() < count_; ++steps) {
    if (steps == limit::cases) {
      sample_->refuse(
          "found only {} of {} points, since nearly all are excluded or have no weight; make the "
          "grid smaller",
          chosen.size(), count_);
    }
    consider();
    if (!advance(position)) break;
  }
  return chosen;
}

void Space::for_each(const std::function<void(const Point&)>& visit) const {
  if (sample_ != nullptr) {
    for (const Position& position : draw()) visit(point_at(position));
    return;
  }
  Position position(factors_.size());
  for (bool more = true; more; more = advance(position)) {
    const Point point = point_at(position);
    if (!excluded(point)) visit(point);
  }
}

}  // namespace opbench::engine::spec
