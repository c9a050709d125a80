#include "engine/import/loose.hpp"

#include <fmt/format.h>

#include "engine/import/signatures.hpp"

namespace opbench::engine::traces {
namespace {

/// The first call within an event that does work, as `_to_copy` does for `to`; or else none.
const Call* working_call(const Trace& trace, Index event) {
  for (Index i = event; i < trace.events[event].after; ++i) {
    if (!is(trace.call_of(i).listed_name(), Fact::view)) return &trace.call_of(i);
  }
  return nullptr;
}

/// Goes along an event's siblings, one working call at a time.
class Run {
 public:
  Run(const Trace& trace, Index event, Index end)
      : trace_(&trace), thread_(trace.events[event].thread), next_(event), end_(end) {}

  /// If the next call has this name and passes the test, it joins the run with the views before it.
  bool take(std::string_view name, const auto& fits) { return advance(name, fits, true); }
  /// Likewise, but it stays outside.
  bool pass(std::string_view name, const auto& fits) { return advance(name, fits, false); }

  /// A tensor of the call that is being tested, or was last taken; an empty one if there is none.
  Geometry tensor(std::size_t i) const {
    const bool has_it = i < arguments_.size() && arguments_[i].is == Argument::Is::tensor;
    return has_it ? arguments_[i].tensors[0] : dense(boolean, {0});
  }
  Shape shape(std::size_t i) const { return tensor(i).shape; }
  std::string text(std::size_t i) const { return i < arguments_.size() ? arguments_[i].text : ""; }

  LooseOp as(std::string op, std::vector<Input> inputs, Values args = {}) && {
    args["loose"] = true;
    return {{std::move(op), std::move(inputs), std::move(args)}, std::move(events_)};
  }

 private:
  bool advance(std::string_view name, const auto& fits, bool joins) {
    constexpr std::size_t most_views = 8;
    std::vector<Index> passed;
    for (Index i = next_;
         i < end_ && trace_->events[i].thread == thread_ && passed.size() <= most_views;
         i = trace_->events[i].after) {
      passed.push_back(i);
      const Call* call = working_call(*trace_, i);
      if (call == nullptr) continue;
      if (call->aten_name() != name) return false;
      arguments_ = call->arguments();
      if (!fits()) return false;
      if (joins) events_.insert(events_.end(), passed.begin(), passed.end());
      next_ = trace_->events[i].after;
      return true;
    }
    return false;
  }

