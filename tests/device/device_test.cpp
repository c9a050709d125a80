// The timer and the checker on a fake GPU, whose clock makes every time exact.
#include <nlohmann/json.hpp>

#include "engine/measure/runs.hpp"
#include "engine/worker/gpu_kernel.hpp"
#include "tests/device/fake_gpu.hpp"
#include "tests/device/rig.hpp"
#include "tests/report/schema.hpp"
#include "tests/report/text.hpp"

namespace opbench::test {
namespace {

using namespace engine;

const std::string with_plugin = " --plugin mine=" + word(fakes / "plugin.so") + " ";

std::string tricks(const std::string& names, const std::string& inputs = "[[1000]]") {
  return "- {ops: neg, inputs: " + inputs +
         ", devices: cuda, backends: [{name: cuda, grid: {trick: [" + names + "]}}]}\n";
}

const Result& of_trick(const Sweep& run, const std::string& name) {
  return run.at("neg", "cuda:trick=" + name);
}

double time_of(const Result& result) {
  INFO(result.id << " on " << result.backend << ": " << result.reason);
  REQUIRE(result.timing);
  return result.timing->time_ns;
}

struct GpuBench : Bench {
  explicit GpuBench(const std::string& trick, const std::string& keys = "ops: neg, inputs: [[1e5]]")
      : Bench("devices: cuda, " + keys) {
    job.knobs = {{"trick", trick}, {"ns", 2000.0}};
  }

  std::unique_ptr<GpuKernel> prepare() {
    return std::make_unique<GpuKernel>(load_module(fakes / "cuda.so"), job, memory.data(), device);
  }

