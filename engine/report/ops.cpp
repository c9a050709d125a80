#include "engine/report/ops.hpp"

#include <algorithm>
#include <set>

#include "engine/core/names.hpp"
#include "engine/core/text.hpp"

namespace opbench::engine {
namespace {

using Families = std::map<std::string, std::vector<const Op*>>;

/// "all", or each family in the fewest words: "activation ops except softmax; unary ops; matmul".
std::string served_text(const Families& families, const std::set<std::string>& served, Pass pass) {
  std::vector<std::string> parts;
  bool serves_all = true;
  for (const auto& [family, ops] : families) {
    std::vector<std::string> with;
    std::vector<std::string> without;
    for (const Op* op : ops) {
      if (pass == Pass::backward && !op->has(OPBENCH_OP_BACKWARD)) continue;
      (served.contains(op->name) ? with : without).push_back(op->name);
    }
    serves_all = serves_all && without.empty();
    if (with.size() > without.size() + 1) {
      parts.push_back(family + (without.empty() ? " ops" : " ops except ") + joined(without));
    } else if (!with.empty()) {
      parts.push_back(joined(with));
    }
  }
  return serves_all ? "all" : joined(parts, "; ");
}

/// A back end's passes share a row where they serve the same ops.
Table served_table(const Families& families, Catalogue& catalogue) {
  std::map<std::tuple<std::string, Device, Pass>, std::set<std::string>> served;
  for (const auto& [op, offers] : offers_by_op(catalogue)) {
    for (const auto& [backend, kernel] : offers)
      served[{backend, kernel.device, kernel.pass}].insert(op);
  }
  Table table{{{"back end"}, {"device"}, {"passes"}, {"serves"}}};
  for (const auto& [key, ops] : served) {
    const auto& [backend, device, pass] = key;
    Row row{{backend}, {name_of(device)}, {name_of(pass)}, {served_text(families, ops, pass)}};
    const auto is_as_before = [&](int i) { return table.rows.back()[i].text == row[i].text; };
    if (!table.rows.empty() && std::ranges::all_of(std::array{0, 1, 3}, is_as_before)) {
      table.rows.back()[2].text += ", " + name_of(pass);
    } else if (!row[3].text.empty()) {
      table.rows.push_back(std::move(row));
    }
  }
  return table;
}

std::string dtypes_text(DTypes dtypes) { return joined(names_of(dtypes), " "); }

Table facts_table(const Op& op) {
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

Table attributes_table(const Op& op) {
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

Table offers_table(const std::vector<Offer>& offers) {
  Table table{{{"back end"}, {"device"}, {"pass"}, {"dtypes"}}};
  for (const auto& [backend, kernel] : offers) {
    table.rows.push_back({{backend},
                          {name_of(kernel.device)},
                          {name_of(kernel.pass)},
                          {dtypes_text(kernel.dtypes)}});
  }
  return table;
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

Document overview_of_ops(Catalogue& catalogue) {
  Families families;
  for (const auto& [name, op] : catalogue.ops()) families[op.family].push_back(&op);
  Table names{{{"family"}, {"ops (* has no backward pass)"}}};
  for (const auto& [family, ops] : families) {
    std::string text;
    for (const Op* op : ops) text += op->name + (op->has(OPBENCH_OP_BACKWARD) ? " " : "* ");
    names.rows.push_back({{family}, {text}});
  }
  return {names, served_table(families, catalogue),
          Paragraph{{{"opbench describe OP", Tone::code},
                     {" shows an op's inputs, dtypes and kernels, and "},
                     {"opbench list --backends", Tone::code},
                     {" which back ends can run here."}}}};
}

Document description_of(const Op& op, Catalogue& catalogue) {
  const std::vector<Offer> offers = offers_by_op(catalogue)[op.name];
  Document document{
      Paragraph{{{op.name, Tone::strong}, {op.summary.empty() ? "" : ": " + op.summary}}},
      facts_table(op)};
  add_table(document, attributes_table(op));
  add_table(document, offers_table(offers));
  if (offers.empty())
    add_lines(document, {{{{"No back end has a kernel for it.", Tone::warning}}}});
  return document;
}

}  // namespace opbench::engine
