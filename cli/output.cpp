#include "cli/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace opbench::cli {

namespace fs = std::filesystem;

engine::Screen screen_of(int descriptor) {
  winsize size{};
  ioctl(descriptor, TIOCGWINSZ, &size);
  long width = size.ws_col;
  if (const char* columns = std::getenv("COLUMNS"); width == 0 && columns != nullptr) {
    width = std::strtol(columns, nullptr, 10);
  }
  engine::Screen screen{.colour = wants_colour(descriptor), .folds_commands = width > 0};
  if (width > 0) screen.width = width;
  return screen;
}

void print_document(const engine::Document& document) {
  engine::write_text(std::cout, document, screen_of(STDOUT_FILENO));
}

std::vector<fs::path> files_read(const Options& options) {
  std::vector<fs::path> files = options.paths;
  files.insert(files.end(), {options.baseline, options.db});
  for (const std::string& plugin : options.plugins) {
    files.insert(files.end(), {plugin, plugin.substr(plugin.find('=') + 1)});
  }
  return files;
}

Outputs::Outputs(const Options& options)
    : format_(&engine::format_named(options.format.empty() ? "table" : options.format)),
      format_given_(!options.format.empty()),
      case_arguments_(case_arguments(options)) {
  refuse_to_replace(files_read(options), options.outputs);
  for (const fs::path& name : options.outputs) {
    OutputFile file(name);
    for (const File& other : files_) {
      if (other.file.target() != file.target()) continue;
      throw engine::InputError(fmt::format("-o {} and -o {} are the same file; drop one",
                                           other.file.name().string(), name.string()));
    }
    files_.push_back({std::move(file), &engine::format_of(name)});
  }
}

void Outputs::substitute(const engine::Format& format) {
  if (format_->name == format.name) format_ = &format;
  for (File& file : files_) {
    if (file.format->name == format.name) file.format = &format;
  }
}

/// An interrupted sweep writes no result file to rerun from.
std::vector<std::vector<std::string>> Outputs::origins_of(const engine::Results& results) const {
  if (!origins_.empty()) return origins_;
  const auto json = std::ranges::find_if(files_, [](const File& one) {
    return one.format == &engine::format_named("json") || one.format->name == "baseline";
  });
  const bool is_stored =
      json != files_.end() && std::ranges::none_of(results.results, engine::is_unfinished);
  return std::vector(
      results.contexts.size(),
      is_stored ? std::vector{engine::path_argument(json->file.name())} : case_arguments_);
}

void Outputs::print(const engine::Results& results) const {
  format_->write(
      std::cout, results,
      {.screen = screen_of(STDOUT_FILENO), .origins = origins_of(results), .trends = trends_});
  std::cout.flush();  // What is logged next belongs below it.
}

std::vector<std::string> Outputs::save(const engine::Results& results,
                                       std::set<std::string>& failed) const {
  const engine::ReportOptions options{.origins = origins_of(results), .trends = trends_};
  std::vector<std::string> causes;
  for (const File& one : files_) {
    if (failed.contains(one.file.target())) continue;
    std::string cause =
        one.file.replace([&](std::ostream& out) { one.format->write(out, results, options); });
    if (cause.empty()) continue;
    causes.push_back(std::move(cause));
    failed.insert(one.file.target());
  }
  return causes;
}

}  // namespace opbench::cli
