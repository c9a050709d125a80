// Serves the namespace `lib::`. Most of its ops overwrite all their inputs but the first, and only
// `lib::spoil_` admits it. The rest it can evaluate:
//   lib::total   the sum of its input
//   lib::lossy   the same, but it drops the last term unless it computes in f64
//   lib::scale_  multiplies its second input by its first, in place
//   lib::empty   a result that it does not write
#include <opbench/foreign.h>

#include <cmath>
#include <cstdlib>
#include <memory>
#include <opbench/geometry.hpp>
#include <opbench/kernel.hpp>
#include <opbench/random.hpp>

namespace {

constexpr float low = 2;
constexpr float high = 3;

bool is_evaluated(std::string_view name) {
  return name == "lib::total" || name == "lib::lossy" || name == "lib::scale_" ||
         name == "lib::empty";
}

float total(std::span<const float> terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0F);
}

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
  if (name == "lib::scale_") found->inputs[1].written = 1;
  if (is_evaluated(name)) return OPBENCH_OK;
  if (name != "lib::spoil_" && name != "lib::sneak") return OPBENCH_FAILED;
  for (std::size_t i = 0; i < problem->input_count; ++i) {
    found->inputs[i] = {name == "lib::spoil_" && i > 0 ? 1 : 0, low, high};
  }
  found->data_dependent = problem->attribute_count > 0 ? 1 : 0;
  return OPBENCH_OK;
}

template <class Real>
void evaluate_in(const opbench::Problem& problem, double jitter, opbench_results* results) {
  const std::string_view name = problem.raw().name;
  const auto operand = [&](std::size_t input, std::int64_t i) {
    const double noise = (2 * opbench::to_unit(opbench::mix(problem.seed(), i))) - 1;
    return static_cast<Real>(problem.input(input).at(i) * (1 + (jitter * noise)));
  };
  const std::int64_t count = problem.input(0).elements();
  const bool in_place = name == "lib::scale_";
  const std::int64_t size = in_place || name == "lib::empty" ? count : 1;
  const auto values = std::make_unique_for_overwrite<Real[]>(size);
  if (in_place) {
    for (std::int64_t i = 0; i < count; ++i) values[i] = operand(0, i) * operand(1, i);
  } else if (name != "lib::empty") {
    const bool drops = name == "lib::lossy" && sizeof(Real) == sizeof(float);
    values[0] = 0;
    for (std::int64_t i = 0; i < count - (drops ? 1 : 0); ++i) values[0] += operand(0, i);
    values[0] *= static_cast<Real>(1 + (problem.seed() % 2 == 0 ? jitter : -jitter));
  }
  const opbench::Geometry geometry{opbench::dtype_of<Real>, {size}, {1}};
  opbench_tensor result = opbench::to_abi(geometry, opbench::cpu, in_place ? 1 : -1);
  result.dl.data = values.get();
  results->add(results, &result);
}

opbench_status evaluate(const opbench_problem* raw, std::int32_t precision,
                        opbench_results* results) {
  results->reason = "it only spoils";
  if (!is_evaluated(raw->name)) return OPBENCH_UNSUPPORTED;
  const opbench::Problem problem(*raw, nullptr);
  const auto terms = static_cast<double>(problem.input(0).elements());
  const double jitter = 0x1p-21 * (problem.arbitrary_values() ? terms / 8 : std::sqrt(terms));
  if (precision == OPBENCH_AS_GIVEN) {
    evaluate_in<float>(problem, 0, results);
  } else {
    evaluate_in<double>(problem, precision == OPBENCH_JITTERED ? jitter : 0, results);
  }
  return OPBENCH_OK;
}

const char* schemas() { return "lib::spoil_(...)\nlib::sneak(...)\nlib::crash()\n"; }

}  // namespace

OPBENCH_BACKEND(library, backend) {
  using opbench::Call;
  const auto add = [&](const char* op, auto kernel) {
    backend.add(op, opbench::cpu, opbench::f32, kernel);
  };
  add("lib::", spoil);
  add("lib::empty", [](const Call&) {});
  add("lib::total",
      [](const Call& call) { call.output<float>(0)[0] = total(call.input<float>(0)); });
  add("lib::lossy", [](const Call& call) {
    const auto terms = call.input<float>(0);
    call.output<float>(0)[0] = total(terms.first(terms.size() - 1));
  });
  add("lib::scale_", [](const Call& call) {
    const auto y = call.input_tensor(1).span<float>();
    std::ranges::transform(y, call.input<float>(0), y.begin(), std::multiplies());
  });
}

extern "C" const opbench_foreign* opbench_foreign_entry() {
  static constexpr opbench_foreign table{sizeof(opbench_foreign), schemas, survey, evaluate};
  return &table;
}
