// An op that a module defines, and the work that it makes of a case.
#pragma once

#include <opbench/abi.h>

#include <opbench/views.hpp>

#include "engine/core/case.hpp"
#include "engine/registry/problem.hpp"

namespace opbench::engine {

/// A case after its op's shape rule. `opbench_plan` explains the figures.
struct Work {
  const Op* op = nullptr;
  Signature signature;
  std::vector<Fill> fills;  ///< One for each of the signature's inputs.
  /// The same without the spec's, where the op's domain is its own whatever it is timed on.
  std::vector<Fill> own_fills;
  /// Likewise one for each input. One that has none keeps its fill.
  std::vector<std::optional<opbench_domain>> domains;
  bool stated_fills = false;  ///< The spec gives at least one.
  std::optional<Tolerance> tolerance;
  std::uint32_t flags = 0;  ///< The op's, in this pass: no backward pass is in place.
  double bytes = 0;
  double flops = 0;
  double bound = 0;
  std::int64_t sum_terms = 0;
  double lowest = 0;
  double highest = 0;
  bool whole_numbers = false;
  std::size_t summed_input = 0;
  double sum_bound = 0;
  double least_reference = 0;
  double spike = 0;
  bool draws = false;
  /// The inputs that the op calls weights, and those that the spec calls constant.
  std::vector<std::size_t> weights;

  bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
  /// Whether this input keeps its values from one `setup` to the next.
  bool holds(std::size_t input) const;
};

/// What an op's outputs are judged by.
enum class Oracle : std::uint8_t {
  reference,     ///< The value of each element.
  validity,      ///< A test, for an op with several right answers.
  distribution,  ///< For a random op.
  none           ///< A foreign op is only kept from doing harm.
};

class Op {
 public:
  /// The module must stay loaded. Throws InputError if the definition is incomplete.
  explicit Op(const opbench_op& raw);

  std::string name;
  std::string family;
  std::string summary;
  std::string default_inputs;  ///< YAML
  std::string default_axes;    ///< YAML
  std::string drawn_args;      ///< YAML
  std::string bound_summary;
  DTypes dtypes;
  std::vector<Parameter> attributes;
  bool from_plugin = false;
  Oracle oracle = Oracle::none;

  /// Takes an OPBENCH_OP_ flag.
  bool has(std::uint32_t flag) const { return (raw_.flags & flag) != 0; }
  /// Whether any inputs have answers that can be judged, so that hard values and repeats can be.
  bool has_answers() const { return oracle == Oracle::reference || oracle == Oracle::validity; }
  const opbench_op& raw() const { return raw_; }

  /// Throws Unsupported with the reason if the op cannot take the case.
  Work plan(const Case& c) const;

 private:
  opbench_op raw_;
};

/// Ops by their lower-case names.
using Ops = std::map<std::string, Op>;

std::vector<std::string> names_of(const Ops& ops);

/// The values that a fill gives, or nearly all of a normal one's. None for a ramp or a file.
std::optional<opbench_domain> domain_of(const Fill& fill);

/// The bytes that their elements hold, without gaps or overlaps.
double bytes_of(const std::vector<Operand>& operands);

}  // namespace opbench::engine
