// A case as modules see it: flat lists of tensors, and the ABI structs that describe them.
#pragma once

#include <opbench/abi.h>

#include "engine/core/case.hpp"
#include "engine/core/geometry.hpp"

namespace opbench::engine {

struct Operand {
  Geometry geometry;
  std::int32_t argument = 0;
  std::uint32_t flags = 0;  ///< OPBENCH_TENSOR_ flags

  bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
};

struct Signature {
  std::string op;
  DType dtype = f32;
  Device device = cpu;
  Pass pass = Pass::forward;
  int threads = 1;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  Values attributes;
  std::string name{};  ///< The entry's, if it differs from the op's.
};

Operand make_operand(Geometry geometry, std::size_t argument, std::uint32_t flags = 0);

inline bool have_same_shapes(const std::vector<Operand>& a, const std::vector<Operand>& b) {
  const auto shape = [](const Operand& operand) { return operand.geometry.shape; };
  return std::ranges::equal(a, b, {}, shape, shape);
}

/// Owns an `opbench_problem` and everything that it points to.
class AbiProblem {
 public:
  explicit AbiProblem(Signature signature, Values knobs = {}, std::uint64_t seed = 0);
  AbiProblem(const AbiProblem&) = delete;
  AbiProblem& operator=(const AbiProblem&) = delete;

  const opbench_problem& raw() const { return raw_; }
  opbench_problem& raw() { return raw_; }
  /// The inputs, then the outputs. Their data is null until the caller sets it.
  std::vector<opbench_tensor>& tensors() { return tensors_; }
  const std::vector<opbench_tensor>& tensors() const { return tensors_; }

 private:
  Signature signature_;
  Values knobs_;
  std::vector<opbench_tensor> tensors_;
  std::vector<opbench_value> values_;
  opbench_problem raw_{};
};

}  // namespace opbench::engine
