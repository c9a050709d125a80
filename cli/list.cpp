// `opbench list`: ops, back ends, and the cases and tags of specs.
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/bundled.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/exports.hpp"
#include "engine/report/ops.hpp"
#include "engine/result/json.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

std::vector<std::string> list_formats() { return {"table", "json"}; }

bool wants_json(const Options& options) {
  const std::string name = lower(options.format);
  if (name.empty() || name == "table" || name == "json") return name == "json";
  throw InputError(unknown("format", options.format, list_formats()));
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

void print_json(const char* key, const auto& items, const auto& json_of,
                const std::string& more = "") {
  write_json_list(std::cout << "{\"" << key << "\": ", items,
                  [&](const auto& item) { return dump(json_of(item)); });
  std::cout << more << "}\n";
}

Json op_json(const Op& op, const std::vector<Offer>& offers) {
  Json kernels = Json::array();
  for (const auto& [backend, kernel] : offers) {
    kernels.push_back({{"backend", backend},
                       {"device", name_of(kernel.device)},
                       {"pass", name_of(kernel.pass)},
                       {"dtypes", names_of(kernel.dtypes)}});
  }
  return {{"name", op.name},
          {"family", op.family},
          {"summary", op.summary},
          {"backward", op.has(OPBENCH_OP_BACKWARD)},
          {"kernels", std::move(kernels)}};
}

void list_ops(Catalogue& catalogue, bool as_json) {
  if (!as_json) return print_document(overview_of_ops(catalogue));
  auto offers = offers_by_op(catalogue);
  std::vector<const Op*> ops;
  for (const auto& [name, op] : catalogue.ops()) ops.push_back(&op);
  std::ranges::stable_sort(ops, {}, &Op::family);
  print_json("ops", ops, [&](const Op* op) { return op_json(*op, offers[op->name]); });
}

std::set<std::string> ops_of(const Manifest& manifest) {
  std::set<std::string> ops;
  for (const KernelInfo& kernel : manifest.kernels) ops.insert(kernel.op);
  return ops;
}

std::set<std::string> devices_of(const Manifest& manifest) {
  std::set<std::string> devices;
  for (const KernelInfo& kernel : manifest.kernels) devices.insert(name_of(kernel.device));
  return devices;
}

Json backend_json(const BackendInfo* backend) {
  const Manifest& manifest = backend->manifest;
  Values knobs;
  for (const Parameter& knob : manifest.knobs) knobs[knob.name] = knob.initial;
  return {{"name", backend->name},
          {"available", manifest.unavailable.empty()},
          {"reason", text_or_null(manifest.unavailable)},
          {"version", text_or_null(manifest.version)},
          {"file", text_or_null(backend->file.path)},
          {"plugin", backend->plugin},
          {"devices", devices_of(manifest)},
          {"ops", ops_of(manifest)},
          {"knobs", to_json(knobs)},
          {"details", to_json(manifest.details)}};
}

Row backend_row(const BackendInfo& backend) {
  const Manifest& manifest = backend.manifest;
  std::vector<std::string> knobs;
  knobs.reserve(manifest.knobs.size());
  for (const Parameter& knob : manifest.knobs)
    knobs.push_back(knob.name + "=" + value_text(knob.initial));
  std::string about = knobs.empty() ? "" : "; knobs: " + joined(knobs);
  if (const auto level = manifest.details.find("level"); level != manifest.details.end()) {
    about = "; level " + value_text(level->second) + about;
  }
  return {{backend.name},
          {manifest.version},
          {joined(devices_of(manifest))},
          {backend.file.path.empty() ? "" : std::to_string(ops_of(manifest).size())},
          manifest.unavailable.empty()
              ? Span{"available" + about}
              : Span{"unavailable: " + manifest.unavailable, Tone::warning}};
}

void list_backends(Catalogue& catalogue, bool as_json) {
  std::vector<const BackendInfo*> backends;
  for (const std::string& name : catalogue.backend_names())
    backends.push_back(catalogue.find(name));
  if (as_json) return print_json("backends", backends, backend_json);
  Table table{{{"back end"}, {"version"}, {"devices"}, {"ops", Align::right}, {"status"}}};
  for (const BackendInfo* backend : backends) table.rows.push_back(backend_row(*backend));
  print_document({table});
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
  print_document({table});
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
  if (as_json) return print_json("cases", cases, case_json);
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
  print_document({table});
}

void list_uncovered(const std::vector<Case>& cases, const Ops& ops, bool as_json) {
  std::set<std::string> names;
  for (const auto& [name, op] : ops) names.insert(op.name);
  for (const Case& c : cases) {
    if (c.refusal.empty()) names.erase(c.op->name);
  }
  if (as_json)
    return print_json("uncovered", names, [](const std::string& name) { return Json(name); });
  for (const std::string& name : names) std::cout << printable(name) << '\n';
}

struct ListFlags {
  bool backends = false;
  bool specs = false;
  bool tags = false;
  bool uncovered = false;
};

Exit list(const Options& options, const ListFlags& wanted) {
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

Command list_command(Options& options) {
  const auto wanted = std::make_shared<ListFlags>();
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
                     {"Bind", {plugin_option(options), python_option(options)}},
                     {"Output", {format_option(options, list_formats())}}},
          .run = [&options, wanted] { return list(options, *wanted); }};
}

}  // namespace opbench::cli
