#include "engine/report/html/data.hpp"

#include <charconv>
#include <cmath>
#include <ostream>

#include "engine/core/text.hpp"
#include "engine/report/sections.hpp"

namespace opbench::engine::page {

Json figure(double x) {
  const std::string digits = fmt::format("{:.6g}", x);
  std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), x);
  return std::fabs(x) < 0x1p53 && x == std::floor(x) ? Json(static_cast<std::int64_t>(x)) : Json(x);
}

Json figure(std::optional<double> x) { return x ? figure(*x) : Json(); }

Json text(std::string_view raw) { return printable(raw); }

Json pair_of(Json a, Json b) { return Json::array({std::move(a), std::move(b)}); }

Json ends_of(const std::optional<Interval>& interval) {
  return interval ? pair_of(figure(interval->low), figure(interval->high)) : Json();
}

void put(Json& object, const char* key, Json value) {
  const bool is_empty = value.is_string() ? value.get_ref<std::string&>().empty() : value.empty();
  if (!is_empty) object[key] = std::move(value);
}

Json meanings_json(const std::set<std::string>& flags) {
  return list_of(
      flags, [](const std::string& word) { return pair_of(text(word), text(meaning_of(word))); });
}

/// Inside a script element, `</script` and `<!--` are still markup.
void write_data(std::ostream& out, const Json& json) {
  const std::string dumped = dump(json);
  std::string_view rest = dumped;
  for (std::size_t at = rest.find('<'); at != std::string_view::npos; at = rest.find('<')) {
    out << rest.substr(0, at) << "\\u003c";
    rest.remove_prefix(at + 1);
  }
  out << rest;
}

}  // namespace opbench::engine::page
