#include "engine/registry/op.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <opbench/from_abi.hpp>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/registry/floating_point.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/registry/structure.hpp"

namespace opbench::engine {
namespace {

/// Minutes of work, which no timeout covers.
constexpr double costliest_reference = 0x1p40;

Fill default_fill(DType dtype) {
  if (dtype == f8e8m0) return {Fill::Kind::uniform, {0.25, 4}};
  if (is_floating(dtype)) return {};
  if (nibble_pairs.contains(dtype)) return {Fill::Kind::randint, {0, 256}};
  if (dtype == boolean) return {Fill::Kind::randint, {0, 2}};
  return {Fill::Kind::randint, {dtype == u8 ? 0.0 : -10.0, 11}};
}

std::vector<Operand> flatten(const std::vector<Input>& inputs) {
  std::vector<Operand> operands;
  for (std::size_t argument = 0; argument < inputs.size(); ++argument) {
    const Input& input = inputs[argument];
    std::uint32_t flags = 0;
    if (input.constant) flags |= OPBENCH_TENSOR_CONSTANT;
    if (!input.grad) flags |= OPBENCH_TENSOR_NO_GRAD;
    if (input.is_list) flags |= OPBENCH_TENSOR_IN_LIST;
    if (input.shapes.empty() && !input.is_list) {
      operands.push_back(make_operand({input.dtype, {0}, {1}}, argument, OPBENCH_TENSOR_ABSENT));
    }
    for (const Shape& shape : input.shapes) {
      operands.push_back(make_operand(geometry_of(input, shape), argument, flags));
    }
  }
  return operands;
}

/// What an op's `plan` writes to.
struct Planning {
  Work& work;
  std::vector<bool> has_domain;
  std::vector<std::size_t> structured{};
};

void add_output(opbench_plan* plan, std::int32_t dtype, const std::int64_t* shape,
                const std::int64_t* strides, std::size_t rank) {
  std::vector<Operand>& outputs = static_cast<Planning*>(plan->engine)->work.signature.outputs;
  Geometry geometry{static_cast<DType>(dtype), Shape(shape, shape + rank), {}};
  if (strides != nullptr) geometry.strides.assign(strides, strides + rank);
  outputs.push_back({std::move(geometry), static_cast<std::int32_t>(outputs.size())});
}

void set_fill(opbench_plan* plan, std::size_t input, std::int32_t kind, double a, double b) {
  Planning& planning = *static_cast<Planning*>(plan->engine);
  if (input >= planning.work.fills.size()) return;
  const Fill& fill = planning.work.fills[input] = {static_cast<Fill::Kind>(kind), {a, b}};
  if (!planning.has_domain[input]) planning.work.domains[input] = domain_of(fill);
}

void set_domain(opbench_plan* plan, std::size_t input, const opbench_domain* domain) {
  Planning& planning = *static_cast<Planning*>(plan->engine);
  if (input >= planning.work.domains.size()) return;
  planning.work.domains[input] = *domain;
  planning.has_domain[input] = true;
}

void set_no_grad(opbench_plan* plan, std::size_t input) {
  std::vector<Operand>& inputs = static_cast<Planning*>(plan->engine)->work.signature.inputs;
  if (input < inputs.size()) inputs[input].flags |= OPBENCH_TENSOR_NO_GRAD;
}

void set_structured(opbench_plan* plan, std::size_t input) {
  Planning& planning = *static_cast<Planning*>(plan->engine);
  if (input < planning.has_domain.size()) planning.structured.push_back(input);
}

void add_updated(opbench_plan* plan, std::size_t input) {
  Signature& signature = static_cast<Planning*>(plan->engine)->work.signature;
  if (input >= signature.inputs.size()) return;
  signature.inputs[input].flags |= written_input;
  signature.outputs.push_back(make_operand(signature.inputs[input].geometry, input, written_input));
}

/// Small inputs can broadcast to an output whose size overflows.
void complete_output(Operand& output) {
  Geometry& geometry = output.geometry;
  double elements = 1;
  for (const std::int64_t size : geometry.shape)
    elements *= std::max(1.0, static_cast<double>(size));
  if (elements > 0x1p56) throw Unsupported("an output would have more than 2^56 elements");
  if (geometry.strides.empty()) geometry.strides = strides_for(geometry.shape, Layout::contiguous);
  if (geometry.contiguous()) output.flags |= OPBENCH_TENSOR_CONTIGUOUS;
}

void require_writable(const Operand& input) {
  if (input.has(OPBENCH_TENSOR_CONSTANT)) {
    throw Unsupported("an in-place op cannot change a constant input");
  }
  if (input.geometry.overlaps()) {
    throw Unsupported("an in-place op cannot write to a tensor whose elements overlap");
  }
}

Operand in_place_output(const std::vector<Operand>& inputs) {
  if (inputs.empty()) throw Unsupported("an in-place op needs an input");
  require_writable(inputs[0]);
  return {inputs[0].geometry};
}

/// Has the op's `plan` write to `planning`, and returns its figures.
opbench_plan call_plan(const Op& op, const AbiProblem& problem, Planning& planning) {
  opbench_plan plan{};
  plan.struct_size = sizeof plan;
  plan.engine = &planning;
  plan.add_output = add_output;
  plan.set_fill = set_fill;
  plan.set_no_grad = set_no_grad;
  plan.set_domain = set_domain;
  plan.set_structured = set_structured;
  plan.add_updated = add_updated;
  opbench_message message{};
  const FloatingPointGuard guard(op.from_plugin);
  if (op.raw().plan(op.raw().user, &problem.raw(), &plan, &message) != OPBENCH_OK) {
    throw Unsupported(message.text);
  }
  return plan;
}

/// The same shape with no gaps: in the same layout if that has none, else contiguous.
Geometry densely(Geometry geometry) {
  const auto bytes = static_cast<std::size_t>(geometry.elements()) * size_of(geometry.dtype);
  if (geometry.overlaps() || geometry.span_bytes() != bytes) {
    geometry.strides = strides_for(geometry.shape, Layout::contiguous);
  }
  return geometry;
}

/// Only the spec can know for which values a plugin's op is meant, if the op does not say.
void take_stated_fills(const Case& c, const Planning& planning) {
  Work& work = planning.work;
  work.own_fills = work.fills;
  for (std::size_t i = 0; i < work.fills.size(); ++i) {
    const Operand& input = work.signature.inputs[i];
    const auto& stated = c.inputs[static_cast<std::size_t>(input.argument)].fill;
    if (!stated) {
      if (work.fills[i].kind != Fill::Kind::ramp || !input.geometry.overlaps()) continue;
      throw Unsupported(fmt::format("input {} holds rising numbers, so its elements cannot overlap",
                                    input.argument));
    }
    work.fills[i] = *stated;
    // A spec's lengths or offsets leave the data as the op draws it, and so its bound as tight.
    if (std::ranges::count(planning.structured, i) > 0) continue;
    work.stated_fills = true;
    if (!c.op->from_plugin || planning.has_domain[i]) continue;
    work.own_fills[i] = *stated;
    work.domains[i] = stated->kind == Fill::Kind::values ? std::nullopt : domain_of(*stated);
  }
}

/// Turns the forward pass's tensors into the backward pass's.
void reverse(Work& work) {
  Signature& signature = work.signature;
  std::vector<Operand> gradients;
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    Operand& input = signature.inputs[i];
    if (input.has(OPBENCH_TENSOR_ABSENT) || !floats.contains(input.geometry.dtype)) {
      input.flags |= OPBENCH_TENSOR_NO_GRAD;
    }
    if (input.has(OPBENCH_TENSOR_NO_GRAD)) continue;
    gradients.push_back(make_operand(densely(input.geometry), i));
  }
  if (gradients.empty()) {
    throw Unsupported("the backward pass needs a floating input that takes a gradient");
  }
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
    const Geometry& output = signature.outputs[i].geometry;
    if (!floats.contains(output.dtype)) continue;
    signature.inputs.push_back(
        make_operand(densely(output), i, OPBENCH_TENSOR_GRADIENT | OPBENCH_TENSOR_NO_GRAD));
    work.fills.emplace_back();
    work.own_fills.emplace_back();
    // A gradient is linear in this input, and autograd keeps its f16 products in f16.
    const double reach = output.dtype == f16 ? 0x1p4 : 0x1p16;
    work.domains.emplace_back(opbench_domain{-reach, reach, 1 / reach, 0, 0, 0});
  }
  signature.outputs = std::move(gradients);
  work.flags &= ~std::uint32_t{OPBENCH_OP_IN_PLACE | OPBENCH_OP_IGNORES_INPUT};
}

