#include "engine/spec/inputs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/geometry.hpp"
#include "engine/core/names.hpp"
#include "engine/core/random.hpp"
#include "engine/data/tensor_file.hpp"
#include "engine/spec/limits.hpp"

namespace opbench::engine::spec {
namespace {

void check_rank(const Node& shape) {
  if (shape.children.size() > limit::rank) {
    shape.refuse("this shape has {} dimensions; the limit on rank is {}", shape.children.size(),
                 limit::rank);
  }
}

/// Later arithmetic on sizes and strides relies on this.
void check_size(const Node& node, const Shape& shape, const Shape& strides) {
  double elements = 1;
  double span = 0;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    const double size = std::max(1.0, static_cast<double>(shape[d]));
    elements *= size;
    if (!strides.empty()) span += size * static_cast<double>(strides[d]);
  }
  if (std::max(elements, span) > limit::elements) {
    node.refuse("the tensor [{}] is too large: the limit is 2^56 elements", fmt::join(shape, ", "));
  }
}

std::size_t least_rank(Layout layout) {
  if (layout == Layout::channels_last) return 3;
  return layout == Layout::transposed ? 2 : 0;
}

/// What `[8, 8]` or `[8x4, 8x4]` was meant to be.
std::string as_shapes(std::span<const Node* const> items) {
  std::string text = "[[";
  for (const Node* item : items.first(std::min(items.size(), limit::rank))) {
    const std::vector<std::string> parts = split(item->text, 'x');
    const bool as_in_id = parts.size() > 1 && parse_whole(parts[0]);
    if (text.size() > 2) text += as_in_id ? "], [" : ", ";
    text += as_in_id ? fmt::format("{}", fmt::join(parts, ", ")) : item->text;
  }
  return text + "]]";
}

/// A spec is read more than once, and many of its entries may name one file.
std::shared_ptr<const TensorFile> read_file_fill(const Node& map) {
  namespace fs = std::filesystem;
  static std::map<std::tuple<fs::path, std::string, fs::file_time_type>,
                  std::shared_ptr<const TensorFile>>
      known;
  map.allow_keys("a file's fill", {"file", "name"});
  const Node& file = map.require("file", "x.npy");
  const Node* chosen = map.find("name");
  const std::string name = chosen == nullptr ? "" : chosen->word("a tensor's name");
  std::error_code unknown;
  const fs::path folder = fs::path(*map.place.file).parent_path();
  const fs::path typed = fs::absolute(folder / file.word("a file's path"), unknown);
  const fs::path found = fs::canonical(typed, unknown);
  const fs::path path = unknown ? typed : found;
  auto& tensor = known[{path, name, fs::last_write_time(path, unknown)}];
  try {
    if (!tensor) tensor = std::make_shared<const TensorFile>(path, name);
  } catch (const InputError& error) {
    file.refuse("{}", error.what());
  }
  return tensor;
}

}  // namespace

void name_layout(Input& input) {
  for (const Layout layout : {Layout::contiguous, Layout::transposed, Layout::channels_last}) {
    const auto same = [&](const Shape& shape) {
      return shape.size() >= least_rank(layout) &&
             strides_for(shape, layout) == geometry_of(input, shape).strides;
    };
    if (layout == input.layout || std::ranges::all_of(input.shapes, same)) {
      input.layout = layout;
      input.strides.clear();
      return;
    }
  }
}

const std::vector<std::string>& fill_names() {
  static const std::vector<std::string> names{"uniform", "normal", "randint", "values"};
  return names;
}

const std::vector<std::string>& layout_names() {
  static const std::vector<std::string> names{"contiguous", "transposed", "channels_last"};
  return names;
}

