// Seeded cases for any op, drawn as `opbench check` draws them.
#pragma once

#include "engine/registry/op.hpp"

namespace opbench::test {

/// The ops that match a glob in the environment's comma list OPBENCH_OPS; by default, all.
/// With OPBENCH_COMPILED_OPS set, only `fused` and the ops that it must be able to compile.
std::vector<const engine::Op*> chosen_ops();

/// Whether it is of the unary, binary or activation family, and works element by element.
bool is_pointwise(const engine::Op& op);

std::vector<Pass> passes_of(const engine::Op& op);

/// The last three are as in `engine::Draw`.
struct Drawing {
  Pass pass = Pass::forward;
  DType dtype = f32;
  std::size_t count = 1;
  double least_work = 0;
  double most_work = 2e4;
  bool plain = false;
};

/// Near the op's default inputs. There may be too few.
std::vector<engine::Case> draw_cases(const engine::Op& op, const Drawing& drawing);

}  // namespace opbench::test
