// The torch back end: an op is one boxed call through ATen's dispatcher, or a composite of several.
// Its backward pass is autograd's.
#include <ATen/Version.h>
#include <torch/version.h>

#include <opbench/kernel.hpp>

#include "kernels/torch/by_name.hpp"
#include "kernels/torch/by_row.hpp"
#include "kernels/torch/evaluate.hpp"
#include "kernels/torch/survey.hpp"

namespace opbench::torch {
namespace {

template <class Prepare>
void add(Backend& backend, const char* op, DTypes dtypes, Pass pass, const Prepare& prepare) {
  backend.add(op, cpu, dtypes, prepare, pass);
#ifdef OPBENCH_TORCH_CUDA
  backend.add(op, cuda, dtypes, prepare, pass);
#endif
}

void add_row(Backend& backend, const Counterpart& row) {
  if (row.compose != nullptr) {
    add(backend, row.op, row.dtypes, Pass::forward,
        [row](const Problem& problem) { return Composed(row, problem); });
  } else {
    add(backend, row.op, row.dtypes, Pass::forward,
        [row](const Problem& problem) { return forward_by_row(row, problem); });
  }
  if (!row.backward) return;
  add(backend, row.op, DTypes(row.dtypes.bits & floats.bits), Pass::backward,
      [row](const Problem& problem) { return backward_by_row(row, problem); });
}

void describe(Backend& backend) {
  all_op_names();
  backend.version(TORCH_VERSION);
  backend.record("instruction_set", at::get_cpu_capability());
  backend.record("configuration", at::show_config());
  add(backend, "aten::", floats | fp8 | integers | boolean, Pass::forward, &forward_by_name);
  add(backend, "aten::", floats, Pass::backward, &backward_by_name);
  for (const Counterpart& row : all_rows()) add_row(backend, row);
}

}  // namespace
}  // namespace opbench::torch

OPBENCH_BACKEND(torch, backend) { opbench::torch::describe(backend); }

extern "C" const opbench_foreign* opbench_foreign_entry() {
  static constexpr opbench_foreign table{sizeof(opbench_foreign), opbench::torch::all_schemas,
                                         opbench::torch::survey, opbench::torch::evaluate};
  return &table;
}
