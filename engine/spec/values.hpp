// Numbers, words and other values, as people type them.
#pragma once

#include <optional>

#include "engine/core/case.hpp"
#include "engine/spec/node.hpp"

namespace opbench::engine::spec {

/// Always decimal, and exact: `010`, `1_000`, `1.5e3`. Nothing for a fraction or an overflow.
std::optional<std::int64_t> parse_whole(std::string_view text);
/// Also `inf`, `.inf` and `nan`.
std::optional<double> parse_real(std::string_view text);
/// Letters, digits and `_`, with no digit first.
bool is_name(std::string_view text);
/// The parts between separators, without the blanks around them.
std::vector<std::string> split(std::string_view text, char separator);

// `what` names the value in a refusal: "a size".
std::int64_t read_whole(const Node& node, std::string_view what, std::int64_t lowest,
                        std::int64_t highest = INT64_MAX);
double read_non_negative(const Node& node, std::string_view what);
bool read_flag(const Node& node);
/// The index of the node's word among the choices, whatever its letter case.
std::size_t read_choice(const Node& node, std::string_view what,
                        const std::vector<std::string>& choices);
DType read_dtype(const Node& node);
Device read_device(const Node& node);
Pass read_pass(const Node& node);

/// Refuses a list of numbers that is too long for every case to hold a copy.
void check_length(const Node& list);

/// A value of whichever kind it looks like. A whole number is an integer, however it is written.
Value read_value(const Node& node);

/// An axis's value, with the node to blame for it: its own, or that of its range.
struct Setting {
  Value value;
  const Node* node = nullptr;
};

/// The setting as the kind that an attribute or a knob declares.
Value convert(const Setting& setting, const Parameter& parameter);

/// The axes' values for one case. The first binding of a name stands.
using Point = std::vector<std::pair<std::string_view, Setting>>;
const Setting* find_axis(const Point& point, std::string_view name);

/// The words of an option that takes comma lists and may be repeated.
std::vector<std::string> split_all(const std::vector<std::string>& lists);

}  // namespace opbench::engine::spec
