#include "engine/report/plot/axes.hpp"

#include <charconv>
#include <cmath>
#include <numeric>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"

namespace opbench::engine::plot {
namespace {

using Label = std::optional<std::string>;
using LabelOf = std::function<Label(const Entry&)>;

std::optional<double> number_in(const std::string& label) {
  double number = 0;
  const char* end = label.data() + label.size();
  const auto [rest, error] = std::from_chars(label.data(), end, number);
  return error == std::errc() && rest == end && std::isfinite(number) ? std::optional(number)
                                                                      : std::nullopt;
}

void order_by_number(Axis& axis) {
  for (Axis::Level& level : axis.levels) {
    const std::optional<double> number = number_in(level.label);
    if (!number) return;
    level.number = *number;
  }
  axis.is_numeric = true;
  std::vector<int> order(axis.levels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int level) { return axis.levels[level].number; });
  std::vector<Axis::Level> sorted;
  std::vector<int> moved_to(order.size());
  for (const int level : order) {
    moved_to[level] = static_cast<int>(sorted.size());
    sorted.push_back(std::move(axis.levels[level]));
  }
  axis.levels = std::move(sorted);
  for (int& level : axis.level_of) level = level == Axis::absent ? level : moved_to[level];
}

std::map<std::string, std::string> knobs_of(const std::string& backend) {
  std::map<std::string, std::string> knobs;
  const std::size_t colon = backend.find(':');
  if (colon == std::string::npos) return knobs;
  for (const std::string& knob : split_at(backend.substr(colon + 1), ',')) {
    const std::size_t equals = knob.find('=');
    knobs[knob.substr(0, equals)] = equals == std::string::npos ? "" : knob.substr(equals + 1);
  }
  return knobs;
}

Label unless_zero(double amount) {
  return amount > 0 && std::isfinite(amount) ? Label(fmt::format("{}", amount)) : std::nullopt;
}

class AxisList {
 public:
  explicit AxisList(std::span<const Entry> entries) : entries_(entries) {}

  /// A level's phrase is its label, unless `phrase_of` says otherwise.
  void add_words(Axis axis, const LabelOf& label_of, const std::string& usual = "",
                 const std::function<std::string(const std::string&)>& phrase_of = {}) {
    std::map<std::string, int> places;
    for (const Entry& entry : entries_) {
      const Label label = label_of(entry);
      axis.level_of.push_back(label ? places.try_emplace(*label, places.size()).first->second
                                    : Axis::absent);
      if (places.size() == axis.levels.size()) continue;
      axis.levels.push_back({.label = *label,
                             .phrase = phrase_of ? phrase_of(*label) : *label,
                             .is_usual = *label == usual});
    }
    axes_.push_back(std::move(axis));
  }

  /// It is numeric if every label is a number.
  void add_numbers(Axis axis, const LabelOf& label_of, const std::string& usual,
                   const std::function<std::string(const std::string&)>& phrase_of) {
    add_words(std::move(axis), label_of, usual, phrase_of);
    order_by_number(axes_.back());
  }

  void add_named(const std::string& key, Axis::Kind kind, const LabelOf& label_of) {
    add_numbers({.name = key, .title = key, .kind = kind, .key = key}, label_of, "",
                [&](const std::string& label) { return key + " = " + label; });
  }

  std::vector<Axis> finish() {
    std::set<std::string> taken{"inputs"};
    for (const Axis& axis : axes_) {
      if (axis.key.empty()) taken.insert(axis.name);
    }
    for (const Axis::Kind kind : {Axis::Kind::param, Axis::Kind::contender}) {
      for (Axis& axis : axes_) {
        if (axis.key.empty() || axis.kind != kind) continue;
        while (!taken.insert(axis.name).second) {
          axis.name.insert(0, kind == Axis::Kind::param ? "params." : "knobs.");
        }
      }
    }
    std::erase_if(axes_, [](const Axis& axis) { return axis.levels.empty(); });
    return std::move(axes_);
  }

