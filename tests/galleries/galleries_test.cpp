// With no fill and no tolerance given, every faulty kernel gets the verdict of its tag, and no
// honest one is refused.
#include "tests/sweep/sweep.hpp"

namespace opbench::test {
namespace {

using namespace engine;

std::vector<Result> results_of(const std::string& command, const std::string& gallery,
                               const std::string& options) {
  const Folder folder;
  const Finished run = folder.simulated(
      command + " " + word(source_folder / "tests/galleries" / (gallery + ".yaml")) + " --plugin " +
      plugin(gallery) + " -o out.json " + options);
  INFO(run.err);
  REQUIRE(run.status < 2);
  return read_results(folder / "out.json").results;
}

std::string verdict_on(const Result& result) {
  if (result.status == Status::wrong && !result.check.value().admitted_by.empty())
    return "inaccurate";
  for (const char* caveat : {flag::limited_range, flag::finite_only}) {
    if (result.flags.contains(caveat)) return caveat;
  }
  return name_of(result.status);
}

TEST_CASE("a run gives each faulty kernel its verdict") {
  const auto results =
      results_of("run", "faulty", quickly + "--tag wrong,inaccurate,limited-range,finite-only");
  CHECK(results.size() >= 90);
  for (const Result& result : results) {
    INFO(result.id << " on " << result.backend << ": " << result.reason);
    // A fault may be slight where it first shows, and is then refused as a lack of accuracy.
    if (result.tags.at(0) == "wrong") {
      CHECK(result.status == Status::wrong);
    } else {
      CHECK(verdict_on(result) == result.tags.at(0));
    }
  }
}

TEST_CASE("check finds the kernels that are right only on their own shapes") {
  std::map<std::string, bool> found;
  for (const Result& result : results_of("check", "faulty", "--tag shape")) {
    found[result.backend] |= result.status == Status::wrong;
  }
  CHECK(found.size() >= 10);
  for (const auto& [kernel, wrong] : found) {
    INFO(kernel);
    CHECK(wrong);
  }
}

TEST_CASE("no honest kernel is refused") {
  const auto results = results_of("run", "honest", quickly);
  CHECK(results.size() >= 80);
  for (const Result& result : results) {
    INFO(result.id << " on " << result.backend << ": " << result.reason);
    CHECK(result.status == Status::ok);
    CHECK_FALSE(result.flags.contains(flag::weak));
  }
}

}  // namespace
}  // namespace opbench::test
