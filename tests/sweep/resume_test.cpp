// Interrupted and killed sweeps.
#include <chrono>
#include <csignal>
#include <thread>

#include "engine/core/random.hpp"
#include "engine/run/journal.hpp"
#include "tests/sweep/sweep.hpp"

namespace opbench::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

const std::string spec = "benchmarks:\n- {ops: [relu, exp_, neg], inputs: [[300]]}\n" +
                         entry("relu", "[[200]]", "honest, nothing");
const std::string command = "run spec.yaml --rounds 3 --iterations 20" + with_gallery;
const std::string brisk = command + "--spread 0 -o out.json ";

template <class Condition>
bool eventually(Condition condition) {
  for (int i = 0; i < 60000 && !condition(); ++i) std::this_thread::sleep_for(1ms);
  return condition();
}

/// opbench, running in the background.
class Running {
 public:
  Running(const Folder& folder, const std::string& arguments) : process_(fork()) {
    if (process_ != 0) return;
    const std::string line = "cd " + word(folder.path()) + " && XDG_STATE_HOME=$PWD/state exec " +
                             word(binary_folder / "bin/opbench") + " " + arguments + " >out 2>err";
    execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
    _exit(127);
  }

  int stop(int signal) const {
    kill(process_, signal);
    int status = 0;
    waitpid(process_, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

 private:
  pid_t process_;
};

std::ptrdiff_t lines_in(const fs::path& file) { return std::ranges::count(read_file(file), '\n'); }

/// Starts a sweep that waits an hour for its second rounds, and stops it after its first.
int stop_after_first_rounds(const Folder& folder, int signal) {
  folder.write("spec.yaml", spec);
  const Running running(folder, command + "--spread 1h -o out.json");
  CHECK(eventually([&] { return lines_in(folder / "out.json.journal") == 1 + 9 + 4; }));
  return running.stop(signal);
}

TEST_CASE(
    "Ctrl-C and SIGTERM keep what was measured and the earlier file, and leave nothing running") {
  const Folder folder;
  folder.write("out.json", "last night's");
  CHECK(stop_after_first_rounds(folder, GENERATE(SIGINT, SIGTERM)) == 130);
  CHECK(folder.read("out.json") == "last night's");
  CHECK_THAT(folder.read("err"), ContainsSubstring("--resume"));
  CHECK(processes_in(folder) == 0);

  REQUIRE(folder.opbench("report out.json.journal -o partial.json").status < 2);
  const engine::Result first = engine::read_results(folder / "partial.json").results.at(0);
  CHECK(first.timing.has_value());
  CHECK(first.flags.contains("unfinished"));
}

TEST_CASE("a worker in the middle of a call dies with opbench") {
  const Folder folder;
  folder.write("spec.yaml", "benchmarks:\n" + entry("relu", "[[200]]", "hangs"));
  const Running running(folder, "run spec.yaml" + with_gallery);
  CHECK(eventually([&] { return folder.read("err").find("hanging") != std::string::npos; }));
  const int signal = GENERATE(SIGINT, SIGKILL);
  CHECK(running.stop(signal) == (signal == SIGINT ? 130 : -SIGKILL));
  CHECK(eventually([&] { return processes_in(folder) == 0; }));
  CHECK_FALSE(fs::is_empty(folder / "state/opbench"));
}

TEST_CASE("a journal is refused by another sweep, and is left as it was") {
  const Folder folder;
  stop_after_first_rounds(folder, SIGKILL);
  const std::string journal = folder.read("out.json.journal");
  fs::copy(binary_folder / "tests/plugins/gallery.so", folder / "rebuilt.so");
  std::ofstream(folder / "rebuilt.so", std::ios::app) << "one more byte";
  const std::string resume = " --spread 1h -o out.json --resume ";
  const std::vector<std::pair<std::string, std::string>> rows{
      {command + resume + "--op relu", "different specs"},
      {command + resume + "--seed 2", "different settings"},
      {"run spec.yaml --rounds 3 --iterations 20 --plugin rebuilt.so" + resume,
       "different kernels"}};
  for (const auto& [arguments, cause] : rows) {
    const Finished run = folder.opbench(arguments);
    CHECK(run.status == 2);
    CHECK_THAT(run.err, ContainsSubstring(cause));
    CHECK(folder.read("out.json.journal") == journal);
  }
  folder.opbench(brisk);
  CHECK(folder.read("out.json.journal.old") == journal);
}

TEST_CASE("50 kills at random moments each resume to a complete result, and lose no round") {
  engine::Random random(7);
  for (int attempt = 0; attempt < 50; ++attempt) {
    const Folder folder;
    folder.write("spec.yaml", spec);
    const fs::path journal = folder / "out.json.journal";
    const Running running(folder, brisk);
    const auto lines = static_cast<std::ptrdiff_t>(random.below(1 + 9 + 12));
    eventually([&] { return lines_in(journal) >= lines || fs::exists(folder / "out.json"); });
    std::this_thread::sleep_for(std::chrono::microseconds(random.below(5000)));
    running.stop(SIGKILL);
    CHECK(eventually([&] { return processes_in(folder) == 0; }));
    if (fs::exists(journal) && attempt % 3 == 0) {  // As if it died in the middle of a line.
      fs::resize_file(journal,
                      fs::file_size(journal) - std::min(fs::file_size(journal), random.below(200)));
    }
    const engine::Results before =
        lines_in(journal) >= 10 ? engine::read_journal(journal) : engine::Results();

    const Finished resumed = folder.opbench(brisk + "--resume");
    INFO("attempt " << attempt << ": " << resumed.err);
    REQUIRE(resumed.status == 1);
    const Sweep run{resumed, engine::read_results(folder / "out.json")};
    REQUIRE(run.stored.results.size() == 9);
    CHECK(run.trick("relu/200", "nothing").status == engine::Status::wrong);
    CHECK(std::ranges::count_if(run.stored.results, [](const engine::Result& result) {
            return result.rounds.size() == 3 && !result.flags.contains("unfinished");
          }) == 6);
    for (std::size_t i = 0; i < before.results.size(); ++i) {
      const auto& kept = before.results[i].rounds;
      CHECK(std::ranges::equal(kept, std::span(run.stored.results[i].rounds).first(kept.size())));
    }
    CHECK_FALSE(fs::exists(journal));
  }
}

TEST_CASE("a plugin that is rebuilt during a sweep gets no time") {
  const Folder folder;
  fs::copy(binary_folder / "tests/plugins/gallery.so", folder / "mine.so");
  const Finished run = folder.simulated(
      "run --op relu --inputs 8 --plugin mine.so --backend gallery:trick=is_rebuilt --rounds 2 "
      "--iterations 1000");
  CHECK(run.status == 1);
  CHECK_THAT(run.out, ContainsSubstring("changed during"));
}

}  // namespace
}  // namespace opbench::test
