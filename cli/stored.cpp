#include "cli/stored.hpp"

#include <spdlog/spdlog.h>

#include "engine/core/text.hpp"
#include "engine/machine/in_order.hpp"
#include "engine/result/json.hpp"
#include "engine/result/shards.hpp"
#include "engine/run/journal.hpp"

namespace opbench::cli {

using namespace engine;

Stored read_stored(std::span<const std::filesystem::path> files, Times times) {
  const auto read = [&](std::size_t i) -> Stored {
    const std::filesystem::path& file = files[i];
    if (is_journal(file)) return {read_journal(file), {}};
    Stored one{times == Times::needed ? read_timed(file) : read_results(file), {}};
    if (std::error_code absent; is_regular_file(file, absent)) {
      one.origins.assign(one.results.contexts.size(), {path_argument(file)});
    }
    return one;
  };
  Stored all;
  make_in_order(files.size(), read, [&](std::size_t i, Stored one) {
    if (const std::string gaps = gaps_in(one.results.contexts); !gaps.empty()) {
      spdlog::warn("{}", printable(files[i].string() + " is incomplete: " + gaps));
    }
    append(all.results, std::move(one.results));
    std::ranges::move(one.origins, std::back_inserter(all.origins));
    all.origins.resize(all.results.contexts.size());
  });
  return all;
}

}  // namespace opbench::cli
