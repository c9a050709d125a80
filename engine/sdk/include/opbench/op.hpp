// Defining an op: its shape rule, cost, valid inputs, reference and error bound.
#pragma once

#include <opbench/abi.h>

#include <functional>
#include <opbench/detail/guard.hpp>
#include <opbench/value.hpp>
#include <opbench/views.hpp>

namespace opbench {

using Expected = opbench_expected;

/// See `opbench_domain`. As made, it holds every finite value.
struct Domain {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  double least = 0;
  std::uint32_t flags = 0;  ///< OPBENCH_DOMAIN_ flags
  std::int32_t dim = 0;
  std::int64_t marker = 0;
};

/// What an op says about one case. `opbench_plan` explains each figure.
class Plan {
 public:
  explicit Plan(opbench_plan& raw) : raw_(&raw) {}

  void output(DType dtype, std::span<const std::int64_t> shape,
              std::span<const std::int64_t> strides = {}) {
    raw_->add_output(raw_, static_cast<std::int32_t>(dtype), shape.data(),
                     strides.empty() ? nullptr : strides.data(), shape.size());
  }
  void uniform(std::size_t input, double low, double high) {
    raw_->set_fill(raw_, input, OPBENCH_FILL_UNIFORM, low, high);
  }
  void normal(std::size_t input, double mean, double deviation) {
    raw_->set_fill(raw_, input, OPBENCH_FILL_NORMAL, mean, deviation);
  }
  void randint(std::size_t input, double low, double high) {
    raw_->set_fill(raw_, input, OPBENCH_FILL_RANDINT, low, high);
  }
  void ramp(std::size_t input, double first, double step) {
    raw_->set_fill(raw_, input, OPBENCH_FILL_RAMP, first, step);
  }
  void domain(std::size_t input, const Domain& values) {
    const auto& [low, high, least, flags, dim, marker] = values;
    const opbench_domain raw{low, high, least, flags, dim, marker};
    raw_->set_domain(raw_, input, &raw);
  }
  void structured(std::size_t input) { newer (&opbench_plan::set_structured)(raw_, input); }
  void updated(std::size_t input) { newer (&opbench_plan::add_updated)(raw_, input); }
  void no_grad(std::size_t input) { raw_->set_no_grad(raw_, input); }
  void weight(std::size_t input) { raw_->weights |= input < 64 ? std::uint64_t{1} << input : 0; }
  void bytes(double count) { raw_->bytes = count; }
  void flops(double count) { raw_->flops = count; }
  void bound(double ulps) { raw_->bound = ulps; }
  void sum_terms(std::int64_t count) { raw_->sum_terms = count; }
  void summed_input(std::size_t input) { raw_->summed_input = input; }
  void sum_bound(double ulps) { raw_->sum_bound = ulps; }
  void spike(double size) { raw_->spike = size; }
  void draws() { raw_->draws = 1; }
  void least_reference(double operations) { raw_->least_reference = operations; }
  void support(double lowest, double highest, bool whole_numbers = false) {
    raw_->lowest = lowest;
    raw_->highest = highest;
    raw_->whole_numbers = whole_numbers ? 1 : 0;
  }
  opbench_plan& raw() { return *raw_; }

 private:
  using Marker = void (*)(opbench_plan*, std::size_t);

  Marker newer(Marker opbench_plan::* field) const {
    if (raw_->struct_size < sizeof *raw_) throw Unsupported("this op needs a newer opbench");
    return raw_->*field;
  }