TensorPattern::TensorPattern(const Node& node, AxisUses& uses) : node_(&node) {
  if (!node.is_map()) {
    read_shape(node, uses);
    return;
  }
  node.allow_keys("a tensor", {"shape", "shapes", "dtype", "layout", "strides", "count", "fill",
                               "grad", "constant"});
  const Node* count = node.find("count");
  const Node* shapes = node.find("shapes");
  is_list_ = count != nullptr || shapes != nullptr;
  if (count != nullptr) count_.emplace(*count, "a count", 1, uses);
  if (shapes == nullptr) {
    read_shape(node.require("shape", "[8, 8]"), uses);
  } else if (count != nullptr || node.find("shape") != nullptr) {
    shapes->refuse("`shapes` lists every tensor, so it takes neither `shape` nor `count`");
  } else {
    for (const Node* shape : shapes->items("a shape for each tensor")) {
      if (!shape->is_list()) shape->expected("a shape, as in [8, 8]");
      read_shape(*shape, uses);
    }
  }
  read_options(node, uses);
}

void TensorPattern::read_shape(const Node& node, AxisUses& uses) {
  ShapePattern& shape = shapes_.emplace_back(ShapePattern{&node});
  if (node.is_null()) return;
  if (!node.is_list()) {
    if (!is_name(node.text)) node.expected("a shape, as in [8, 8], or an axis that holds one");
    uses.emplace(node.text, &node);
    return;
  }
  check_rank(node);
  for (const Node* size : node.children) {
    if (!size->is_map()) {
      shape.dimensions.push_back({Expression(*size, "a size", 0, uses)});
      continue;
    }
    size->allow_keys("a random size", {"random", "seed"});
    const Node& ends = size->require("random", "[1, 10000]");
    if (!count_) size->refuse("a random size needs `count`; for one tensor, use `sample`");
    if (!ends.is_list() || ends.children.size() != 2) ends.expected("[lowest, highest]");
    const Node* seed = size->find("seed");
    shape.dimensions.push_back(
        {Expression(*ends.children[0], "a size", 0, uses),
         Expression(*ends.children[1], "a size", 0, uses),
         seed == nullptr ? 0 : static_cast<std::uint64_t>(read_whole(*seed, "a seed", 0))});
  }
}

void TensorPattern::read_options(const Node& map, AxisUses& uses) {
  if (const Node* dtype = map.find("dtype")) dtype_ = read_dtype(*dtype);
  if (const Node* grad = map.find("grad")) grad_ = read_flag(*grad);
  if (const Node* constant = map.find("constant")) constant_ = read_flag(*constant);
  if (const Node* fill = map.find("fill")) read_fill(*fill, uses);
  const Node* layout = map.find("layout");
  if (layout != nullptr) {
    layout_ = static_cast<Layout>(read_choice(*layout, "layout", layout_names()));
  }
  if (const Node* strides = map.find("strides")) {
    if (layout != nullptr) strides->refuse("give `layout` or `strides`, not both");
    layout_ = Layout::strided;
    if (strides->is_list() && strides->children.empty()) return;  // A scalar's.
    for (const Node* stride : strides->items("a stride for each dimension")) {
      strides_.emplace_back(*stride, "a stride", 0, uses);
    }
  }
}

void TensorPattern::read_fill(const Node& node, AxisUses& uses) {
  constexpr std::string_view wanted = "one fill, as in {uniform: [-1, 1]}";
  fill_ = &node;
  if (node.is_map() && (node.find("file") != nullptr || node.find("name") != nullptr)) {
    file_ = read_file_fill(node);
    return;
  }
  if (!node.is_scalar() && (!node.is_map() || node.children.size() != 2)) node.expected(wanted);
  const Node& name = node.is_map() ? *node.children[0] : node;
  std::vector<std::string> choices = fill_names();
  choices.emplace_back("file");
  const std::size_t choice = read_choice(name, "fill", choices);
  if (choice == fill_names().size()) node.expected("a file's path, as in {file: x.npy}");
  fill_kind_ = static_cast<Fill::Kind>(choice);
  if (node.is_scalar()) {
    if (fill_kind_ > Fill::Kind::normal) {
      node.refuse("this fill needs numbers, as in {{{}: [0, 10]}}", node.text);
    }
    fill_numbers_.emplace_back(fill_kind_ == Fill::Kind::uniform ? -1.0 : 0.0);
    fill_numbers_.emplace_back(1.0);
    return;
  }
  const Node& numbers = *node.children[1];
  check_length(numbers);
  for (const Node* number : numbers.items("the fill's numbers")) {
    if (const auto real = parse_real(number->word("a number"))) {
      fill_numbers_.emplace_back(*real);
    } else {
      fill_numbers_.emplace_back(Expression(*number, "a fill's number", INT64_MIN, uses));
    }
  }
  if (fill_kind_ != Fill::Kind::values && fill_numbers_.size() != 2) {
    numbers.refuse("{} takes two numbers: {}", name.shown(),
                   fill_kind_ == Fill::Kind::normal ? "[mean, deviation]" : "[low, high]");
  }
}

