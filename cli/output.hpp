// Where results go: standard output and the `-o` files.
#pragma once

#include "cli/common.hpp"
#include "cli/files.hpp"
#include "engine/report/formats.hpp"

namespace opbench::cli {

/// The terminal behind a file descriptor. A pipe or a file is as wide as $COLUMNS, or 100.
engine::Screen screen_of(int descriptor);

/// To standard output.
void print_document(const engine::Document& document);

/// Every file that the options name to be read.
std::vector<std::filesystem::path> files_read(const Options& options);

class Outputs {
 public:
  /// Throws InputError if a format is unknown, or a file could not be written or is an input.
  explicit Outputs(const Options& options);

  /// For results that are not of this sweep: see ReportOptions::origins.
  void set_origins(std::vector<std::vector<std::string>> origins) { origins_ = std::move(origins); }
  /// Writes this format, which must outlive it, wherever one of its name is asked for.
  void substitute(const engine::Format& format);
  void set_trends(const engine::Trends* trends) { trends_ = trends; }

  /// Writes standard output alone.
  void print(const engine::Results& results) const;
  /// Replaces the files, less those that have `failed`. Returns why any more joined those.
  std::vector<std::string> save(const engine::Results& results,
                                std::set<std::string>& failed) const;

  bool has_files() const { return !files_.empty(); }
  /// For a command that, given files, prints only if it is also given a format.
  bool wants_print() const { return files_.empty() || format_given_; }
  bool prints_table() const { return format_->name == "table"; }

 private:
  struct File {
    OutputFile file;
    const engine::Format* format;
  };

  std::vector<std::vector<std::string>> origins_of(const engine::Results& results) const;

  const engine::Format* format_;
  bool format_given_;
  std::vector<File> files_;
  std::vector<std::string> case_arguments_;
  std::vector<std::vector<std::string>> origins_;
  const engine::Trends* trends_ = nullptr;
};

}  // namespace opbench::cli
