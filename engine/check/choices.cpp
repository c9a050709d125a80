#include "engine/check/choices.hpp"

#include "engine/registry/op.hpp"
#include "engine/spec/id.hpp"
#include "engine/spec/values.hpp"

namespace opbench::engine {
namespace {

/// A built-in op refuses what it cannot take. A plugin's may never have thought of it, so its
/// numbers stay of the kind that its default is.
std::vector<Value> values_of_kind(const Parameter& attribute, bool from_plugin) {
  using Whole = std::int64_t;
  if (attribute.dimension && attribute.kind == Kind::integer_list) {
    return {Shape{0}, Shape{1}, Shape{-1}, Shape{0, 1}, Shape{0, -1}};
  }
  if (attribute.dimension) return {Whole{0}, Whole{1}, Whole{-1}};
  if (attribute.kind == Kind::flag) return {true, false};
  if (from_plugin) {
    const auto* real = std::get_if<double>(&attribute.initial);
    return real == nullptr ? std::vector<Value>() : std::vector<Value>{*real / 2, *real * 0.75};
  }
  switch (attribute.kind) {
    case Kind::integer: return {Whole{-7}, Whole{0}, Whole{1}, Whole{2}, Whole{3}};
    case Kind::real: return {-0.7, 0.3, 1.0, 2.6};
    case Kind::integer_list:
      return {Shape{1}, Shape{2}, Shape{3}, Shape{1, 2}, Shape{2, 1}, Shape{2, 1, 2}};
    default: return {};
  }
}

}  // namespace

std::int64_t draw_size(Random& random, std::int64_t usual, double scale, bool plain) {
  constexpr std::array<std::int64_t, 6> long_sizes{511, 513, 1021, 1024, 1025, 4099};
  if (!plain && random.below(40) == 0) return 0;
  // An axis that is usually short, such as a filter's side, stays short.
  if (usual <= 7) return 1 + static_cast<std::int64_t>(random.below(usual + 1));
  const std::uint64_t kind = random.below(12);
  if (kind == 0) return usual - 1 + static_cast<std::int64_t>(random.below(3));
  const std::int64_t size = kind == 1 ? long_sizes[random.below(long_sizes.size())]
                                      : telling_sizes[random.below(telling_sizes.size())];
  if (random.below(2) == 0) return size;
  return std::max<std::int64_t>(1, static_cast<std::int64_t>(static_cast<double>(size) * scale));
}

std::map<std::string, std::vector<Value>> choices_for(const Case& c) {
  const Values stated = spec::changed_args(c);
  const spec::Document listed =
      spec::parse_yaml(c.op->drawn_args, "the drawn_args of " + c.op->name, false);
  std::map<std::string, std::vector<Value>> choices;
  for (const Parameter& attribute : c.op->attributes) {
    if (stated.contains(attribute.name) || c.params.contains(attribute.name)) continue;
    std::vector<Value> values;
    if (const spec::Node* list =
            listed.root()->is_map() ? listed.root()->find(attribute.name) : nullptr) {
      for (const spec::Node* item : list->items("the values to try")) {
        values.push_back(spec::convert({spec::read_value(*item), item}, attribute));
      }
    } else {
      values = values_of_kind(attribute, c.op->from_plugin);
    }
    if (!values.empty()) choices[attribute.name] = std::move(values);
  }
  return choices;
}

}  // namespace opbench::engine
