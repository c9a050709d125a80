// What specs expand to, and the ids of their cases.
#include <set>

#include "tests/spec/support.hpp"

namespace opbench::engine::test {
namespace {

Value whole(std::int64_t number) { return number; }

std::string input_id(const std::string& input) {
  const std::string full = id("ops: cat, inputs: [" + input + "]");
  return full.substr(4, full.size() - std::string("cat//f32/cpu").size());
}

}  // namespace

TEST_CASE("an op has default inputs, and default values for the axes left out") {
  CHECK(id("ops: matmul") == "matmul/64x256,256x128/f32/cpu");
  CHECK(id("ops: matmul, grid: {K: 3}") == "matmul/64x3,3x128/f32/cpu");
  CHECK(id("ops: exp, inputs: [[N, 2]]") == "exp/512x2/f32/cpu");
  CHECK(id("ops: topk") == "topk/32x100/k=10/f32/cpu");
  CHECK(entry("ops: topk, inputs: [[4]]")[0].refusal == "'k' has no value");
}

TEST_CASE("cases come by op, then row, then grid point, then dtype, device and pass") {
  CHECK(ids("ops: [log, exp], rows: [{M: 9}, {M: 1}], grid: {N: [3, 2]}") ==
        Ids{"log/9x3/f32/cpu", "log/9x2/f32/cpu", "log/1x3/f32/cpu", "log/1x2/f32/cpu",
            "exp/9x3/f32/cpu", "exp/9x2/f32/cpu", "exp/1x3/f32/cpu", "exp/1x2/f32/cpu"});
  CHECK(ids("ops: exp, inputs: [[1]], dtypes: [f64, f16], passes: [compile, backward]") ==
        Ids{"exp/1/f64/cpu/compile", "exp/1/f64/cpu/backward", "exp/1/f16/cpu/compile",
            "exp/1/f16/cpu/backward"});
  CHECK(ids("ops: exp, inputs: [[1]], devices: cuda, threads: [1, all], cache: cold, graph: yes") ==
        Ids{"exp/1/f32/cuda/cold/graph", "exp/1/f32/cuda/threads=6/cold/graph"});
}

TEST_CASE("ranges include their end, and exclude removes matching points") {
  const auto sizes = [](const std::string& keys) {
    Shape all;
    for (const Case& c : entry("ops: exp, inputs: [[M*N]], " + keys)) {
      all.push_back(c.inputs[0].shapes[0][0]);
    }
    return all;
  };
  CHECK(sizes("grid: {M: 1, N: {from: 3, to: 5}}") == Shape{3, 4, 5});
  CHECK(sizes("grid: {M: 1, N: {from: 0, to: 11, step: 4}}") == Shape{0, 4, 8});
  CHECK(sizes("grid: {M: 1, N: {from: 3, to: 75, times: 5}}") == Shape{3, 15, 75});
  CHECK(sizes("grid: {M: [1, 10], N: [1, 2, 3]}, exclude: [{N: 2}, {N: 3, M: 1e1}]") ==
        Shape{1, 3, 10});
  CHECK(ids("ops: exp, inputs: s, grid: {s: [[1, 2], [2]]}, exclude: {s: [1, 2]}") ==
        Ids{"exp/2/f32/cpu"});
}

TEST_CASE("numbers are read as people type them") {
  CHECK(input_id("[010, 1e3, 1_000, '7', 2.0, +3, 1.5E+1]") == "10x1000x1000x7x2x3x15");
  CHECK(input_id("[9007199254740993]") == "9007199254740993");
  CHECK(input_id("[9.007199254740993e15]") == "9007199254740993");
  CHECK(input_id("[64,128]") == "64x128");
}

TEST_CASE("sizes may be exact arithmetic over axes, whatever YAML makes of their names") {
  CHECK(id("ops: exp, inputs: [[N, n, Y, on, no]], rows: {N: 1, n: 2, Y: 3, on: 4, no: 5}") ==
        "exp/1x2x3x4x5/f32/cpu");
  CHECK(id("ops: exp, inputs: [[1+2*H, (1 + 2) * H, H/2*2, 9-H-1, -H+4, 1e+2/4]], grid: {H: 3}") ==
        "exp/7x9x3x5x1x25/f32/cpu");
}

TEST_CASE("a case that its op cannot take is listed with the reason") {
  const auto halves = entry("ops: exp, inputs: [[N/2-1, 4]], grid: {N: [6, 7, 0]}");
  CHECK(ids_of(halves) == Ids{"exp/2x4/f32/cpu", "exp/5over2x4/f32/cpu", "exp/-1x4/f32/cpu"});
  CHECK(halves[0].refusal.empty());
  CHECK(halves[1].refusal == "the division 5/2 is inexact");
  CHECK(halves[2].refusal == "a size or count comes to -1");
  CHECK(entry("ops: exp, inputs: [[1/0]]")[0].refusal == "an expression divides by zero");
  CHECK(entry("ops: add, inputs: [[2], [3]]")[0].refusal == "the shapes differ");
  CHECK(entry("ops: log, passes: backward")[0].refusal == "log has no backward pass");
  CHECK_THAT(entry("ops: log, dtypes: i8")[0].refusal, ContainsSubstring("not i8"));
  CHECK_THAT(entry("ops: topk, args: {dim: 2}")[0].refusal, ContainsSubstring("'dim'"));
  CHECK_THAT(entry("ops: topk, args: {k: 3/2}")[0].refusal, ContainsSubstring("inexact"));
}

TEST_CASE("an input's marks appear in its id") {
  CHECK(input_id("[], null, {shape: null, constant: true}") == "scalar,none,none");
  CHECK(input_id("{shape: [3, 4], count: 1}") == "1:3x4");
  CHECK(input_id("{shape: [2, 3, 4, 5], layout: Channels_Last}") == "2x3x4x5.cl");
  CHECK(input_id("{shape: [3, 4], count: 9, layout: transposed, dtype: long, constant: true, "
                 "grad: false}") == "9:3x4.T.i64.const.nograd");
}

TEST_CASE("one piece of work has one id, however it is spelt") {
  CHECK(input_id("{shape: [3, 4], dtype: float, grad: true, layout: contiguous}") == "3x4");
  CHECK(input_id("{shape: [3, 4], strides: [4, 1]}") == "3x4");
  CHECK(input_id("{shape: [3, 4], strides: [1, 3]}") == "3x4.T");
  CHECK(input_id("{shape: [2, 3, 4, 5], strides: [60, 1, 15, 3]}") == "2x3x4x5.cl");
  CHECK(input_id("{shapes: [[3], [3]]}") == "2:3");
  CHECK(input_id("{shape: [3], fill: normal}") ==
        input_id("{shape: [3], fill: {normal: [0, 1.]}}"));
  CHECK(id("ops: topk, args: {dim: -1}") == id("ops: topk, args: {dim: 1}"));
  CHECK(id("ops: topk, args: {dim: -2, k: 1e1}") == "topk/32x100/dim=0,k=10/f32/cpu");
  CHECK(id("ops: clamp, args: {min: 0, max: 1.00}") == "clamp/512x512/f32/cpu");
  CHECK(id("ops: sum, args: {dim: 0}") == id("ops: sum, args: {dim: [-2]}"));
  CHECK(id("ops: fused, args: {expr: x+y*2}") == id("ops: fused, args: {expr: ' x + y * 2'}"));
  CHECK(id("ops: fused, args: {expr: x<=y}") != id("ops: fused, args: {expr: x< =y}"));
  CHECK(id("ops: {name: Exp, op: EXP}, dtypes: [Float32, torch.float], devices: CPU") ==
        "exp/512x512/f32/cpu");
  CHECK(id("ops: {name: top, op: topk, args: {k: 3}}") ==
        id("ops: {name: top, op: topk}, grid: {k: 3}"));
}

TEST_CASE("attributes take their shortest exact form") {
  CHECK(id("ops: sum, args: {keepdim: on, dim: [0, -1]}") ==
        "sum/512x512/dim=0x1,keepdim=true/f32/cpu");
  CHECK(id("ops: clamp, args: {min: 0.10, max: 1e-5}") ==
        "clamp/512x512/max=1e-05,min=0.1/f32/cpu");
  CHECK(id("ops: clamp, args: {min: -.inf, max: null}") ==
        "clamp/512x512/max=null,min=-inf/f32/cpu");
  CHECK(id("ops: clamp, args: {min: -0.0, max: 1/3}") ==
        "clamp/512x512/max=0.3333333333333333,min=-0/f32/cpu");
}

// Stored results are keyed by these. The figures come from a separate implementation of the
// algorithms in docs/specs.md.
TEST_CASE("hashes, samples and random sizes never change") {
  CHECK(input_id("{shape: [3, 4], strides: [8, 2]}") == "3x4@24bf6933");
  CHECK(input_id("{shape: [3], fill: {uniform: [-1, 0.5]}}") == "3@68960699");
  CHECK(input_id("{shapes: [[3], [4, 5]]}") == "2:mixed@53ca8f31");
  CHECK(id("ops: fused, inputs: [[8]], args: {expr: x + 1}") == "fused/8/expr=@7df87045/f32/cpu");
  CHECK(id("ops: {name: inc, op: fused, args: {expr: x + 1}}, inputs: [[8]]") ==
        "inc@5fd44d19/8/f32/cpu");
  CHECK(ids("ops: exp, grid: {M: [1, 8, 64, 512], N: [3, 33, 333]}, "
            "sample: {count: 4, seed: 7, weights: {M: [1, 1, 4, 4]}}") ==
        Ids{"exp/8x333/f32/cpu", "exp/64x3/f32/cpu", "exp/512x3/f32/cpu", "exp/512x33/f32/cpu"});
  const auto lists = entry("ops: add, inputs: [&a {shape: [{random: [1, 10000]}], count: 3}, *a]");
  CHECK(lists[0].inputs[0].shapes == std::vector<Shape>{{7056}, {655}, {4232}});
  CHECK(lists[0].inputs[1] == lists[0].inputs[0]);
}

TEST_CASE("two pieces of work whose hashes collide are refused, not merged") {
  const std::string a = "{shape: [1], fill: {values: [64296]}}";
  const std::string b = "{shape: [1], fill: {values: [104659]}}";
  REQUIRE(input_id(a) == input_id(b));
  CHECK_THAT(refusal("benchmarks: [{ops: exp, inputs: " + a + "}, {ops: exp, inputs: " + b + "}]"),
             ContainsSubstring("would share the id"));
}

TEST_CASE("a sample is drawn without expanding the grid") {
  std::string axes;
  std::string sum = "0";
  for (char name = 'a'; name < 'a' + 20; ++name) {
    axes += std::string(1, name) + ": {from: 0, to: 9}, ";
    sum += std::string("+") + name;
  }
  const std::string keys =
      "ops: exp, inputs: [['" + sum + "', V]], grid: {" + axes + "V: {from: 1, to: 1e12}}";
  CHECK_THAT(refusal_of([&] { entry(keys); }), ContainsSubstring("limit of 1000000"));
  CHECK(ids(keys + ", sample: {count: 50}").size() == 50);
}

TEST_CASE("a sample follows its weights and its seed, and not the order of the grid's keys") {
  const std::string grid = "ops: exp, grid: {M: [1, 2, 3], N: {from: 1, to: 1e6}}, ";
  std::map<Value, int> counts;
  for (const Case& c : entry(grid + "sample: {count: 2000, weights: {M: [1, 0, 3]}}")) {
    ++counts[c.params.at("M")];
  }
  CHECK(counts[whole(2)] == 0);
  CHECK(std::abs(counts[whole(1)] - 500) < 78);  // Four standard deviations.
  CHECK(ids(grid + "sample: {count: 3}") != ids(grid + "sample: {count: 3, seed: 1}"));
  CHECK(std::ranges::is_permutation(
      ids(grid + "sample: {count: 9}"),
      ids("ops: exp, grid: {N: {from: 1, to: 1e6}, M: [1, 2, 3]}, sample: {count: 9}")));
  CHECK(ids("ops: exp, grid: {M: [1, 2]}, sample: {count: 5}").size() == 2);
  CHECK(ids("ops: exp, grid: {M: [1, 2, 3]}, sample: {count: 2, weights: {M: [0, 1e-99, 1]}}") ==
        Ids{"exp/2x512/f32/cpu", "exp/3x512/f32/cpu"});
}

TEST_CASE("attributes come from args, from axes of their name, or from a link") {
  CHECK(ids("ops: [exp, topk], inputs: [[9]], grid: {k: [1, 2]}") ==
        Ids{"exp/9/f32/cpu", "topk/9/k=1/f32/cpu", "topk/9/k=2/f32/cpu"});
  CHECK(id("ops: topk, inputs: [[k]], grid: {k: 9}, args: {k: 2}") == "topk/9/k=2/f32/cpu");
  CHECK(id("ops: topk, inputs: [[K]], grid: {K: 9}, args: {k: K}") == "topk/9/k=9/f32/cpu");
  CHECK(id("ops: topk, inputs: [[K]], grid: {K: 9}, args: {k: K/3}") == "topk/9/k=3/f32/cpu");
  CHECK(id("ops: sum, grid: {D: 1}, args: {dim: [D-1, D]}") == "sum/512x512/dim=0x1/f32/cpu");
  CHECK(id("ops: fused, inputs: [[y]], grid: {y: 2}, args: {expr: 'y'}") ==
        "fused/2/expr=y/f32/cpu");
  CHECK(id("ops: fused, inputs: [[2]], grid: {E: z}, args: {expr: E}") == "fused/2/expr=z/f32/cpu");
  const Case c = entry("ops: topk, inputs: [[dim, 9]], grid: {dim: 4, k: 2}")[0];
  CHECK(c.args == Values{{"dim", whole(1)}, {"k", whole(2)}});
  CHECK(c.params == Values{{"dim", whole(4)}, {"k", whole(2)}});
}

TEST_CASE("fills, counts and strides may use axes") {
  const Input input =
      entry(
          "ops: cat, inputs: [{shape: [2], count: V/5, strides: [V], fill: {randint: [-V, V]}}], "
          "grid: {V: 10}")[0]
          .inputs[0];
  CHECK(input.shapes == std::vector<Shape>{{2}, {2}});
  CHECK(input.strides == Shape{10});
  CHECK(input.fill == Fill{Fill::Kind::randint, {-10, 10}});
}

TEST_CASE("a config inherits its entry's keys, and may replace or drop them") {
  const auto cases = parse_cases(R"(benchmarks:
  - ops: exp
    dtypes: f64
    grid: {M: [1, 2], N: 3}
    exclude: {M: 2}
    tags: base
    configs:
      - {}
      - {tags: wide, dtypes: f16, exclude: null, inputs: [[M]]}
)",
                                 "t.yaml", context());
  REQUIRE(ids_of(cases) == Ids{"exp/1x3/f64/cpu", "exp/1/f16/cpu", "exp/2/f16/cpu"});
  CHECK(cases[0].tags == Ids{"base"});
  CHECK(cases[1].tags == Ids{"wide"});
  CHECK(cases[1].source == "t.yaml:9");
  CHECK(cases[1].params == Values{{"M", whole(1)}});
}

