// Serves the namespace `lib::`. Each op overwrites all its inputs but the first, and only
// `lib::spoil_` admits it.
#include <opbench/foreign.h>

#include <cmath>
#include <cstdlib>
#include <opbench/kernel.hpp>

namespace {

constexpr float low = 2;
constexpr float high = 3;

void spoil(const opbench::Call& call) {
  if (call.input_count() == 1) throw opbench::Unsupported("nothing to spoil");
  for (std::size_t i = 0; i < call.input_count(); ++i) {
    for (float& x : call.input_tensor(i).span<float>()) {
      if (!(x >= low && x < high)) throw std::runtime_error("an input was not fresh");
      if (i > 0) x = INFINITY;
    }
  }
}

opbench_status survey(const opbench_problem* problem, opbench_survey* found) {
  const std::string_view name = problem->name;
  if (name == "lib::crash") std::abort();
  if (name != "lib::spoil_" && name != "lib::sneak") return OPBENCH_FAILED;
  for (std::size_t i = 0; i < problem->input_count; ++i) {
    found->inputs[i] = {name == "lib::spoil_" && i > 0 ? 1 : 0, low, high};
  }
  found->data_dependent = problem->attribute_count > 0 ? 1 : 0;
  return OPBENCH_OK;
}

const char* schemas() { return "lib::spoil_(...)\nlib::sneak(...)\nlib::crash()\n"; }

}  // namespace

OPBENCH_BACKEND(library, backend) { backend.add("lib::", opbench::cpu, opbench::f32, spoil); }

extern "C" const opbench_foreign* opbench_foreign_entry() {
  static constexpr opbench_foreign table{sizeof(opbench_foreign), schemas, survey, nullptr};
  return &table;
}
