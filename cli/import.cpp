// `opbench import`: a spec from a PyTorch profiler trace.
#include <unistd.h>

#include <iostream>

#include "cli/options.hpp"
#include "cli/output.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/report/imported.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

struct Request {
  std::filesystem::path trace;
  std::filesystem::path spec;
  std::optional<Device> device;
};

Device device_named(const std::string& word) {
  if (const auto device = parse_device(word)) return *device;
  throw InputError(unknown("device", word, std::vector{name_of(cpu), name_of(cuda)}));
}

Exit import_trace(const Options& options, const Request& request) {
  std::optional<OutputFile> file;
  if (!request.spec.empty()) {
    refuse_to_replace({&request.trace, 1}, {&request.spec, 1});
    refuse_to_replace(files_read(options), {&request.spec, 1});
    file.emplace(request.spec);
  }
  const Catalogue catalogue = open_catalogue(options);
  traces::Model model =
      traces::model_of(traces::read_trace(request.trace), catalogue.ops(), request.device);
  traces::fit_to_spec(model, catalogue.ops());

  const std::string name = request.trace.filename().string();
  write_text(std::cerr, traces::summary_of(model, name), screen_of(STDERR_FILENO));
  if (model.entries.empty()) {
    throw InputError(printable(request.trace.string()) + ": none of its calls can be a case");
  }
  const Writer write = [&](std::ostream& out) { traces::write_spec(out, model, name); };
  if (!file) {
    write(std::cout);
    return all_well;
  }
  if (const std::string fault = file->replace(write); !fault.empty())
    throw std::runtime_error(fault);
  std::cerr << "\nTime it with: opbench run " << shell_word(path_argument(request.spec.string()))
            << '\n';
  return all_well;
}

}  // namespace

Command import_command(Options& options) {
  const auto request = std::make_shared<Request>();
  const auto take_device = [request](const std::string& word) {
    request->device = device_named(word);
  };
  return {
      .name = "import",
      .summary = "Make a spec from a PyTorch profiler trace",
      .examples = {"opbench import trace.json.gz -o model.yaml"},
      .groups = {{"Arguments",
                  {required(option("trace", "FILE", request->trace,
                                   "A trace recorded with record_shapes=True, plain or gzipped"))}},
                 {"Options",
                  {option("-o,--output", "FILE", request->spec,
                          "The spec to write (default: standard output)"),
                   {"--device", "NAME", "Write the cases for cpu or cuda (default: the trace's)",
                    take_device},
                   plugin_option(options),
                   python_option(options)}}},
      .run = [&options, request] { return import_trace(options, *request); }};
}

}  // namespace opbench::cli