TEST_CASE("cases with one id are one case") {
  const auto cases = entry(
      "ops: exp, configs: [{tags: [a, b], calls: 2, backends: jit, tolerance: {abs: 2, rel: 1}},"
      "{tags: [b, c], backends: [eigen, jit], tolerance: {abs: 1}}, {calls: 5, tolerance: {abs: "
      "3}}]");
  REQUIRE(cases.size() == 1);
  CHECK(cases[0].tags == Ids{"a", "b", "c"});
  CHECK(cases[0].calls == 7);
  CHECK(cases[0].backends == std::vector<BackendChoice>{{"jit"}, {"eigen"}});
  CHECK(cases[0].tolerance == Tolerance{1, 0, 0});
  CHECK(!entry("ops: exp, configs: [{tolerance: {abs: 1}}, {}]")[0].tolerance);
  CHECK(!entry("ops: exp")[0].calls);
  CHECK(entry("ops: exp, rows: [{M: 1}, {M: 1}], calls: 3")[0].calls == 6);
}

TEST_CASE("a traced model's figures reach its cases, and twins add their shares") {
  const auto cases = entry(
      "ops: exp, model: {weight_bytes: 1e6, operator_share: 0.5}, calls: 1, "
      "configs: [{share: 0.25}, {share: 0.125}]");
  CHECK(cases.at(0).traced == Traced{.share = 0.375, .operator_share = 0.5, .weight_bytes = 1e6});
  CHECK(!entry("ops: exp")[0].traced);
}