/// It may start with a library's name, to define an operator that a trace holds.
void require_plain_name(const std::string& name) {
  const std::string library = namespace_of(name);
  const auto is_word = [](std::string_view word) {
    return !word.empty() &&
           word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == word.npos;
  };
  if (library == "aten::") {
    throw InputError(fmt::format("PyTorch defines '{}'; a plugin may only add a kernel", name));
  }
  if (!is_word(name.substr(library.size())) ||
      (!library.empty() && !is_word(library.substr(0, library.size() - 2)))) {
    throw InputError(fmt::format("op name '{}' may hold only letters, digits and '_'", name));
  }
}

Oracle oracle_of(const opbench_op& op) {
  if (op.cdf != nullptr) return Oracle::distribution;
  if (op.reference != nullptr) return Oracle::reference;
  return op.validate != nullptr ? Oracle::validity : Oracle::none;
}

/// All that can be said before the function has run. The one output only names the device.
void plan_function(const Case& c, Work& work) {
  std::vector<Operand>& inputs = work.signature.inputs;
  work.signature.outputs = {make_operand({c.dtype, {0}, {1}}, 0, OPBENCH_TENSOR_ABSENT)};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    // A wide integer may be an index or a count, which hard values must not put out of range.
    if ((i32 | i64).contains(inputs[i].geometry.dtype)) work.domains[i].reset();
    if (inputs[i].has(OPBENCH_TENSOR_CONSTANT)) work.weights.push_back(i);
  }
  take_stated_fills(c, {work, std::vector<bool>(inputs.size())});
  if (is_foreign(c.op)) work.signature.op = namespace_of(c.name);
}

}  // namespace

