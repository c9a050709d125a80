// Other spellings of our ops, and other libraries' operators.
#include "tests/import/imported.hpp"

namespace opbench::test {
namespace {

const Argument zero = value("0.");
const Argument yes = value("True");

TEST_CASE("ATen's other spellings become our ops") {
  const Argument heads = tensor({1, 4, 6, 8});
  const Argument shared = tensor({1, 2, 6, 8});
  const Argument tokens = tensor({1, 6, 4, 8});
  const std::string turned = "{shape: [1, 4, 6, 8], strides: [192, 8, 32, 1]}";
  check_rows({
      {{"aten::mm", {x, tensor({16, 2}), tensor({8, 2})}}, "[matmul] inputs: [[8, 16], [16, 2]]"},
      {{"aten::exp", {x, tensor({0})}}, "[exp] inputs: [[8, 16]]"},
      {{"aten::pow", {x, value("2")}}, "[square] inputs: [[8, 16]]"},
      {{"aten::_to_copy", {x, value("7"), none, none, none, no, none}},
       "[to] inputs: [[8, 16]] args: {dtype: f64}"},
      {{"aten::_to_copy", {x, none, none, none, none, no, none}}, "[clone] inputs: [[8, 16]]"},
      {{"aten::copy_", {x, x, no}}, "[copy_] inputs: [[8, 16], [8, 16]]"},
      {{"aten::_scaled_dot_product_flash_attention", {heads, shared, shared, zero, yes, no, none}},
       "[scaled_dot_product_attention] inputs: [[1, 4, 6, 8], [1, 2, 6, 8], [1, 2, 6, 8]] "
       "args: {enable_gqa: true, is_causal: true}"},
      {{"aten::_scaled_dot_product_efficient_attention",
        {heads, heads, heads, none, no, zero, no, none}},
       "[scaled_dot_product_attention] inputs: [[1, 4, 6, 8], [1, 4, 6, 8], [1, 4, 6, 8]]"},
      {{"aten::_flash_attention_forward",
        {tokens, tokens, tokens, none, none, value("6"), value("6"), zero, yes, no, none}},
       fmt::format(
           "[scaled_dot_product_attention] inputs: [{0}, {0}, {0}] args: {{is_causal: true}}",
           turned)},
  });
}

TEST_CASE("an `out` after lost text is no input") {
  CHECK(entries_of(imported({{"aten::div", {x, x, none, x}}})) ==
        entries_of(imported({{"aten::div", {x, x, none}}})));
}

TEST_CASE("a last tensor that is no `out`, and attention that drops out, are not ours") {
  const Argument heads = tensor({1, 4, 6, 8});
  for (const Call& call :
       std::vector<Call>{{"aten::mm", {x, tensor({16, 2}), tensor({8, 2}, "double")}},
                         {"aten::_scaled_dot_product_flash_attention",
                          {heads, heads, heads, value("0.1"), no, no, none}}}) {
    CHECK(entries_of(imported({call})).at(0).starts_with("[\"" + call.name));
  }
}

TEST_CASE("servers' operators become our ops, which say what they stand for") {
  const Argument row = tensor({16});
  const Argument eps = value("1e-05");
  const Argument q = tensor({3, 4, 16});
  const Argument cache = tensor({9000, 2, 16, 8});
  const auto from = [](const char* name) {
    return fmt::format(R"( params: {{traced_as: "{}"}})", name);
  };
  const Call paged{"_C::paged_attention_v1",
                   {q, q, cache, cache, value("2"), value("0.25"), tensor({3, 64}, "int"),
                    tensor({3}, "int"), value("8"), value("20")}};
  check_rows({
      {{"_C::rms_norm", {x, x, row, eps}},
       "[rms_norm] inputs: [[8, 16], [16]] args: {eps: 1e-05}" + from("_C::rms_norm")},
      {{"sgl_kernel::silu_and_mul", {tensor({8, 8}), x}},
       "[swiglu] inputs: [[8, 16]]" + from("sgl_kernel::silu_and_mul")},
      {{"_C::rotary_embedding",
        {tensor({8}, "long int"), x, tensor({8, 8}), value("4"), tensor({99, 4}), yes}},
       "[rope] inputs: [[8, 6, 4], {shape: [8], dtype: i64}, [99, 4]]" +
           from("_C::rotary_embedding")},
      {paged,
       "[paged_attention] inputs: [[3, 1, 4, 16], [9, 8, 2, 16], [9, 8, 2, 16], "
       "{shape: [3, 3], dtype: i32}, {shape: [3], dtype: i32}] args: {scale: 0.25}" +
           from("_C::paged_attention_v1")},
  });
  CHECK_THAT(flowed(imported({paged}).err), ContainsSubstring("are assumed to run from half"));
}

TEST_CASE("vLLM's attention is ours only in a step that has nothing but whole prompts") {
  const Argument q = tensor({12, 2, 8});
  const auto op_in = [&](const char* step) {
    Recording recording;
    recording.add_event("user_annotation", step, 990, 100);
    recording.add(Call{"vllm::unified_attention", {q, q, q, none}});
    return entries_of(imported(recording.text())).at(0);
  };
  CHECK(op_in("execute_context_2(12)_generation_0(0)")
            .starts_with("[scaled_dot_product_attention] inputs: [{shape: [2, 2, 6, 8]"));
  CHECK(op_in("execute_context_1(11)_generation_1(1)").starts_with("[\"vllm::unified_attention"));
}

TEST_CASE("another custom operator keeps its name, and is skipped with its share") {
  const Call relu{"aten::relu", {x}};
  const Finished done = imported({{"acme::blend", {x, x, value("0.5")}, {relu}, -1, 60},
                                  {"acme::wrapper", {x}, {relu, relu}, -1, 10}});
  CHECK(entries_of(done) == Lines{R"(["acme::blend"] inputs: [[8, 16], [8, 16]] args: {arg2: 0.5} )"
                                  R"(params: {traced_as: "acme::blend"})",
                                  "[relu] inputs: [[8, 16]] calls: 2"});
  CHECK_THAT(flowed(done.err), ContainsSubstring("custom 70.0% 1 case, skipped unless a plugin"));

  const Folder folder;
  folder.write("m.yaml", done.out);
  const Finished run = folder.opbench("run m.yaml --backend eigen" + quickly);
  CHECK(run.status == 0);
  CHECK_THAT(flowed(run.out), ContainsSubstring("lacks 1 (skipped), with 70.0% of the traced"));
}

}  // namespace
}  // namespace opbench::test