Fill TensorPattern::fill_at(const Point& point) const {
  if (file_) return {Fill::Kind::file, {}, file_};
  Fill fill{fill_kind_, {}};
  for (const Number& number : fill_numbers_) {
    const auto* expression = std::get_if<Expression>(&number);
    if (expression == nullptr) {
      fill.numbers.push_back(std::get<double>(number));
      continue;
    }
    const Setting* axis = find_axis(point, expression->node().text);
    const double* real = axis == nullptr ? nullptr : std::get_if<double>(&axis->value);
    fill.numbers.push_back(real != nullptr ? *real : expression->evaluate(point).as_double());
  }
  if (fill.kind == Fill::Kind::values) return fill;
  const double a = fill.numbers[0];
  const double b = fill.numbers[1];
  if (!std::isfinite(b - a)) fill_->refuse("this fill needs finite numbers, not [{}, {}]", a, b);
  if (fill.kind == Fill::Kind::normal) {
    if (b <= 0) fill_->refuse("the deviation must be above 0, not {}", b);
  } else if (a >= b) {
    fill_->refuse("nothing lies in [{}, {}); for a constant, write {{values: [{}]}}", a, b, a);
  }
  if (fill.kind == Fill::Kind::randint && (a != std::trunc(a) || b != std::trunc(b))) {
    fill_->refuse("randint takes whole numbers, not [{}, {}]", a, b);
  }
  return fill;
}

void TensorPattern::require_its_file_fits(const Input& input) const {
  if (!file_) return;
  for (const Shape& shape : input.shapes) {
    if (shape == file_->shape()) continue;
    fill_->refuse("{} holds a tensor of shape [{}], but this input is [{}]; make them agree",
                  file_->path().string(), fmt::join(file_->shape(), ", "), fmt::join(shape, ", "));
  }
  const bool as_bytes = (nibble_pairs | f8e8m0).contains(input.dtype) && file_->dtype() == u8;
  if (!input.shapes.empty() && input.dtype != file_->dtype() && !as_bytes) {
    fill_->refuse("{} holds {}, but this input is {}; convert the file, or change the dtype",
                  file_->path().string(), name_of(file_->dtype()), name_of(input.dtype));
  }
}

std::optional<std::vector<Fraction>> TensorPattern::sizes(const ShapePattern& shape,
                                                          const Point& point) {
  std::vector<Fraction> all;
  all.reserve(limit::rank);
  for (const Dimension& dimension : shape.dimensions) all.push_back(dimension.size.evaluate(point));
  if (shape.node->is_list()) return all;
  if (shape.node->is_null()) return std::nullopt;
  const std::string& axis = shape.node->text;
  const Node& held = *find_axis(point, axis)->node;
  if (held.is_null()) return std::nullopt;
  if (!held.is_list()) {
    held.refuse(
        "the axis '{0}' stands for a whole shape, but holds {1}; write `{0}: [[8, 8]]` in a grid, "
        "or `[[{0}]]` in `inputs` if it is one size",
        axis, held.is_map() ? "a range" : held.shown());
  }
  check_rank(held);
  for (const Node* size : held.children) all.push_back({read_whole(*size, "a size", 0)});
  return all;
}

