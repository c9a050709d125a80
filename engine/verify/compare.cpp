#include "engine/verify/compare.hpp"

#include <fmt/format.h>

#include <numeric>
#include <opbench/element.hpp>

#include "engine/core/random.hpp"
#include "engine/data/poison.hpp"
#include "engine/registry/floating_point.hpp"
#include "engine/verify/comparator.hpp"
#include "engine/verify/derived.hpp"

namespace opbench::engine {
namespace {

using Indices = std::vector<std::int64_t>;

constexpr std::int64_t edge = 128;
constexpr double usual_least_sample = 256;
constexpr double least_sample = 8;  // Where each element is a sum of millions.

void tidy(Indices& indices, std::int64_t elements) {
  for (std::int64_t& index : indices) index %= elements;
  std::ranges::stable_sort(indices);  // Most are in order already, which a merge makes use of.
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
}

Indices sample_of(const Tensor& tensor, std::int64_t count, std::uint64_t seed) {
  const std::int64_t elements = tensor.elements();
  const std::int64_t row = tensor.rank() == 0 ? 1 : tensor.shape().back();
  Random random(seed);
  Indices indices;
  for (std::int64_t i = 0; i < std::min({edge, elements, count / 2}); ++i) {
    const auto row_start = static_cast<std::int64_t>(random.below(elements / row)) * row;
    indices.insert(indices.end(), {i, elements - 1 - i, row_start, row_start + row - 1});
  }
  const std::int64_t stratum = elements / count;
  for (std::int64_t first = 0; first < elements; first += stratum) {
    indices.push_back(first + static_cast<std::int64_t>(random.below(stratum)));
  }
  with_word(tensor.dtype(), [&]<class Word>(Word) {
    const auto* words = static_cast<const Word*>(tensor.raw().dl.data);
    const auto poison = static_cast<Word>(poison_of(tensor.dtype()));
    const std::int64_t span = tensor.offset(elements - 1) + 1;
    if (std::count(words, words + span, poison) == 0) return;
    // An integer may rightly equal the poison, so the reference decides.
    for (std::int64_t index = 0, found = 0; index < elements && found < count; ++index) {
      if (words[tensor.offset(index)] != poison) continue;
      indices.push_back(index);
      ++found;
    }
  });
  return indices;
}

/// The indices in one call of the reference: enough to pay for what each call must do afresh.
std::int64_t chunk_for(const Work& work) {
  return static_cast<std::int64_t>(std::clamp(64 * work.least_reference, 0x1p12, 0x1p20));
}

/// The elements that the op's own quick test points to.
Indices suspects_in(const Work& work, const opbench_problem& call, std::size_t output) {
  const opbench_op& op = work.op->raw();
  Indices suspects;
  if (op.screen == nullptr) return suspects;
  const auto add = [](void* to, std::int64_t index) {
    static_cast<Indices*>(to)->push_back(index);
  };
  opbench_message message{};
  const FloatingPointGuard guard(work.op->from_plugin);
  if (op.screen(op.user, &call, output, add, &suspects, &message) != OPBENCH_OK) {
    throw ReferenceFault(fmt::format("the op's screen failed: {}", message.text));
  }
  std::erase_if(suspects, [](std::int64_t index) { return index < 0; });
  return suspects;
}

}  // namespace

double cost_of(const Work& work, const opbench_problem& call, std::size_t output) {
  const double elements = std::max(static_cast<double>(call.outputs[output].elements), 1.0);
  if (work.derived || (work.has(OPBENCH_OP_ELEMENTWISE) && work.sum_terms == 0)) return 1;
  const double terms = call.output_count == 1 ? static_cast<double>(work.sum_terms) : 0;
  return std::max({1.0, terms, work.flops / 2 / static_cast<double>(call.output_count) / elements});
}

bool poisoned(const Tensor& tensor, std::int64_t index) {
  return with_word(tensor.dtype(), [&]<class Word>(Word) {
    return static_cast<const Word*>(tensor.raw().dl.data)[tensor.offset(index)] ==
           poison_of(tensor.dtype());
  });
}

Check compare_outputs(const Work& work, const opbench_problem& call, std::uint64_t seed,
                      const CompareOptions& options) {
  Comparator comparator(work, call, options);
  const std::int64_t chunk = chunk_for(work);
  const double budget = options.budget;
  double total = 1;
  double elements_in_all = 1;
  for (std::size_t output = 0; output < call.output_count; ++output) {
    total += static_cast<double>(call.outputs[output].elements) * cost_of(work, call, output);
    elements_in_all += static_cast<double>(call.outputs[output].elements);
  }
  const double share = std::min(budget / total, options.most_elements / elements_in_all);
  for (std::size_t output = 0; output < call.output_count; ++output) {
    const Tensor tensor(call.outputs[output]);
    const std::int64_t elements = tensor.elements();
    const double count = std::max(
        share * static_cast<double>(elements),
        std::clamp(budget / cost_of(work, call, output), least_sample, usual_least_sample));
    Indices indices;
    if (2 * count > static_cast<double>(elements)) {
      for (std::int64_t first = 0; first < elements; first += chunk) {
        indices.resize(static_cast<std::size_t>(std::min(chunk, elements - first)));
        std::iota(indices.begin(), indices.end(), first);
        comparator.add(output, indices);
      }
      continue;
    }
    indices = sample_of(tensor, static_cast<std::int64_t>(count), seed);
    indices.insert(indices.end(), options.also.begin(), options.also.end());
    if (options.screened) {
      const Indices suspects = suspects_in(work, call, output);
      indices.insert(indices.end(), suspects.begin(), suspects.end());
    }
    tidy(indices, elements);
    for (std::size_t first = 0; first < indices.size(); first += chunk) {
      comparator.add(output, std::span(indices).subspan(
                                 first, std::min<std::size_t>(chunk, indices.size() - first)));
    }
  }
  return comparator.finish();
}

void compare_elements(const Work& work, const opbench_problem& call,
                      std::span<const std::int64_t> indices) {
  Comparator comparator(work, call, {});
  for (std::size_t output = 0; output < call.output_count; ++output) {
    if (call.outputs[output].elements == 0) continue;
    Indices within(indices.begin(), indices.end());
    tidy(within, call.outputs[output].elements);
    comparator.add(output, within);
  }
  comparator.finish();
}

void evaluate_reference(const Work& work, const opbench_problem& call, std::size_t output,
                        std::span<const std::int64_t> indices,
                        std::vector<opbench_expected>& expected) {
  const opbench_op& op = work.op->raw();
  expected.assign(indices.size(), {});
  if (work.derived) {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      expected[i].value = work.derived->expected(output, indices[i]);
    }
    return;
  }
  opbench_message message{};
  const FloatingPointGuard guard(work.op->from_plugin);
  if (op.reference(op.user, &call, output, indices.data(), indices.size(), expected.data(),
                   &message) != OPBENCH_OK) {
    throw ReferenceFault(fmt::format("the op's reference failed: {}", message.text));
  }
}

