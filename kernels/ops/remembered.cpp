#include "kernels/ops/remembered.hpp"

namespace opbench::ops {
namespace {

using Key = std::vector<std::int64_t>;

std::int64_t hash_of(std::string_view bytes) {
  return static_cast<std::int64_t>(std::hash<std::string_view>{}(bytes));
}

/// Of the memory from the first element to the last, gaps and all.
std::int64_t hash_of(const Tensor& tensor) {
  if (tensor.absent() || tensor.elements() == 0) return 0;
  const auto span = static_cast<std::size_t>(tensor.offset(tensor.elements() - 1) + 1);
  return hash_of({static_cast<const char*>(address_of(tensor)), span * size_of(tensor.dtype())});
}

Key key_of(const Problem& problem) {
  const opbench_problem& raw = problem.raw();
  Key key{hash_of(problem.op()), raw.pass, raw.arbitrary_values};
  for (const opbench_value& value : std::span(raw.attributes, raw.attribute_count)) {
    key.insert(key.end(), {value.kind, value.integer, std::bit_cast<std::int64_t>(value.real),
                           value.text == nullptr ? 0 : hash_of(value.text)});
    key.insert(key.end(), value.integers, value.integers + value.integer_count);
  }
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor input = problem.input(i);
    key.insert(key.end(), {input.raw().dtype, input.raw().dl.ndim, hash_of(input)});
    key.insert(key.end(), input.shape().begin(), input.shape().end());
    key.insert(key.end(), input.strides().begin(), input.strides().end());
  }
  return key;
}

}  // namespace

void look_up(const Problem& problem, Answers (*compute)(const Problem&), std::size_t output,
             std::span<const std::int64_t> indices, std::span<Expected> expected) {
  thread_local Key last;
  thread_local Answers answers;
  if (Key key = key_of(problem); key != last) {
    last.clear();
    answers.clear();
    answers = compute(problem);
    last = std::move(key);
  }
  const auto& all =
      answers.at(problem.pass() == Pass::backward ? problem.output(output).argument() : output);
  for (std::size_t i = 0; i < indices.size(); ++i) expected[i] = all.at(indices[i]);
}

}  // namespace opbench::ops
