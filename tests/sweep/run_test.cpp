// `opbench run`: binding, buffers, gates and exit statuses.
#include "engine/machine/machine.hpp"
#include "tests/sweep/sweep.hpp"

namespace opbench::test {
namespace {

using engine::Status;

const std::string small_relu = "- {ops: relu, inputs: [[100]]}\n";

TEST_CASE("a result holds its rounds, check, limit and context") {
  const Folder folder;
  const Sweep run = sweep(folder, "- {ops: exp, inputs: [[64, 64]]}\n",
                          "--spread 0 --rounds 3 --iterations 5 --machine bench-7 --seed 9");
  CHECK(run.status == 0);
  const engine::Result& result = run.stored.results.at(0);
  REQUIRE(result.rounds.size() == 3);
  for (const engine::Round& round : result.rounds) CHECK(round.iterations == 5);
  CHECK(result.bytes == 2 * 64 * 64 * 4);
  CHECK(result.check.value().elements == 64 * 64);
  CHECK(result.check.value().seed == 9);
  CHECK(result.fraction_of_limit.value() > 0);
  CHECK(result.flags.contains("few-calls"));
  const engine::Context& context = run.stored.contexts.at(0);
  CHECK(context.machine == "bench-7");
  CHECK(context.cpu.contains("governor"));
  CHECK(context.backends.at("eigen").contains("hash"));
  CHECK_FALSE(std::filesystem::exists(folder / "out.json.journal"));
}

TEST_CASE("an in-place op sees fresh input on every call") {
  const Folder folder;
  const std::string size = GENERATE("1", "100", "100000");
  const Sweep run =
      sweep(folder,
            entry("exp_", "[{shape: [" + size + "], fill: {uniform: [0.5, 1]}}]",
                  "wants_fresh_input", "cache: [hot, cold], tolerance: {domain: [0.5, 0.99]}, "),
            with_gallery + quickly);
  for (const engine::Result& result : run.stored.results) CHECK(result.reason.empty());
}

TEST_CASE("a cold case rotates its buffers, packed weights too, and a hot one does not") {
  const Folder folder;
  const std::string cache = GENERATE("hot", "cold");
  const Sweep run =
      sweep(folder,
            entry("relu", "[{shape: [100000], constant: true}]", "counts_buffers, packs_constants"),
            with_gallery + quickly + "--cache " + cache);
  CHECK(run.status == 0);
  CHECK(run.trick("relu", "packs_constants").setup_ns > 0);
  CHECK((run.err.find("rotated") != std::string::npos) == (cache == "cold"));
}

TEST_CASE("inputs rotate for a kernel that is quicker on those that it has seen") {
  const Folder folder;
  const Sweep run =
      sweep(folder, entry("relu", "[[4096]]", "learns") + entry("exp", "[[4096]]", "honest"),
            with_gallery + "--spread 0 --rounds 2 --min-time 2ms");
  CHECK(run.status == 0);
  CHECK(run.trick("relu", "learns").flags.contains("rotated"));
  CHECK(run.trick("relu", "learns").rounds.size() == 2);
  CHECK(run.at("relu", "eigen").flags.contains("rotated"));
  CHECK_FALSE(run.at("exp", "eigen").flags.contains("rotated"));
}

TEST_CASE("a case gets its own threads and CPUs, and nothing from the cases before it") {
  const Folder folder;
  const std::string trick = "reports_its_world";
  const Sweep run =
      sweep(folder,
            entry("relu", "[[100]]", trick) + entry("relu", "[[300000]]", trick, "threads: 2, ") +
                entry("relu", "[[10, 10]]", trick),
            with_gallery + quickly);
  CHECK(run.status == 0);
  CHECK(run.trick("relu/10x10", trick).note == "1 CPUs, 1 threads");
  CHECK(run.trick("relu/300000", trick).note ==
        std::to_string(std::min<std::size_t>(2, engine::allowed_cpus().size())) +
            " CPUs, 2 threads");
}

TEST_CASE("a back end that a spec names twice runs once") {
  CHECK(sweep(Folder(), "- {ops: relu, inputs: [[9]], backends: [eigen, EIGEN]}\n", quickly)
            .stored.results.size() == 1);
}

TEST_CASE("a case that would not fit in memory is skipped, with its size") {
  const Folder folder;
  const Sweep run = sweep(folder, "- {ops: exp, inputs: [[1e6, 1e6]]}\n" + small_relu, quickly);
  CHECK(run.status == 0);
  CHECK_THAT(run.at("exp", "eigen").reason, ContainsSubstring("needs 7.28 TiB"));
  CHECK(run.at("relu", "eigen").status == Status::ok);
}

TEST_CASE("what a kernel prints goes to standard error") {
  const Folder folder;
  const Sweep run =
      sweep(folder, entry("relu", "[[10]]", "chatters"), with_gallery + quickly + "--format json");
  CHECK(run.out == folder.read("out.json"));
  CHECK_THAT(run.err, ContainsSubstring("hello from a kernel"));
}

TEST_CASE("two builds of one plugin each meet their own library") {
  const Folder folder;
  const std::string twins = "--plugin old=" + plugin("twin1") + " --plugin new=" + plugin("twin2");
  const Sweep run =
      sweep(folder, "- {ops: neg, inputs: [[100]]}\n", twins + " --backend old,new" + quickly);
  CHECK(run.at("neg", "old").note == "first");
  CHECK(run.at("neg", "new").note == "second");
  CHECK(run.at("neg", "new").ratio.value().to == "old");
}

TEST_CASE("a plugin is paired with the built-in, except on an op of its own") {
  const Folder folder;
  const Sweep run = sweep(folder, small_relu + "- {ops: [share, neg], inputs: [[100]]}\n",
                          with_gallery + quickly);
  CHECK(run.status == 0);
  CHECK(run.at("relu", "gallery").ratio.value().to == "eigen");
  CHECK(run.at("share", "gallery").status == Status::ok);
  CHECK_THROWS(run.at("share", "eigen"));
  CHECK(run.at("neg", "gallery").status == Status::skipped);
}

TEST_CASE("the gate fails a case that only the first back end timed") {
  const Folder folder;
  const std::string entries =
      entry("relu", "[[10]]", "declines") + entry("relu", "[[11]]", "honest");
  CHECK(sweep(folder, entries, with_gallery + quickly).status == 0);
  const Sweep gated = sweep(folder, entries, with_gallery + in_two_rounds + "--max-slowdown 5%");
  CHECK(gated.status == 1);
  CHECK_THAT(gated.err, ContainsSubstring("relu/10/f32/cpu is missing"));
}

TEST_CASE("a budget trades rounds, and says what that bought") {
  const Folder folder;
  const Sweep run = sweep(folder, "- {ops: [relu, neg], inputs: [[100]]}\n", "--budget 1us");
  CHECK(run.status == 0);
  for (const engine::Result& result : run.stored.results) {
    CHECK(result.rounds.size() == 1);
    CHECK_FALSE(result.timing.value().interval_ns);
    CHECK_FALSE(result.flags.contains("unfinished"));
  }
  CHECK_THAT(run.err, ContainsSubstring("the precision is unknown"));
  CHECK_THAT(run.err, ContainsSubstring("too small"));
}

TEST_CASE("`threads: all` follows the affinity mask") {
  const Folder folder;
  const std::string cpu = std::to_string(engine::allowed_cpus().at(0));
  CHECK(folder.shell("taskset -c " + cpu + " opbench list --op exp --threads all").out ==
        "exp/512x512/f32/cpu\n");
}

TEST_CASE("trouble and bad usage get their exit status and their cause") {
  const Folder folder;
  folder.write("text.so", "not a library");
  folder.write("knob.yaml",
               "benchmarks:\n- {ops: relu, backends: [{name: gallery, grid: {trik: a}}]}\n");
  const std::vector<std::tuple<std::string, int, std::string>> rows{
      {"--op relu --plugin absent.so", 2, "absent.so: no such file"},
      {"--op relu --plugin text.so", 2, "cannot be loaded"},
      {"--op relu --plugin " + plugin("no_entry"), 2, "is not an opbench plugin"},
      {"--op relu --plugin " + plugin("other_abi"), 2, "ABI version 999"},
      {"--op relu --plugin " + plugin("dies_loading"), 2, "SIGABRT"},
      {"--op relu --plugin " + plugin("twin1") + " --plugin " + plugin("twin2"), 2, "is taken"},
      {"--op neg --inputs 8 --plugin " + plugin("twin1") + quickly, 0,
       "the built-in definition is used"},
      {"--op relu --inputs 8 --plugin " + plugin("misspelt") + quickly, 1,
       "did you mean 'sigmoid'"},
      {"--op relu --backend eigne", 2, "'eigen'"},
      {"--op relu --backend eigen,EIGEN", 2, "twice"},
      {"knob.yaml" + with_gallery, 2, "knob.yaml:2:49: unknown knob 'trik'; did you mean 'trick'"},
      {"--op relu --device cuda:99", 1, "timed nothing"},
      {"--op relu --max-slowdown 1%", 2, "compares back ends"},
      {"--op relu --profile --max-slowdown 1%" + with_gallery, 2, "makes no comparison"},
      {"--op relu --max-slowdown 5", 2, "such as 2%"},
      {"--op relu --min-time 10", 2, "such as 10ms"},
      {"--op relu --rounds 0", 2, "from 1"},
      {"", 2, "name a spec, an op or a plugin"},
  };
  for (const auto& [arguments, status, cause] : rows) {
    INFO(arguments);
    const Finished run = folder.opbench("run " + arguments);
    CHECK(run.status == status);
    CHECK_THAT(run.err, ContainsSubstring(cause));
  }
}

TEST_CASE("doctor measures each cache level, the arithmetic and the noise") {
  const Finished run = Folder().opbench("doctor");
  CHECK(run.status == 0);
  for (const char* part :
       {"\nL1 ", "\nL2 ", "\nmemory ", "GFLOP/s", "ns a reading", "90th percentile", "eigen"}) {
    CHECK_THAT(run.out, ContainsSubstring(part));
  }
}

}  // namespace
}  // namespace opbench::test
