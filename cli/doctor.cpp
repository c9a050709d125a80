// opbench doctor
#include "engine/doctor/doctor.hpp"

#include <spdlog/spdlog.h>

#include "cli/options.hpp"
#include "cli/output.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

Exit doctor(const Options& options) {
  Catalogue catalogue = open_catalogue(options);
  for (const std::string& device : options.selection.devices) {
    if (!parse_device(device))
      throw InputError("--device " + device + ": name a GPU, as in cuda:1");
  }
  spdlog::info("measuring for a few seconds");
  WorkerConfig config(module_folder(), options.settings.timeout);
  print_document(examine_machine(catalogue, config));
  return all_well;
}

}  // namespace

Command doctor_command(Options& options) {
  return {.name = "doctor",
          .summary = "Measure this machine's limits and noise",
          .examples = {"opbench doctor"},
          .groups = {{"Select", {device_option(options, "Which GPU, as in cuda:1")}},
                     {"Bind", {plugin_option(options), python_option(options)}}},
          .run = [&] { return doctor(options); }};
}

}  // namespace opbench::cli
