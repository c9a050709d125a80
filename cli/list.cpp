// `opbench list`: ops, back ends, and the cases and tags of specs.
#include "cli/list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/bundled.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/result/json.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

bool wants_json(const Options& options) {
  const std::vector<std::string> choices{"table", "json"};
  const std::string name = lower(options.format);
  if (!name.empty() && std::ranges::find(choices, name) == choices.end()) {
    throw InputError(fmt::format("list has no format '{}'; the choices are {}", options.format,
                                 fmt::join(choices, ", ")));
  }
  return name == "json";
}

bool names_cases(const Options& options) {
  const Selection& chosen = options.selection;
  const auto lists = {&chosen.ops,      &chosen.tags,  &chosen.dtypes,   &chosen.devices,
                      &chosen.passes,   &chosen.cases, &chosen.excludes, &options.set,
                      &options.threads, &options.cache};
  return std::ranges::any_of(lists, [](const auto* list) { return !list->empty(); }) ||
         !options.paths.empty() || !chosen.shard.empty() || !options.inputs.empty() ||
         options.graph;
}

void print(Table table) { write_text(std::cout, {std::move(table)}, screen_of(STDOUT_FILENO)); }

/// One item a line, each made only when it is written: there may be a million.
void print_json(const char* key, const auto& items, const auto& json_of,
                const std::string& more = "") {
  std::cout << "{\"" << key << "\": [";
  const char* separator = "\n";
  for (const auto& item : items)
    std::cout << std::exchange(separator, ",\n") << dump(json_of(item));
  std::cout << "\n]" << more << "}\n";
}

/// "eigen, torch (cpu): f32 f64", naming once the dtypes that several back ends share.
std::string offers_text(const std::vector<Offer>& offers) {
  std::map<std::string, std::vector<std::string>> backends_by_offer;
  for (const auto& [backend, kernel] : offers) {
    const std::string pass =
        kernel.pass == Pass::forward ? "" : fmt::format(" {}", name_of(kernel.pass));
    backends_by_offer[fmt::format("({}{}): {}", name_of(kernel.device), pass,
                                  fmt::join(names_of(kernel.dtypes), " "))]
        .push_back(backend);
  }
  std::vector<std::string> parts;
  parts.reserve(backends_by_offer.size());
  for (const auto& [offer, backends] : backends_by_offer) {
    parts.push_back(fmt::format("{} {}", fmt::join(backends, ", "), offer));
  }
  std::ranges::sort(parts);
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, "; "));
}

void list_ops(Catalogue& catalogue, bool as_json) {
  auto offers = offers_by_op(catalogue);
  std::vector<const Op*> ops;
  for (const auto& [name, op] : catalogue.ops()) ops.push_back(&op);
  std::ranges::stable_sort(ops, {}, &Op::family);
  if (as_json) {
    print_json("ops", ops, [&](const Op* op) {
      Json kernels = Json::array();
      for (const auto& [backend, kernel] : offers[op->name]) {
        kernels.push_back({{"backend", backend},
                           {"device", name_of(kernel.device)},
                           {"pass", name_of(kernel.pass)},
                           {"dtypes", names_of(kernel.dtypes)}});
      }
      return Json{{"name", op->name},
                  {"family", op->family},
                  {"summary", op->summary},
                  {"backward", op->has(OPBENCH_OP_BACKWARD)},
                  {"kernels", std::move(kernels)}};
    });
    return;
  }
  Table table{{{"op"}, {"family"}, {"backward"}, {"kernels"}}};
  for (const Op* op : ops) {
    table.rows.push_back({{op->name},
                          {op->family},
                          {op->has(OPBENCH_OP_BACKWARD) ? "yes" : "no"},
                          {offers_text(offers[op->name])}});
  }
  print(std::move(table));
}

struct Coverage {
  std::set<std::string> ops;
  std::set<std::string> devices;
};

Coverage coverage_of(const Manifest& manifest) {
  Coverage coverage;
  for (const KernelInfo& kernel : manifest.kernels) {
    coverage.ops.insert(kernel.op);
    coverage.devices.insert(name_of(kernel.device));
  }
  return coverage;
}

