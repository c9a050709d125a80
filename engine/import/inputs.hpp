// A call's tensors as the inputs of a case.
#pragma once

#include <set>

#include "engine/import/trace.hpp"

namespace opbench::engine::traces {

/// Sentences about what a case states, but the trace did not.
using Assumptions = std::set<std::string>;

/// A call of one of our ops, as worked out from calls that are spelt otherwise.
struct Reading {
  std::string op;
  std::vector<Input> inputs;
  Values args{};
  Assumptions assumptions{};
};

Input input_of(const Geometry& tensor);

/// A tensor or a list, with its layout by name if it has one.
Input input_of(const Argument& argument, Assumptions& assumptions);

/// The same memory, with two dimensions exchanged.
inline Geometry exchanged(Geometry tensor, std::size_t a, std::size_t b) {
  std::swap(tensor.shape[a], tensor.shape[b]);
  std::swap(tensor.strides[a], tensor.strides[b]);
  return tensor;
}

inline Geometry dense(DType dtype, const Shape& shape) {
  return {dtype, shape, strides_for(shape, Layout::contiguous)};
}

/// The dtype that the work is done in: masks, indices and single numbers yield to other tensors.
DType dtype_of_work(const std::vector<Input>& inputs);

/// The call's arguments, with what the trace leaves out of its lists taken from nearby events.
Arguments completed_arguments(const Trace& trace, Index event, Assumptions& assumptions);

}  // namespace opbench::engine::traces
