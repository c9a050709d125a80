// What a sweep says of a kernel besides its usual time, and what it does to its workers.
#include <fmt/format.h>

#include <regex>

#include "tests/sweep/sweep.hpp"

namespace opbench::test {
namespace {

using engine::Result;

const std::string with_costs = " --plugin " + plugin("costs") + " --backend costs";

std::set<std::string> matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression), {}};
}

TEST_CASE("scratch memory and allocations are those of the kernel alone", "[unsanitized]") {
  const Folder folder;
  const Sweep run =
      sweep(folder, "- {ops: [relu, abs], inputs: [[100]]}\n",
            with_costs + ":held=3000000,each=1000000,costs:mapped=4096000 -o out.csv" + quickly);
  const Result& heap = run.stored.results.at(0);
  CHECK(heap.scratch_bytes.value() == Approx(4e6).epsilon(0.001));
  CHECK(heap.allocations == 1);
  const Result& mapped = run.stored.results.at(1);
  CHECK(mapped.scratch_bytes.value() == Approx(4096e3).epsilon(0.001));
  CHECK(mapped.allocations == 1);
  CHECK(run.stored.results.at(2).scratch_bytes == 0);
  CHECK(run.stored.results.at(2).allocations == 0);
  CHECK_THAT(folder.shell("COLUMNS=200 opbench report out.json").out,
             ContainsSubstring("3.81 MiB"));
  CHECK_THAT(folder.read("out.csv"), ContainsSubstring(fmt::format(",{},1,", *heap.scratch_bytes)));
  CHECK_THAT(folder.opbench("report out.json --format gbench").out,
             ContainsSubstring(R"("allocs_per_iter": 1, "max_bytes_used": 400)"));
  CHECK_THAT(folder.opbench("report out.json --format pytorch-csv").out,
             ContainsSubstring(",3906."));
  CHECK_THAT(folder.opbench("report out.json --op abs").out, !ContainsSubstring("scratch"));
}

TEST_CASE("memory that a kernel keeps between cases counts for each of them", "[unsanitized]") {
  const Folder folder;
  const Sweep run = sweep(folder, "- {ops: relu, inputs: [[N]], grid: {N: [3000, 1000]}}\n",
                          with_costs + ":kept_an_element=1000" + quickly);
  CHECK(run.stored.results.at(0).scratch_bytes.value() == Approx(3e6).epsilon(0.001));
  CHECK(run.stored.results.at(1).scratch_bytes.value() == Approx(1e6).epsilon(0.001));
  CHECK(run.stored.results.at(1).allocations == 0);
}

TEST_CASE("new pages are not timed while a kernel's heap settles, but are if it never does") {
  const Sweep run =
      sweep(Folder(), "- {ops: neg, inputs: [[100]]}\n",
            with_costs + ",costs:growing_calls=12,rare_us=2000 --spread 0 --rounds 8");
  CHECK(run.stored.results.at(1).ratio.value().value == Approx(1).epsilon(0.01));
  CHECK(run.stored.results.at(1).timing.value().median_ns == Approx(1e6).epsilon(0.01));

  for (const auto& [knobs, time_ns] : {std::pair{"growing_calls=9999,rare_us=2000", 3e6},
                                       {"growing_calls=1,every=16,rare_us=8000", 1.5e6}}) {
    const Sweep leaky = sweep(Folder(), "- {ops: neg, inputs: [[100]]}\n",
                              with_costs + ':' + knobs + " --spread 0 --rounds 3");
    CHECK(leaky.stored.results.at(0).timing.value().time_ns == Approx(time_ns).epsilon(0.02));
  }
}

TEST_CASE("a worker lives through several rounds") {
  const Sweep run = sweep(Folder(), "- {ops: relu, inputs: [[100]]}\n",
                          with_costs + ":tells_its_pid=true --spread 0 --rounds 9 --iterations 1");
  // It may have had a twin.
  CHECK(matches(run.err, "pid [0-9]+").size() <= 6);
}