TEST_CASE("a second spelling, or another op's axis, adds no calls") {
  CHECK(entry("ops: [exp, Exp], dtypes: [f32, float], threads: [6, all], calls: 3")[0].calls == 3);
  CHECK(entry("ops: [exp, topk], grid: {k: [1, 2]}, calls: 3")[0].calls == 3);
}

TEST_CASE("each point of a knob grid is a back end, under one id") {
  const auto cases =
      entry("ops: exp, backends: [Torch, {name: mine, grid: {tile: [64, 128], scale: 2}}, mine]");
  REQUIRE(ids_of(cases) == Ids{"exp/512x512/f32/cpu"});
  Ids labels;
  for (const BackendChoice& choice : cases[0].backends) labels.push_back(label_of(choice));
  CHECK(labels == Ids{"torch", "mine:scale=2,tile=64", "mine:scale=2,tile=128", "mine"});
  CHECK(cases[0].backends[1].knobs.at("scale") == Value(2.0));
  CHECK(entry("ops: exp, backends: {name: any, grid: {x: 1}}", {.ops = &ops()})[0].backends ==
        std::vector<BackendChoice>{{"any", {{"x", whole(1)}}}});
}

TEST_CASE("outputs that agree with the op are accepted") {
  CHECK(ids("ops: matmul, outputs: [[M, N]], passes: [forward, backward]").size() == 2);
  CHECK(ids("ops: topk, outputs: [[32, k], {shape: [32, k], dtype: i64}]").size() == 1);
}

