#include "engine/verify/dump.hpp"

#include <fmt/format.h>

#include <deque>
#include <numeric>

#include "engine/core/random.hpp"
#include "engine/data/safetensors.hpp"
#include "engine/verify/compare.hpp"
#include "engine/verify/derived.hpp"

namespace opbench::engine {
namespace {

/// Two results never share a name, and no id can lead out of the folder.
std::string file_name(const Result& result) {
  constexpr std::size_t longest = 150;
  const std::string whole = result.id + ' ' + result.backend;
  std::string name = whole.substr(0, longest);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return fmt::format("{}-{:08x}.safetensors", name, fixed_hash(whole) >> 32);
}

/// Past some seconds' work, only the elements from the bad one on are computed, and the rest are
/// NaN.
std::vector<double> expected_values(const Work& work, const opbench_problem& call,
                                    std::size_t output, std::int64_t bad_index) {
  constexpr double most_operations = 0x1p33;
  constexpr std::int64_t chunk = 1 << 20;
  const std::int64_t elements = call.outputs[output].elements;
  const auto count = static_cast<std::int64_t>(
      std::min(static_cast<double>(elements), 1 + (most_operations / cost_of(work, call, output))));
  const std::int64_t start = std::clamp<std::int64_t>(bad_index, 0, elements - count);
  std::vector<double> values(elements, NAN);
  std::vector<opbench_expected> expected;
  for (std::int64_t first = start; first < start + count; first += chunk) {
    std::vector<std::int64_t> indices(std::min(chunk, start + count - first));
    std::iota(indices.begin(), indices.end(), first);
    evaluate_reference(work, call, output, indices, expected);
    std::ranges::transform(expected, values.begin() + first,
                           [](const auto& one) { return static_cast<double>(one.value); });
  }
  return values;
}

}  // namespace

std::filesystem::path dump_call(const std::filesystem::path& folder, const Result& result,
                                const Work& work, const opbench_problem& call) {
  std::vector<NamedTensor> tensors;
  const auto add = [&](const char* kind, std::size_t i, const Geometry& geometry,
                       const void* data) {
    tensors.push_back({kind + std::to_string(i), geometry, static_cast<const std::byte*>(data)});
  };
  for (std::size_t i = 0; i < call.input_count; ++i) {
    const Operand& input = work.signature.inputs[i];
    if (!input.has(OPBENCH_TENSOR_ABSENT)) add("input", i, input.geometry, call.inputs[i].dl.data);
  }
  const auto bad = result.check ? result.check->first_bad : std::nullopt;
  std::deque<std::vector<double>> expected;
  if (work.derived) work.derived->load(call);
  for (std::size_t i = 0; i < call.output_count; ++i) {
    const Geometry& output = work.signature.outputs[i].geometry;
    add("actual", i, output, call.outputs[i].dl.data);
    if (work.oracle != Oracle::reference) continue;
    expected.push_back(expected_values(work, call, i, bad ? bad->index : 0));
    add("expected", i, {f64, output.shape, strides_for(output.shape, Layout::contiguous)},
        expected.back().data());
  }
  const std::filesystem::path file = folder / file_name(result);
  write_safetensors(file, tensors,
                    {{"id", result.id}, {"backend", result.backend}, {"reason", result.reason}});
  return file;
}

}  // namespace opbench::engine
