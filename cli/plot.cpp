// `opbench plot`: stored results as a figure.
#include <spdlog/spdlog.h>

#include <iostream>

#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/stored.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/report/plot/svg.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

std::vector<OutputFile> svg_files(const Options& options) {
  refuse_to_replace(files_read(options), options.outputs);
  std::vector<OutputFile> files;
  for (const std::filesystem::path& name : options.outputs) {
    if (lower(name.extension().string()) != ".svg") {
      throw InputError(printable(name.string()) +
                       ": plot writes SVG, so end the name with .svg. The page that `opbench "
                       "report -o report.html` writes can save a PNG");
    }
    files.emplace_back(name);
  }
  return files;
}

/// For each context, its file's name: without the folder, if that still tells the files apart.
std::vector<std::string> context_names(const Stored& stored) {
  std::set<std::string> paths;
  std::set<std::string> stems;
  for (const std::vector<std::string>& origin : stored.origins) {
    if (origin.empty()) continue;
    paths.insert(origin[0]);
    stems.insert(std::filesystem::path(origin[0]).stem().string());
  }
  std::vector<std::string> names;
  for (const std::vector<std::string>& origin : stored.origins) {
    if (origin.empty()) {
      names.push_back(fmt::format("sweep {}", names.size() + 1));
    } else {
      const std::filesystem::path path = origin[0];
      names.push_back((stems.size() == paths.size() ? path.stem() : path).string());
    }
  }
  return names;
}

/// The selection comes last, since a speed-up needs the case on one thread even if that is not
/// shown.
std::vector<plot::Entry> selected_entries(const Stored& stored, const Options& options) {
  const Results& results = stored.results;
  if (results.results.empty()) return {};
  require_backends(options.backends, {&results});
  std::vector<plot::Entry> all = plot::entries_of(results, context_names(stored));
  std::vector<plot::Entry> chosen;
  for (const std::size_t i : select(selectable(results.results), options.selection)) {
    if (is_on_any(results.results[i], options.backends)) chosen.push_back(std::move(all[i]));
  }
  return chosen;
}

Exit draw_plot(const Options& options, const plot::Request& request) {
  const std::vector<OutputFile> files = svg_files(options);
  const Stored stored = read_stored(options.paths);
  const plot::Figure figure = plot::figure_of(selected_entries(stored, options), request);
  for (const std::string& warning : figure.warnings) spdlog::warn("{}", printable(warning));
  const std::string svg = plot::svg_of(figure);
  if (files.empty()) std::cout << svg;
  Exit status = all_well;
  for (const OutputFile& file : files) {
    const std::string cause = file.replace([&](std::ostream& out) { out << svg; });
    if (cause.empty()) continue;
    spdlog::error("{}", cause);
    status = trouble;
  }
  return status;
}

Option scale_option(const char* name, std::optional<bool>& is_log) {
  const std::vector<std::string> scales{"linear", "log"};
  const auto take = [scales, &is_log](const std::string& word) {
    if (std::ranges::count(scales, lower(word)) == 0) {
      throw InputError(unknown("scale", word, scales));
    }
    is_log = lower(word) == "log";
  };
  return {name, "SCALE", "linear or log [as the values suit]", take, Takes::one, false, scales};
}

}  // namespace

Command plot_command(Options& options) {
  const auto request = std::make_shared<plot::Request>();
  const std::vector<std::string> axes{"threads", "bytes",   "flops",   "dtype", "op",
                                      "case",    "backend", "machine", "sweep"};
  Option x = option("--x", "AXIS", request->x,
                    "A spec's axis, a knob, threads, bytes, flops, dtype, op, case and so on");
  Option y = option("--y", "MEASURE", request->y, joined(plot::measure_names()).c_str());
  Option by = list_option("--by", request->by,
                          "A line for each value of these axes; others that vary make panels");
  x.choices = by.choices = axes;
  y.choices = plot::measure_names();
  return {
      .name = "plot",
      .summary = "Draw stored results as an SVG figure",
      .examples = {"opbench plot results.json --x N --y gflops -o figure.svg",
                   "opbench plot results.json --op matmul --y speedup --by N -o threads.svg"},
      .groups = {{"Arguments",
                  {required(option("results", "FILE", options.paths, "Result files or journals"))}},
                 {"Figure",
                  {x, y, by, option("--title", "TEXT", request->title, "The figure's title"),
                   scale_option("--x-scale", request->log_x),
                   scale_option("--y-scale", request->log_y)}},
                 stored_selection_options(options),
                 {"Output",
                  {option("-o,--output", "FILE", options.outputs,
                          "Write a file (.svg), and not standard output")}}},
      .run = [&options, request] { return draw_plot(options, *request); }};
}

}  // namespace opbench::cli