TEST_CASE("merge keys yield to a map's own keys, and to earlier merges") {
  CHECK(ids_of(parse_cases(R"(x-a: &a {dtypes: f16, inputs: [[1]]}
x-b: &b {<<: *a, dtypes: f64, devices: cuda}
benchmarks:
  - {inputs: [[2]], <<: *b, ops: exp}
  - {<<: [*a, *b], ops: log}
)",
                           "t.yaml", context())) == Ids{"exp/2/f64/cuda", "log/1/f16/cuda"});
}

TEST_CASE("a spec gives the same cases however it was saved") {
  const std::string clean = "# note\nbenchmarks:\n  - ops: exp\n    tags: [d\u00e9j\u00e0]\n";
  const auto with_line_end = [&](const std::string& end) {
    std::string text;
    for (const char c : clean) text += c == '\n' ? end : std::string(1, c);
    return text;
  };
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("benchmarks: [{ops: exp, tags: d\xe9j\xe0}]")) utf16 += {c, '\0'};
  for (const std::string& text :
       {"\xef\xbb\xbf" + clean, with_line_end("\r\n"), with_line_end("\r"), with_line_end(" \t\n"),
        with_line_end("\n\n"), with_line_end("\n\t\n"), "---\n" + clean + "...\n", clean + "---\n",
        "%YAML 1.2\n---\n" + clean, clean.substr(0, clean.size() - 1), utf16,
        std::string(
            "{\n\t\"benchmarks\": [{\"ops\": \"exp\", \"tags\": \"d\\u00e9j\\u00e0\"}]}")}) {
    CAPTURE(text);
    const auto cases = parse_cases(text, "t.yaml", context());
    REQUIRE(ids_of(cases) == Ids{"exp/512x512/f32/cpu"});
    CHECK(cases[0].tags == Ids{"d\u00e9j\u00e0"});
  }
}

