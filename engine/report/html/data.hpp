// The values that the page is told. Its scripts put text only in text nodes.
#pragma once

#include <iosfwd>
#include <nlohmann/json.hpp>

#include "engine/result/json.hpp"

namespace opbench::engine::page {

/// Six digits are more than the page shows. What is not finite is written as null.
Json figure(double x);
Json figure(std::optional<double> x);
Json text(std::string_view raw);
Json pair_of(Json a, Json b);
Json ends_of(const std::optional<Interval>& interval);

template <class Items, class Convert>
Json list_of(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

/// Most keys are empty in most results, and leaving them out halves the file.
void put(Json& object, const char* key, Json value);

/// Each of these flags, with its meaning.
Json meanings_json(const std::set<std::string>& flags);

/// Such that it can stand in a script element.
void write_data(std::ostream& out, const Json& json);

}  // namespace opbench::engine::page
