#include "engine/registry/problem.hpp"

namespace opbench::engine {

Operand make_operand(Geometry geometry, std::size_t argument, std::uint32_t flags) {
  if (geometry.contiguous()) flags |= OPBENCH_TENSOR_CONTIGUOUS;
  return {std::move(geometry), static_cast<std::int32_t>(argument), flags};
}

AbiProblem::AbiProblem(Signature signature, Values knobs, std::uint64_t seed)
    : signature_(std::move(signature)), knobs_(std::move(knobs)) {
  for (auto* operands : {&signature_.inputs, &signature_.outputs}) {
    for (const auto& [geometry, argument, flags] : *operands) {
      tensors_.push_back(to_abi(geometry, signature_.device, argument, flags));
    }
  }
  for (const Values* values : {&signature_.attributes, &knobs_}) {
    for (const auto& [name, value] : *values) values_.push_back(to_abi(name, value));
  }
  raw_ = {.struct_size = sizeof raw_,
          .op = signature_.op.c_str(),
          .dtype = static_cast<std::int32_t>(signature_.dtype),
          .device = static_cast<std::int32_t>(signature_.device),
          .pass = static_cast<std::int32_t>(signature_.pass),
          .threads = signature_.threads,
          .seed = seed,
          .inputs = tensors_.data(),
          .input_count = signature_.inputs.size(),
          .outputs = tensors_.data() + signature_.inputs.size(),
          .output_count = signature_.outputs.size(),
          .attributes = values_.data(),
          .attribute_count = signature_.attributes.size(),
          .knobs = values_.data() + signature_.attributes.size(),
          .knob_count = knobs_.size(),
          .name = (signature_.name.empty() ? signature_.op : signature_.name).c_str(),
          .end_phase = nullptr,
          .engine = nullptr,
          .arbitrary_values = 0};
}

}  // namespace opbench::engine
