#include "kernels/eigen/elementwise/multi_loop.hpp"

#include "kernels/eigen/elementwise/scalar_map.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

/// Loops alternate on this many elements, so that what they share comes from memory once.
constexpr std::int64_t turn = 4096;

template <class Wired>
Loop::Bases bases_of(const Wired& wired, const Call& call, void* output, void* result) {
  Loop::Bases bases{output};
  for (std::size_t i = 0; i < wired.inputs; ++i) {
    const std::size_t source = wired.sources[i];
    bases[1 + i] = source == MultiLoop::result ? result : address_of(call.input_tensor(source));
  }
  return bases;
}

}  // namespace

std::vector<LoopOperand> MultiLoop::operands(const Tensor& output, const Body& body,
                                             const Sources& sources) const {
  const Tensor y = result_of(problem_);
  std::vector<LoopOperand> all{output};
  for (const std::size_t source : std::span(sources).first(body.inputs)) {
    all.emplace_back(source == result ? y : problem_.input(source));
  }
  return all;
}

void MultiLoop::add_step(const Body& body, const Sources& sources) {
  // Steps must agree on which element a position is.
  const Loop loop(body, operands(problem_.output(0), body, sources), problem_.threads(),
                  Loop::Order::of_output);
  loops_.push_back({loop, 0, body.inputs, sources});
}

void MultiLoop::add_gradient(std::size_t input, const Body& body, const Sources& sources) {
  const std::optional<std::size_t> output = problem_.gradient_of(input);
  if (!output) return;
  const Tensor gradient = problem_.output(*output);
  const std::vector<LoopOperand> all = operands(gradient, body, sources);
  if (gradient.elements() != problem_.upstream().elements()) {
    sums_.push_back({BroadcastSum(body, all, problem_.threads()), *output, body.inputs, sources});
    return;
  }
  const Loop loop(body.run != nullptr ? body : copy_body(problem_), all, problem_.threads());
  loops_.push_back({loop, *output, body.inputs, sources});
}

void MultiLoop::save(const Body& forward) {
  const Sources first{0, 1, 2};
  const Loop loop(forward, operands(problem_.upstream(), forward, first), problem_.threads());
  forward_.emplace(Wired<Loop>{loop, 0, forward.inputs, first});
}

Saved MultiLoop::setup(const Call& call) const {
  if (!forward_) return {};
  Saved saved(lines_for(problem_.upstream()));
  forward_->kernel(bases_of(*forward_, call, saved.data(), nullptr));
  return saved;
}

void MultiLoop::operator()(const Call& call, Saved& saved) {
  const auto bases = [&](const auto& wired) {
    void* output = address_of(call.output_tensor(wired.output));
    return bases_of(wired, call, output, forward_ ? saved.data() : output);
  };
  for (auto& sum : sums_) sum.kernel(bases(sum));
  if (loops_.empty()) return;
  int threads = 1;
  for (auto& loop : loops_) {
    loop.bases = bases(loop);
    threads = std::max(threads, loop.kernel.threads());
  }
  parallel_for(loops_[0].kernel.count(), max_step, threads,
               [&](std::int64_t begin, std::int64_t end, int) {
                 const std::int64_t step = loops_.size() == 1 ? end - begin : turn;
                 for (; begin < end; begin += step) {
                   for (const auto& loop : loops_)
                     loop.kernel.run(loop.bases, begin, std::min(end, begin + step));
                 }
               });
}

}  // namespace opbench::eigen
