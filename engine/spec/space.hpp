// The points that `rows`, `grid`, `exclude` and `sample` describe. Nothing is expanded until it is
// visited.
#pragma once

#include <functional>
#include <set>

#include "engine/spec/values.hpp"

namespace opbench::engine::spec {

struct Axis {
  const Node* key = nullptr;
  std::vector<Setting> listed{};  ///< Empty for a range with a `step`, which may be vast.
  const Node* range = nullptr;
  std::int64_t from = 0;
  std::int64_t step = 0;
  std::uint64_t size = 0;

  const std::string& name() const { return key->text; }
  Setting at(std::uint64_t index) const;
};

/// From a list of values, one value, or a range.
Axis read_axis(const Node& key, const Node& values);

class Space {
 public:
  /// Either may be null. With neither, there is one point and no axis.
  Space(const Node* rows, const Node* grid);

  /// Returns the keys of a rule that name no axis here; such a rule excludes nothing.
  std::vector<const Node*> exclude(const Node& rule);
  void sample(const Node& options);
  /// Gives an axis these values instead, or adds it.
  void set(const Axis& axis);

  const std::vector<Axis>& axes() const { return axes_; }
  const Axis* find(std::string_view name) const;
  std::vector<std::string> names() const;
  /// Before `exclude`. A double, since a grid may have more than 2^64 points.
  double size() const;
  /// Rows vary slowest, and the grid's last axis fastest.
  void for_each(const std::function<void(const Point&)>& visit) const;

 private:
  /// Varies on its own: one axis of the grid, or all of the rows' axes together.
  struct Factor {
    std::string name;  ///< Empty for the rows.
    std::uint64_t size = 1;
    std::vector<double> weights{};
  };
  using Position = std::vector<std::uint64_t>;  ///< An index into each factor.

  void read_rows(const Node& rows);
  void add(Axis axis, std::size_t factor);
  double all_points() const;
  Point point_at(const Position& position) const;
  bool excluded(const Point& point) const;
  bool advance(Position& position) const;
  std::set<Position> draw() const;

  std::vector<Axis> axes_;
  std::vector<std::size_t> factor_of_;
  std::vector<Factor> factors_ = std::vector<Factor>(1);
  /// For each set of axes that rules name, the values that they exclude.
  std::map<std::vector<std::size_t>, std::set<std::vector<Value>>> excluded_;
  const Node* sample_ = nullptr;
  std::size_t count_ = 0;
  std::uint64_t seed_ = 0;
};

}  // namespace opbench::engine::spec