  GpuDevice device{*device_table_of(fakes / "cuda.so"), 0};
  FakeGpu* gpu = static_cast<FakeGpu*>(device.stream());
};

TEST_CASE("a held stream times the work alone, and is waited for once a run") {
  GpuBench bench("honest", "ops: neg, inputs: [[8]]");
  bench.job.graph = GENERATE(false, true);
  const auto kernel = bench.prepare();
  bench.checker.before_timing(*kernel);
  bench.buffers.switch_to(*kernel);
  const std::size_t waits = bench.gpu->waits;
  // Each launch takes the host longer than its work takes the device.
  CHECK(bench.buffers.call(*kernel, {.batches = {1, 64, 5000}}) ==
        std::vector<double>{2000, 64 * 2000, 5000 * 2000});
  CHECK(bench.gpu->waits == waits + 1);
  CHECK_FALSE(kernel->breakdown().unheld);
}

TEST_CASE("laps shrink to fit the stream's queue, and a hold that gave up is not counted") {
  GpuBench bench("several_launches", "ops: neg, inputs: [[8]]");
  const auto kernel = bench.prepare();
  bench.checker.before_timing(*kernel);
  const std::size_t given_up = bench.gpu->holds_given_up;
  CHECK(bench.buffers.call(*kernel, {.batches = {512}}).at(0) == 512 * 2000);
  CHECK(bench.gpu->holds_given_up == given_up + 1);
  CHECK_FALSE(kernel->breakdown().unheld);
}

TEST_CASE("a spot check moves a few elements, and each mirror gets the other's changes") {
  GpuBench bench(GENERATE("honest", "collects"));
  const std::array kernels{bench.prepare(), bench.prepare()};
  for (const auto& kernel : kernels) bench.checker.before_timing(*kernel);
  for (const auto& kernel : kernels) bench.buffers.setup(*kernel);
  const std::size_t before = bench.gpu->transferred_bytes;
  constexpr std::size_t checks = 16;
  for (std::size_t i = 0; i < checks; ++i) bench.checker.spot(*kernels.at(i % 2), {3, 1});
  CHECK(bench.gpu->transferred_bytes - before < checks * 200);
  for (const auto& kernel : kernels) {
    bench.buffers.switch_to(*kernel);
    CHECK_NOTHROW(bench.buffers.require_intact());
  }
}

TEST_CASE("damage to a fingerprinted input comes back from the device") {
  GpuBench bench("changes_input", "ops: neg, inputs: [[8388608]]");
  CHECK_THROWS_WITH(bench.checker.before_timing(*bench.prepare()),
                    ContainsSubstring("changed input 0, within"));
}

TEST_CASE("a GPU's tensors are aligned to 256 bytes in every set") {
  const GpuBench bench("honest", "ops: argsort, inputs: [[333]]");
  const Placement& placement = bench.job.placement;
  REQUIRE(placement.sets > 1);
  for (const std::size_t offset : placement.offsets) {
    CHECK((placement.set_at(1) + offset) % 256 == 0);
  }
}

TEST_CASE("a GPU case has its device time, host time, limit and context") {
  const Sweep run = fake_sweep(
      "- {ops: neg, inputs: [[65536]], devices: cuda, cache: [hot, cold],"
      " backends: [{name: cuda, grid: {ns: 100000}}]}\n",
      "--device cuda:1 --spread 0 --rounds 2 --min-time 1ms");
  CHECK(run.status == 0);
  const Result& hot = run.stored.results.at(0);
  CHECK(hot.id == "neg/65536/f32/cuda");
  CHECK(time_of(hot) == 100000);
  CHECK(time_of(run.stored.results.at(1)) == 100000 * FakeGpu::cold_factor);
  CHECK(hot.timing->breakdown.host_ns.value() > 0);
  CHECK(hot.note == "GPU 1");
  CHECK(hot.check.value().elements == 65536);
  CHECK(hot.fraction_of_limit.value() == Approx(1525 / 100000.0));  // The fake copy's time.
  const Context& context = run.stored.contexts.at(0);
  CHECK(context.machine.ends_with("-fake-one"));
  CHECK(context.gpu.at("driver") == Value(std::string("1.2")));
  CHECK(context.gpu.at("ordinal") == Value(std::int64_t{1}));
  CHECK_THAT(squeezed(run.out), ContainsSubstring("time ± host"));
}

TEST_CASE("a GPU's own records give the kernels' time, their memory and the clock") {
  const Sweep run = fake_sweep(tricks("honest, borrows, waits, throttles"),
                               "--spread 0 --rounds 2 --min-time 1ms");
  const Result& honest = of_trick(run, "honest");
  CHECK(honest.kernel_time_ns == 2000);
  CHECK(honest.scratch_bytes == 0);
  CHECK(honest.timing.value().breakdown.clock_mhz == 1800);
  CHECK_FALSE(honest.flags.contains(flag::throttled));
  CHECK(of_trick(run, "borrows").scratch_bytes == 12345);
  CHECK(of_trick(run, "waits").kernel_time_ns == 2000);
  CHECK(time_of(of_trick(run, "waits")) > FakeGpu::launch_ns);
  CHECK(of_trick(run, "throttles").flags.contains(flag::throttled));
  CHECK(of_trick(run, "throttles").timing.value().breakdown.clock_mhz == 1000);
}

TEST_CASE("throttled rounds are left out while two others remain") {
  Round slow;
  slow.breakdown.throttled = true;
  CHECK(runs_of(std::vector{slow, Round(), slow, Round()}).size() == 2);
  CHECK(runs_of(std::vector{slow, Round(), slow}).size() == 3);
}

TEST_CASE("a back end opens the GPU once to time and once to trace, whatever the rounds") {
  const Folder folder;
  fake_sweep("- {ops: neg, inputs: [[N]], grid: {N: [8, 9, 10]}, devices: cuda}\n",
             "--spread 0 --rounds 20 --min-time 1ms", "FAKE_GPU_LOG=" + word(folder / "log"));
  CHECK(std::filesystem::file_size(folder / "log") == 2);
}

TEST_CASE("a small change on a GPU gets its verdict, though no worker is renewed") {
  const Sweep run = fake_sweep(
      "- {ops: clone, inputs: [[1]], devices: cuda, backends: [{name: spin, grid: {microseconds: "
      "[100, 110, 90]}}]}\n",
      "--spread 0 --max-slowdown 5% --plugin " + word(fakes / "spin.so"));
  CHECK(run.status == 1);
  CHECK(run.at("clone", "spin:microseconds=110").ratio.value().verdict == Verdict::slower);
  CHECK(run.at("clone", "spin:microseconds=90").ratio.value().verdict == Verdict::faster);
}

TEST_CASE("a GPU that admits one process serves one back end at a time") {
  const Folder folder;
  const Sweep run = fake_sweep(
      tricks("honest", "[[8]]") + tricks("borrows", "[[9]]") + tricks("honest, borrows", "[[10]]"),
      in_two_rounds, "FAKE_GPU_EXCLUSIVE=" + word(folder / "lock"));
  for (const std::size_t alone : {0, 1}) {
    CHECK(time_of(run.stored.results.at(alone)) == 2000);
    CHECK(run.stored.results.at(alone).fraction_of_limit);
  }
  CHECK_THAT(run.stored.results.at(2).reason, ContainsSubstring("exclusive-process mode"));
}

TEST_CASE("a plugin gets the cuda module's stream, and is paired with it") {
  const Sweep run = fake_sweep(
      "- {ops: neg, inputs: [[100]], devices: cuda,"
      " backends: [cuda, {name: mine, grid: {ns: 3000}}]}\n",
      with_plugin + "--spread 0 --rounds 3 --min-time 1ms");
  const Ratio ratio = run.stored.results.at(1).ratio.value();
  CHECK(ratio.value == Approx(1.5));
  CHECK(ratio.verdict == Verdict::slower);
}

TEST_CASE("a GPU's results follow the schema", "[valijson]") {
  const Sweep run = fake_sweep("- {ops: neg, inputs: [[100]], devices: cuda}\n",
                               with_plugin + in_two_rounds + "--format json");
  CHECK(run.stored.results.at(1).ratio);
  CHECK(follows_schema(nlohmann::json::parse(run.out)));
}

TEST_CASE("in-place inputs are restored, and a sort's rotate, on every mirror") {
  const Sweep run = fake_sweep(
      "- {ops: [exp_, argsort], inputs: [{shape: [2000], fill: {uniform: [0.5, 1]}}],"
      " tolerance: {domain: [0.5, 1]}, devices: cuda, cache: [hot, cold]}\n",
      with_plugin + "--spread 0 --rounds 1 --min-time 1ms" + GENERATE("", " --graph"));
  REQUIRE(run.stored.results.size() == 8);
  for (const Result& result : run.stored.results) {
    const double factor = result.id.find("/cold") == std::string::npos ? 1 : FakeGpu::cold_factor;
    CHECK(time_of(result) == Approx((result.op == "exp_" ? 20000 : 50000) * factor));
  }
}

TEST_CASE("a kernel that cannot be held is timed all the same, and flagged") {
  const Sweep run = fake_sweep(tricks("honest, collects, synchronises, waits, many_launches") +
                                   tricks("packs", "[{shape: [9], constant: true}]"),
                               quickly);
  for (const char* trick : {"honest", "collects", "packs"}) {
    CHECK(time_of(of_trick(run, trick)) == 2000);
    CHECK_FALSE(of_trick(run, trick).flags.contains(flag::unheld));
  }
  for (const char* trick : {"synchronises", "waits", "many_launches"}) {
    CHECK(time_of(of_trick(run, trick)) > FakeGpu::launch_ns);
    CHECK(of_trick(run, trick).flags.contains(flag::unheld));
  }
}

TEST_CASE("a graph takes any number of launches, but no kernel that waits") {
  const Sweep run =
      fake_sweep(tricks("many_launches, synchronises, waits, strays"), quickly + "--graph");
  CHECK(time_of(of_trick(run, "many_launches")) == 2000);
  for (const char* trick : {"synchronises", "waits"}) {
    CHECK(of_trick(run, trick).status == Status::skipped);
    CHECK_THAT(of_trick(run, trick).reason, ContainsSubstring("graph"));
  }
  CHECK(of_trick(run, "strays").status == Status::wrong);
}

TEST_CASE("each bad kernel costs its own result alone") {
  const std::vector<std::tuple<std::string, Status, std::string>> rows{
      {"spoils_last", Status::wrong, ""},
      {"overruns", Status::wrong, "wrote outside output 0"},
      {"changes_input", Status::wrong, "changed input 0"},
      {"changes_input_later", Status::wrong, "changed input 0"},
      {"stops_working", Status::wrong, "was not written"},
      {"works_in_collect", Status::wrong, "in a spot check"},
      {"packs", Status::wrong, ""},
      {"strays", Status::wrong, "after the stream had finished"},
      {"strays_briefly", Status::wrong, "before the stream reached"},
      {"strays_and_collects", Status::wrong, "outside the stream"},
      {"bad_launch", Status::failed, "too many resources"},
      {"bad_address", Status::failed, "illegal memory access"},
      {"reads_on_host", Status::crashed, "SIGSEGV"},
  };
  std::string names = "honest";
  for (const auto& row : rows) names += ", " + std::get<0>(row);
  const Sweep run = fake_sweep(tricks(names), quickly + "--device cuda:1");
  CHECK(run.status == 1);
  CHECK(time_of(of_trick(run, "honest")) == 2000);
  for (const auto& [trick, status, reason] : rows) {
    INFO(trick << ": " << of_trick(run, trick).reason);
    CHECK(of_trick(run, trick).status == status);
    CHECK_THAT(of_trick(run, trick).reason, ContainsSubstring(reason));
  }
  CHECK_THAT(run.out, ContainsSubstring("--backend cuda:trick=overruns --device cuda:1"));
}

TEST_CASE("an error that sticks to the device does not reach the next case") {
  const Sweep run = fake_sweep(
      "- {ops: exp_, inputs: [{shape: [9], fill: {uniform: [2, 3]}}], devices: cuda}\n"
      "- {ops: neg, inputs: [[9]], devices: cuda}\n",
      quickly);
  CHECK(run.stored.results.at(0).status == Status::failed);
  CHECK(time_of(run.stored.results.at(1)) == 2000);
}

TEST_CASE("a case that the GPU cannot hold is skipped, with its size") {
  const Sweep run = fake_sweep(
      "- {ops: neg, inputs: [[N]], grid: {N: [67108864, 13107200, 9]}, devices: cuda}\n", quickly);
  CHECK(run.status == 0);
  CHECK(run.stored.results.at(0).reason == "needs 512 MiB of GPU memory, and the GPU has 256 MiB");
  CHECK(run.stored.results.at(1).reason == "needs 100 MiB of GPU memory, and less is free");
}

TEST_CASE("--profile makes one checked call, with no cooling") {
  const Sweep run = fake_sweep(tricks("counts"), "--profile --cache cold");
  CHECK(run.err == "profiler on\na call\nprofiler off\n");
  const Result& result = run.stored.results.at(0);
  CHECK(time_of(result) == 2 * FakeGpu::launch_ns);  // From mark to mark, not held.
  CHECK(result.flags == std::set<std::string>{flag::profiled});
  CHECK(result.check.value().elements == 1000);
  CHECK(fake_sweep(tricks("spoils_last"), "--profile").status == 1);
}

TEST_CASE("with no GPU, its cases are skipped in one line, but a kernel can still be compiled") {
  const std::string entries = "- {ops: neg, inputs: [[N]], grid: {N: [8, 9]}, devices: cuda";
  const Sweep skipped = fake_sweep(entries + "}\n", with_plugin + quickly, "FAKE_GPU_ABSENT=1");
  CHECK(skipped.out.starts_with(
      "skipped (2 cases): there is no driver\n\n2 cases, 4 results: 4 skipped\n"));
  CHECK(skipped.stored.contexts.at(0).gpu.empty());
  CHECK_THAT(fake_sweep(entries + "}\n", "--device cuda:2").err, ContainsSubstring("only 2 GPUs"));

  const std::string compiled = entries + ", passes: compile}\n";
  const Sweep absent = fake_sweep(compiled, with_plugin + quickly, "FAKE_GPU_ABSENT=1");
  CHECK(absent.at("neg", "cuda").reason == "there is no driver");
  CHECK(time_of(absent.at("neg", "mine")) > 0);
  CHECK(absent.at("neg", "mine").flags.contains(flag::unchecked));
  CHECK_FALSE(absent.at("neg", "mine").check);
  const Sweep present = fake_sweep(compiled, with_plugin + quickly);
  CHECK_FALSE(present.at("neg", "mine").flags.contains(flag::unchecked));
  CHECK(present.at("neg", "mine").check.value().elements == 8);
}

TEST_CASE("a sweep has one GPU") {
  const Folder folder;
  for (const std::string devices : {"cuda:0,cuda:1", "cuda:", "cuda:-1", "cuda:1x"}) {
    CHECK(folder.opbench("list --op neg --device " + devices).status == 2);
  }
  CHECK(folder.opbench("list --op neg --inputs 8 --device CUDA:3,cuda").out == "neg/8/f32/cuda\n");
}

TEST_CASE("doctor describes the GPU, and measures its limits") {
  const Finished run = Folder().shell(program_with_fake_gpu() + " doctor --device cuda:1");
  for (const char* part : {"GPU 1: Fake One", "driver 1.2", "working set 4 MiB 807 GB/s",
                           "f32 arithmetic 50000 GFLOP/s", "this card has no bf16"}) {
    CHECK_THAT(squeezed(run.out), ContainsSubstring(part));
  }
}

}  // namespace
}  // namespace opbench::test