void require_written(const Work& work, const opbench_problem& call,
                     std::span<const std::int64_t> indices) {
  for (std::size_t output = 0; output < call.output_count; ++output) {
    const Tensor tensor(call.outputs[output]);
    if (tensor.elements() == 0 || !floats.contains(tensor.dtype())) continue;
    for (const std::int64_t index : indices) {
      if (!poisoned(tensor, index % tensor.elements())) continue;
      throw Fault(Status::wrong, fmt::format("an element of output {} was not written", output),
                  Check{.max_error = INFINITY, .bound = work.bound, .unit = "ulp"});
    }
  }
}

Check validate_outputs(const Work& work, const opbench_problem& call) {
  Check check{.unit = "valid"};
  for (const opbench_tensor& output : std::span(call.outputs, call.output_count)) {
    check.elements += output.elements;
  }
  const opbench_op& op = work.op->raw();
  opbench_mismatch found{};
  opbench_message message{};
  const FloatingPointGuard guard(work.op->from_plugin);
  const opbench_status status = op.validate(op.user, &call, &found, &message);
  if (status == OPBENCH_OK) return check;
  if (status != OPBENCH_UNSUPPORTED) {
    throw ReferenceFault(fmt::format("the op's validation failed: {}", message.text));
  }
  check.max_error = 1;
  check.first_bad = {fmt::format("output {}", found.output), found.index, found.expected,
                     found.actual};
  throw Fault(Status::wrong, message.text, check);
}

}  // namespace opbench::engine