TEST_CASE("a folder gives its specs in order of name, each once") {
  const Folder folder;
  const auto b = folder.write("b c.YML", "benchmarks: {ops: exp, calls: 2}");
  folder.write("a/deep.yaml", "benchmarks: {ops: log}");
  folder.write("._b.yaml", "\x05");
  folder.write(".git/x.yaml", "[");
  folder.write("notes.txt", "[");
  const auto cases = load({folder.path, b});
  REQUIRE(ids_of(cases) == Ids{"log/512x512/f32/cpu", "exp/512x512/f32/cpu"});
  CHECK(cases[1].calls == 2);
  CHECK(cases[1].source == b.string() + ":1");
}

TEST_CASE("--set replaces an axis or an attribute wherever it is used") {
  const auto with = [](const Ids& settings, const std::string& keys) {
    SpecContext overridden = context();
    overridden.set = settings;
    return ids(keys, overridden);
  };
  CHECK(with({"M=7"}, "ops: exp, grid: {M: [1, 2], N: 3}") == Ids{"exp/7x3/f32/cpu"});
  CHECK(with({"M=7,8"}, "ops: exp, rows: [{M: 1, N: 3}, {M: 2, N: 3}]") ==
        Ids{"exp/7x3/f32/cpu", "exp/8x3/f32/cpu"});
  CHECK(with({"N=1e3", "N = 2"}, "ops: exp") == Ids{"exp/512x1000/f32/cpu", "exp/512x2/f32/cpu"});
  CHECK(with({"shape=4x8", "k=2"}, "ops: [topk, exp], args: {k: 1}") ==
        Ids{"topk/4x8/k=2/f32/cpu", "exp/512x512/f32/cpu"});
  CHECK(with({"dim=[0, 1],null"}, "ops: sum") ==
        Ids{"sum/512x512/dim=0x1/f32/cpu", "sum/512x512/f32/cpu"});
  CHECK(with({"expr=min(x, y)"}, "ops: fused") == ids("ops: fused, args: {expr: 'min(x,y)'}"));

  const auto refused = [&](const std::string& setting) {
    return refusal_of([&] { with({setting}, "ops: exp"); });
  };
  CHECK_THAT(refused("m=8"),
             ContainsSubstring("--set m=8: unknown axis or attribute 'm'; did you mean 'M'?"));
  CHECK_THAT(refused("M"), ContainsSubstring("--set M: write AXIS=VALUE"));
  CHECK_THAT(refused("M="), ContainsSubstring("a value is missing"));
  CHECK_THAT(refused("M=2.5"), ContainsSubstring("--set M=2.5: a size (axis M) must be a whole"));
  CHECK_THAT(refused("M=1,000"), ContainsSubstring("1_000"));
}