Json backend_json(const BackendInfo* backend) {
  const Manifest& manifest = backend->manifest;
  const Coverage coverage = coverage_of(manifest);
  Values knobs;
  for (const Parameter& knob : manifest.knobs) knobs[knob.name] = knob.initial;
  return {{"name", backend->name},
          {"available", manifest.unavailable.empty()},
          {"reason", text_or_null(manifest.unavailable)},
          {"version", text_or_null(manifest.version)},
          {"file", text_or_null(backend->file)},
          {"plugin", backend->plugin},
          {"devices", coverage.devices},
          {"ops", coverage.ops},
          {"knobs", to_json(knobs)},
          {"details", to_json(manifest.details)}};
}

Row backend_row(const BackendInfo& backend) {
  const Manifest& manifest = backend.manifest;
  const Coverage coverage = coverage_of(manifest);
  std::vector<std::string> knobs;
  knobs.reserve(manifest.knobs.size());
  for (const Parameter& knob : manifest.knobs)
    knobs.push_back(knob.name + "=" + value_text(knob.initial));
  std::string about = knobs.empty() ? "" : fmt::format("; knobs: {}", fmt::join(knobs, ", "));
  if (const auto level = manifest.details.find("level"); level != manifest.details.end()) {
    about = "; level " + value_text(level->second) + about;
  }
  return {{backend.name},
          {manifest.version},
          {fmt::format("{}", fmt::join(coverage.devices, ", "))},
          {backend.file.empty() ? "" : std::to_string(coverage.ops.size())},
          manifest.unavailable.empty()
              ? Span{"available" + about}
              : Span{"unavailable: " + manifest.unavailable, Tone::warning}};
}

void list_backends(Catalogue& catalogue, bool as_json) {
  std::vector<const BackendInfo*> backends;
  for (const std::string& name : catalogue.backend_names())
    backends.push_back(catalogue.find(name));
  if (as_json) {
    print_json("backends", backends, backend_json);
    return;
  }
  Table table{{{"back end"}, {"version"}, {"devices"}, {"ops", Align::right}, {"status"}}};
  for (const BackendInfo* backend : backends) table.rows.push_back(backend_row(*backend));
  print(std::move(table));
}

void list_specs(bool as_json) {
  const std::vector<BundledSpec> specs = bundled_specs();
  if (as_json) {
    print_json("specs", specs, [](const BundledSpec& spec) {
      return Json{{"name", spec.name}, {"file", spec.file.string()}, {"summary", spec.summary}};
    });
    return;
  }
  Table table{{{"spec"}, {"holds"}}};
  for (const BundledSpec& spec : specs) table.rows.push_back({{spec.name}, {spec.summary}});
  print(std::move(table));
}

Json case_json(const Case& c) {
  Json json = object_with_room(16);
  json["id"] = c.id;
  json["op"] = c.name;
  json["dtype"] = name_of(c.dtype);
  json["device"] = name_of(c.device);
  json["pass"] = name_of(c.pass);
  json["threads"] = c.threads;
  json["cache"] = name_of(c.cache);
  json["params"] = to_json(c.params);
  json["tags"] = c.tags;
  json["calls"] = c.calls ? Json(*c.calls) : Json();
  json["source"] = c.source;
  json["refusal"] = text_or_null(c.refusal);
  return json;
}

void list_cases(const std::vector<Case>& cases, bool as_json) {
  if (as_json) {
    print_json("cases", cases, case_json);
    return;
  }
  for (const Case& c : cases) std::cout << printable(c.id) << '\n';
}

