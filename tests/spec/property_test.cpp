// Seeded properties of expansion, ids and stored cases.
#include <set>

#include "engine/core/geometry.hpp"
#include "tests/spec/generator.hpp"
#include "tests/spec/support.hpp"

namespace opbench::engine::test {
namespace {

bool same_work(const Case& a, const Case& b) {
  const auto work = [](const Case& c) {
    return std::tie(c.op, c.name, c.inputs, c.args, c.dtype, c.device, c.pass, c.threads, c.cache,
                    c.graph);
  };
  return work(a) == work(b);
}

bool same_case(const Case& a, const Case& b) {
  const auto rest = [](const Case& c) {
    return std::tie(c.id, c.params, c.tags, c.calls, c.tolerance, c.backends, c.refusal);
  };
  return same_work(a, b) && rest(a) == rest(b);
}

}  // namespace

TEST_CASE("a grid expands as nested loops would, and a sample is a part of it") {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const std::uint64_t rows = 1 + random.below(3);
    const std::uint64_t to = 1 + random.below(12);
    const std::uint64_t step = 1 + random.below(3);
    const std::uint64_t barred_a = random.below(4);
    const std::uint64_t barred_c = 1 + random.below(4);
    const std::size_t count = 1 + random.below(20);
    std::string keys = "ops: exp, inputs: [[A, B, C]], rows: [";
    Ids expected;
    for (std::uint64_t a = 0; a < rows; ++a) {
      keys += "{A: " + std::to_string(a) + "}, ";
      for (std::uint64_t b = 1; b <= to; b += step) {
        for (const std::uint64_t c : {1U, 2U, 4U}) {
          if (a == barred_a && c == barred_c) continue;
          expected.push_back("exp/" + std::to_string(a) + 'x' + std::to_string(b) + 'x' +
                             std::to_string(c) + "/f32/cpu");
        }
      }
    }
    keys += "], grid: {B: {from: 1, to: " + std::to_string(to) + ", step: " + std::to_string(step) +
            "}, C: {from: 1, to: 7, times: 2}}, exclude: {A: " + std::to_string(barred_a) +
            ", C: " + std::to_string(barred_c) + "}";
    CAPTURE(keys, count);
    REQUIRE(ids(keys) == expected);

    const Ids sample = ids(keys + ", sample: {count: " + std::to_string(count) + "}");
    REQUIRE(sample.size() == std::min(count, expected.size()));
    std::erase_if(expected, [&](const std::string& id) { return !std::ranges::count(sample, id); });
    REQUIRE(sample == expected);
  }
}

TEST_CASE("different work never shares an id, and ids need no quoting in a shell") {
  Generator generator(2);
  std::map<std::string, Case> seen;
  int meetings = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const std::string keys = generator.keys();
    CAPTURE(keys);
    for (const Case& c : entry(keys)) {
      CAPTURE(c.id);
      REQUIRE(c.id.find_first_not_of("abcdefghijklmnopqrstuvwxyzT0123456789_-+=/.,:@") ==
              std::string::npos);
      const auto [earlier, added] = seen.emplace(c.id, c);
      REQUIRE(same_work(earlier->second, c));
      if (!added) ++meetings;
    }
  }
  CHECK(meetings > 50);
}

TEST_CASE("naming a layout never changes its strides") {
  Random random(3);
  for (int trial = 0; trial < 300; ++trial) {
    Shape shape(3 + random.below(2));
    for (std::int64_t& size : shape) size = static_cast<std::int64_t>(1 + random.below(3));
    const Shape strides = strides_for(shape, static_cast<Layout>(random.below(3)));
    const auto list = [](const Shape& numbers) {
      std::string text = "[";
      for (const std::int64_t number : numbers) text += std::to_string(number) + ", ";
      return text + "]";
    };
    const Input input =
        entry("ops: exp, inputs: {shape: " + list(shape) + ", strides: " + list(strides) + "}")[0]
            .inputs[0];
    REQUIRE(input.layout != Layout::strided);
    REQUIRE(geometry_of(input, shape).strides == strides);
  }
}

TEST_CASE("a stored case reads back exactly, from a result file and as a spec entry") {
  Generator generator(4);
  for (int trial = 0; trial < 400; ++trial) {
    const std::string keys = generator.keys();
    const std::vector<Case> cases = entry(keys);
    const std::string stored = result_file(cases, 2);
    CAPTURE(keys, stored);
    REQUIRE(std::ranges::equal(parse_cases(stored, "r.json", context()), cases, same_case));
    REQUIRE(same_case(parse_cases("benchmarks: " + spec_entry(cases[0]), "t.yaml", context()).at(0),
                      cases[0]));
  }
}

TEST_CASE("the stored form of a case stays readable") {
  const std::string stored =
      R"({"ops":[{"name":"top","op":"topk"}],"inputs":[{"shape":[4,8],"layout":"transposed"}],)"
      R"("args":{"k":2},"dtypes":["f16"],"devices":["cpu"],"passes":["forward"],"threads":[6],)"
      R"("params":{"M":4},"tags":["a"],"calls":3,"backends":[{"name":"mine","grid":{"tile":[8]}}]})";
  CHECK(
      spec_entry(entry("ops: {name: top, op: topk}, inputs: {shape: [M, 2*M], strides: [1, M]}, "
                       "grid: {M: 4}, args: {k: 2, dim: -1}, dtypes: half, threads: all, tags: a, "
                       "calls: 3, backends: {name: mine, grid: {tile: 8}}")[0]) == stored);
}

TEST_CASE("what only its baseline had is no part of a result file's cases") {
  const auto cases = entry("ops: [exp, log], calls: 2");
  std::string text = result_file(cases);
  text.insert(text.find("\n{"), R"(
{"case": {"ops": ["deleted"]}, "reason": "the baseline has it, and this sweep does not"},
{"reason": "the baseline has it, and this sweep does not", "case": {"ops": ["exp"], "backends": ["gone"], "calls": 9}},
{"case": {"ops": ["deleted"]}, "reason": "gone", "baseline": {"baseline_only": true}},
{"case": null, "reason": "the baseline has it, and this sweep does not"},)");
  CHECK(std::ranges::equal(parse_cases(text, "r.json", context()), cases, same_case));
  // A case that the sweep itself skipped is `missing` too, and runs again.
  text.insert(text.rfind(']'), R"(,
{"case": {"ops": ["exp"], "inputs": [[3]]}, "reason": "no GPU", "baseline": {"verdict": "missing"}})");
  CHECK(parse_cases(text, "r.json", context()).size() == 3);
}

TEST_CASE("a result file may be larger than a spec, and joins other specs") {
  const Folder folder;
  const auto cases = entry("ops: exp, grid: {M: {from: 1, to: 40}}, calls: 2");
  std::string text = "\xef\xbb\xbf" + result_file(cases, 3);
  text.insert(text.find("},\n") + 2, std::string(3 << 20, ' '));
  const auto again =
      load({folder.write("r.json", text),
            folder.write("s.yaml", "benchmarks: {ops: exp, grid: {M: 1}, calls: 5}")});
  REQUIRE(ids_of(again) == ids_of(cases));
  CHECK(again.front().calls == 7);
  CHECK(again.back().calls == 2);
}

}  // namespace opbench::engine::test
