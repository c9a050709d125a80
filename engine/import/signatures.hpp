// What the importer must know of PyTorch's and other libraries' operators, beyond what the ops'
// definitions say.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opbench::engine::traces {

/// The kinds of row; signatures.cpp explains the words of each.
enum class Fact : std::uint8_t {
  view,
  idle,
  form,
  prefix,
  lost,
  text,
  range,
  masked,
  product,
  broadcast_sum,
  operands,
  tensors_only,
};

using Words = std::vector<std::string>;

/// The words of each row of this kind that names the operator.
const std::vector<Words>& rows_of(std::string_view listed_name, Fact fact);

inline bool is(std::string_view listed_name, Fact fact) {
  return !rows_of(listed_name, fact).empty();
}

}  // namespace opbench::engine::traces
