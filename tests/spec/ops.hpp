// A small catalogue with every kind of input and attribute, for the spec tests and the fuzzer.
#pragma once

#include <algorithm>
#include <list>
#include <opbench/op.hpp>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine::test {

inline void like_input(const Problem& problem, Plan& plan) {
  plan.output(problem.dtype(), problem.input(0).shape());
}

inline void plan_binary(const Problem& problem, Plan& plan) {
  if (!std::ranges::equal(problem.input(0).shape(), problem.input(1).shape())) {
    throw Unsupported("the shapes differ");
  }
  like_input(problem, plan);
}

inline void plan_matmul(const Problem& problem, Plan& plan) {
  const auto a = problem.input(0).shape();
  const auto b = problem.input(1).shape();
  if (a.size() != 2 || b.size() != 2 || a[1] != b[0]) throw Unsupported("the inner sizes differ");
  plan.output(problem.dtype(), Shape{a[0], b[1]});
}

inline void plan_topk(const Problem& problem, Plan& plan) {
  Shape shape(problem.input(0).shape().begin(), problem.input(0).shape().end());
  const auto k = problem.attribute<std::int64_t>("k");
  std::int64_t& size = shape.at(problem.attribute<std::size_t>("dim"));
  if (k < 0 || k > size) throw Unsupported("k is out of range");
  size = k;
  plan.output(problem.dtype(), shape);
  plan.output(i64, shape);
}

inline std::vector<OpDefinition> definitions() {
  const Parameter last_dim{"dim", std::int64_t{-1}, "", Kind::integer, true};
  return {
      {.name = "exp", .flags = OPBENCH_OP_BACKWARD, .plan = like_input},
      {.name = "log", .plan = like_input},
      {.name = "sigmoid", .plan = like_input},
      {.name = "add",
       .default_inputs = "[[M, N], [M, N]]",
       .flags = OPBENCH_OP_BACKWARD,
       .plan = plan_binary},
      {.name = "mul", .default_inputs = "[[M, N], [M, N]]", .plan = plan_binary},
      {.name = "matmul",
       .default_inputs = "[[M, K], [K, N]]",
       .default_axes = "{M: 64, K: 256, N: 128}",
       .plan = plan_matmul},
      {.name = "topk",
       .default_inputs = "[shape]",
       .default_axes = "{shape: [32, 100], k: 10}",
       .attributes = {{"k", {}, "", Kind::integer}, last_dim},
       .plan = plan_topk},
      {.name = "sum",
       .attributes = {{"dim", {}, "", Kind::integer_list, true}, {"keepdim", false}},
       .plan = like_input},
      {.name = "clamp", .attributes = {{"min", 0.0}, {"max", 1.0}}, .plan = like_input},
      {.name = "cat",
       .default_inputs = "[{shape: [M, N], count: 2}]",
       .attributes = {{"dim", std::int64_t{0}, "", Kind::integer, true}},
       .plan = like_input},
      {.name = "fused", .attributes = {{"expr", std::string("x")}}, .plan = like_input},
  };
}

inline const Ops& ops() {
  static std::list<detail::AdaptedOp> adapted;
  static const Ops all = [] {
    Ops made;
    for (OpDefinition& definition : definitions()) {
      definition.cdf = [](const Problem&, double) { return 0.0; };  // Specs never call it.
      made.emplace(definition.name, Op(adapted.emplace_back(definition).raw()));
    }
    return made;
  }();
  return all;
}

inline SpecContext context() {
  static const std::map<std::string, std::vector<Parameter>> backends{
      {"eigen", {}},
      {"torch", {}},
      {"jit", {}},
      {"mine", {{"tile", std::int64_t{32}}, {"scale", 1.0}, {"block", Shape{4, 4}}}}};
  const auto find = [](const std::string& name) {
    const auto found = backends.find(lower(name));
    if (found != backends.end()) return KnownBackend{found->first, &found->second};
    throw InputError(unknown("back end", name, std::vector<std::string>{"eigen", "mine"}));
  };
  return {.ops = &ops(), .find_backend = find, .usable_cpus = 6};
}

/// The cases of a spec with this one entry, in flow style without its braces.
inline std::vector<Case> entry(const std::string& keys, const SpecContext& with = context()) {
  return parse_cases("benchmarks: [{" + keys + "}]", "t.yaml", with);
}

using Ids = std::vector<std::string>;

inline Ids ids_of(const std::vector<Case>& cases) {
  Ids ids(cases.size());
  std::ranges::transform(cases, ids.begin(), &Case::id);
  return ids;
}

/// A result file with each case once for every one of `backends`.
inline std::string result_file(const std::vector<Case>& cases, int backends = 1) {
  std::string text = R"({"format": "opbench-result", "version": 1, "contexts": [{}], "results": [)";
  for (const Case& c : cases) {
    for (int i = 0; i < backends; ++i) {
      text += "\n{\"rounds\": [{\"case\": {}}], \"case\": " + spec_entry(c) + "},";
    }
  }
  if (text.back() == ',') text.pop_back();
  return text + "]}";
}

}  // namespace opbench::engine::test
