// `opbench describe`: one op's inputs, attributes, error bound and kernels.
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/report/ops.hpp"
#include "engine/run/sweep_plan.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

const Op& op_named(const std::string& name, const Ops& ops) {
  if (const auto found = ops.find(lower(name)); found != ops.end()) return found->second;
  throw InputError(unknown("op", name, names_of(ops)));
}

Document foreign_schemas(const std::string& name, const Options& options, Catalogue& catalogue) {
  const BackendInfo* backend = server_of(lower(name), catalogue);
  if (backend == nullptr) {
    throw InputError(
        fmt::format("no back end runs {} ops; see `opbench list --backends`", namespace_of(name)));
  }
  if (!catalogue.ready(backend->name).manifest.unavailable.empty()) {
    throw InputError(fmt::format("{} needs the back end {}: {}", name, backend->name,
                                 backend->manifest.unavailable));
  }
  const WorkerConfig config(module_folder(), options.settings.timeout);
  const Schemas schemas(Worker(config, backend->file).schemas());
  const std::vector<std::string> found = schemas.matching(name);
  if (found.empty()) throw InputError(schemas.why_unknown(name));
  return {
      Paragraph{{{name, Tone::strong}, {fmt::format(": {} runs it by name.", backend->name)}}},
      Verbatim{found},
      Paragraph{{{"The tensors are its inputs, in order. Give the other arguments by name, or by "
                  "their position from 0, as in "},
                 {"--set arg1=0", Tone::code},
                 {"."}}}};
}

Exit describe(const Options& options, const std::string& name) {
  Catalogue catalogue = open_catalogue(options);
  print_document(namespace_of(name).empty()
                     ? description_of(op_named(name, catalogue.ops()), catalogue)
                     : foreign_schemas(name, options, catalogue));
  return all_well;
}

}  // namespace

Command describe_command(Options& options) {
  const auto op = std::make_shared<std::string>();
  return {.name = "describe",
          .summary = "Show an op's inputs, attributes, bound and kernels",
          .examples = {"opbench describe conv2d", "opbench describe aten::cumprod"},
          .groups = {{"Arguments", {required(option("op", "OP", *op, "The op's name"))}},
                     {"Bind", {plugin_option(options), python_option(options)}}},
          .run = [&options, op] { return describe(options, *op); }};
}

}  // namespace opbench::cli