TEST_CASE("--threads, --cache and --graph replace the spec's") {
  SpecContext overridden = context();
  overridden.threads = {"2,ALL"};
  overridden.cache = {"cold"};
  overridden.graph = true;
  CHECK(ids("ops: exp, inputs: [[1]], devices: cuda, threads: [3, 4], cache: hot", overridden) ==
        Ids{"exp/1/f32/cuda/threads=2/cold/graph", "exp/1/f32/cuda/threads=6/cold/graph"});
  CHECK(ids("ops: exp, inputs: [[1]]", overridden)[0] == "exp/1/f32/cpu/threads=2/cold");
  overridden.threads = {"0"};
  CHECK_THAT(refusal_of([&] { entry("ops: exp", overridden); }), ContainsSubstring("--threads: "));
}

TEST_CASE("run --op makes cases without a spec") {
  const auto made = [](const AdHoc& request) {
    return ids_of(ad_hoc_cases({&request, 1}, context()));
  };
  CHECK(made({{"M*l"}}) == Ids{"matmul/64x256,256x128/f32/cpu", "mul/512x512,512x512/f32/cpu"});
  CHECK(made({{"exp"}, "8", {"half,f64"}, {"cuda"}, {"backward"}}) ==
        Ids{"exp/8/f16/cuda/backward", "exp/8/f64/cuda/backward"});
  const std::string inputs = "9:3x4.T.i64.const.nograd,scalar,none,1x2x3x4.cl";
  CHECK(made({{"cat"}, inputs}) == Ids{"cat/" + inputs + "/f32/cpu"});
  CHECK(made({{"add"}, "2X1e3, 2 x 1_000"}) == Ids{"add/2x1000,2x1000/f32/cpu"});
  CHECK_THAT(refusal_of([&] { made({{"exp,sigmod"}}); }), ContainsSubstring("'sigmoid'"));
  CHECK_THAT(refusal_of([&] { made({{"exp"}, "8x"}); }),
             ContainsSubstring("--inputs: cannot read"));
  CHECK_THAT(refusal_of([&] { made({{"exp"}, "2.5"}); }), ContainsSubstring("whole numbers"));
  CHECK_THAT(refusal_of([&] { made({{"exp"}, "", {"f33"}}); }), ContainsSubstring("'f32'"));
}

}  // namespace opbench::engine::test
