#include "engine/verify/sensitivity.hpp"

#include <opbench/element.hpp>

#include "engine/core/random.hpp"
#include "engine/verify/compare.hpp"

namespace opbench::engine {
namespace {

/// A tensor's memory, with each normal number moved up or down by an ulp.
std::vector<std::byte> nudged(const Tensor& tensor, std::uint64_t seed) {
  const std::int64_t span = tensor.offset(tensor.elements() - 1) + 1;
  std::vector<std::byte> memory(span * size_of(tensor.dtype()));
  const FloatFormat format = format_of(tensor.dtype());
  with_any_type(tensor.dtype(), [&]<class T>(T) {
    for (std::int64_t i = 0; i < span; ++i) {
      const auto value = static_cast<double>(widen(tensor.data<const T>()[i]));
      const double size = std::abs(value);
      const double step = size >= format.least() && size < format.greatest() ? format.ulp(size) : 0;
      reinterpret_cast<T*>(memory.data())[i] =
          narrow<T>(value + (mix(seed, i) % 2 == 0 ? step : -step));
    }
  });
  return memory;
}

/// In ulp of the output, from as many terms as the longest of the op's sums may have.
double drift_of(const Work& work, const opbench_problem& call, const Tensor& output) {
  if (work.has(OPBENCH_OP_ELEMENTWISE) && work.sum_terms == 0) return 0;
  std::int64_t terms = work.sum_terms;
  for (const opbench_tensor& raw : std::span(call.inputs, terms > 0 ? 0 : call.input_count)) {
    terms = std::max(terms, raw.elements / output.elements());
    for (const std::int64_t size : Tensor(raw).shape()) terms = std::max(terms, size);
  }
  const auto count = static_cast<double>(terms);
  const double roundings = call.arbitrary_values != 0 ? count / 2 : 4 * std::sqrt(count);
  return std::ldexp(roundings, std::min(format_of(output.dtype()).digits - 24, 0));
}

}  // namespace

std::vector<double> leeway_of(const Work& work, const opbench_problem& call, std::size_t output,
                              std::span<const std::int64_t> indices,
                              std::span<const opbench_expected> expected) {
  constexpr std::uint64_t trials = 4;
  std::vector<double> moves(indices.size());
  std::vector<opbench_tensor> inputs(call.inputs, call.inputs + call.input_count);
  std::vector<std::vector<std::byte>> memory(inputs.size());
  opbench_problem nearby = call;
  nearby.inputs = inputs.data();
  std::vector<opbench_expected> moved;
  for (std::uint64_t trial = 0; trial < trials; ++trial) {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const Tensor input(call.inputs[k]);
      const auto& domain = work.domains[k];
      const bool real = domain && (domain->flags & OPBENCH_DOMAIN_WHOLE) == 0;
      if (!real || !is_floating(input.dtype()) || input.elements() == 0) continue;
      memory[k] = nudged(input, mix(trial, k));
      inputs[k].dl.data = memory[k].data();
    }
    evaluate_reference(work, nearby, output, indices, moved);
    for (std::size_t i = 0; i < moves.size(); ++i) {
      const auto move = static_cast<double>(std::abs(moved[i].value - expected[i].value));
      if (std::isfinite(move)) moves[i] = std::max(moves[i], move);
    }
  }
  const Tensor tensor(call.outputs[output]);
  const double units = work.bound + drift_of(work, call, tensor);
  for (std::size_t i = 0; i < moves.size(); ++i) {
    const double size =
        std::max(std::abs(static_cast<double>(expected[i].value)), expected[i].scale);
    moves[i] = units * (moves[i] + format_of(tensor.dtype()).ulp(size));
  }
  return moves;
}

}  // namespace opbench::engine
