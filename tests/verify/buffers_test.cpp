// Placement, fills, sampled checks, and what the machine allows.
#include <cfloat>
#include <opbench/element.hpp>
#include <opbench/op.hpp>
#include <set>

#include "engine/core/names.hpp"
#include "engine/data/fill.hpp"
#include "engine/data/poison.hpp"
#include "engine/verify/compare.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/in_process.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {
namespace {

using namespace engine;

Signature unary(std::int64_t elements) {
  const Operand operand = make_operand({f32, {elements}, {1}}, 0);
  return {.op = "op", .inputs = {operand}, .outputs = {operand}, .attributes = {}};
}

TEST_CASE("an input and an output never lie a multiple of 4 KiB apart") {
  for (const std::int64_t elements : {256, 1024, 1000, 1 << 18, (1 << 18) - 64}) {
    const Placement placement = place(unary(elements), 0, false, {});
    const std::size_t apart = (placement.offsets[1] - placement.offsets[0]) % 4096;
    CHECK((apart >= 1024 && apart <= 3072));
    CHECK(placement.offsets[1] % 64 == 0);
    CHECK(placement.sets == 1);
  }
}

TEST_CASE("an in-place op's ring fits in half of L1") {
  const Caches sizes;
  const Placement small = place(unary(256), OPBENCH_OP_IN_PLACE, false, sizes);
  CHECK(small.sets * 2 * 1024 == sizes.l1 / 2);
  CHECK(small.lap == small.sets);
  CHECK(place(unary(1 << 18), OPBENCH_OP_IN_PLACE, false, sizes).sets == 1);
}

TEST_CASE("a sort's inputs rotate through 2^17 distinct elements") {
  Work work;
  work.signature = unary(1000);
  work.fills = {{}};
  const Placement placement = place(work.signature, OPBENCH_OP_DATA_DEPENDENT, false, {});
  Memory memory(placement.bytes());
  const Buffers buffers(work, placement, memory.data(), 1);
  std::set<float> firsts;
  for (std::uint64_t call = 0; call < 1000; ++call) {
    firsts.insert(
        *reinterpret_cast<float*>(memory.data() + placement.set_at(call) + placement.offsets[0]));
  }
  CHECK(firsts.size() == 132);
}

TEST_CASE("a spot check's new input does not cover up damage to the old one") {
  opbench_kernel idle{};
  idle.struct_size = sizeof idle;
  idle.op = "op";
  idle.dtypes = DTypes(f32).bits;
  idle.device = static_cast<std::int32_t>(cpu);
  idle.run = [](const opbench_call*) { return OPBENCH_OK; };
  const opbench_kernel* listed = &idle;
  opbench_module module{};
  module.kernels = &listed;
  module.kernel_count = 1;

  Work work;
  work.signature = unary(256);
  work.fills = {{Fill::Kind::uniform, {-1, 1}}};
  const Placement placement = place(work.signature, 0, false, {});
  Memory memory(placement.bytes());
  Buffers buffers(work, placement, memory.data(), 1);
  CpuKernel kernel(module, {work.signature, placement, {}, 1}, memory.data());
  const auto change = [&] {
    std::vector<Poke> pokes;
    for (const std::uint64_t seed : {buffers.calls(), buffers.calls() + 9}) {
      buffers.change_inputs(buffers.calls(), 3, seed, pokes);
    }
    for (int again = 0; again < 2; ++again) buffers.call(kernel, {.batches = {1}, .pokes = pokes});
  };
  change();
  CHECK_NOTHROW(buffers.require_intact());
  reinterpret_cast<float*>(memory.data() + placement.set_at(0) + placement.offsets[0])[3] = 5;
  change();
  CHECK_THROWS_WITH(buffers.require_intact(), "changed input 0");
}

TEST_CASE("a cold ring visits every set, and passes twice the last cache in each turn") {
  const Caches sizes;
  for (const std::int64_t elements : {1, 1000, 1 << 18, 1 << 26}) {
    const Placement placement = place(unary(elements), 0, true, sizes);
    std::set<std::size_t> visited;
    for (std::uint64_t call = 0; call < placement.sets; ++call)
      visited.insert(placement.set_at(call));
    CHECK(visited.size() == placement.sets);
    CHECK(((placement.sets - 1) * 8 * elements) + placement.eviction_bytes >= 1.9 * sizes.last);
  }
}

TEST_CASE(
    "fills are seeded, cover their range, stay inside it after rounding, and hold no denormals") {
  for (const DType dtype : {f16, bf16, f32, f64}) {
    with_type(dtype, [&]<class T>(T) {
      const auto draw = [&](std::uint64_t seed) {
        std::array<T, 50000> elements;
        fill_tensor(reinterpret_cast<std::byte*>(elements.data()), {dtype, {50000}, {1}},
                    {Fill::Kind::uniform, {0, 1}}, seed);
        std::vector<double> values;
        values.reserve(elements.size());
        for (const T x : elements) values.push_back(static_cast<double>(widen(x)));
        return values;
      };
      const std::vector<double> values = draw(1);
      CHECK((values == draw(1)));
      CHECK((values != draw(2)));
      const auto [low, high] = std::ranges::minmax(values);
      CHECK((low >= std::ldexp(1.0, format_of(dtype).min_exponent) && low < 0.001));
      CHECK((high < 1 && high > 0.99));
    });
  }
}

TEST_CASE("a large narrow tensor is filled as evenly as a small one") {
  constexpr std::int64_t count = (1 << 20) + 3;
  std::vector<BFloat16> elements(count);
  fill_tensor(reinterpret_cast<std::byte*>(elements.data()), {bf16, {count}, {1}},
              {Fill::Kind::uniform, {-1, 1}}, 1);
  double sum = 0;
  double squares = 0;
  double neighbours = 0;
  double last = 0;
  for (const BFloat16 element : elements) {
    const double value = float{element};
    sum += value;
    squares += value * value;
    neighbours += value * std::exchange(last, value);
  }
  const auto [low, high] = std::ranges::minmax(elements, {}, [](auto e) { return float{e}; });
  CHECK((float{low} >= -1 && float{high} < 1));
  // Each is within about five standard errors.
  CHECK(std::abs(sum / count) < 0.003);
  CHECK(std::abs((squares / count) - (1.0 / 3)) < 0.002);
  CHECK(std::abs(neighbours / count) < 0.002);
}

TEST_CASE("weights rotate through the smaller of the model's and four last-level caches") {
  constexpr std::size_t last = 1 << 20;
  const auto ring_for = [&](double model_bytes) {
    Work work;
    work.signature.inputs = {{{f32, {16384}, {1}}}};
    work.weights = {0};
    work.model_bytes = model_bytes;
    Placement placement = place(work.signature, 0, false, {last, last, last});
    rotate_weights(placement, work, {last, last, last});
    return placement.copies * 65536;
  };
  CHECK(ring_for(65536) == 0);
  CHECK(ring_for(last / 2.0) == last / 2);
  CHECK(ring_for(1e9) == 4 * last);
  CHECK(ring_for(HUGE_VAL) == 2 * last);
}

TEST_CASE("an ulp is the gap between neighbours") {
  CHECK(format_of(f32).ulp(1.5) == FLT_EPSILON);
  CHECK(format_of(f32).ulp(0) == FLT_TRUE_MIN);
  CHECK(format_of(f64).ulp(0) == DBL_TRUE_MIN);
  CHECK(format_of(f16).ulp(65504) == 32);
  CHECK(format_of(bf16).ulp(256) == 2);
}

TEST_CASE("a sampled check says how much it saw, and still finds poison and bad edges") {
  const detail::AdaptedOp ones({.name = "ones",
                                .plan = [](const Problem&, Plan&) {},
                                .reference =
                                    [](const Problem&, std::size_t, auto, auto expected) {
                                      for (Expected& each : expected) each.value = 1;
                                    }});
  const Op op(ones.raw());
  Work work;
  work.op = &op;
  AbiProblem problem(unary(100000));
  std::vector<float> output(100000, 1);
  for (opbench_tensor& tensor : problem.tensors()) tensor.dl.data = output.data();
  CHECK(compare_outputs(work, problem.raw(), 1, {.budget = 1e6}).elements == 100000);
  CHECK(compare_outputs(work, problem.raw(), 1, {.budget = 1000}).elements < 2000);
  output[54321] = std::bit_cast<float>(static_cast<std::uint32_t>(poison_of(f32)));
  CHECK_THROWS_WITH(compare_outputs(work, problem.raw(), 1, {.budget = 1000}),
                    ContainsSubstring("not written"));
  output[54321] = 1;
  output[99990] = 2;
  CHECK_THROWS_AS(compare_outputs(work, problem.raw(), 1, {.budget = 1000}), Fault);
}

TEST_CASE("a fingerprint follows expected changes, and shows every other") {
  std::vector<std::byte> memory(3 * Fingerprint::page_bytes + 5);
  Fingerprint fingerprint(memory);
  const std::array poke{std::byte{1}, std::byte{2}};
  for (const std::size_t offset : {10, 20}) fingerprint.expect(offset, poke);
  CHECK(fingerprint.changed_pages().at(0) == 0);
  for (const std::size_t offset : {10, 20}) std::ranges::copy(poke, &memory[offset]);
  CHECK(fingerprint.changed_pages().empty());

  memory.back() = std::byte{9};
  CHECK(fingerprint.changed_pages().at(0) == 3 * Fingerprint::page_bytes);
  fingerprint.expect(3 * Fingerprint::page_bytes, poke);
  std::ranges::copy(poke, &memory[3 * Fingerprint::page_bytes]);
  CHECK(fingerprint.changed_pages().at(0) == 3 * Fingerprint::page_bytes);
}

TEST_CASE("a large input is not copied, and a change to it still shows") {
  Work work;
  work.signature = unary(Fingerprint::least_bytes / sizeof(float));
  work.fills = {{}};
  const Placement placement = place(work.signature, 0, false, {});
  CHECK(Buffers::memory_needed(work, placement) == placement.bytes());
  Memory memory(placement.bytes());
  Buffers buffers(work, placement, memory.data(), 1);
  buffers.require_intact();
  memory.data()[placement.set_at(0) + placement.offsets[0] + 5000] ^= std::byte{1};
  CHECK_THROWS_WITH(buffers.require_intact(), ContainsSubstring("changed input 0"));
}

TEST_CASE("usable CPUs and memory honour every cgroup above this process") {
  const Folder root;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/a/b", "sys/fs/cgroup/cpu,cpuacct"}) {
    std::filesystem::create_directories(root / folder);
  }
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  root.write("proc/self/cgroup", "0::/a/b\n");
  root.write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  CHECK(usable_cpus(root.path()) == std::ssize(allowed_cpus()));
  CHECK(free_memory(root.path()) == 8000 * 1024);

  root.write("sys/fs/cgroup/a/cpu.max", "150000 100000\n");
  root.write("sys/fs/cgroup/a/memory.max", "5000\n");
  root.write("sys/fs/cgroup/a/memory.stat", "anon_thp 7\nanon 1000\nfile 3000\n");
  CHECK(usable_cpus(root.path()) == 1);
  CHECK(free_memory(root.path()) == 4000);

  root.write("proc/self/cgroup", "4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  CHECK(usable_cpus(root.path()) == 1);
}

}  // namespace
}  // namespace opbench::test
