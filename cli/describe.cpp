// `opbench describe`: one op's inputs, attributes, error bound and kernels.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>

#include "cli/list.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/run/sweep_plan.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

const Op& op_named(const std::string& name, const Ops& ops) {
  if (const auto found = ops.find(lower(name)); found != ops.end()) return found->second;
  throw InputError(unknown("op", name, names_of(ops)));
}

std::string dtypes_text(DTypes dtypes) {
  return fmt::format("{}", fmt::join(names_of(dtypes), " "));
}

Table facts(const Op& op) {
  Table table{{{""}, {""}}};
  const auto add = [&](const char* name, const std::string& text) {
    if (!text.empty()) table.rows.push_back({{name, Tone::strong}, {text}});
  };
  add("family", op.family);
  add("inputs", op.default_inputs);
  add("default axes", op.default_axes);
  add("attributes", op.attributes.empty() ? "none" : "");
  add("dtypes", dtypes_text(op.dtypes));
  add("passes", op.has(OPBENCH_OP_BACKWARD) ? "forward, backward" : "forward");
  add("error bound", op.bound_summary);
  return table;
}

Table attributes(const Op& op) {
  constexpr std::array kinds{"",       "true or false", "whole number",
                             "number", "whole numbers", "text"};
  Table table{{{"attribute"}, {"takes"}, {"default"}, {"meaning"}}};
  for (const Parameter& attribute : op.attributes) {
    table.rows.push_back({{attribute.name},
                          {kinds.at(static_cast<std::size_t>(attribute.kind))},
                          {value_text(attribute.initial)},
                          {attribute.summary}});
  }
  return table;
}

Table kernels(const std::vector<Offer>& offers) {
  Table table{{{"back end"}, {"device"}, {"pass"}, {"dtypes"}}};
  for (const auto& [backend, kernel] : offers) {
    table.rows.push_back({{backend},
                          {name_of(kernel.device)},
                          {name_of(kernel.pass)},
                          {dtypes_text(kernel.dtypes)}});
  }
  return table;
}

Document foreign_schemas(const std::string& name, const Options& options, Catalogue& catalogue) {
  const BackendInfo* backend = server_of(lower(name), catalogue);
  if (backend == nullptr) {
    throw InputError(
        fmt::format("no back end runs {} ops; see `opbench list --backends`", namespace_of(name)));
  }
  if (!backend->manifest.unavailable.empty()) {
    throw InputError(fmt::format("{} needs the back end {}: {}", name, backend->name,
                                 backend->manifest.unavailable));
  }
  const WorkerConfig config(module_folder(), options.settings.timeout);
  const Schemas schemas(Worker(config, backend->file).schemas());
  const std::vector<std::string> found = schemas.matching(name);
  if (found.empty()) throw InputError(schemas.why_unknown(name));
  return {
      Paragraph{
          {{name, Tone::strong},
           {fmt::format(": {} runs it by name, and its results are unchecked.", backend->name)}}},
      Verbatim{found},
      Paragraph{{{"The tensors are its inputs, in order. Give the other arguments by name, or by "
                  "their position from 0, as in "},
                 {"--set arg1=0", Tone::code},
                 {"."}}}};
}

Exit describe(const Options& options, const std::string& name) {
  Catalogue catalogue = open_catalogue(options);
  if (!namespace_of(name).empty()) {
    write_text(std::cout, foreign_schemas(name, options, catalogue), screen_of(STDOUT_FILENO));
    return all_well;
  }
  const Op& op = op_named(name, catalogue.ops());
  const std::vector<Offer> offers = offers_by_op(catalogue)[op.name];

  Document document;
  document.emplace_back(
      Paragraph{{{op.name, Tone::strong}, {op.summary.empty() ? "" : ": " + op.summary}}});
  document.emplace_back(facts(op));
  if (!op.attributes.empty()) document.emplace_back(attributes(op));
  if (offers.empty()) {
    document.emplace_back(Paragraph{{{"No back end has a kernel for it.", Tone::warning}}});
  } else {
    document.emplace_back(kernels(offers));
  }
  write_text(std::cout, document, screen_of(STDOUT_FILENO));
  return all_well;
}

}  // namespace

Command describe_command(Options& options) {
  const auto op = std::make_shared<std::string>();
  return {.name = "describe",
          .summary = "Show an op's inputs, attributes, bound and kernels",
          .examples = {"opbench describe conv2d", "opbench describe aten::cumprod"},
          .groups = {{"Arguments", {required(option("op", "OP", *op, "The op's name"))}},
                     {"Bind", {plugin_option(options)}}},
          .run = [&options, op] { return describe(options, *op); }};
}

}  // namespace opbench::cli
