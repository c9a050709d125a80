// Chooses the overload that a case calls: from its row, or by trying all of an `aten::NAME`'s.
#pragma once

#include "kernels/torch/binding.hpp"

namespace opbench::torch {

inline constexpr std::string_view tf32_attribute = "allow_tf32";

/// Listed once, as the module loads: the list would otherwise count as each kernel's scratch
/// memory.
inline const std::vector<c10::OperatorName>& all_op_names() {
  static const std::vector names = c10::Dispatcher::singleton().getAllOpNames();
  return names;
}

/// Whether `other` takes the arguments of `ordinary`, and then its outputs.
inline bool is_out_form(const c10::OperatorHandle& other, const c10::OperatorHandle& ordinary) {
  const auto& longer = other.schema().arguments();
  const auto& shorter = ordinary.schema().arguments();
  const auto same = [](const c10::Argument& a, const c10::Argument& b) {
    return a.name() == b.name() && *a.type() == *b.type();
  };
  return has_out(other) &&
         std::equal(longer.begin(), std::ranges::find_if(longer, &c10::Argument::is_out),
                    shorter.begin(), shorter.end(), same);
}

/// Takes "name" or "name.overload".
inline c10::OperatorHandle find_overload(const std::string& overload) {
  const std::size_t dot = overload.find('.');
  const std::string name = "aten::" + overload.substr(0, dot);
  const auto ordinary = c10::Dispatcher::singleton().findSchema(
      {name, dot == std::string::npos ? "" : overload.substr(dot + 1)});
  if (!ordinary) throw Unsupported("this PyTorch has no aten::" + overload);
  return *ordinary;
}

/// The `out=` form where it is native, and writes that many outputs. A generated one is the
/// ordinary call plus a copy.
inline c10::OperatorHandle fairest_overload(const Counterpart& row, std::size_t outputs) {
  auto& dispatcher = c10::Dispatcher::singleton();
  c10::OperatorHandle ordinary = find_overload(row.overload);
  if (!row.out) return ordinary;
  for (const c10::OperatorName& candidate : all_op_names()) {
    if (candidate.name != ordinary.operator_name().name) continue;
    const auto other = dispatcher.findSchema(candidate);
    if (other && is_out_form(*other, ordinary) && !other->hasTag(at::Tag::generated) &&
        other->schema().returns().size() == outputs) {
      return *other;
    }
  }
  return ordinary;
}

/// For one of opbench's own ops. An attribute with no value is left to the schema's default.
inline Binding row_binding(const c10::OperatorHandle& handle, const Problem& problem) {
  std::vector<opbench_value> attributes;
  for (const opbench_value& value : attributes_of(problem)) {
    // PyTorch has a global setting for TF32, and no argument.
    if (value.kind == OPBENCH_VALUE_NONE || value.name == tf32_attribute) continue;
    attributes.push_back(as_in_python(value, problem.dtype()));
  }
  if (handle.schema().argumentIndexWithName("dtype")) {  // A cast's dtype is that of its output.
    opbench_value& dtype = attributes.emplace_back();
    dtype.name = "dtype";
    dtype.kind = OPBENCH_VALUE_INTEGER;
    dtype.integer = static_cast<std::uint8_t>(scalar_type(problem.output(0).dtype()));
  }
  try {
    return {handle, problem, attributes, Binding::Out::outputs};
  } catch (const Misfit& misfit) {
    throw Unsupported(c10::str(handle.schema(), ' ', misfit.what()));
  }
}

/// For `aten::NAME`. Throws with each schema, and why it does not take the case.
inline Binding best_binding(const Problem& problem) {
  const std::string name = problem.raw().name;
  const std::string base = name.substr(0, name.find('.'));
  auto& dispatcher = c10::Dispatcher::singleton();
  std::optional<Binding> best;
  std::vector<std::string> misfits;
  for (const c10::OperatorName& candidate : all_op_names()) {
    if (!same_word(candidate.name, base)) continue;
    const std::string overload =
        candidate.overload_name.empty() ? "default" : candidate.overload_name;
    const auto handle = dispatcher.findSchema(candidate);
    if (!handle || (name != base && !same_word(name, base + '.' + overload))) continue;
    try {
      Binding binding(*handle, problem, attributes_of(problem), Binding::Out::inputs);
      if (!best || binding.rank() < best->rank()) best = std::move(binding);
    } catch (const Misfit& misfit) {
      const std::string schema = c10::toString(handle->schema());
      misfits.push_back(schema.substr(0, schema.rfind(" -> ")) + ' ' + misfit.what());
    }
  }
  if (best) return *std::move(best);
  std::ranges::sort(misfits);
  std::string reason = "no schema takes these arguments";
  for (const std::string& misfit : misfits) reason += "; " + misfit;
  throw std::runtime_error(reason);
}

}  // namespace opbench::torch
