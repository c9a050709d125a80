// Runs cases that must all pass the checker.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {

/// The results of shell commands that end in `opbench run`.
inline nlohmann::json checked_results(const std::string& commands) {
  const Finished run = Folder().shell(commands + quickly + "--iterations 1 --format json");
  INFO(commands << "\n" << run.err);
  CHECK(run.status == 0);
  auto results = nlohmann::json::parse(run.out).at("results");
  for (const auto& result : results) {
    INFO(result["id"] << " on " << result["backend"] << ": " << result["reason"]);
    CHECK((result["status"] == "ok" && result["check"].is_object()));
  }
  return results;
}

}  // namespace opbench::test