double Work::weight_bytes() const {
  double held = 0;
  for (const std::size_t input : weights) held += bytes_of({signature.inputs[input]});
  return bytes > 0 ? std::min(held, bytes) : held;
}

void take_results(Work& work, std::vector<Operand> results) {
  Signature& signature = work.signature;
  for (std::size_t i = 0; i < results.size(); ++i) {
    Operand& result = results[i];
    const auto input = static_cast<std::size_t>(result.argument);
    if (signature.pass == Pass::backward) {
      result = make_operand(result.geometry, i);
    } else if (result.argument < 0) {
      result.geometry.strides = strides_for(result.geometry.shape, Layout::contiguous);
      result = make_operand(result.geometry, i);
    } else if (input < signature.inputs.size() && signature.inputs[input].has(written_input) &&
               result.geometry.shape == signature.inputs[input].geometry.shape) {
      result = make_operand(signature.inputs[input].geometry, input, written_input);
    } else {
      throw Unsupported("it resizes an input, or writes one that its library does not declare");
    }
    const auto is_alike = [&](const Operand& other) {
      return other.geometry.shape == result.geometry.shape;
    };
    if (!std::ranges::all_of(signature.inputs, is_alike)) {
      work.flags &= ~std::uint32_t{OPBENCH_OP_ELEMENTWISE};
    }
  }
  signature.outputs = std::move(results);
  if (signature.pass == Pass::backward) {
    reverse(work);
    work.flops = 0;
  } else if (!work.has(OPBENCH_OP_ELEMENTWISE) && !signature.inputs.empty() &&
             floats.contains(signature.inputs[0].geometry.dtype)) {
    work.spike = 0.5;  // It may be a reduction, and most domains hold this.
  }
  // A library's op may read a small part of its inputs.
  if (!is_foreign(work.op)) work.bytes = bytes_of(signature.inputs) + bytes_of(signature.outputs);
}

double bytes_of(const std::vector<Operand>& operands) {
  double bytes = 0;
  for (const Operand& operand : operands) bytes += static_cast<double>(operand.geometry.bytes());
  return bytes;
}

std::optional<opbench_domain> domain_of(const Fill& fill) {
  constexpr double deviations = 5;
  if (fill.kind > Fill::Kind::values) return {};
  const double a = fill.numbers.front();
  const double b = fill.numbers.back();
  opbench_domain domain{a, std::nextafter(b, a), 0, 0, 0, 0};
  if (fill.kind == Fill::Kind::randint) domain.flags = OPBENCH_DOMAIN_WHOLE;
  if (fill.kind == Fill::Kind::normal) {
    std::tie(domain.low, domain.high) = std::pair(a - (deviations * b), a + (deviations * b));
  } else if (fill.kind == Fill::Kind::values) {
    std::tie(domain.low, domain.high) = std::pair(HUGE_VAL, -HUGE_VAL);
    for (const double number : fill.numbers) {
      if (!std::isfinite(number)) continue;
      domain.low = std::min(domain.low, number);
      domain.high = std::max(domain.high, number);
    }
  }
  return domain;
}

bool Work::holds(std::size_t input) const {
  const Operand& operand = signature.inputs[input];
  return operand.has(OPBENCH_TENSOR_CONSTANT) ||
         (signature.pass == Pass::backward && !operand.has(OPBENCH_TENSOR_GRADIENT));
}

std::vector<std::string> names_of(const Ops& ops) {
  std::vector<std::string> names;
  names.reserve(ops.size());
  for (const auto& [name, op] : ops) names.push_back(name);
  return names;
}

