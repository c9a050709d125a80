#include "engine/worker/survey.hpp"

#include <dlfcn.h>
#include <opbench/foreign.h>

#include <opbench/from_abi.hpp>

#include "engine/registry/foreign.hpp"
#include "engine/verify/caller.hpp"

namespace opbench::engine {
namespace {

opbench_foreign table_of(const std::filesystem::path& file) {
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_NOLOAD);
  const auto entry =
      reinterpret_cast<decltype(&opbench_foreign_entry)>(dlsym(library, "opbench_foreign_entry"));
  const opbench_foreign* raw = entry == nullptr ? nullptr : entry();
  const opbench_foreign table = raw == nullptr ? opbench_foreign{} : read_sized(*raw);
  if (table.schemas == nullptr || table.survey == nullptr) {
    throw Fault(Status::failed,
                "a module that serves a namespace needs the table in <opbench/foreign.h>");
  }
  return table;
}

}  // namespace

std::string schemas_of(const std::filesystem::path& module_file) {
  return read_text(table_of(module_file).schemas());
}

Survey survey_of(const std::filesystem::path& module_file, const Signature& signature) {
  const AbiProblem problem(signature);
  std::vector<opbench_input_use> uses(signature.inputs.size());
  opbench_survey raw{};
  raw.struct_size = sizeof raw;
  raw.inputs = uses.data();
  const opbench_status status = table_of(module_file).survey(&problem.raw(), &raw);
  if (status == OPBENCH_UNSUPPORTED) throw Fault(Status::skipped, read_text(raw.reason));
  if (status != OPBENCH_OK) {
    const std::string reason = read_text(raw.reason);
    const Schemas schemas(schemas_of(module_file));
    throw Fault(Status::failed, schemas.matching(signature.name).empty()
                                    ? schemas.why_unknown(signature.name)
                                    : reason);
  }
  Survey survey{.data_dependent = raw.data_dependent != 0};
  for (const auto& use : uses) survey.inputs.push_back({use.written != 0, use.low, use.high});
  return survey;
}

}  // namespace opbench::engine
