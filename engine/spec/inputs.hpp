// The tensors of `inputs` and `outputs`, before their axes have values.
#pragma once

#include "engine/spec/expression.hpp"

namespace opbench::engine::spec {

class TensorPattern {
 public:
  /// Adds the axes that it names to `uses`.
  TensorPattern(const Node& node, AxisUses& uses);

  /// The input at this point. One that states no dtype has f32, for the caller to replace. If a
  /// size comes to a fraction or less than zero, `refusal` says so.
  Input resolve(const Point& point, std::string& refusal) const;
  /// Refuses a file that holds another shape or dtype than the resolved input.
  void require_its_file_fits(const Input& input) const;
  /// How many tensors `resolve` would make.
  std::int64_t tensors(const Point& point) const;

  std::optional<DType> dtype() const { return dtype_; }
  const Node& node() const { return *node_; }

 private:
  struct Dimension {
    Expression size;
    std::optional<Expression> highest{};  ///< For a random size; `size` is then the lowest.
    std::uint64_t seed = 0;
  };
  struct ShapePattern {
    const Node* node;  ///< A list, an axis's name, or null.
    std::vector<Dimension> dimensions{};
  };
  using Number = std::variant<double, Expression>;

  void read_shape(const Node& node, AxisUses& uses);
  void read_fill(const Node& node, AxisUses& uses);
  void read_options(const Node& map, AxisUses& uses);
  static std::optional<std::vector<Fraction>> sizes(const ShapePattern& shape, const Point& point);
  void add_shapes(const Shape& first, const Point& point, Input& input) const;
  void set_layout(const Point& point, Input& input) const;
  Fill fill_at(const Point& point) const;

  const Node* node_;
  std::vector<ShapePattern> shapes_;  ///< Several only with `shapes`.
  bool is_list_ = false;
  std::optional<Expression> count_;
  std::optional<DType> dtype_;
  Layout layout_ = Layout::contiguous;
  std::vector<Expression> strides_;
  const Node* fill_ = nullptr;
  Fill::Kind fill_kind_ = Fill::Kind::uniform;
  std::vector<Number> fill_numbers_;
  std::shared_ptr<const TensorFile> file_;
  bool grad_ = true;
  bool constant_ = false;
};

struct Tensors {
  std::vector<TensorPattern> patterns;
  AxisUses uses;
};

/// `key` is "inputs" or "outputs".
Tensors read_tensors(const Node& list, std::string_view key);

/// One arrangement in memory has one name: the first that gives exactly these strides.
void name_layout(Input& input);

/// The language's words, in the order of Fill::Kind and of Layout. A file is no such fill.
const std::vector<std::string>& fill_names();
const std::vector<std::string>& layout_names();

}  // namespace opbench::engine::spec
