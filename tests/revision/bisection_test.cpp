// The search, on histories whose commits are numbers with known times.
#include "engine/revision/bisection.hpp"

#include "engine/compare/limit.hpp"
#include "tests/report/samples.hpp"
#include "tests/support/catch.hpp"

namespace opbench::engine {
namespace {

struct MadeUp {
  explicit MadeUp(std::size_t commits) : times(commits + 1, 1) {}

  void slow_from(std::size_t commit, double factor) {
    for (double& time : std::span(times).subspan(commit)) time *= factor;
  }

  std::optional<std::vector<Result>> compare(std::size_t older, std::size_t newer) {
    built.insert({older, newer});
    if (broken.contains(newer)) return {};
    const double ratio = (times[newer] / times[older]) + (misread.erase(newer) > 0 ? 0.03 : 0);
    const Verdict verdict = ratio > 1.005 ? Verdict::slower : Verdict::same;
    Result entry = wrong.contains(newer) ? samples::wrong("neg") : samples::timed("neg", 1);
    entry.baseline = Change{.to = "", .verdict = Verdict::broken, .was_ns = 1, .trips = true};
    if (entry.timing) {
      entry.baseline = {"", verdict,      ratio, Interval{ratio - 0.002, ratio + 0.002},
                        1,  ratio > 1.02, false, 0.02};
    }
    return std::vector{entry};
  }

  Bisection search() {
    const Commits commits{
        .compare = [&](auto& older, auto& newer,
                       auto&) { return compare(std::stoul(older), std::stoul(newer)); },
        .line =
            [](auto& good, auto& bad) {
              std::vector<std::string> line;
              for (auto i = std::stoul(good); i++ < std::stoul(bad);)
                line.push_back(std::to_string(i));
              return line;
            },
        .branches = [](auto&) { return Spans(); }};
    const std::size_t last = times.size() - 1;
    return bisect(commits, "0", std::to_string(last), compare(0, last).value());
  }

  std::vector<double> times;
  std::set<std::size_t> broken;
  std::set<std::size_t> wrong;
  std::set<std::size_t> misread;  ///< Each reads 3% too slow, once.
  std::set<std::size_t> built;
};

TEST_CASE("a step is found wherever it lies among 64 commits, in 8 builds") {
  for (std::size_t guilty = 1; guilty <= 64; ++guilty) {
    MadeUp history(64);
    history.slow_from(guilty, 1.03);
    const Bisection found = history.search();
    CHECK(found.commit == std::to_string(guilty));
    CHECK((found.is_confirmed() && !found.has_several_steps()));
    CHECK(history.built.size() <= 8);
  }
}

TEST_CASE("a misreading does not convict a commit") {
  MadeUp history(64);
  history.slow_from(50, 1.03);
  history.misread = {32};
  CHECK(history.search().commit == "50");
}

TEST_CASE("commits that don't build, or that fail in another way, are passed over") {
  MadeUp history(16);
  history.slow_from(11, 1.1);
  history.broken = {7, 8};
  history.wrong = {4, 12};
  Bisection found = history.search();
  CHECK(found.commit == "11");
  CHECK(found.untested.empty());

  history.broken = {9, 10};
  found = history.search();
  CHECK(found.commit == "11");
  CHECK(found.untested == std::vector<std::string>{"9", "10"});
}

TEST_CASE("a wrong answer is followed past a slowdown") {
  MadeUp history(8);
  history.slow_from(2, 1.5);
  history.wrong = {6, 7, 8};
  CHECK(history.search().commit == "6");
}

TEST_CASE("several steps are told from one, and creep blames nobody") {
  MadeUp two(16);
  two.slow_from(5, 1.04);
  two.slow_from(12, 1.04);
  const Bisection found = two.search();
  CHECK(found.commit == "5");
  CHECK(found.has_several_steps());

  MadeUp creep(16);
  for (std::size_t commit = 1; commit <= 16; ++commit) creep.slow_from(commit, 1.003);
  CHECK_FALSE(creep.search().is_confirmed());
  CHECK(MadeUp(4).search().symptoms.empty());
}

}  // namespace
}  // namespace opbench::engine
