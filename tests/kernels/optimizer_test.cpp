// The optimisers' bounds see a fault in an update, though that is small beside its parameter.
#include <opbench/kernel.hpp>

#include "tests/kernels/evaluation.hpp"
#include "tests/kernels/verdict.hpp"

namespace opbench::test {
namespace {

enum class Method : std::uint8_t {
  in_f32,  ///< The constants too.
  rounds_each_step,
  counts_from_zero,
  counts_ahead,
  corrects_no_second_moment,
  couples_the_decay,
  drops_the_decay,
  adds_eps_under_the_root,
  keeps_its_state,
  changes_the_gradient,
  drops_the_dampening,
  ignores_nesterov,
  works_in_collect
};

/// On lists of one tensor.
struct Optimizer {
  Problem problem;
  Method method;

  float value(const char* name) const { return problem.attribute<float>(name); }
  float kept(float x) const {
    return method == Method::rounds_each_step ? static_cast<float>(rounded(problem.dtype(), x)) : x;
  }

  void adamw(std::array<float, 4>& x) const {
    auto& [p, m, v, g] = x;
    const float step = value("step") - (method == Method::counts_from_zero ? 1 : 0) +
                       (method == Method::counts_ahead ? 1 : 0);
    float slope = g;
    if (method == Method::couples_the_decay) {
      slope += value("weight_decay") * p;
    } else if (method != Method::drops_the_decay) {
      p = kept(p * (1 - (value("lr") * value("weight_decay"))));
    }
    m = kept(m + ((1 - value("beta1")) * (slope - m)));
    v = kept(kept(value("beta2") * v) + ((1 - value("beta2")) * slope * slope));
    const float second =
        method == Method::corrects_no_second_moment ? 1 : 1 - std::pow(value("beta2"), step);
    const float size = method == Method::adds_eps_under_the_root
                           ? std::sqrt((v / second) + value("eps"))
                           : kept(kept(kept(std::sqrt(v)) / std::sqrt(second)) + value("eps"));
    p -= value("lr") / (1 - std::pow(value("beta1"), step)) * m / size;
  }

  void sgd(std::array<float, 4>& x) const {
    auto& [p, buffer, g, unused] = x;
    const float slope =
        method == Method::drops_the_decay ? g : kept(g + (kept(value("weight_decay")) * p));
    const float share = method == Method::drops_the_dampening ? 1 : kept(1 - value("dampening"));
    buffer = kept(kept(value("momentum") * buffer) + (share * slope));
    const bool nesterov = problem.attribute<bool>("nesterov") && method != Method::ignores_nesterov;
    p -= kept(value("lr")) * (nesterov ? kept(slope + (kept(value("momentum")) * buffer)) : buffer);
  }

  void update(const Call& call) const {
    const std::size_t written = method == Method::keeps_its_state ? 1 : call.output_count();
    for (std::int64_t i = 0; i < call.input_tensor(0).elements(); ++i) {
      std::array<float, 4> x{};
      for (std::size_t k = 0; k < call.input_count(); ++k) x[k] = call.input_tensor(k).at(i);
      problem.op() == "adamw_" ? adamw(x) : sgd(x);
      for (std::size_t k = 0; k < written; ++k) put(call.output_tensor(k), i, x[k]);
      if (method == Method::changes_the_gradient) put(call.input_tensor(call.output_count()), i, 0);
    }
  }

  void operator()(const Call& call) const {
    if (method != Method::works_in_collect) update(call);
  }
  void collect(const Call& call) const {
    if (method == Method::works_in_collect) update(call);
  }
};

void check_methods(const std::string& entry, std::initializer_list<Method> faults) {
  for (const Case& c : cases_of(entry + ", rows: [{M: 8, N: 67, T: 1}]")) {
    const auto expect = [&](Method chosen, Status status) {
      INFO("method " << static_cast<int>(chosen));
      const auto optimizer = [=](const Problem& problem) { return Optimizer{problem, chosen}; };
      CHECK(verdict_on(c, optimizer) == status);
    };
    expect(Method::in_f32, Status::ok);
    expect(Method::rounds_each_step, Status::ok);
    for (const Method fault : faults) expect(fault, Status::wrong);
  }
}

TEST_CASE("faults in AdamW's update are caught") {
  using enum Method;
  check_methods("ops: adamw_, grid: {step: [2, 10, 1000]}",
                {counts_from_zero, corrects_no_second_moment, couples_the_decay, drops_the_decay,
                 adds_eps_under_the_root, keeps_its_state, changes_the_gradient, works_in_collect});
  // The default decay is less than bf16 can show.
  check_methods("ops: adamw_, dtypes: bf16",
                {counts_from_zero, counts_ahead, corrects_no_second_moment, couples_the_decay,
                 keeps_its_state});
}

TEST_CASE("faults in SGD's update are caught") {
  using enum Method;
  check_methods("ops: sgd_, dtypes: [f32, bf16], args: {nesterov: true, weight_decay: 0.0001}",
                {drops_the_decay, ignores_nesterov, keeps_its_state, works_in_collect});
  check_methods("ops: sgd_, dtypes: [f32, bf16], args: {dampening: 0.1}", {drops_the_dampening});
}

TEST_CASE("optimisers and in-place ops say why they cannot take a case") {
  const auto sgd = [](const char* buffers, const char* keys = "dtypes: f32") {
    return fmt::format(
        "ops: sgd_, inputs: [{{shape: [2, 3], count: 2}}, {}, {{shape: [2, 3], count: 2}}], {}",
        buffers, keys);
  };
  check_refusals({
      {"ops: adamw_, inputs: [{shape: [2], count: 2}]", "4 lists"},
      {"ops: adamw_, args: {step: 0}", "`step` of at least 1"},
      {"ops: adamw_, args: {beta2: 1}", "below 1"},
      {"ops: sgd_, args: {nesterov: true, dampening: 0.1}", "no `dampening`"},
      {sgd("null"), "`momentum: 0`"},
      {sgd("[2, 3]"), "lists of tensors"},
      {sgd("{shape: [2, 3], count: 3}"), "one length"},
      {sgd("{shape: [3, 2], count: 2}"), "parameter's shape [2, 3]"},
      {sgd("{shape: [2, 3], count: 2, layout: transposed}"), "parameter's layout"},
      {sgd("{shape: [2, 3], count: 2, constant: true}"), "a constant input"},
      {"ops: add_, inputs: [[3], [2, 3]]", "the first one's shape [3]"},
  });
}

}  // namespace
}  // namespace opbench::test