void list_tags(const std::vector<Case>& cases, bool as_json) {
  std::map<std::string, std::size_t> counts;
  std::size_t untagged = 0;
  for (const Case& c : cases) {
    for (const std::string& tag : c.tags) ++counts[tag];
    if (c.tags.empty()) ++untagged;
  }
  if (as_json) {
    const auto json_of = [](const auto& tag) {
      return Json{{"name", tag.first}, {"cases", tag.second}};
    };
    print_json("tags", counts, json_of, fmt::format(", \"untagged\": {}", untagged));
    return;
  }
  Table table{{{"tag"}, {"cases", Align::right}}};
  for (const auto& [tag, count] : counts) table.rows.push_back({{tag}, {std::to_string(count)}});
  table.rows.push_back({{"(untagged)", Tone::faint}, {std::to_string(untagged)}});
  print(std::move(table));
}

void list_uncovered(const std::vector<Case>& cases, const Ops& ops, bool as_json) {
  std::set<std::string> names;
  for (const auto& [name, op] : ops) names.insert(op.name);
  for (const Case& c : cases) {
    if (c.refusal.empty()) names.erase(c.op->name);
  }
  if (as_json) {
    print_json("uncovered", names, [](const std::string& name) { return Json(name); });
    return;
  }
  for (const std::string& name : names) std::cout << printable(name) << '\n';
}

struct Wanted {
  bool backends = false;
  bool specs = false;
  bool tags = false;
  bool uncovered = false;
};

Exit list(const Options& options, const Wanted& wanted) {
  const bool as_json = wants_json(options);
  const std::array lists{wanted.backends, wanted.specs, wanted.tags, wanted.uncovered};
  if (std::ranges::count(lists, true) > 1) {
    throw InputError(
        "--backends, --specs, --tags and --uncovered each make a list; give one of them");
  }
  if ((wanted.backends || wanted.specs) && names_cases(options)) {
    throw InputError(
        fmt::format("{} takes no spec and no selection", wanted.specs ? "--specs" : "--backends"));
  }
  Catalogue catalogue = open_catalogue(options);
  if (wanted.backends) {
    list_backends(catalogue, as_json);
  } else if (wanted.specs) {
    list_specs(as_json);
  } else if (wanted.tags) {
    list_tags(selected_cases(options, catalogue), as_json);
  } else if (wanted.uncovered) {
    list_uncovered(selected_cases(options, catalogue), catalogue.ops(), as_json);
  } else if (names_cases(options)) {
    list_cases(selected_cases(options, catalogue), as_json);
  } else {
    list_ops(catalogue, as_json);
  }
  return all_well;
}

}  // namespace

std::map<std::string, std::vector<Offer>> offers_by_op(Catalogue& catalogue) {
  std::map<std::string, std::vector<Offer>> offers;
  for (const std::string& name : catalogue.backend_names()) {
    for (const KernelInfo& kernel : catalogue.find(name)->manifest.kernels) {
      std::vector<Offer>& known = offers[kernel.op];
      const auto same = std::ranges::find_if(known, [&](const Offer& offer) {
        return offer.backend == name && offer.kernel.device == kernel.device &&
               offer.kernel.pass == kernel.pass;
      });
      if (same == known.end()) {
        known.push_back({.backend = name, .kernel = kernel});
      } else {
        same->kernel.dtypes = same->kernel.dtypes | kernel.dtypes;
      }
    }
  }
  return offers;
}

Command list_command(Options& options) {
  const auto wanted = std::make_shared<Wanted>();
  return {.name = "list",
          .summary = "List the ops, or the cases of specs",
          .examples = {"opbench list", "opbench list --specs", "opbench list conv --tag short",
                       "opbench list --backends"},
          .groups = {spec_arguments(options),
                     {"List",
                      {flag_option("--backends", wanted->backends, "List the back ends"),
                       flag_option("--specs", wanted->specs, "List the bundled specs"),
                       flag_option("--tags", wanted->tags, "List the specs' tags"),
                       flag_option("--uncovered", wanted->uncovered,
                                   "List the ops that the specs never run")}},
                     selection_options(options),
                     override_options(options),
                     {"Bind", {plugin_option(options)}},
                     {"Output", {option("--format", "NAME", options.format, "table or json")}}},
          .run = [&options, wanted] { return list(options, *wanted); }};
}

}  // namespace opbench::cli
