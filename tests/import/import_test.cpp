#include <algorithm>
#include <map>
#include <random>

#include "tests/import/imported.hpp"

namespace opbench::test {
namespace {

Lines backward_entries_of(const std::vector<Call>& calls) {
  Lines entries = entries_of(imported(calls));
  std::erase_if(entries, [](auto& entry) { return entry.find("[backward]") == entry.npos; });
  return entries;
}

Call linear(int sequence, std::int64_t rows = 8) {
  const Argument input = tensor({rows, 16});
  return {
      "aten::linear",
      {input, tensor({4, 16}), tensor({4})},
      {{"aten::t", {tensor({4, 16})}, {}, sequence},
       {"aten::addmm", {tensor({4}), input, strided({16, 4}, {1, 16}), one, one}, {}, sequence}},
      sequence};
}

TEST_CASE("nested events count once, views are dropped, and the most time comes first") {
  const Call view{"aten::view", {x, value("[128]")}};
  const Call relu{"aten::relu", {x}, {{"aten::clamp_min", {x, value("0")}}}};
  const Call copy{"aten::reshape",
                  {x, value("[-1]")},
                  {{"aten::clone", {strided({16, 8}, {1, 16}), value("0")}}}};
  const Finished done = imported({relu, view, linear(-1), relu, copy});
  CHECK(entries_of(done) == Lines{"[relu] inputs: [[8, 16]] calls: 2",
                                  "[linear] inputs: [[8, 16], [4, 16], [4]]",
                                  "[contiguous] inputs: [{shape: [16, 8], layout: transposed}]"});
  CHECK_THAT(done.out, ContainsSubstring("  # 40.0%, 20.00 µs a call\n  - ops: [relu]"));
  CHECK_THAT(flowed(done.err), ContainsSubstring("covered 80.0% 3 cases own ops 80.0%"));
  CHECK_THAT(flowed(done.err), ContainsSubstring("left out 20.0% views"));
}

TEST_CASE("arguments become attributes, without defaults, and the cases run") {
  const Argument image = strided({2, 4, 8, 8}, {256, 1, 32, 4});
  const Argument ones = value("[1, 1]");
  const Argument c = tensor({4});
  const Argument labels = tensor({8}, "long int");
  const std::vector<std::pair<Call, std::string>> rows{
      {{"aten::conv2d",
        {image, tensor({6, 4, 3, 3}), none, value("[2, 2]"), value("[1, 0]"), ones, one}},
       "[conv2d] inputs: [{shape: [2, 4, 8, 8], layout: channels_last}, [6, 4, 3, 3]] "
       "args: {padding: [1, 0], stride: 2}"},
      {{"aten::max_pool2d",
        {tensor({1, 1, 8, 8}), value("[3, 3]"), value("[]"), ones, value("[2, 2]"), no}},
       "[max_pool2d] inputs: [[1, 1, 8, 8]] args: {dilation: 2, kernel_size: 3, padding: 1}"},
      {{"aten::batch_norm",
        {tensor({2, 4}), none, none, c, c, no, value("0.1"), value("0.001"), no}},
       "[batch_norm] inputs: [[2, 4], null, null, [4], [4]] args: {eps: 0.001}"},
      {{"aten::mul", {tensor({8}, "c10::BFloat16"), tensor({}, "double")}},
       "[mul] inputs: [[8], []] dtypes: [bf16]"},
      {{"aten::layer_norm", {x, value("[16]"), none, none, value("1.0000000000000001e-05"), no}},
       "[layer_norm] inputs: [[8, 16]]"},
      {{"aten::gt", {x, value("0")}}, "[gt] inputs: [[8, 16], []]"},
      {{"aten::clamp", {x, value("0"), none}},
       "[clamp] inputs: [[8, 16]] args: {max: null, min: 0}"},
      {{"aten::_softmax", {x, one, no}}, "[softmax] inputs: [[8, 16]]"},
      {{"aten::sum", {x, none}}, "[sum] inputs: [[8, 16]]"},
      {{"aten::exp", {strided({4, 8}, {16, 1})}},
       "[exp] inputs: [{shape: [4, 8], strides: [16, 1]}]"},
      {{"aten::abs", {strided({1, 8}, {99, 1})}}, "[abs] inputs: [[1, 8]]"},
      {{"aten::mm", {x, tensor({16, 2})}}, "[matmul] inputs: [[8, 16], [16, 2]]"},
      {{"aten::embedding", {x, labels, value("-1"), no, no}},
       "[embedding] inputs: [[8, 16], {shape: [8], dtype: i64}]"},
      {{"aten::cross_entropy_loss", {x, labels, none, value("2"), value("-100"), value("0.")}},
       "[cross_entropy] inputs: [[8, 16], {shape: [8], dtype: i64}] args: {reduction: sum}"},
      {{"aten::_to_copy", {x, value("5"), none, none, none, no, none}}, "[half] inputs: [[8, 16]]"},
      {{"aten::cat",
        {tensors({{8, 16}, {8, 2}}), one},
        {{"aten::narrow", {tensor({8, 18}, "double")}}}},
       "[cat] inputs: [{shapes: [[8, 16], [8, 2]]}] args: {dim: 1} dtypes: [f64]"},
      {{"aten::_foreach_sqrt", {tensors({{8}, {8}})}, {{"aten::sqrt", {tensor({8})}}}},
       "[foreach_sqrt] inputs: [{shape: [8], count: 2}]"}};
  check_rows(rows);
}

TEST_CASE("a call that no op of ours can express is kept by its ATen name") {
  const Argument index = tensor({8, 4}, "long int");
  const std::string indices = "{shape: [8, 4], dtype: i64, fill: {randint: [0, 16]}}";
  const Call scale{"aten::mul_", {tensor({3}, "double"), value("0.5")}};
  const Call more{"aten::mul_", {tensor({5, 2}, "double"), value("2.")}};
  CHECK(
      entries_of(imported({
          {"aten::_foreach_mul_", {tensors({}), none}, {scale, more}, -1, 100},
          {"aten::leaky_relu_", {x, value("3.")}, {}, -1, 90},
          {"aten::sum", {x, value("7")}, {}, -1, 80},
          {"aten::_to_copy", {x, none, none, none, none, no, value("2")}, {}, -1, 70},
          {"aten::scatter", {x, value("-1"), index, x}, {}, -1, 60},
          {"aten::new_norm", {x, none, x, value("[True, False]")}, {}, -1, 50},
      })) ==
      Lines{
          R"(["aten::_foreach_mul_"] inputs: [{shapes: [[3], [5, 2]]}] args: {arg1: [0.5, 2]} dtypes: [f64])",
          R"(["aten::leaky_relu_"] inputs: [[8, 16]] args: {arg1: 3})",
          R"(["aten::sum"] inputs: [[8, 16]] args: {arg1: 7})",
          R"(["aten::_to_copy"] inputs: [[8, 16]] args: {arg5: false, arg6: 2})",
          R"(["aten::scatter"] inputs: [[8, 16], )" + indices + ", [8, 16]] args: {arg1: -1}",
          R"(["aten::new_norm"] inputs: [[8, 16], null, [8, 16]] args: {arg3: [true, false]})"});
}

TEST_CASE("what a trace loses is assumed aloud, or left out with its reason") {
  const Argument ones = value("[1]");
  const Argument line = tensor({1, 2, 8});
  const Argument taps = tensor({2, 2, 3});
  const Call convolution{
      "aten::convolution", {line, taps, none, ones, ones, ones, no, value("[0]"), one}, {}, -1, 20};
  const Finished done = imported({
      {"aten::gelu", {x, none}, {}, -1, 30},
      {"aten::conv1d", {line, taps, none, ones, none, ones, one}, {convolution}},
      {"aten::dropout", {x, value("0.1"), no}},
      {"aten::index", {x, none}},
      {"aten::exp", {tensor({4}, "c10::complex<float>")}},
      {"aten::_foreach_add_", {tensors({}), tensors({}), one}},
  });
  CHECK(entries_of(done) == Lines{"[gelu] inputs: [[8, 16]]",
                                  "[conv1d] inputs: [[1, 2, 8], [2, 2, 3]] args: {padding: 1}"});
  for (const char* text : {"gelu is assumed to have `approximate: none`",
                           "10.0% the trace loses its text argument: aten::conv1d",
                           "10.0% the trace loses its indices: aten::index",
                           "10.0% it has an argument of type c10::complex<float>: aten::exp",
                           "list of over 30 tensors: aten::_foreach_add_"}) {
    CHECK_THAT(flowed(done.err), ContainsSubstring(text));
  }
}

TEST_CASE("under autocast, the case is the call on the converted tensors") {
  const Call cast{
      "aten::to", {x}, {{"aten::_to_copy", {x, value("5"), none, none, none, no, none}}}};
  const Argument narrow = tensor({8, 16}, "c10::Half");
  const Call inner{"aten::linear", {narrow, narrow, none}};
  CHECK(entries_of(imported({{"aten::linear", {x, x, none}, {cast, cast, inner}}})) ==
        Lines{"[half] inputs: [[8, 16]] calls: 2",
              "[linear] inputs: [[8, 16], [8, 16]] dtypes: [f16]"});
}

TEST_CASE("backward nodes become their forward op's backward pass") {
  const Call of_x{"aten::mm", {tensor({8, 4}), tensor({4, 16})}};
  const Call of_weight{"aten::mm", {strided({4, 8}, {1, 4}), x}};
  const Call of_bias{"aten::sum", {tensor({8, 4}), value("[0]"), value("True"), none}};
  const std::string head = "[linear] passes: [backward] inputs: ";

  SECTION("with the sum for the bias, but without adding to other gradients") {
    const Call gathers{"aten::add_", {x, x, one}};
    CHECK(entries_of(imported({linear(5), node("AddmmBackward0", 5, {of_x, of_weight, of_x},
                                               {of_bias, gathers})})) ==
          Lines{head + "[[8, 16], [4, 16], [4]]", "[linear] inputs: [[8, 16], [4, 16], [4]]",
                "[add_] inputs: [[8, 16], [8, 16]]"});
  }
  SECTION("a first layer, and a frozen one whose graph is run twice") {
    CHECK(
        backward_entries_of({linear(5), linear(6), node("AddmmBackward0", 6, {of_x}),
                             node("AddmmBackward0", 5, {of_weight, {"aten::t", {x}}}, {of_bias}),
                             node("AddmmBackward0", 6, {of_x})}) ==
        Lines{
            head + "[{shape: [8, 16], grad: false}, [4, 16], [4]]",
            head + "[[8, 16], {shape: [4, 16], grad: false}, {shape: [4], grad: false}] calls: 2"});
  }
  SECTION("a convolution's mask, and a product with a number") {
    const Argument ones = value("[1]");
    const Call conv{"aten::conv1d",
                    {tensor({1, 2, 8}), tensor({2, 2, 3}), none, ones, value("[0]"), ones, one},
                    {{"aten::convolution", {}, {}, 1}},
                    1};
    const Call scale{"aten::mul", {x, tensor({}, "double")}, {}, 2};
    CHECK(backward_entries_of({conv, scale,
                               node("MulBackward0", 2, {{"aten::mul", {x, tensor({}, "double")}}}),
                               node("ConvolutionBackward0", 1,
                                    {{"aten::convolution_backward",
                                      {x, value("[False, True, False]")},
                                      {},
                                      -1,
                                      20}})}) ==
          Lines{"[conv1d] passes: [backward] inputs: [{shape: [1, 2, 8], grad: false}, [2, 2, 3]]",
                "[mul] passes: [backward] inputs: [[8, 16], {shape: [], grad: false}]"});
  }
  SECTION("an op whose default dimension is negative") {
    const Call topk{
        "aten::topk", {x, value("3"), value("-1"), value("True"), value("True")}, {}, 3};
    CHECK(backward_entries_of({topk, node("TopkBackward0", 3, {{"aten::scatter_", {x}}})}) ==
          Lines{"[topk] passes: [backward] inputs: [[8, 16]] args: {k: 3}"});
  }
  SECTION("a node that only passes its gradient on has no case") {
    CHECK(backward_entries_of({{"aten::add", {x, x, one}, {}, 3}, node("AddBackward0", 3, {})})
              .empty());
  }
  SECTION("a node with no forward call in the trace is taken apart") {
    CHECK(
        entries_of(imported({{"aten::relu", {x}, {}, 5, 20}, node("AddmmBackward0", 5, {of_x})})) ==
        Lines{"[relu] inputs: [[8, 16]]", "[matmul] inputs: [[8, 4], [4, 16]]"});
  }
}

TEST_CASE("threads keep their own nesting and sequence numbers, whatever the events' order") {
  const auto forward = [](const char* name, std::int64_t size, int sequence) {
    return Call{name, {tensor({size})}, {}, sequence};
  };
  const Call work{"aten::mul", {x, x}};
  Recording recording;
  recording.add({forward("aten::exp", 1, 0), forward("aten::sin", 1, 1)});
  recording.thread = 2;
  recording.now -= 15;
  recording.add({forward("aten::exp", 2, 0), forward("aten::cos", 2, 1)});
  recording.thread = 3;
  recording.add({node("SinBackward0", 1, {work}), node("ExpBackward0", 0, {work})});
  recording.forward_thread = 2;
  recording.add({node("CosBackward0", 1, {work}), node("ExpBackward0", 0, {work, work})});
  const Finished done = imported(recording.text());
  const Lines entries = entries_of(done);
  REQUIRE(entries.size() == 8);
  CHECK(entries[0] == "[exp] passes: [backward] inputs: [[2]]");

  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same orders every time.
  for (int order = 0; order < 3; ++order) {
    std::ranges::shuffle(recording.events, random);
    CHECK(imported(recording.text()).out == done.out);
  }
}

TEST_CASE("calls are those of one step, if the steps are alike") {
  const Call relu{"aten::relu", {x}};
  Recording recording;
  for (int step = 0; step < 3; ++step) recording.add_step({relu, relu});
  recording.add_step({});
  Finished done = imported(recording.text());
  CHECK(entries_of(done) == Lines{"[relu] inputs: [[8, 16]] calls: 2"});
  CHECK_THAT(done.err, ContainsSubstring("3 steps, with 20.00 µs of operator time a step"));

  recording.add_step({relu});
  done = imported(recording.text());
  CHECK(entries_of(done) == Lines{"[relu] inputs: [[8, 16]] calls: 7"});
  CHECK_THAT(done.err, ContainsSubstring("The steps differ"));
}

TEST_CASE("on a GPU, an operator's time is that of the kernels that it launched") {
  Recording recording;
  recording.add({linear(-1), {"aten::relu", {x}}, {"aten::exp", {x}}, {"aten::_to_copy", {x}}});
  recording.add_event("cuda_runtime", "cudaLaunchKernel", 1012, 1, R"("correlation": 4)");
  recording.add_event("cuda_driver", "cuLaunchKernel", 1022, 1, R"("correlation": 90)");
  recording.add_event("cuda_runtime", "cudaGraphLaunch", 2000, 1, R"("correlation": 92)");
  recording.thread = 12345;
  recording.add_event("cuda_runtime", "cudaLaunchKernel", 1032, 1, R"("correlation": 91)");
  recording.add_event("kernel", "gemm", 5000, 150, R"("External id": 4, "correlation": 4)");
  recording.add_event("gpu_memset", "Memset (Device)", 5200, 50, R"("correlation": 90)");
  recording.add_event("kernel", "relu", 5300, 500, R"("External id": 4, "correlation": 91)");
  recording.add_event("kernel", "graph", 6000, 200, R"("correlation": 92)");
  recording.add_event("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 7000, 100,
                      R"("External id": 6)");
  const Finished done = imported(recording.text());
  CHECK(entries_of(done) == Lines{"[relu] inputs: [[8, 16]] devices: [cuda]",
                                  "[linear] inputs: [[8, 16], [4, 16], [4]] devices: [cuda]"});
  for (const char* text : {"1.000 ms of GPU time", "covered 70.0%",
                           "20.0% kernels that no operator", "10.0% copies between the host"}) {
    CHECK_THAT(flowed(done.err), ContainsSubstring(text));
  }
  CHECK(entries_of(imported(recording.text(), "--device cpu"))[0] == "[relu] inputs: [[8, 16]]");
}

TEST_CASE("a kernel that overruns the next on its stream does not become the whole model") {
  Recording recording;
  recording.add({{"aten::relu", {x}}, {"aten::relu", {x}}, {"aten::exp", {x}}});
  recording.thread = 12345;
  recording.add_event("kernel", "relu", 5000, 2, R"("External id": 1)");
  recording.add_event("kernel", "relu", 5100, 1'600'000, R"("External id": 2)");
  recording.add_event("kernel", "exp", 5200, 12, R"("External id": 3)");
  const std::string said = flowed(imported(recording.text()).err);
  CHECK_THAT(said, ContainsSubstring("16.00 µs of GPU time"));
  CHECK_THAT(said, ContainsSubstring("Clipped 1 kernel that overran"));

  recording.events.pop_back();
  recording.thread = 54321;  // Another stream may well work meanwhile.
  recording.add_event("kernel", "exp", 5200, 12, R"("External id": 3)");
  CHECK_THAT(imported(recording.text()).err, !ContainsSubstring("Clipped"));
}

TEST_CASE("an event that is not valid JSON is passed over and counted") {
  for (const char* name : {R"(f("a"))", R"(C:\users\x)", "caf\xe9", "a\tb"}) {
    Recording recording;
    recording.add(Call{"aten::relu", {x}});
    recording.add_event("python_function", name, 1000, 5);
    recording.add(Call{"aten::relu", {x}});
    const Finished done = imported(recording.text());
    CHECK(entries_of(done) == Lines{"[relu] inputs: [[8, 16]] calls: 2"});
    CHECK_THAT(flowed(done.err), ContainsSubstring("Passed over 1 event"));
    CHECK_THAT(flowed(done.err), ContainsSubstring("No operator or kernel was among them"));

    recording.add({{name, {x}}, {"aten::exp", {x}}});
    CHECK_THAT(flowed(imported(recording.text()).err), ContainsSubstring("1 may have been work"));
  }
}

TEST_CASE("a spec has the model's weights, and the shares of its cases and of its operators") {
  Recording recording;
  for (int step = 0; step < 2; ++step) {
    const int start = recording.now;
    recording.add({linear(-1), linear(-1), {"aten::relu", {x}, {}, -1, 20}});
    recording.now += 20;
    recording.add_event("user_annotation", "ProfilerStep#1", start, 100);
  }
  const std::string spec = imported(recording.text()).out;
  CHECK_THAT(spec, ContainsSubstring(
                       "model: {weight_bytes: 544, operator_ns: 80000, operator_share: 0.8}"));
  CHECK_THAT(spec, ContainsSubstring("cache: weights\n    calls: 2\n    share: 0.75\n"));
  // The host's shares say nothing of a GPU's.
  CHECK_THAT(imported(recording.text(), "--device cuda").out,
             !ContainsSubstring("share:") && ContainsSubstring("544, covered: 1}"));
}

TEST_CASE("a matrix that meets a vector from the left is a weight") {
  Recording recording;
  recording.add({{"aten::matmul", {tensor({32, 8}), tensor({8})}}});
  CHECK_THAT(imported(recording.text()).out, ContainsSubstring("weight_bytes: 1024"));
}

TEST_CASE("calls that differ only in a growing length share a case for each doubling") {
  const auto attention = [](std::int64_t keys) {
    const Argument cache = tensor({1, 2, keys, 8});
    return Call{"aten::scaled_dot_product_attention",
                {tensor({1, 2, 1, 8}), cache, cache, none, value("0."), no, none, no}};
  };
  Recording recording;
  for (int keys = 100; keys < 300; ++keys) recording.add(attention(keys));
  const Finished done = imported(recording.text());
  const Lines entries = entries_of(done);
  REQUIRE(entries.size() == 2);
  CHECK_THAT(entries[0], ContainsSubstring("[1, 2, 149, 8]] calls: 100"));
  CHECK_THAT(entries[1], ContainsSubstring("[1, 2, 249, 8]] calls: 100"));
  CHECK_THAT(done.out, ContainsSubstring("for lengths from 100 to 199"));

  CHECK(entries_of(imported({attention(64), attention(80), attention(96)})).size() == 3);
  CHECK(entries_of(imported({linear(-1, 5), linear(-1, 6), linear(-1, 7)})).size() == 3);
}

TEST_CASE("gzip is told by its content, and a refused trace leaves the old spec") {
  Recording recording;
  for (int i = 0; i < 200; ++i) recording.add(linear(-1));  // More than one buffer.
  const Folder folder;
  folder.write("plain.gz", "\xef\xbb\xbf" + recording.text());
  REQUIRE(
      folder.shell("gzip -c <plain.gz >packed.json && head -c 900 packed.json >cut.gz").status ==
      0);
  CHECK(entries_of(folder.opbench("import packed.json")) ==
        entries_of(folder.opbench("import plain.gz")));
  REQUIRE(folder.opbench("import packed.json -o m.yaml").status == 0);
  const std::string spec = folder.read("m.yaml");
  CHECK_THAT(spec, ContainsSubstring("calls: 200"));

  for (const auto& [arguments, message] : std::map<std::string, std::string>{
           {"cut.gz -o m.yaml", "cut.gz: this gzip file is cut short"},
           {"absent.json -o m.yaml", "absent.json: cannot be read"},
           {". -o m.yaml", "cannot be read"},
           {"m.yaml -o m.yaml", "m.yaml"}}) {
    const Finished done = folder.opbench("import " + arguments);
    CHECK(done.status == 2);
    CHECK_THAT(done.err, ContainsSubstring(message));
  }
  CHECK(folder.read("m.yaml") == spec);
}

TEST_CASE("a file that is no usable trace is refused with its cause") {
  Recording whole;
  whole.add(linear(-1));
  Recording shapeless;
  shapeless.add_event("cpu_op", "aten::relu", 0, 5);
  Recording views;
  views.add(Call{"aten::t", {x}});
  Recording deep;
  for (int i = 0; i < 300; ++i) deep.add(Call{"aten::relu", {x}, {}, -1, 0});
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"", "t.json: this file is empty"},
           {"benchmarks: []", "not a PyTorch profiler trace"},
           {R"({"format": "opbench-result", "results": [{"ph": "X"}]})", "has no `traceEvents`"},
           {R"({"traceEvents": [{"ph": "X", "cat": "v8"}]})", "no operator events"},
           {"{\"traceEvents\": [\n{},\n{} {}]}", "t.json:3: this is not valid JSON"},
           {R"([{"ph": "X", "cat": "cpu_op", "ts": "soon"}])", "t.json:1: this event's `ts`"},
           {std::string(100'000, '['), "nests more deeply"},
           {whole.text().substr(0, 400), "t.json:3: this trace is cut short"},
           {shapeless.text(), "record_shapes=True"},
           {views.text(), "none of its calls can be a case"},
           {deep.text(), "its operators nest more deeply"}}) {
    const Finished done = imported(text);
    CHECK(done.status == 2);
    CHECK_THAT(done.err, ContainsSubstring(message));
    CHECK(done.out.empty());
  }
}

TEST_CASE("a trace's text stays text, and its impossible arguments are left out") {
  Recording recording;
  recording.add({{"aten::relu", {x}},
                 {R"(aten::a\n  - ops: [exp]\u001b[2J\u0085)", {x}},
                 {"aten::exp", {tensor({8}, R"(float\n\u001b)")}},
                 {"aten::roll", {x, value("[1]}, calls: 9")}},
                 {"aten::exp", {strided({-1}, {1})}},
                 {"aten::exp", {strided({INT64_MAX, INT64_MAX}, {INT64_MAX, 1})}},
                 {"aten::exp", {tensor({1, 1, 1, 1, 1, 1, 1, 1, 1})}}});
  const Folder folder;
  folder.write("a\nb: c", recording.text());
  const Finished done = folder.opbench("import a?b* -o m.yaml");
  CHECK_THAT(flowed(done.err), ContainsSubstring(R"([exp]\x1b[2J)"));
  CHECK((done.err + folder.read("m.yaml")).find('\x1b') == std::string::npos);
  CHECK(folder.opbench("list m.yaml").out == "relu/8x16/f32/cpu/weights\n");
}

TEST_CASE("the bundled models are read only when named, so their calls join no other sweep") {
  const Folder folder;
  const std::string head = "linear/1x128x768,50257x768/f32/cpu";
  CHECK_THAT(folder.opbench("list " + word(source_folder / "specs/models")).out,
             ContainsSubstring(head));
  const Finished all = folder.opbench("list --op linear " + word(source_folder / "specs"));
  CHECK(all.status == 0);
  CHECK_THAT(all.out, !ContainsSubstring(head));
}

}  // namespace
}  // namespace opbench::test
