#include "engine/spec/spec.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/spec/expand.hpp"
#include "engine/spec/limits.hpp"
#include "engine/spec/stored.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;
using spec::Block;

[[noreturn]] void refuse_file(const std::string& file, std::string_view cause) {
  spec::throw_at({&file}, cause);
}

/// A spec, parsed; or a result file, which may be too large to hold, and is read as it expands.
struct Source {
  std::string file;
  std::optional<spec::Document> document{};
  std::string head{};
  std::unique_ptr<std::ifstream> rest{};
};

Source source_of(std::string file, std::string head, std::unique_ptr<std::ifstream> rest) {
  if (const std::string refusal = foreign_refusal(head); !refusal.empty()) {
    spec::throw_at({&file, 1, 1}, refusal);
  }
  if (is_result_file(head)) return {std::move(file), {}, std::move(head), std::move(rest)};
  if (head.size() > spec::limit::file_bytes) {
    refuse_file(file, "is larger than the limit of 2 MiB for a spec; split it, or use `grid`");
  }
  spec::Document document = spec::parse_yaml(std::move(head), file);
  return {std::move(file), std::move(document)};
}

[[noreturn]] void refuse_unreadable(const fs::path& path, int error) {
  std::vector<std::string> siblings;
  std::error_code ignored;
  if (error == ENOENT) {
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().extension() == path.extension() || entry.path().stem() == path.stem()) {
        siblings.push_back((path.parent_path() / entry.path().filename()).string());
      }
    }
  }
  std::ranges::sort(siblings);
  const std::string near = nearest(path.string(), siblings);
  refuse_file(path.string(), fmt::format("cannot be read ({}){}", std::strerror(error),
                                         near.empty() ? "" : "; did you mean '" + near + "'?"));
}

Source open_source(const fs::path& path) {
  auto stream = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*stream) refuse_unreadable(path, errno);
  constexpr std::size_t chunk = 1 << 16;
  std::string head;
  while (*stream && head.size() <= spec::limit::file_bytes) {
    const std::size_t size = head.size();
    head.resize(size + chunk);
    stream->read(&head[size], chunk);
    head.resize(size + static_cast<std::size_t>(stream->gcount()));
  }
  if (stream->bad()) refuse_unreadable(path, errno);
  if (stream->eof()) stream.reset();
  return source_of(path.string(), std::move(head), std::move(stream));
}

std::vector<fs::path> specs_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::string extension = lower(entry->path().extension().string());
    if (is_unread(entry->path())) {
      entry.disable_recursion_pending();
    } else if ((extension == ".yaml" || extension == ".yml") && !entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  if (files.empty()) refuse_file(folder.string(), "this folder holds no .yaml or .yml file");
  std::ranges::sort(files);
  return files;
}

/// Every spec is checked and counted before any is expanded, so that a refusal comes quickly.
std::vector<Case> expand(const std::vector<Source>& sources, const SpecContext& context) {
  spec::BlockReader reader(context);
  spec::Tally tally;
  for (const Source& source : sources) {
    if (!source.document) continue;
    reader.read_spec(*source.document->root(), [&](const Block& block) { tally.add(block); });
  }
  spec::Expansion expansion(tally.cases(), context.plans);
  for (const Source& source : sources) {
    if (source.document) {
      reader.read_spec(*source.document->root(), [&](const Block& block) { expansion.add(block); });
      continue;
    }
    // A result file has each case once for every back end, and these count as one.
    const std::size_t origin = expansion.new_origin();
    const auto add = [&](const Block& block) {
      spec::Tally with_block = tally;
      with_block.add(block);
      const std::size_t before = expansion.size();
      expansion.add(block, origin);
      if (expansion.size() > before) tally = with_block;
    };
    read_cases(source.file, source.head, source.rest ? source.rest->rdbuf() : nullptr,
               [&](const Json& stored, std::span<const Position> tokens) {
                 reader.read_entry(*spec::document_of(source.file, stored, tokens).root(), add);
               });
  }
  reader.check_overrides();
  if (expansion.size() == 0 && !sources.empty()) {
    refuse_file(sources[0].file, sources[0].document ? "`exclude` leaves no case; remove a rule"
                                                     : "this file holds no result to run again");
  }
  return std::move(expansion).finish();
}

}  // namespace

/// Editors and macOS leave hidden files of their own beside a spec.
bool is_unread(const fs::path& path) {
  std::error_code no_folder;
  return path.filename().string().starts_with('.') ||
         fs::exists(path / ".opbench-ignore", no_folder);
}

std::vector<Case> load_cases(std::span<const fs::path> paths, const SpecContext& context) {
  std::vector<Source> sources;
  std::set<fs::path> seen;  // A file named twice would have its `calls` added twice.
  for (const fs::path& path : paths) {
    try {
      for (const fs::path& file : fs::is_directory(path) ? specs_in(path) : std::vector{path}) {
        std::error_code unnamed;  // A pipe has no canonical name.
        const fs::path name = fs::canonical(file, unnamed);
        if (unnamed || seen.insert(name).second) sources.push_back(open_source(file));
      }
    } catch (const fs::filesystem_error& error) {
      refuse_unreadable(error.path1().empty() ? path : error.path1(), error.code().value());
    }
  }
  return expand(sources, context);
}

std::vector<Case> parse_cases(const std::string& text, const std::string& file,
                              const SpecContext& context) {
  std::vector<Source> sources;
  sources.push_back(source_of(file, text, nullptr));
  return expand(sources, context);
}

std::vector<Case> ad_hoc_cases(std::span<const AdHoc> requests, const SpecContext& context) {
  spec::BlockReader reader(context);
  spec::Expansion expansion(0, context.plans);
  spec::Tally tally;
  for (const AdHoc& request : requests) {
    const spec::Document entry = spec::ad_hoc_entry(request, *context.ops);
    reader.read_entry(*entry.root(), [&](const Block& block) {
      tally.add(block);
      expansion.add(block);
    });
  }
  reader.check_overrides();
  return std::move(expansion).finish();
}

}  // namespace opbench::engine
