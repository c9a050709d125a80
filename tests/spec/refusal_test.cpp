// Bad specs: each gets its place, its cause and a remedy.
#include "tests/spec/support.hpp"

namespace opbench::engine::test {
namespace {

void check_all(const std::vector<BadEntry>& entries) {
  for (const BadEntry& bad : entries) {
    CAPTURE(bad.keys);
    const std::string message = refusal(bad.text());
    CHECK(message.substr(0, message.find(": ")) == bad.place());
    CHECK_THAT(message, ContainsSubstring(bad.cause));
  }
}

void check(const std::string& text, const std::string& place, const std::string& cause) {
  CAPTURE(text.substr(0, 200));
  const std::string message = refusal(text);
  CHECK_THAT(message, ContainsSubstring("t.yaml" + place));
  CHECK_THAT(message, ContainsSubstring(cause));
}

}  // namespace

TEST_CASE("an entry of the wrong form is refused") { check_all(malformed); }

TEST_CASE("an entry that means nothing is refused") {
  check_all({
      {"ops: [exp, ^sigmod]", "unknown op 'sigmod'; did you mean 'sigmoid'?"},
      {"ops: exp, share: ^25", "a share from 0 to 1"},
      {"ops: exp, model: {^weights_bytes: 1}", "did you mean 'weight_bytes'?"},
      {"ops: exp, dtypes: f32, ^dtypes: f64", "'dtypes' is repeated"},
      {"ops: exp, grid: {M: 1, ^'M': 2}", "'M' is repeated"},
      {"ops: exp, grid: {^M:4}", "a space after the colon"},
      {"ops: exp, inputs: [[^99999999999999999999]]", "too large"},
      {"ops: exp, inputs: [[^1.0000000000000000001]]", "whole number"},
      {"ops: exp, inputs: [[^0x10]]", "cannot read '0x10'"},
      {"ops: exp, inputs: [[^4M]]", "as in 4*H"},
      {"ops: exp, inputs: [[^(M+1]]", "its end"},
      {"ops: exp, inputs: [[^10,000]]", "write 10_000"},
      {"ops: exp, inputs: [[^1e18*1e18]]", "too large"},
      {"ops: exp, inputs: [^[1e9, 1e9]]", "2^56"},
      {"ops: exp, inputs: [^{shape: [4], strides: [1e18]}]", "2^56"},
      {"ops: exp, inputs: [[M, ^Widht]], grid: {M: 1, Width: 2}", "did you mean 'Width'?"},
      {"ops: exp, grid: {M: 1, ^n: 2}", "nothing uses the axis 'n'; did you mean 'N'?"},
      {"ops: exp, grid: {^B: 1}, configs: [{}, {dtypes: f64}]", "nothing uses the axis 'B'"},
      {"ops: exp, grid: {M: [4, ^2.5]}", "(axis M) must be a whole number"},
      {"ops: exp, grid: {M: [4, ^-1]}", "(axis M) must be at least 0"},
      {"ops: exp, grid: {M: ^{from: -1, to: 1}}", "at least 0"},
      {"ops: exp, grid: {M: {from: 8, to: ^4}}", "at least 8"},
      {"ops: exp, grid: {M: {from: ^0, to: 4, times: 2}}", "at least 1"},
      {"ops: exp, inputs: [s], grid: {s: [^8, 8]}", "`s: [[8, 8]]`"},
      {"ops: exp, rows: {M: 1}, grid: {^M: 2}", "both `rows` and `grid`"},
      {"ops: exp, rows: [{M: 1, N: 1}, ^{M: 2}]", "lacks the axis 'N'"},
      {"ops: exp, rows: [{M: 1}, {^m: 2}]", "did you mean 'M'?"},
      {"ops: exp, grid: {M: [1, 2]}, exclude: {^m: 1}", "did you mean 'M'?"},
      {"ops: exp, grid: {M: [1, 2, 3]}, exclude: {M: ^[1, 2]}", "a rule for each value"},
      {"ops: exp, grid: {M: [1, 2]}, sample: {count: 1, weights: {M: ^[1]}}", "2 values but 1"},
      {"ops: exp, grid: {M: [1, 2]}, sample: {count: 1, weights: {M: ^[0, 0]}}", "above 0"},
      {"ops: [exp, topk], args: {^dims: 0}", "unknown attribute 'dims'; did you mean 'dim'?"},
      {"ops: [sum, {op: exp, args: {^dim: 0}}]", "unknown attribute 'dim'"},
      {"ops: topk, args: {k: ^1.5}", "'k' takes a whole number"},
      {"ops: topk, args: {k: ^K}", "undefined axis 'K'"},
      {"ops: topk, args: {k: ^1}, grid: {k: 2}", "keep one"},
      {"ops: clamp, args: {min: ^None}", "write null"},
      {"ops: clamp, args: {min: ^.nan}", "takes a number"},
      {"ops: sum, args: {keepdim: ^2}", "true or false"},
      {"ops: exp, inputs: [{shape: [8], layout: ^transposed}]", "at least 2 dimensions"},
      {"ops: exp, inputs: [{shape: [8, 8], strides: ^[1]}]", "needs 2 strides"},
      {"ops: exp, inputs: [{shape: [8], fill: ^{uniform: [1, 1]}}]", "{values: [1]}"},
      {"ops: exp, inputs: [[^{random: [1, 9]}]]", "needs `count`"},
      {"ops: cat, inputs: [{shape: [{random: [9, ^1]}], count: 2}]", "below the lowest"},
      {"ops: cat, inputs: [^{shape: [1], count: 1e9}]", "limit of 100000"},
      {"ops: matmul, outputs: [^[N, M]]", "gives [64, 128] of f32"},
      {"ops: exp, outputs: [^{shape: [M, N], dtype: f64}]", "of f64, but"},
      {"ops: topk, outputs: [^[32, 10]]", "gives 2"},
      {"ops: exp, backends: [^egien]", "did you mean 'eigen'?"},
      {"ops: exp, backends: {name: mine, grid: {^tiles: 1}}", "did you mean 'tile'?"},
      {"ops: exp, backends: {name: mine, grid: {tile: ^big}}", "takes a whole number"},
      {"ops: exp, backends: ^{name: mine, grid: {tile: {from: 1, to: 1e9}}}", "limit of 1000"},
      {"ops: exp, tags: ^!short ", "put it in quotes"},
      {"ops: exp, <<: ^8", "a map to merge"},
  });
}

TEST_CASE("a file that is not one spec is refused") {
  const std::string good = "benchmarks:\n  - ops: exp\n";
  check("", ":1:1: ", "is empty");
  check("# To come.\n", ":1:1: ", "found nothing");
  check(",", ":1:1: ", "stray text");
  check("- ops: exp", ":1:1: ", "benchmarks");
  check("ops: exp", ":1:1: ", "under `benchmarks:`");
  check("benchmark: []", ":1:1: ", "did you mean 'benchmarks'?");
  check("version: 1", ":1:1: ", "'benchmarks' is missing");
  check("benchmarks: []", ":1:13: ", "an empty list");
  check("benchmarks:\n  - tags: a", ":2:5: ", "'ops' is missing");
  check("version: 2\n" + good, ":1:10: ", "version 1, not 2");
  check(good + "---\n" + good, ":4:1: ", "a second document");
  check(good + "stray words\n", ":3:1: ", "stray words");
  check("{benchmarks: {ops: exp}} stray", ":1:26: ", "stray text");
  check("{benchmarks: {ops: exp}},", ":1:25: ", "stray text");
  check(good + "    dtypes:\n    tags: a\n", ":3:", "found nothing");
  check(good + "    tags: short, long\n", ":3:11: ", "write [short, long]");
  check(good + "    tags: [a\n", ":", "not valid YAML");
  check(good + "    tags: \"a\n    dtypes: f64\n", ":3:11: ", "quote");
  check(good + "    tags: *none\n", ":3:11: ", "&name");
  check(good + "    grid: {M: 1}\n    exclude: {M: 1}\n", ": ", "leaves no case");
}

TEST_CASE("a file that was saved wrongly gets a message that says how") {
  check("```yaml\nbenchmarks: {ops: exp}\n```\n", ":1:1: ", "Markdown fence");
  check("benchmarks:\n\t- ops: exp\n", ":2:", "tab");
  check("benchmarks:\n  - ops: exp\n\tdtypes: f64\n", ":3:", "tab");
  check("benchmarks:\n\u00a0\u00a0- ops: exp\n", ":2:", "no-break space");
  check("benchmarks:\n  - ops: exp\n    tags: caf\xe9\n", ":3:11: ", "UTF-8");
  check(std::string("benchmarks: {ops: exp}\n\0more", 28), ":2:1: ", "control character");
}

TEST_CASE("whichever space is a lookalike, it is named and no indentation is blamed") {
  const std::string spec =
      "benchmarks:\n  - ops: [exp, exp]\n \n    inputs: [[M, 4]]\n    grid:\n"
      "      M: 2\n    dtypes: f32\n  - {ops: exp, dtypes: f64}\n";
  REQUIRE(refusal(spec) == "(accepted)");
  for (const auto& [stray, name] : {std::pair{"\u00a0", "a no-break space (U+00A0)"},
                                    {"\u2003", "a typographic space (U+2003)"},
                                    {"\u200b", "an invisible character (U+200B)"}}) {
    for (auto at = spec.find(' '); at != std::string::npos; at = spec.find(' ', at + 1)) {
      const std::string text = std::string(spec).replace(at, 1, stray);
      CAPTURE(text);
      CHECK_THAT(refusal(text), ContainsSubstring(name) && !ContainsSubstring("indentation"));
    }
  }
  check("benchmarks:\n  - ops:\u00a0exp\n    dtypes: f64\n", ":2:9: ", "type a plain space");
}

TEST_CASE("a word processor's quotes and dashes are named, where they are at fault") {
  check("benchmarks:\n  - ops: [“exp”]\n", ":2:11: ", "a curly quote (U+201C)");
  check("benchmarks:\n  – ops: exp\n    dtypes: f64\n", ":2:3: ", "a typographic dash (U+2013)");
  check("benchmarks:\n  - ops：exp\n", ":2:", "a full-width mark (U+FF1A)");
  const std::string good = "\ufeffbenchmarks: # “all”\u00a0of it\n  - ops: exp\n    tags: Ann’s\n";
  CHECK(refusal(good) == "(accepted)");
  check(good + "      dtypes: f64\n", ":4:", "check the indentation");
}

TEST_CASE("a message never carries a terminal's escape codes") {
  check(R"(benchmarks: {ops: "\e[2J\u009b"})", ":1:19: ", R"('\x1b[2J\u009b')");
  check(R"(benchmarks: {ops: exp, tags: "\e[2J"})", ":1:30: ", "expected a tag");
}

TEST_CASE("input past a limit is refused") {
  const std::string good = "benchmarks: {ops: exp}\n";
  const std::size_t most = std::size_t{2} << 20;
  CHECK(refusal(good + std::string(most - good.size(), '\n')) == "(accepted)");
  check(good + std::string(most - good.size() + 1, '\n'), ": ", "limit of 2 MiB");

  const auto nested = [&](std::size_t n) {
    return good + "x-a: " + repeat("[", n) + repeat("]", n);
  };
  CHECK(refusal(nested(31)) == "(accepted)");
  check(nested(32), ":2:37: ", "limit of 32");
  check(repeat("[", 100'000), ":1:", "limit of 32");
  check(repeat("- ", 100'000), ":1:", "limit of 32");

  std::string laughs = "x-0: &a0 [x]\n";
  std::string chain = laughs;
  for (int i = 1; i < 40; ++i) {
    const std::string anchor = "x-" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    laughs += anchor + repeat("*a" + std::to_string(i - 1) + ", ", 10) + "]\n";
    chain += anchor + "*a" + std::to_string(i - 1) + "]\n";
  }
  check(laughs + good, ":7:", "limit of 1000000 nodes");
  check(chain + good, ":32:", "limit of 32");
  check("benchmarks: &a [*a]", ":1:17: ", "contains it");
  check("benchmarks: &a {<<: *a}", ":1:21: ", "contains it");

  const std::string half = "  - {ops: exp, grid: {M: {from: 0, to: 500000}}}\n";
  check("benchmarks:\n" + half + half, ":3:5: ", "1000002, past the limit of 1000000");
  check("benchmarks: {ops: cat, inputs: {shape: [M], count: 1e5}, grid: {M: {from: 1, to: 300}}}",
        ":1:13: ", "limit of 20000000 tensors");
  check("benchmarks: {ops: sum, args: {dim: [" + repeat("0, ", 513) + "]}}",
        ":1:36: ", "limit is 512");
  check("benchmarks: {ops: exp, tags: " + std::string(4097, 'a') + "}", ":1:30: ", "4096 bytes");
  check("benchmarks: {ops: exp, inputs: [[" + repeat("(", 300) + "]]}", ":1:34: ", "256 bytes");
}

TEST_CASE("a path that holds no spec is refused") {
  const Folder folder;
  const auto refused = [](const std::filesystem::path& path) {
    return refusal_of([&] { load({path}); });
  };
  CHECK_THAT(refused(folder.path), ContainsSubstring("no .yaml"));
  const auto real = folder.write("unary.yaml", "benchmarks: {ops: exp}");
  CHECK_THAT(refused(folder.path / "unray.yaml"), ContainsSubstring("mean '" + real.string()));
  CHECK_THAT(refused(folder.write("big.json", "{" + std::string(3 << 20, ' '))),
             ContainsSubstring("limit of 2 MiB"));
}

TEST_CASE("a damaged result file is refused") {
  const std::string whole = result_file(entry("ops: [exp, log]"));
  const auto edited = [&](const std::string& from, const std::string& to) {
    return std::string(whole).replace(whole.find(from), from.size(), to);
  };
  check(whole.substr(0, whole.size() - 9), ":3:", "cut short");
  check(edited("\"version\": 1", "\"version\": 2"), ": ", "has version 2");
  check(edited("\"log\"", "\"lgo\""), ":3:", "did you mean 'log'?");
  check(edited("\"case\": {\"ops", "\"other\": {\"ops"), ":2:", "no `case`");
  check(result_file({}), ": ", "no result");
}

}  // namespace opbench::engine::test
