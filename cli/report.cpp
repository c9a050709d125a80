// `opbench report`: stored results in any format.
#include <fmt/format.h>

#include "cli/output.hpp"
#include "engine/core/error.hpp"
#include "engine/report/text.hpp"
#include "engine/result/json.hpp"
#include "engine/run/journal.hpp"

namespace opbench::cli {
namespace {

namespace fs = std::filesystem;

void refuse_to_replace_inputs(const Options& options) {
  for (const fs::path& output : options.outputs) {
    for (const fs::path& input : options.paths) {
      if (std::error_code absent; !fs::equivalent(input, output, absent)) continue;
      throw engine::InputError(fmt::format(
          "{}: the report would replace the results that it is made from; name another file",
          output.string()));
    }
  }
}

void append(engine::Results& all, engine::Results more) {
  for (engine::Result& result : more.results) {
    result.context += all.contexts.size();
    all.results.push_back(std::move(result));
  }
  all.contexts.insert(all.contexts.end(), more.contexts.begin(), more.contexts.end());
}

void keep_selected(std::vector<engine::Result>& results, const engine::Selection& selection) {
  std::vector<engine::Selectable> items;
  items.reserve(results.size());
  for (const engine::Result& r : results) {
    items.push_back({r.id, r.op, r.dtype, r.device, r.pass, r.tags});
  }
  std::size_t kept = 0;
  for (const std::size_t index : engine::select(items, selection)) {
    std::swap(results[kept++], results[index]);
  }
  results.resize(kept);
}

}  // namespace

Exit report(const Options& options) {
  refuse_to_replace_inputs(options);
  Outputs outputs(options);
  engine::Results all;
  std::vector<std::vector<std::string>> origins;
  for (const fs::path& file : options.paths) {
    // Looking into a pipe would use it up.
    std::error_code absent;
    const bool is_file = fs::is_regular_file(file, absent);
    const bool is_journal = is_file && engine::is_journal(file);
    append(all, is_journal ? engine::read_journal(file) : engine::read_results(file));
    origins.resize(all.contexts.size(), is_file && !is_journal
                                            ? std::vector{engine::path_argument(file)}
                                            : std::vector<std::string>{});
  }
  // An empty shard leaves a file with nothing to select from.
  if (!all.results.empty()) keep_selected(all.results, options.selection);

  outputs.set_origins(std::move(origins));
  const bool saved = outputs.save(all);
  if (options.outputs.empty() || !options.format.empty()) outputs.print(all);
  return saved ? all_well : trouble;
}

}  // namespace opbench::cli
