// Files that earlier builds wrote, each build's in a folder of `older/`. Never change them.
#include <SQLiteCpp/SQLiteCpp.h>

#include "engine/history/store.hpp"
#include "engine/result/shards.hpp"
#include "engine/run/journal.hpp"
#include "tests/gate/gated.hpp"

namespace opbench::test {
namespace {

using namespace engine;

struct Older : Gated {
  Older() {
    const std::string build = GENERATE("2b5aec4", "a1c787e");
    std::filesystem::copy(source_folder / "tests/gate/older" / build, path());
  }
};

TEST_CASE_METHOD(Older, "older result files lose no key and no digit") {
  for (const char* name : {"baseline.json", "compared.json", "shard-1.json", "incomplete.json"}) {
    store("again.json", stored(name));
    const auto now = nlohmann::json::parse(read("again.json")).flatten();
    const auto then = nlohmann::json::parse(read(name)).flatten();
    for (const auto& item : then.items()) {
      INFO(name << item.key());
      REQUIRE(now.at(item.key()).dump() == item.value().dump());
    }
  }
}

TEST_CASE_METHOD(Older, "an older file's baseline-only entry is still no part of its sweep") {
  const Results compared = stored("compared.json");
  REQUIRE(compared.results.size() == 2);
  CHECK_FALSE(is_baseline_only(compared.results[0]));
  CHECK(is_baseline_only(compared.results[1]));
  const std::string cases = ends_with(0, "list compared.json").out;
  CHECK_THAT(cases, ContainsSubstring("abs/8/") && !ContainsSubstring("neg/8/"));
  CHECK(kinds_of("compare baseline.json compared.json --max-slowdown 10000%") == "missing ");
}

TEST_CASE_METHOD(Older, "older shards know their sweep, and merge") {
  const Context context = stored("shard-1.json").contexts.at(0);
  const ShardRecord& shard = context.shard.value();
  CHECK(shard.index == 1);
  CHECK(shard.count == 2);
  CHECK(shard.required.backends == std::vector<std::string>{"eigen", "mine"});
  CHECK(shard.required.max_slowdown == 100);
  CHECK(context.paired_limit == 100);
  CHECK_FALSE(context.settings.contains("shard"));
  CHECK(gaps_in(stored("incomplete.json").contexts) == "shard 1 of 2 is missing");
  CHECK(kinds_of("merge incomplete.json") == "incomplete ");
  CHECK(kinds_of("merge incomplete.json shard-1.json").empty());
}

TEST_CASE_METHOD(Older, "an older journal keeps its rounds, and its settings' fingerprint") {
  const Results stopped = read_journal(path() / "stopped.json.journal");
  CHECK(is_unfinished(stopped.results.at(0)));
  CHECK(stopped.results[0].rounds.size() == 1);
  CHECK(stopped.contexts.at(0).narrowed);
  const std::string text = read("stopped.json.journal");
  const auto header = nlohmann::json::parse(text.substr(0, text.find('\n')));
  CHECK(fingerprint_of(stopped.contexts[0], stopped.results).at("settings") ==
        header.at("fingerprint").at("settings").get<std::string>());
}

TEST_CASE_METHOD(Older, "an older history has its sweeps, and knows them when they come again") {
  SQLite::Database((path() / "h.db").string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec(read("history.sql"));
  Store history(path() / "h.db", Store::Use::write);
  const History past = history.read().at(0);
  REQUIRE(past.sweeps.size() == 3);
  CHECK(past.sweeps[2].label == "third");
  CHECK(past.records.at(0).measurements.size() == 2);
  const Added again = history.add(stored("compared.json"), "");
  CHECK(again.entries == 0);
  CHECK(again.known == 1);
}

}  // namespace
}  // namespace opbench::test
