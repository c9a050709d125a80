// Foreign ops, such as `lib::flip`: a back end runs them by name, and opbench has no definition.
#pragma once

#include "engine/registry/op.hpp"

namespace opbench::engine {

/// In `Operand::flags`, beyond the ABI's: an input that the call changes, or the output that is
/// that input.
inline constexpr std::uint32_t written_input = 1U << 31;

/// Stands for all of them. The case's name says which, and it takes any inputs and attributes.
const Op& foreign_op();

inline bool is_foreign(const Op* op) { return op == &foreign_op(); }

/// "lib::" of "lib::flip", and "" of "flip".
std::string namespace_of(std::string_view name);

/// How many of the first inputs are restored before each call: all up to the last written one.
std::size_t restored_inputs(const Signature& signature, std::uint32_t op_flags);

/// A back end's schemas, one a line.
class Schemas {
 public:
  explicit Schemas(const std::string& lines);

  /// Of the ops that match, whatever the letter case. With no overload named, all of them do.
  std::vector<std::string> matching(const std::string& glob) const;
  /// The message for a name that nothing matches.
  std::string why_unknown(const std::string& name) const;

 private:
  std::vector<std::string> lines_;
};

}  // namespace opbench::engine
