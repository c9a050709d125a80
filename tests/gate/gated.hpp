// A folder of stored sweeps, and the findings that commands give on them.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/result/json.hpp"
#include "tests/compare/nights.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {

struct Gated : Folder {
  void store(const std::string& name, const engine::Results& results) const {
    std::ofstream out(path() / name);
    engine::write_results(out, results);
  }

  engine::Results stored(const std::string& name) const {
    return engine::read_results(path() / name);
  }

  Finished ends_with(int status, const std::string& arguments) const {
    Finished finished = simulated(arguments);
    INFO(arguments << '\n' << finished.out << finished.err);
    REQUIRE(finished.status == status);
    return finished;
  }

  /// Of the findings, with a space after each.
  std::string kinds_of(const std::string& arguments) const {
    const Finished finished = simulated(arguments + " --format json");
    INFO(arguments << '\n' << finished.err);
    REQUIRE(finished.status < 2);
    const nlohmann::json output = nlohmann::json::parse(finished.out);
    std::string kinds;
    for (const auto& finding : output.at("findings"))
      kinds += finding.at("kind").get<std::string>() + ' ';
    CHECK(finished.status == (kinds.empty() ? 0 : 1));
    return kinds;
  }
};

}  // namespace opbench::test