  const Trace* trace_;
  std::uint16_t thread_;
  Index next_;
  Index end_;
  Arguments arguments_;
  std::vector<Index> events_;
};

bool anything() { return true; }

Shape with_last_size(Shape shape, std::int64_t size) {
  shape.back() = size;
  return shape;
}

/// weight * (x.float() * rsqrt(x.float().pow(2).mean(-1, keepdim=True) + eps)).to(x.dtype)
std::optional<LooseOp> loose_rms_norm(Run run) {
  const bool widened =
      run.take("_to_copy", [&] { return (f16 | bf16).contains(run.tensor(0).dtype); });
  Geometry x = run.tensor(0);
  const auto squares = [&] {
    if (!widened) x = run.tensor(0);
    return !x.shape.empty() && run.shape(0) == x.shape &&
           (run.text(1) == "2" || run.text(1) == "2.");
  };
  if (!run.take("pow", squares)) return std::nullopt;
  const Shape means = with_last_size(x.shape, 1);
  const Shape row{x.shape.back()};
  const auto of_x = [&] { return run.shape(0) == x.shape; };
  const auto of_row = [&] { return run.shape(0) == row; };
  const auto x_and = [&](const Shape& other) {
    return (of_x() && run.shape(1) == other) || (run.shape(0) == other && run.shape(1) == x.shape);
  };
  const std::string last = fmt::format("[{}]", x.shape.size() - 1);
  if (!run.take("mean", [&] { return of_x() && (run.text(1) == "[-1]" || run.text(1) == last); }) ||
      !run.take("add", [&] { return run.shape(0) == means && run.shape(1).empty(); }) ||
      !run.take("rsqrt", [&] { return run.shape(0) == means; }) ||
      !run.take("mul", [&] { return x_and(means); })) {
    return std::nullopt;
  }
  // OLMo and Gemma narrow after the weight, and Gemma first works out 1 + weight.
  const bool narrowed = widened && run.take("_to_copy", of_x);
  run.pass("_to_copy", of_row);
  run.pass("add", of_row);
  std::vector inputs{input_of(x)};
  if (run.take("mul", [&] { return x_and(row); })) inputs.push_back(input_of(dense(x.dtype, row)));
  if (widened && !narrowed && !run.take("_to_copy", of_x)) return std::nullopt;
  LooseOp found = std::move(run).as("rms_norm", std::move(inputs), {{"eps", 1e-6}});
  found.reading.assumptions = {"A trace loses the `eps` of a loose rms_norm, so 1e-6 is assumed."};
  return found;
}

/// x * cos + cat([-x[..., half:], x[..., :half]], -1) * sin
std::optional<LooseOp> loose_rope(Run run) {
  if (!run.take("mul", anything)) return std::nullopt;
  Geometry x = run.tensor(0);
  Geometry cos = run.tensor(1);
  const std::size_t rank = x.shape.size();
  if (rank < 3 || cos.shape.size() > rank || cos.shape.empty() || cos.dtype != x.dtype ||
      cos.shape.back() != x.shape.back()) {
    return std::nullopt;
  }
  const Shape half = with_last_size(x.shape, x.shape.back() / 2);
  if (!run.take("neg", [&] { return run.shape(0) == half; }) || !run.take("cat", anything) ||
      !run.take("mul", [&] { return run.shape(0) == x.shape && run.shape(1) == cos.shape; }) ||
      !run.take("add", [&] { return run.shape(0) == x.shape && run.shape(1) == x.shape; })) {
    return std::nullopt;
  }
  // The heads are the dimension that shares its angles. Ours come after the tokens.
  Shape angles(rank - cos.shape.size(), 1);
  angles.insert(angles.end(), cos.shape.begin(), cos.shape.end());
  if (angles[rank - 3] == 1 && angles[rank - 2] == x.shape[rank - 2]) {
    x = exchanged(x, rank - 3, rank - 2);
  } else if (angles[rank - 2] != 1) {
    return std::nullopt;
  }
  const Geometry positions = dense(i64, Shape(x.shape.begin(), x.shape.end() - 2));
  std::vector inputs{input_of(x), input_of(positions),
                     input_of(dense(x.dtype, {positions.elements(), x.shape.back()}))};
  inputs[1].constant = inputs[2].constant = true;  // The model works out its angles in other calls.
  return std::move(run).as("rope", std::move(inputs));
}

/// silu(a) * b, between which the product that gives b may come.
std::optional<LooseOp> loose_swiglu(Run run) {
  if (!run.take("silu", anything)) return std::nullopt;
  const Geometry gate = run.tensor(0);
  for (const char* product : {"linear", "matmul", "mm", "addmm"}) {
    if (run.pass(product, anything)) break;
  }
  const auto is_like_gate = [&](std::size_t i) {
    return run.shape(i) == gate.shape && run.tensor(i).dtype == gate.dtype;
  };
  if (!run.take("mul", [&] { return is_like_gate(0) && is_like_gate(1); })) return std::nullopt;
  // What silu gave is dense, so b is the factor that is not, if either is.
  const Input first = input_of(run.tensor(0));
  const Input value = first.layout == Layout::strided ? first : input_of(run.tensor(1));
  return std::move(run).as("swiglu", {input_of(gate), value});
}

}  // namespace

std::optional<LooseOp> loose_op_at(const Trace& trace, Index event, Index end) {
  const Call* call = working_call(trace, event);
  const std::string_view name = call == nullptr ? "" : call->aten_name();
  if (name == "_to_copy" || name == "pow") return loose_rms_norm({trace, event, end});
  if (name == "mul") return loose_rope({trace, event, end});
  if (name == "silu") return loose_swiglu({trace, event, end});
  return std::nullopt;
}

}  // namespace opbench::engine::traces
