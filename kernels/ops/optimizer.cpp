// One step of an optimiser, over lists of tensors.
//
// An update is small beside its parameter, so a bound in the parameter's ulp alone would have to be
// either blind or unfair. Each reference instead adds up what every rounding may cost.
#include "kernels/common/optimizer.hpp"

#include "kernels/ops/domains.hpp"
#include "kernels/ops/families.hpp"

namespace opbench::ops {
namespace {

using Real = long double;

constexpr double bound = 2;

/// Roundings, as shares of what is rounded.
struct Roundings {
  explicit Roundings(DType dtype)
      : step(std::ldexp(1.0, -digits_of(dtype))),
        constant(dtype == f64 ? 0x1p-53 : 0x1p-24),
        underflow(2 * format_of(dtype).ulp(0)) {}

  /// `bound` ulp of the scale are at least `error`.
  Expected within(Real value, Real error) const {
    if (std::isnan(value)) return {value, 0};
    const auto scale = static_cast<double>(error / (bound * step));
    return std::isfinite(scale) ? Expected{value, scale} : left_out(value);
  }

  Real step;       ///< A kernel may keep any step in the tensors' dtype.
  Real constant;   ///< It may round beta before it takes that from 1, as most GPU kernels do.
  Real underflow;  ///< Not a share: what two denormal steps lose.
};

/// The arguments before the last are updated, and all but the first may be absent.
void plan_lists(const Problem& problem, Plan& plan, std::size_t arguments, const char* names) {
  const std::size_t inputs = problem.input_count();
  require(given(problem, 0) && given(problem, inputs - 1) &&
              problem.input(inputs - 1).argument() + 1 == arguments,
          problem, std::to_string(arguments), " lists of tensors: ", names);
  std::vector<std::vector<Tensor>> lists(arguments);
  // With f16's own range, a gradient's square would overflow.
  Domain domain = up_to(values_for(problem, 4), problem.dtype() == f16 ? 128 : HUGE_VAL);
  domain.flags = 0;
  for (std::size_t i = 0; i < inputs; ++i) {
    const Tensor x = problem.input(i);
    if (x.absent()) continue;
    require(x.in_list(), problem, "lists of tensors, as in {shape: [8, 8], count: 4}");
    require(x.dtype() == problem.dtype(), problem, "every input in the case's dtype");
    lists[x.argument()].push_back(x);
    if (x.argument() + 1 < arguments) plan.updated(i);
    // As in a real model. Where a parameter is near 0, its update shows even in bf16.
    if (x.argument() == 0) plan.normal(i, 0, 0.02);
    plan.domain(i, domain);
  }
  for (const std::vector<Tensor>& list : lists) {
    require(list.empty() || list.size() == lists[0].size(), problem, "lists of one length, not ",
            std::to_string(lists[0].size()), " and ", std::to_string(list.size()));
    for (std::size_t k = 0; k < list.size(); ++k) {
      const Tensor parameter = lists[0][k];
      require(std::ranges::equal(list[k].shape(), parameter.shape()), problem,
              "each tensor in its parameter's shape ", text_of(parameter.shape()), ", not ",
              text_of(list[k].shape()));
      const bool alike =
          (list[k].contiguous() && parameter.contiguous()) ||
          (is_dense(parameter) && std::ranges::equal(list[k].strides(), parameter.strides()));
      require(alike, problem, "each tensor in its parameter's layout, with no gaps");
    }
  }
}

double parameters_in(const Problem& problem) {
  double count = 0;
  for (std::size_t i = 0; problem.input(i).argument() == 0; ++i) {
    count += count_of(problem.input(i).shape());
  }
  return count;
}

void require_within(const Problem& problem, const char* name, double end, const char* range) {
  const auto value = problem.attribute<double>(name);
  require(value >= 0 && value < end, problem, "`", name, "` to be ", range);
}

void require_shares(const Problem& problem, std::initializer_list<const char*> names) {
  for (const char* name : names) require_within(problem, name, 1, "at least 0 and below 1");
}

void require_sizes(const Problem& problem, std::initializer_list<const char*> names) {
  for (const char* name : names) require_within(problem, name, HUGE_VAL, "finite and at least 0");
}

/// `step(at, gradient)` gives what is expected in each updated list, where `at(list)` is the
/// element's old value there.
template <class Step>
void evaluate_step(const Problem& problem, std::size_t output, Sizes indices,
                   std::span<Expected> expected, const Step& step) {
  const OptimizerLists lists(problem);
  const std::size_t k = output % lists.tensors;
  std::ranges::transform(indices, expected.begin(), [&](std::int64_t index) {
    const auto at = [&](std::size_t list) {
      return problem.input((list * lists.tensors) + k).at(index);
    };
    return step(at, problem.input(lists.first_gradient + k).at(index)).at(output / lists.tensors);
  });
}

// ---- adamw_ ----

void plan_adamw(const Problem& problem, Plan& plan) {
  plan_lists(problem, plan, 4, "parameters, first moments, second moments and gradients");
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    require(!problem.input(i).absent(), problem, "both moments, not null");
    if (problem.input(i).argument() != 2) continue;
    plan.uniform(i, 0.001, 0.02);
    plan.domain(i, {0, problem.dtype() == f16 ? 0x1p14 : 0x1p48, 0x1p-48});
  }
  require_shares(problem, {"beta1", "beta2"});
  require_sizes(problem, {"lr", "eps", "weight_decay"});
  require(problem.attribute<std::int64_t>("step") >= 1, problem, "a `step` of at least 1");
  plan.flops(12 * parameters_in(problem));
  plan.bound(bound);
}

/// The bias correction 1 - beta^step, and the share by which it errs from a rounded beta and a
/// library's power.
std::pair<Real, Real> correction(Real beta, Real step, Real rounding) {
  const Real power = std::pow(beta, step);
  return {1 - power, rounding * (1 + ((step + 8) * power / (1 - power)))};
}

void evaluate_adamw(const Problem& problem, std::size_t output, Sizes indices,
                    std::span<Expected> expected) {
  const Roundings off(problem.dtype());
  const auto attribute = [&](const char* name) { return problem.attribute<Real>(name); };
  const Real lr = attribute("lr");
  const Real beta1 = attribute("beta1");
  const Real beta2 = attribute("beta2");
  const Real eps = attribute("eps");
  const Real decay = lr * attribute("weight_decay");
  const Real sign = problem.attribute<bool>("maximize") ? -1 : 1;
  const auto first = correction(beta1, attribute("step"), off.constant);
  const auto second = correction(beta2, attribute("step"), off.constant);
  evaluate_step(problem, output, indices, expected, [&](const auto& at, Real g) {
    const Real p = at(0);
    // The moments may also be computed as m + (1 - beta) (g - m).
    const Real m = (beta1 * at(1)) + ((1 - beta1) * sign * g);
    const Real m_error = (4 * off.step * (std::abs(at(1)) + ((1 - beta1) * std::abs(g)))) +
                         (off.constant * std::abs(g)) + off.underflow;
    const Real v = (beta2 * at(2)) + ((1 - beta2) * g * g);
    const Real v_error =
        (4 * off.step * (at(2) + ((1 - beta2) * g * g))) + (off.constant * g * g) + off.underflow;
    const auto update_from = [&](Real top, Real square) {
      return lr / first.first * top / (std::sqrt(square / second.first) + eps);
    };
    const Real update = update_from(m, v);
    const Real most = update_from(std::abs(m) + m_error, std::max<Real>(v - v_error, 0));
    const Real update_error =
        most - std::abs(update) + (most * ((10 * off.step) + first.second + (second.second / 2)));
    return std::array{off.within((p * (1 - decay)) - update,
                                 (3 * off.step * std::abs(p) * (1 + decay)) + update_error),
                      off.within(m, m_error), off.within(v, v_error)};
  });
}

// ---- sgd_ ----

void plan_sgd(const Problem& problem, Plan& plan) {
  plan_lists(problem, plan, 3, "parameters, momentum buffers or null, and gradients");
  require_shares(problem, {"momentum", "dampening"});
  require_sizes(problem, {"lr", "weight_decay"});
  const bool buffered = !problem.input(problem.input_count() / 2).absent();  // Of the middle list.
  require(buffered == (problem.attribute<double>("momentum") > 0), problem,
          "either buffers and a `momentum` above 0, or null and `momentum: 0`");
  require(!problem.attribute<bool>("nesterov") ||
              (buffered && problem.attribute<double>("dampening") == 0),
          problem, "a `momentum` and no `dampening` for `nesterov`");
  plan.flops((buffered ? 7 : 4) * parameters_in(problem));
  plan.bound(bound);
}

void evaluate_sgd(const Problem& problem, std::size_t output, Sizes indices,
                  std::span<Expected> expected) {
  const Roundings off(problem.dtype());
  const auto lr = problem.attribute<Real>("lr");
  const auto decay = problem.attribute<Real>("weight_decay");
  const auto momentum = problem.attribute<Real>("momentum");
  const Real kept = momentum > 0 ? 1 - problem.attribute<Real>("dampening") : 1;
  const Real sign = problem.attribute<bool>("maximize") ? -1 : 1;
  const bool nesterov = problem.attribute<bool>("nesterov");
  evaluate_step(problem, output, indices, expected, [&](const auto& at, Real g) {
    const Real p = at(0);
    const Real carried = momentum > 0 ? momentum * at(1) : 0;
    const Real slope = (sign * g) + (decay * p);
    const Real slope_size = std::abs(g) + std::abs(decay * p);
    const Real buffer = carried + (kept * slope);
    const Real buffer_size = std::abs(carried) + (kept * slope_size);
    const Real move = nesterov ? slope + (momentum * buffer) : buffer;
    const Real move_size = nesterov ? slope_size + (momentum * buffer_size) : buffer_size;
    // Each product with a constant, and its sum, are three roundings.
    const Real besides = (off.constant * slope_size) + off.underflow;
    const Real move_error = ((nesterov ? 12 : 9) * off.step * move_size) + besides;
    return std::array{off.within(p - (lr * move), (off.step * std::abs(p)) + (lr * move_error)),
                      off.within(buffer, (6 * off.step * buffer_size) + besides)};
  });
}

}  // namespace

