// The check for faults that come and go. Most kernels give the same bits for the same inputs, so a
// call that differs from an earlier one is the only kind that needs the reference.
#include <fmt/format.h>

#include <array>

#include "engine/verify/checker.hpp"
#include "engine/verify/derived.hpp"

namespace opbench::engine {
namespace {

std::vector<Fingerprint> fingerprints_of(const Work& work, const opbench_problem& call) {
  std::vector<Fingerprint> fingerprints;
  fingerprints.reserve(call.output_count);
  for (std::size_t i = 0; i < call.output_count; ++i) {
    fingerprints.emplace_back(std::span(static_cast<const std::byte*>(call.outputs[i].dl.data),
                                        work.signature.outputs[i].geometry.span_bytes()));
  }
  return fingerprints;
}

/// The elements in the pages that have changed, if any has. A change to many pages has no place to
/// point to.
std::optional<std::vector<std::int64_t>> changes_in(const opbench_problem& call,
                                                    std::span<const Fingerprint> earlier) {
  constexpr std::size_t most_pages = 64;
  std::optional<std::vector<std::int64_t>> indices;
  for (std::size_t output = 0; output < earlier.size(); ++output) {
    const std::vector<std::size_t> pages = earlier[output].changed_pages();
    if (!pages.empty() && !indices) indices.emplace();
    if (pages.empty() || pages.size() > most_pages) continue;
    const Tensor tensor(call.outputs[output]);
    for (std::int64_t index = 0; index < tensor.elements(); ++index) {
      const std::size_t at = tensor.offset(index) * size_of(tensor.dtype());
      if (std::ranges::binary_search(pages, at - (at % Fingerprint::page_bytes))) {
        indices->push_back(index);
      }
    }
  }
  return indices;
}

}  // namespace

void Checker::find_races(Caller& caller, int calls, std::chrono::duration<double> patience,
                         Check& check) {
  if (!work_->has_answers() || work_->draws) return;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // Two inputs alternate, or a partial result left over from the last call would be right.
  const Patterns patterns(*work_, largest_answer_);
  std::array<std::optional<Pattern>, 2> inputs;
  constexpr double slow_function_ns = 2e8;  // Each cycle would need its reference.
  const bool affordable = !work_->derived || work_->derived->cost_ns() < slow_function_ns;
  if (affordable && (!work_->has(OPBENCH_OP_ELEMENTWISE) || work_->sum_terms > 0)) {
    for (auto& input : inputs) input = patterns.make(Patterns::cycled(), random_.next());
  }
  std::array<std::vector<Fingerprint>, 2> earlier;
  buffers_->fill(random_.next());
  // A cycle may make a matrix singular.
  for (const auto& input : inputs) {
    if (!input || !work_->derived) continue;
    buffers_->fill(*input, false);
    if (!has_reference_for_next_call()) inputs = {};
    buffers_->refill(random_.next());
  }
  buffers_->setup(caller);
  for (int call = 0; call < calls && std::chrono::steady_clock::now() < deadline; ++call) {
    const std::size_t which = inputs[1] ? call % 2 : 0;
    inputs[which] ? buffers_->fill(*inputs[which], false) : buffers_->poison();
    during(fmt::format("on call {} of several like it", call + 1).c_str(), [&] {
      call_once(caller);
      const opbench_problem& last = buffers_->last_call();
      const auto changed = changes_in(last, earlier[which]);
      if (changed) {
        buffers_->require_intact();  // Damage would be the cause, and says more.
        judge_outputs(
            {.also = *changed, .screened = true, .hard = work_->derived && inputs[which]});
      }
      if (changed || earlier[which].empty()) earlier[which] = fingerprints_of(*work_, last);
    });
    buffers_->rewind();
    ++check.repeats;
  }
  buffers_->require_intact();
}

}  // namespace opbench::engine
