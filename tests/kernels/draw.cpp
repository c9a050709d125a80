#include "tests/kernels/draw.hpp"

#include <fnmatch.h>

#include "engine/check/family.hpp"
#include "engine/core/names.hpp"
#include "engine/spec/values.hpp"
#include "tests/kernels/catalogue.hpp"

namespace opbench::test {

using namespace engine;

bool is_pointwise(const Op& op) {
  return op.has(OPBENCH_OP_ELEMENTWISE) &&
         (op.family == "unary" || op.family == "binary" || op.family == "activation");
}

std::vector<const Op*> chosen_ops() {
  const char* globs = std::getenv("OPBENCH_OPS");
  const bool compiled = std::getenv("OPBENCH_COMPILED_OPS") != nullptr;
  std::vector<const Op*> chosen;
  for (const auto& [name, op] : ops()) {
    if (compiled && name != "fused" && !is_pointwise(op)) continue;
    for (const std::string& glob : spec::split(globs == nullptr ? "*" : globs, ',')) {
      if (fnmatch(glob.c_str(), name.c_str(), 0) != 0) continue;
      chosen.push_back(&op);
      break;
    }
  }
  return chosen;
}

std::vector<Pass> passes_of(const Op& op) {
  if (op.has(OPBENCH_OP_BACKWARD)) return {Pass::forward, Pass::backward};
  return {Pass::forward};
}

std::vector<Case> draw_cases(const Op& op, const Drawing& drawing) {
  const auto& [pass, dtype, count, least_work, most_work, plain] = drawing;
  const Family family(cases_of(fmt::format("ops: {}, dtypes: {}, passes: {}", op.name,
                                           name_of(dtype), name_of(pass)))
                          .at(0),
                      ops());
  Family::Search search{
      Random(mix(fixed_hash(family.base().id), static_cast<std::uint64_t>(most_work)))};
  std::vector<Case> cases;
  while (cases.size() < count) {
    auto drawn = family.draw({least_work, most_work, plain}, search);
    if (!drawn) break;
    cases.push_back(std::move(drawn->made));
  }
  return cases;
}

}  // namespace opbench::test
