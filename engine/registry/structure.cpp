#include "engine/registry/structure.hpp"

#include <fmt/format.h>

#include "engine/data/fill.hpp"
#include "engine/registry/floating_point.hpp"

namespace opbench::engine {
namespace {

Fill generated(const Op& op, const Signature& signature, std::size_t input, bool awkward) {
  const auto generator = [&op, signature, input, awkward](std::uint64_t seed) {
    AbiProblem problem(signature, {}, seed);
    problem.raw().arbitrary_values = awkward ? 1 : 0;
    std::vector<double> values(signature.inputs[input].geometry.elements());
    opbench_message message{};
    const FloatingPointGuard guard(op.from_plugin);
    if (op.raw().generate(op.raw().user, &problem.raw(), input, values.data(), &message) !=
        OPBENCH_OK) {
      throw std::runtime_error(
          fmt::format("{} could not generate input {}: {}", op.name, input, message.text));
    }
    return values;
  };
  return {.kind = Fill::Kind::structured,
          .numbers = {},
          .generator = std::make_shared<const Fill::Generator>(generator)};
}

}  // namespace

std::vector<std::vector<std::byte>> take_structure(const Case& c,
                                                   std::span<const std::size_t> inputs, Work& work,
                                                   AbiProblem& problem) {
  std::vector<std::vector<std::byte>> stated;
  for (const std::size_t i : inputs) {
    const Operand& input = work.signature.inputs[i];
    const Geometry& geometry = input.geometry;
    if (c.op->raw().generate == nullptr) {
      throw Unsupported(c.op->name + " has a structured input, so it needs a `generate`");
    }
    if (geometry.overlaps()) {
      throw Unsupported(fmt::format(
          "input {}'s elements depend on each other, so they cannot overlap", input.argument));
    }
    work.domains[i].reset();
    if (geometry.elements() == 0) continue;
    work.own_fills[i] = generated(*c.op, work.signature, i, true);
    Fill& fill = work.fills[i];
    if (!c.inputs[static_cast<std::size_t>(input.argument)].fill) {
      fill = generated(*c.op, work.signature, i, false);
      continue;
    }
    if (fill.kind < Fill::Kind::values) {
      fill = {Fill::Kind::values, sample_of(fill, geometry.dtype, geometry.elements(), i)};
    }
    std::vector<std::byte>& elements = stated.emplace_back(geometry.span_bytes());
    fill_tensor(elements.data(), geometry, fill, 0);
    problem.tensors()[i].dl.data = elements.data();
  }
  return stated;
}

}  // namespace opbench::engine
