// Random valid entries that use the whole language.
#pragma once

#include "engine/core/random.hpp"
#include "tests/spec/ops.hpp"

namespace opbench::engine::test {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  /// Keys for `entry()`. Each draw is a statement of its own, so that compilers agree on the order.
  std::string keys() {
    std::string text = pick({
        "ops: exp",
        "ops: [exp, log]",
        "ops: {name: mine, op: exp}",
        "ops: {name: mine, op: log}",
        "ops: topk, args: {k: M/2, dim: -1}",
        "ops: topk, args: {k: 1, dim: 0}",
        "ops: sum, args: {dim: [0, -1]}",
        "ops: sum, args: {dim: [], keepdim: true}",
        "ops: clamp, args: {min: -.inf, max: 1e-7}",
        "ops: clamp, args: {min: null, max: M/3}",
        "ops: fused, args: {expr: 'a/b, \"c\"'}",
        "ops: fused, args: {expr: 'null'}",
        "ops: fused, args: {expr: null}",
        "ops: {name: mine, op: fused, args: {expr: 1e3}}",
    });
    text += ", grid: {M: [2, 3]}, inputs: [";
    text += tensor();
    if (random_.below(3) == 0)
      text += ", " + pick({"null", "[]", "[1]", "{shapes: [[1], [], [M]]}"});
    text += "]";
    maybe(text, {"dtypes: [f64, bf16]", "dtypes: i64"});
    maybe(text, {"devices: [cpu, cuda], graph: true", "devices: cuda"});
    maybe(text, {"passes: [forward, backward]", "passes: compile"});
    maybe(text, {"threads: [1, all]", "cache: [hot, cold, weights]"});
    maybe(text, {"tags: ['=1+1', 'a,b', \u00e9, 'null', 007]", "tags: short"});
    maybe(text, {"calls: 12", "calls: 1e12"});
    maybe(text, {"tolerance: {abs: 1e-3, ulp: 4}", "tolerance: {rel: 0.1}"});
    maybe(text, {"backends: [torch, {name: mine, grid: {scale: [1, 0.5], block: [[1, 2]]}}]"});
    maybe(text, {"params: {a: 0.5, b: [1], c: null, d: true, e: text, f: 1e30, g: -inf}"});
    return text;
  }

 private:
  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  void maybe(std::string& text, std::initializer_list<const char*> choices) {
    if (random_.below(3) == 0) text += ", " + pick(choices);
  }

  std::string tensor() {
    std::string text = "{shape: ";
    text += pick({"[M, 2, 3]", "[1, M, 1]", "[M/2, 2, M-3]", "[2, 3, M]"});
    maybe(text, {"layout: transposed", "layout: channels_last", "strides: [6, 3, 1]",
                 "strides: [0, M, 1]"});
    maybe(text, {"count: 1", "count: M", "count: M/2", "count: M-2"});
    maybe(text, {"dtype: f32", "dtype: i64"});
    maybe(text, {"fill: normal", "fill: {uniform: [0, 1]}", "fill: {randint: [0, M]}",
                 "fill: {values: [0.1, .inf]}"});
    maybe(text, {"grad: false", "constant: true"});
    return text + "}";
  }

  Random random_;
};

}  // namespace opbench::engine::test