TEST_CASE("a kernel's time is what it costs, and its rounds span the spread") {
  const Sweep run =
      sweep(Folder(), "- {ops: relu, inputs: [[100]]}\n", with_costs + ":us=300 --spread 10s");
  const Result& result = run.stored.results.at(0);
  CHECK(result.timing.value().time_ns == Approx(300e3).epsilon(0.001));
  CHECK(result.rounds.size() == 8);
  CHECK(result.rounds.back().at_s - result.rounds.front().at_s == Approx(10).epsilon(0.01));
}

TEST_CASE("under `cache: weights` the weights rotate, and the activations stay") {
  const Folder folder;
  const std::string add = "- {ops: add, inputs: [[65536], {shape: [65536], constant: true}]}\n";
  const std::string options = " --cache weights --spread 0 --rounds 1 --iterations 50 --warmup 0";
  const Sweep run = sweep(folder, add, with_costs + options);
  CHECK(run.status == 0);
  CHECK(run.stored.results.at(0).id.ends_with("/cpu/weights"));
  CHECK_FALSE(matches(run.err, "\\b1 activations, (1[0-9]|[2-5][0-9]) weights").empty());
  CHECK_THAT(folder.opbench("list out.json").out, ContainsSubstring("/weights"));

  const std::string stale = with_costs + ":packs_once=true";
  CHECK(sweep(folder, add, stale + quickly).status == 0);
  CHECK(sweep(folder, add, stale + options).stored.results.at(0).status == engine::Status::wrong);
}

TEST_CASE("the built-in kernels are right under `cache: weights`") {
  const Finished run = Folder().opbench(
      "run --op linear,conv2d,layer_norm,embedding,relu_ --cache weights --iterations 3" + quickly);
  INFO(run.out << run.err);
  CHECK(run.status == 0);
}

TEST_CASE("a strided convolution or pool is charged only for the bytes that it reads") {
  const Sweep run =
      sweep(Folder(),
            "- {ops: conv2d, inputs: [[1, 2, 64, 64], [3, 2, 1, 1]], args: {stride: 8}}\n"
            "- {ops: max_pool2d, inputs: [[1, 64, 64]], args: {kernel_size: 2, stride: 8}}\n",
            quickly);
  CHECK(run.stored.results.at(0).bytes == 4 * ((2 * 8 * 8) + (3 * 2) + (3 * 8 * 8)));
  CHECK(run.stored.results.at(1).bytes == 4 * ((16 * 16) + (8 * 8)));
}

TEST_CASE("no gate takes a quick run") {
  const Folder folder;
  const Sweep run = sweep(folder, "- {ops: relu, inputs: [[100]]}\n", "--quick");
  CHECK(run.status == 0);
  CHECK(run.stored.results.at(0).flags.contains("quick"));
  CHECK(run.stored.results.at(0).check.value().patterns > 0);
  REQUIRE(folder.opbench("run spec.yaml -o full.json" + in_two_rounds).status == 0);
  for (const std::string& words : std::vector<std::string>{
           "run spec.yaml --quick --baseline full.json", "run spec.yaml --quick --db history.db",
           "run spec.yaml --quick --max-slowdown 5% --plugin " + plugin("costs"),
           "run spec.yaml --baseline out.json", "compare full.json out.json",
           "compare out.json full.json", "accept full.json out.json --op relu",
           "history add out.json --db history.db"}) {
    const Finished refused = folder.opbench(words);
    INFO(words << ": " << refused.err);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring("quick"));
  }
}

TEST_CASE("no budget keeps a gated case from eight preparations") {
  const Sweep run = sweep(Folder(), "- {ops: relu, inputs: [[100]]}\n",
                          with_costs + ",eigen --budget 1us --max-slowdown 500%");
  CHECK(run.stored.results.at(0).rounds.size() >= 8);
}

TEST_CASE("no plugin changes the CPUs that opbench may use") {
  const Folder folder;
  const std::string list = "opbench list --op share --threads all" + with_gallery;
  CHECK(folder.shell("OMP_PROC_BIND=true " + list).out == folder.shell(list).out);
}

}  // namespace
}  // namespace opbench::test
