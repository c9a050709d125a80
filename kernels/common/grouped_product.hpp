// One output of grouped_mm, in either pass, as a matrix product for each expert.
#pragma once

#include "kernels/common/tensors.hpp"

namespace opbench {

struct GroupedProduct {
  enum Input : std::size_t { activations, weights, offsets, upstream };

  /// Strides are in elements. Only the weights and their gradient move with the expert.
  struct Operand {
    std::size_t tensor;  ///< Among the inputs, or for the result among the outputs.
    std::int64_t expert_stride;
    std::int64_t row_stride;
    std::int64_t column_stride;

    Operand transposed() const { return {tensor, expert_stride, column_stride, row_stride}; }
  };

  /// One expert's product, and where each operand starts.
  struct Part {
    std::int64_t rows;
    std::int64_t depth;
    std::int64_t left;
    std::int64_t right;
    std::int64_t result;
  };

  GroupedProduct(const Problem& problem, std::size_t output)
      : left(operand(problem.input(activations), activations)),
        right(operand(problem.input(weights), weights)),
        result(operand(problem.output(output), output)),
        experts(problem.input(offsets).elements()),
        rows(from_end(problem.output(output), 2)),
        columns(from_end(problem.output(output), 1)),
        depth(from_end(problem.input(activations), 1)) {
    if (problem.pass() != Pass::backward) return;
    const Operand dy = operand(problem.upstream(), upstream);
    cuts_depth = problem.output(output).argument() == weights;
    left = cuts_depth ? left.transposed() : dy;
    right = cuts_depth ? dy : right.transposed();
    depth = from_end(problem.upstream(), cuts_depth ? 2 : 1);
  }

  /// For the expert whose group is [begin, end).
  constexpr Part part(std::int64_t expert, std::int64_t begin, std::int64_t end) const {
    if (cuts_depth) {
      return {rows, end - begin, begin * left.column_stride, begin * right.row_stride,
              expert * result.expert_stride};
    }
    return {end - begin, depth, begin * left.row_stride, expert * right.expert_stride,
            begin * result.row_stride};
  }

  Operand left;
  Operand right;
  Operand result;
  std::int64_t experts;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  bool cuts_depth = false;  ///< The groups divide the depth, and otherwise the rows.

 private:
  static Operand operand(const Tensor& tensor, std::size_t index) {
    const auto strides = tensor.strides().last(2);
    return {index, broadcast_stride(tensor, 3), strides[0], strides[1]};
  }
};

/// The groups' cumulative ends.
struct GroupEnds {
  static GroupEnds of(const Tensor& offsets) {
    return {offsets.data<const std::int32_t>(), offsets.strides()[0]};
  }

  constexpr std::int64_t begin_of(std::int64_t expert) const {
    return expert == 0 ? 0 : end_of(expert - 1);
  }
  constexpr std::int64_t end_of(std::int64_t expert) const { return data[expert * stride]; }

  const std::int32_t* data;
  std::int64_t stride;
};

}  // namespace opbench
