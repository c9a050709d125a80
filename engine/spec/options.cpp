#include "engine/spec/options.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/spec/limits.hpp"

namespace opbench::engine::spec {
namespace {

/// Not empty, and with no control character, of one byte or of two.
bool is_label(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7f; };
  const auto are_control = [](unsigned char a, unsigned char b) { return a == 0xc2 && b < 0xa0; };
  return !text.empty() && std::ranges::none_of(text, is_control) &&
         std::ranges::adjacent_find(text, are_control) == text.end();
}

KnownBackend find_backend(const Node& node, const SpecContext& context) {
  const std::string& name = node.word("a back end's name");
  if (!is_label(name)) node.expected("a back end's name");
  try {
    return context.find_backend ? context.find_backend(name) : KnownBackend{name};
  } catch (const InputError& error) {
    node.refuse("{}", error.what());
  }
}

const Parameter& find_knob(const Node& key, const std::vector<Parameter>& knobs) {
  std::vector<std::string> names;
  for (const Parameter& knob : knobs) {
    if (knob.name == key.text) return knob;
    names.push_back(knob.name);
  }
  key.refuse("{}", unknown("knob", key.text, names));
}

Range read_domain(const Node& list) {
  if (!list.is_list() || list.children.size() != 2) list.expected("a domain, as in [-100, 100]");
  const auto end = [](const Node& node) {
    const auto number = parse_real(node.word("a number"));
    if (!number || std::isnan(*number)) node.expected("a number");
    return *number;
  };
  const Range domain{end(*list.children[0]), end(*list.children[1])};
  if (domain.low >= domain.high) {
    list.refuse("a domain runs from low to high, not from {} to {}", domain.low, domain.high);
  }
  return domain;
}

}  // namespace

std::vector<int> read_threads(const Node& list, int usable_cpus) {
  return read_distinct(list, "a number of threads, or `all`", [&](const Node& item) {
    if (lower(item.text) == "all") return usable_cpus;
    return static_cast<int>(read_whole(item, "`threads`, unless it is `all`,", 1, limit::threads));
  });
}

std::vector<Cache> read_cache(const Node& list) {
  return read_distinct(list, "hot, cold or weights", [](const Node& item) {
    return static_cast<Cache>(read_choice(item, "cache state", {"hot", "cold", "weights"}));
  });
}

std::vector<std::string> read_tags(const Node& list) {
  return read_distinct(list, "a tag", [](const Node& item) {
    const std::string& tag = item.word("a tag");
    if (!is_label(tag)) item.expected("a tag, on one line");
    if (!item.quoted && tag.find(',') != std::string::npos) {
      item.refuse("this is one tag with a comma in it; for several, write [{}]", tag);
    }
    return tag;
  });
}

Tolerance read_tolerance(const Node& map) {
  constexpr std::string_view wanted = "a tolerance, as in {abs: 1e-3}";
  map.allow_keys(wanted, {"abs", "rel", "ulp", "domain"});
  if (map.children.empty()) map.expected(wanted);
  const auto part = [&](std::string_view key) {
    const Node* value = map.find(key);
    return value == nullptr ? 0 : read_non_negative(*value, "a tolerance");
  };
  Tolerance tolerance{part("abs"), part("rel"), part("ulp")};
  if (const Node* domain = map.find("domain")) tolerance.domain = read_domain(*domain);
  return tolerance;
}

double read_share(const Node& node) {
  const auto share = parse_real(node.word("a share"));
  if (!share || !(*share >= 0 && *share <= 1)) node.expected("a share from 0 to 1, as in 0.25");
  return *share;
}

Traced read_model(const Node& map) {
  map.allow_keys("a model, as in {weight_bytes: 2.7e8}",
                 {"weight_bytes", "operator_share", "operator_ns", "covered"});
  Traced traced;
  if (const Node* n = map.find("operator_share")) traced.operator_share = read_share(*n);
  if (const Node* n = map.find("covered")) traced.covered = read_share(*n);
  if (const Node* n = map.find("operator_ns")) {
    traced.operator_ns = read_non_negative(*n, "`operator_ns`");
  }
  if (const Node* n = map.find("weight_bytes")) {
    traced.weight_bytes = read_non_negative(*n, "`weight_bytes`");
  }
  return traced;
}

std::vector<BackendChoice> read_backends(const Node& list, const SpecContext& context) {
  std::vector<BackendChoice> choices;
  std::set<std::string> labels;
  double count = 0;
  for (const Node* item : list.items("a back end")) {
    if (item->is_map()) item->allow_keys("a back end", {"name", "grid"});
    const auto backend =
        find_backend(item->is_map() ? item->require("name", "mine") : *item, context);
    const Space space(nullptr, item->find("grid"));
    count += space.size();
    if (count > limit::backends) {
      item->refuse("more back ends than the limit of {}, counting each point of a knob grid",
                   limit::backends);
    }
    space.for_each([&](const Point& point) {
      BackendChoice choice{backend.name};
      for (const auto& [knob, setting] : point) {
        choice.knobs[std::string(knob)] =
            backend.knobs == nullptr
                ? setting.value
                : convert(setting, find_knob(*space.find(knob)->key, *backend.knobs));
      }
      if (labels.insert(label_of(choice)).second) choices.push_back(std::move(choice));
    });
  }
  return choices;
}

const Op& read_op(const Node& name, const Ops& ops) {
  const auto found = ops.find(lower(name.word("an op's name")));
  if (found != ops.end()) return found->second;
  if (name.text.find(',') != std::string::npos) {
    name.refuse("this is one name with a comma in it; for several ops, write [{}]", name.text);
  }
  name.refuse("{} (`opbench list` shows the ops; a plugin's own need --plugin)",
              unknown("op", name.text, names_of(ops)));
}

}  // namespace opbench::engine::spec