Op::Op(const opbench_op& raw) : raw_(read_sized(raw)) {
  name = lower(read_text(raw_.name));
  family = read_text(raw_.family);
  summary = read_text(raw_.summary);
  default_inputs = read_text(raw_.default_inputs);
  default_axes = read_text(raw_.default_axes);
  drawn_args = read_text(raw_.drawn_args);
  bound_summary = read_text(raw_.bound_summary);
  dtypes = DTypes(raw_.dtypes);
  attributes = from_abi({raw_.attributes, raw_.attribute_count});
  flags = raw_.flags;
  require_plain_name(name);
  if (raw_.plan == nullptr || oracle_of(raw_) == Oracle::none) {
    throw InputError(
        fmt::format("op '{}' needs a `plan`, and one of `reference`, `validate` and `cdf`", name));
  }
}

Op::Op(OpInfo info, ModuleFile file)
    : OpInfo(std::move(info)),
      bound_summary("derived for each element, from the function in f64"),
      from_plugin(true),
      definer(std::move(file)) {
  if (definer.is_python()) require_plain_name(name);
}

Work Op::plan(const Case& c) const {
  if (!dtypes.contains(c.dtype)) {
    throw Unsupported(fmt::format("{} takes {}, not {}", name, fmt::join(names_of(dtypes), ", "),
                                  name_of(c.dtype)));
  }
  if (c.pass == Pass::backward && !has(OPBENCH_OP_BACKWARD)) {
    throw Unsupported(name + " has no backward pass");
  }
  Work work;
  work.op = this;
  work.tolerance = c.tolerance;
  if (c.traced && c.traced->weight_bytes > 0) work.model_bytes = c.traced->weight_bytes;
  // What the compile pass prepares, and checks, is the forward pass.
  const Pass pass = c.pass == Pass::compile ? Pass::forward : c.pass;
  work.signature = {name, c.dtype, c.device, pass, c.threads, flatten(c.inputs), {}, c.args};
  if (c.name != name) work.signature.name = c.name;
  work.flags = flags;
  work.oracle = oracle_of(raw_);
  const std::vector<Operand>& inputs = work.signature.inputs;
  for (const Operand& input : inputs) work.fills.push_back(default_fill(input.geometry.dtype));
  work.domains.assign(inputs.size(),
                      opbench_domain{-HUGE_VAL, HUGE_VAL, 0, OPBENCH_DOMAIN_NON_FINITE, 0, 0});
  if (is_function()) {
    plan_function(c, work);
    return work;
  }
  Planning planning{work, std::vector<bool>(inputs.size())};
  AbiProblem problem(work.signature);
  if (has(OPBENCH_OP_IN_PLACE)) work.signature.outputs.push_back(in_place_output(inputs));

  opbench_plan plan = call_plan(*this, problem, planning);
  if (work.signature.outputs.empty()) throw Unsupported(name + "'s plan gave no output to check");

  for (Operand& output : work.signature.outputs) complete_output(output);
  take_stated_fills(c, planning);
  if (const auto stated = take_structure(c, planning.structured, work, problem); !stated.empty()) {
    Work unused = work;
    Planning again{unused, planning.has_domain};
    plan = call_plan(*this, problem, again);
  }
  for (std::size_t i = work.has(OPBENCH_OP_IN_PLACE) ? 1 : 0; i < inputs.size(); ++i) {
    if (inputs[i].has(written_input)) {
      require_writable(inputs[i]);
      continue;
    }
    const bool named = i < 64 && ((plan.weights >> i) & 1) != 0;
    if (named || inputs[i].has(OPBENCH_TENSOR_CONSTANT)) work.weights.push_back(i);
  }
  if (c.pass == Pass::backward) reverse(work);
  const double read = work.has(OPBENCH_OP_IGNORES_INPUT) ? 0 : bytes_of(inputs);
  work.bytes = plan.bytes > 0 ? plan.bytes : read + bytes_of(work.signature.outputs);
  work.flops = plan.flops;
  work.bound = plan.bound;
  work.sum_terms = plan.sum_terms;
  work.lowest = plan.lowest;
  work.highest = plan.highest;
  work.whole_numbers = plan.whole_numbers != 0;
  work.summed_input = plan.summed_input;
  work.sum_bound = plan.sum_bound;
  work.least_reference = plan.least_reference;
  if (work.least_reference > costliest_reference) {
    throw Unsupported(
        fmt::format("its reference needs {:.2g} operations, and the limit is {:.2g}; "
                    "make the case smaller",
                    work.least_reference, costliest_reference));
  }
  if (pass == Pass::forward) work.spike = plan.spike;
  // A spec's own fill, of zeros say, may leave nothing to chance.
  work.draws = plan.draws != 0 && !work.stated_fills;
  return work;
}

}  // namespace opbench::engine