 private:
  std::span<const Entry> entries_;
  std::vector<Axis> axes_;
};

void add_contenders(AxisList& list, std::span<const Entry> entries) {
  constexpr Axis::Kind kind = Axis::Kind::contender;
  list.add_words({"backend", "Back end", kind},
                 [](const Entry& e) { return without_knobs(e.result->backend); });
  std::set<std::string> keys;
  for (const Entry& entry : entries) {
    for (const auto& knob : knobs_of(entry.result->backend)) keys.insert(knob.first);
  }
  for (const std::string& key : keys) {
    list.add_named(key, kind, [&](const Entry& e) {
      const auto knobs = knobs_of(e.result->backend);
      return knobs.contains(key) ? Label(knobs.at(key)) : std::nullopt;
    });
  }
}

void add_params(AxisList& list, std::span<const Entry> entries) {
  std::set<std::string> keys;
  for (const Entry& entry : entries) {
    for (const auto& param : entry.result->params) keys.insert(param.first);
  }
  for (const std::string& key : keys) {
    list.add_named(key, Axis::Kind::param, [&](const Entry& e) {
      const auto found = e.result->params.find(key);
      return found == e.result->params.end() ? std::nullopt : Label(value_text(found->second));
    });
  }
}

void add_settings(AxisList& list) {
  constexpr Axis::Kind kind = Axis::Kind::setting;
  list.add_words({"dtype", "Dtype", kind}, [](const Entry& e) { return name_of(e.result->dtype); });
  list.add_words({"device", "Device", kind},
                 [](const Entry& e) { return name_of(e.result->device); });
  list.add_words(
      {"pass", "Pass", kind}, [](const Entry& e) { return name_of(e.result->pass); }, "forward");
  list.add_numbers(
      {"threads", "Threads", kind}, [](const Entry& e) { return std::to_string(e.id.threads); },
      "1", [](const std::string& n) { return n + (n == "1" ? " thread" : " threads"); });
  list.add_words(
      {"cache", "Cache", kind}, [](const Entry& e) { return name_of(e.id.cache); }, "hot",
      [](const std::string& cache) { return cache + " cache"; });
  list.add_words(
      {"graph", "Launch", kind}, [](const Entry& e) { return e.id.graph ? "graph" : "no graph"; },
      "no graph");
}

}  // namespace

std::vector<Axis> axes_of(std::span<const Entry> entries) {
  using enum Axis::Kind;
  AxisList list(entries);
  list.add_words({"op", "Op", op}, [](const Entry& e) { return e.id.name; });
  add_contenders(list, entries);
  add_params(list, entries);
  add_settings(list);
  list.add_words({"machine", "Machine", contender}, [](const Entry& e) { return e.machine; });
  list.add_words({"sweep", "Sweep", contender},
                 [](const Entry& e) { return e.sweep.empty() ? std::nullopt : Label(e.sweep); });
  list.add_numbers({"bytes", "Bytes moved in a call", size},
                   [](const Entry& e) { return unless_zero(e.result->bytes); }, "", {});
  list.add_numbers({"flops", "Operations in a call", size},
                   [](const Entry& e) { return unless_zero(e.result->flops); }, "", {});
  list.add_words({"case", "Case", id}, [](const Entry& e) { return e.result->id; });
  return list.finish();
}

bool wants_log(const Axis& axis) {
  if (!axis.is_numeric || axis.levels.size() < 3) return false;
  const double low = axis.levels.front().number;
  const double high = axis.levels.back().number;
  if (low <= 0 || high < 8 * low) return false;
  double off_steps = 0;
  double off_powers = 0;
  for (std::size_t i = 0; i < axis.levels.size(); ++i) {
    const double even = static_cast<double>(i) / static_cast<double>(axis.levels.size() - 1);
    off_steps += std::abs(((axis.levels[i].number - low) / (high - low)) - even);
    off_powers += std::abs((std::log(axis.levels[i].number / low) / std::log(high / low)) - even);
  }
  return off_powers < off_steps;
}

}  // namespace opbench::engine::plot