std::int64_t TensorPattern::tensors(const Point& point) const {
  const std::int64_t count = count_ ? count_->evaluate(point).top : std::ssize(shapes_);
  if (count > limit::list_tensors) {
    node_->refuse("a list of {} tensors is past the limit of {}", count, limit::list_tensors);
  }
  return std::max<std::int64_t>(count, 1);
}

void TensorPattern::add_shapes(const Shape& first, const Point& point, Input& input) const {
  input.shapes.assign(count_ ? static_cast<std::size_t>(tensors(point)) : 1, first);
  for (std::size_t i = 1; i < shapes_.size(); ++i) {
    Shape& shape = input.shapes.emplace_back();
    for (const Dimension& d : shapes_[i].dimensions) shape.push_back(d.size.as_int(point));
  }
  for (std::size_t d = 0; d < shapes_[0].dimensions.size(); ++d) {
    const Dimension& dimension = shapes_[0].dimensions[d];
    if (!dimension.highest) continue;
    const std::int64_t highest = dimension.highest->as_int(point);
    if (highest < first[d]) {
      dimension.highest->node().refuse("the highest size, {}, is below the lowest, {}", highest,
                                       first[d]);
    }
    // The input's position is left out of the seed, so that two lists get matching sizes.
    Random random(mix(dimension.seed, d));
    const std::uint64_t choices = static_cast<std::uint64_t>(highest - first[d]) + 1;
    for (Shape& shape : input.shapes) shape[d] += static_cast<std::int64_t>(random.below(choices));
  }
}

void TensorPattern::set_layout(const Point& point, Input& input) const {
  input.layout = layout_;
  for (const Expression& stride : strides_) input.strides.push_back(stride.as_int(point));
  for (const Shape& shape : input.shapes) {
    if (layout_ == Layout::strided && shape.size() != strides_.size()) {
      node_->find("strides")->refuse("[{}] needs {} strides, not {}", fmt::join(shape, ", "),
                                     shape.size(), strides_.size());
    }
    if (shape.size() < least_rank(layout_)) {
      node_->find("layout")->refuse("this layout needs at least {} dimensions, and [{}] has {}",
                                    least_rank(layout_), fmt::join(shape, ", "), shape.size());
    }
    check_size(*node_, shape, input.strides);
  }
  name_layout(input);
}

Input TensorPattern::resolve(const Point& point, std::string& refusal) const {
  Input input;
  const auto exact = sizes(shapes_[0], point);
  if (!exact) return input;
  input.is_list = is_list_;
  input.dtype = dtype_.value_or(f32);
  input.grad = grad_;
  input.constant = constant_;
  if (fill_ != nullptr) input.fill = fill_at(point);

  const Fraction count = count_ ? count_->evaluate(point) : Fraction{tensors(point)};
  std::optional<Fraction> impossible;
  if (!count.is_whole() || count.top < 1) impossible = count;
  Shape first;
  for (const Fraction& size : *exact) {
    if (!size.is_whole() || size.top < 0) impossible = size;
    first.push_back(size.top);
  }
  if (impossible) {
    refusal = impossible->fault();
    // A lone 0 would be refused outright as a count.
    input.unresolved.push_back(count.top == 0 ? "0-0" : count.text());
    for (const Fraction& size : *exact) input.unresolved.push_back(size.text());
    return input;
  }
  add_shapes(first, point, input);
  set_layout(point, input);
  return input;
}

Tensors read_tensors(const Node& list, std::string_view key) {
  const std::vector<const Node*> items = list.items("a list of tensors, as in [[8, 8]]");
  const auto is_size = [](const Node* item) { return item->is_scalar() && !is_name(item->text); };
  if (std::ranges::any_of(items, is_size) && std::ranges::all_of(items, &Node::is_scalar)) {
    list.refuse("`{}` is a list of tensors, each with its own shape; write `{}`", key,
                as_shapes(items));
  }
  Tensors tensors;
  for (const Node* item : items) {
    if (key == "outputs" && item->is_map())
      item->allow_keys("an output", {"shape", "shapes", "count", "dtype"});
    tensors.patterns.emplace_back(*item, tensors.uses);
  }
  return tensors;
}

}  // namespace opbench::engine::spec
