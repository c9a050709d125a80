#include "engine/registry/problem.hpp"

namespace opbench::engine {
namespace {

DLDataType dlpack_type(DType dtype) {
  constexpr std::uint8_t bool_code = 6;  // kDLBool, which DLPack names only from 0.8.
  std::uint8_t code = kDLInt;
  if (floats.contains(dtype)) code = dtype == bf16 ? kDLBfloat : kDLFloat;
  if (dtype == u8) code = kDLUInt;
  if (dtype == boolean) code = bool_code;
  return {code, static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

opbench_tensor describe(Operand& operand, Device device) {
  Geometry& geometry = operand.geometry;
  return {.dl = {.data = nullptr,
                 .device = {device == cpu ? kDLCPU : kDLCUDA, 0},
                 .ndim = static_cast<int>(geometry.shape.size()),
                 .dtype = dlpack_type(geometry.dtype),
                 .shape = geometry.shape.data(),
                 .strides = geometry.strides.data(),
                 .byte_offset = 0},
          .elements = geometry.elements(),
          .dtype = static_cast<std::int32_t>(geometry.dtype),
          .argument = operand.argument,
          .flags = operand.flags};
}

}  // namespace

Operand make_operand(Geometry geometry, std::size_t argument, std::uint32_t flags) {
  if (geometry.contiguous()) flags |= OPBENCH_TENSOR_CONTIGUOUS;
  return {std::move(geometry), static_cast<std::int32_t>(argument), flags};
}

AbiProblem::AbiProblem(Signature signature, Values knobs, std::uint64_t seed)
    : signature_(std::move(signature)), knobs_(std::move(knobs)) {
  for (auto* operands : {&signature_.inputs, &signature_.outputs}) {
    for (Operand& operand : *operands) tensors_.push_back(describe(operand, signature_.device));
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