void define_optimizer(Backend& backend) {
  const std::string list = "{shape: [M, N], count: T}";
  const char* axes = "{M: 64, N: 64, T: 3}";
  const Parameter maximize{"maximize", false, "go up the gradient"};
  backend.define(
      {.name = "adamw_",
       .family = "optimizer",
       .summary = "one step of AdamW on lists of parameters, first moments, second moments and "
                  "gradients; all but the gradients change in place",
       .default_inputs = "[" + list + ", " + list + ", " + list + ", " + list + "]",
       .default_axes = axes,
       .bound_summary =
           "three roundings of the parameter, and ten of its update, plus what the moments' errors "
           "(four roundings of their terms) and betas rounded to f32 do to that",
       .flags = OPBENCH_OP_ELEMENTWISE,
       .attributes = {{"lr", 1e-3, "the learning rate"},
                      {"beta1", 0.9, "the share of the first moment that is kept"},
                      {"beta2", 0.999, "the share of the second moment that is kept"},
                      {"eps", 1e-8, "added to the root of the corrected second moment"},
                      {"weight_decay", 0.01, "a parameter first loses lr times this share"},
                      // Later, the two corrections change by nearly the same share from one step to
                      // the next, so that a kernel which miscounts would pass in bf16.
                      {"step", std::int64_t{2}, "this step's number, from 1"},
                      maximize},
       .plan = plan_adamw,
       .reference = evaluate_adamw,
       .drawn_args =
           "{lr: [0.0003, 0.1], beta1: [0, 0.8], beta2: [0.95, 0.99], eps: [1e-6, 0.001], "
           "weight_decay: [0, 0.1], step: [1, 10, 1000, 100000]}"});
  backend.define(
      {.name = "sgd_",
       .family = "optimizer",
       .summary = "one step of SGD on lists of parameters, momentum buffers and gradients; all but "
                  "the gradients change in place",
       .default_inputs = "[" + list + ", " + list + ", " + list + "]",
       .default_axes = axes,
       .bound_summary = "2 ulp of the parameter, plus nine roundings of its update's terms, or "
                        "twelve with `nesterov`; six roundings of a buffer's terms",
       .flags = OPBENCH_OP_ELEMENTWISE,
       .attributes = {{"lr", 1e-3, "the learning rate"},
                      {"momentum", 0.9, "the share of the buffer that is kept; 0 with no buffers"},
                      {"dampening", 0.0, "the share of the gradient that the buffer does not get"},
                      {"weight_decay", 0.0, "this share of a parameter is added to its gradient"},
                      {"nesterov", false, "Nesterov's momentum"},
                      maximize},
       .plan = plan_sgd,
       .reference = evaluate_sgd,
       .drawn_args = "{lr: [0.03, 0.5], momentum: [0.5, 0.99], dampening: [0.1], "
                     "weight_decay: [0.0005, 0.1]}"});
}

}  // namespace opbench::ops