  opbench_plan* raw_;
};

struct Mismatch {
  std::string why;
  std::size_t output = 0;
  std::int64_t index = 0;
  double expected = 0;
  double actual = 0;
};

/// Give `plan`, and one of `reference`, `validate` and `cdf`. `opbench_op` explains each.
struct OpDefinition {
  std::string name;
  std::string family = "custom";
  std::string summary{};
  std::string default_inputs = "[[M, N]]";
  std::string default_axes = "{M: 512, N: 512}";
  std::string bound_summary{};
  DTypes dtypes = floats;
  std::uint32_t flags = 0;  ///< OPBENCH_OP_ flags
  std::vector<Parameter> attributes{};
  std::function<void(const Problem&, Plan&)> plan{};
  std::function<void(const Problem&, std::size_t output, std::span<const std::int64_t> indices,
                     std::span<Expected> expected)>
      reference{};
  std::function<std::optional<Mismatch>(const Problem&)> validate{};
  std::function<double(const Problem&, double x)> cdf{};
  std::string drawn_args{};
  std::function<std::vector<std::int64_t>(const Problem&, std::size_t output)> screen{};
  std::function<void(const Problem&, std::size_t input, std::span<double> values)> generate{};
};

namespace detail {

/// Owns a definition and the `opbench_op` that points into it.
class AdaptedOp {
 public:
  explicit AdaptedOp(OpDefinition definition) : op_(std::move(definition)) {
    for (const Parameter& attribute : op_.attributes) attributes_.push_back(to_abi(attribute));
    raw_ = {.struct_size = sizeof raw_,
            .name = op_.name.c_str(),
            .family = op_.family.c_str(),
            .summary = op_.summary.c_str(),
            .default_inputs = op_.default_inputs.c_str(),
            .default_axes = op_.default_axes.c_str(),
            .bound_summary = op_.bound_summary.c_str(),
            .dtypes = op_.dtypes.bits,
            .flags = op_.flags,
            .attributes = attributes_.data(),
            .attribute_count = attributes_.size(),
            .user = &op_,
            .plan = op_.plan ? plan : nullptr,
            .reference = op_.reference ? reference : nullptr,
            .validate = op_.validate ? validate : nullptr,
            .cdf = op_.cdf ? cdf : nullptr,
            .drawn_args = op_.drawn_args.c_str(),
            .screen = op_.screen ? screen : nullptr,
            .generate = op_.generate ? generate : nullptr};
  }
  AdaptedOp(const AdaptedOp&) = delete;
  AdaptedOp& operator=(const AdaptedOp&) = delete;

  const opbench_op& raw() const { return raw_; }

 private:
  static const OpDefinition& self(void* user) { return *static_cast<OpDefinition*>(user); }

  static opbench_status plan(void* user, const opbench_problem* problem, opbench_plan* raw,
                             opbench_message* message) {
    Plan view(*raw);
    return guard(message, [&] { self(user).plan(Problem(*problem, message), view); });
  }

  static opbench_status reference(void* user, const opbench_problem* problem, std::size_t output,
                                  const std::int64_t* indices, std::size_t count,
                                  Expected* expected, opbench_message* message) {
    return guard(message, [&] {
      self(user).reference(Problem(*problem, message), output, {indices, count}, {expected, count});
    });
  }

  static opbench_status validate(void* user, const opbench_problem* problem, opbench_mismatch* raw,
                                 opbench_message* message) {
    return guard(message, [&] {
      if (const auto found = self(user).validate(Problem(*problem, message))) {
        *raw = {found->output, found->index, found->expected, found->actual};
        throw Unsupported(found->why);
      }
    });
  }

  static double cdf(void* user, const opbench_problem* problem, double x) {
    opbench_message message;
    double probability = NAN;
    guard(&message, [&] { probability = self(user).cdf(Problem(*problem, &message), x); });
    return probability;
  }

  static opbench_status screen(void* user, const opbench_problem* problem, std::size_t output,
                               void (*suspect)(void*, std::int64_t), void* engine,
                               opbench_message* message) {
    return guard(message, [&] {
      for (const std::int64_t index : self(user).screen(Problem(*problem, message), output)) {
        suspect(engine, index);
      }
    });
  }

  static opbench_status generate(void* user, const opbench_problem* raw, std::size_t input,
                                 double* values, opbench_message* message) {
    return guard(message, [&] {
      const Problem problem(*raw, message);
      const auto count = static_cast<std::size_t>(problem.input(input).elements());
      self(user).generate(problem, input, {values, count});
    });
  }

  OpDefinition op_;
  std::vector<opbench_parameter> attributes_;
  opbench_op raw_{};
};

}  // namespace detail
}  // namespace opbench
