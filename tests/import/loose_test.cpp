// The runs of calls in which Hugging Face's models work out one of our ops.
#include <algorithm>

#include "tests/import/imported.hpp"

namespace opbench::test {
namespace {

using Calls = std::vector<Call>;

Argument narrow(const Shape& shape) { return tensor(shape, "c10::BFloat16"); }

Call cast(const Argument& from, const char* dtype) {
  return {
      "aten::to", {from}, {{"aten::_to_copy", {from, value(dtype), none, none, none, no, none}}}};
}

Calls rms_norm_calls() {
  const Argument means = tensor({8, 1});
  return {cast(narrow({8, 16}), "6"),
          {"aten::pow", {x, value("2")}},
          {"aten::mean", {x, value("[-1]"), value("True"), none}},
          {"aten::add", {means, tensor({}, "double"), one}},
          {"aten::rsqrt", {means}},
          {"aten::mul", {x, means}},
          cast(x, "15"),
          {"aten::mul", {narrow({16}), narrow({8, 16})}}};
}

Calls rope_calls() {
  const Argument heads = strided({1, 3, 5, 8}, {120, 8, 24, 1});
  const Argument dense = tensor({1, 3, 5, 8});
  const Argument angles = tensor({1, 1, 5, 8});
  return {{"aten::mul", {heads, angles}},
          {"aten::slice", {heads}},
          {"aten::neg", {strided({1, 3, 5, 4}, {120, 8, 24, 1})}},
          {"aten::cat", {tensors({{1, 3, 5, 4}, {1, 3, 5, 4}}), value("-1")}},
          {"aten::mul", {dense, angles}},
          {"aten::add", {dense, dense, one}}};
}

Calls swiglu_calls() {
  return {{"aten::silu", {x}},
          {"aten::linear", {tensor({8, 4}), tensor({16, 4}), none}},
          {"aten::mul", {x, x}}};
}

bool has_loose_op(const Calls& calls) {
  return std::ranges::any_of(entries_of(imported(calls)),
                             [](auto& entry) { return entry.find("loose") != entry.npos; });
}

TEST_CASE("loose calls become one case, and none of them is counted again") {
  const Finished norm = imported(rms_norm_calls());
  CHECK(entries_of(norm) ==
        Lines{"[rms_norm] inputs: [[8, 16], [16]] args: {eps: 1e-06, loose: true} dtypes: [bf16]"});
  CHECK_THAT(flowed(norm.err), ContainsSubstring("own ops 100%"));
  CHECK(entries_of(imported(rope_calls())) ==
        Lines{"[rope] inputs: [[1, 5, 3, 8], {shape: [1, 5], dtype: i64, constant: true}, "
              "{shape: [5, 8], constant: true}] args: {loose: true}"});
  CHECK(entries_of(imported(swiglu_calls())) ==
        Lines{"[swiglu] inputs: [[8, 16], [8, 16]] args: {loose: true}",
              "[linear] inputs: [[8, 4], [16, 4]]"});
}

TEST_CASE("a run with a stranger in it, or over other dimensions, stays apart") {
  for (const Calls& whole : {rope_calls(), swiglu_calls()}) {
    for (std::ptrdiff_t at = 1; at < std::ssize(whole); ++at) {
      Calls calls = whole;
      calls.insert(calls.begin() + at, {"aten::exp", {x}});
      CHECK_FALSE(has_loose_op(calls));
    }
  }
  Calls by_columns = rms_norm_calls();
  by_columns[2].arguments[1] = value("[0]");
  CHECK_FALSE(has_loose_op(by_columns));
  Calls cubed = rms_norm_calls();
  cubed[1].arguments[1] = value("3");
  CHECK_FALSE(has_loose_op(cubed));
  CHECK_FALSE(has_loose_op({{"aten::silu", {x}}, {"aten::mul", {x, tensor({16})}}}));
}

}  // namespace
}  // namespace opbench::test
