// An op that a module defines, and the work that it makes of a case.
#pragma once

#include <opbench/abi.h>

#include <cmath>
#include <opbench/views.hpp>

#include "engine/core/case.hpp"
#include "engine/registry/module_file.hpp"
#include "engine/registry/problem.hpp"

namespace opbench::engine {

class DerivedReference;

/// What an op's outputs are judged by.
enum class Oracle : std::uint8_t {
  reference,     ///< The value of each element.
  validity,      ///< A test, for an op with several right answers.
  distribution,  ///< For a random op.
  none           ///< A kernel is only kept from doing harm.
};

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
  double model_bytes = HUGE_VAL;  ///< What a model reads before it needs these weights again.
  Oracle oracle = Oracle::none;
  std::string no_reference;                   ///< Why there is no oracle.
  std::shared_ptr<DerivedReference> derived;  ///< The reference of an op that is a function.

  /// Whether any inputs have answers that can be judged, so that hard values and repeats can be.
  bool has_answers() const { return oracle == Oracle::reference || oracle == Oracle::validity; }
  bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
  /// Whether this input keeps its values from one `setup` to the next.
  bool holds(std::size_t input) const;
  /// What a call reads of its weights: a lookup, only a part.
  double weight_bytes() const;
};

/// What an op declares, whatever gives it its meaning.
struct OpInfo {
  std::string name;
  std::string family{};
  std::string summary{};
  std::string default_inputs{};  ///< YAML
  std::string default_axes{};    ///< YAML
  DTypes dtypes{};
  std::vector<Parameter> attributes{};
  std::uint32_t flags = 0;  ///< OPBENCH_OP_ flags
};

class Op : public OpInfo {
 public:
  /// The module must stay loaded. Throws InputError if the definition is incomplete.
  explicit Op(const opbench_op& raw);
  /// An op that is only a function, which a worker runs.
  explicit Op(OpInfo info, ModuleFile file = {});

  std::string drawn_args;  ///< YAML
  std::string bound_summary;
  bool from_plugin = false;
  ModuleFile definer;  ///< Of an op that is defined in Python.

  /// Takes an OPBENCH_OP_ flag.
  bool has(std::uint32_t flag) const { return (flags & flag) != 0; }
  /// Its `plan` then knows no outputs, and `take_results` completes it.
  bool is_function() const { return raw_.plan == nullptr; }
  const opbench_op& raw() const { return raw_; }

  /// Throws Unsupported with the reason if the op cannot take the case.
  Work plan(const Case& c) const;

 private:
  opbench_op raw_{};
};

/// Gives the work of an op that is a function the outputs that its forward pass has. A result whose
/// `argument` is not negative is that input, written in place. Throws Unsupported.
void take_results(Work& work, std::vector<Operand> results);

/// Ops by their lower-case names.
using Ops = std::map<std::string, Op>;

std::vector<std::string> names_of(const Ops& ops);

/// The values that a fill gives, or nearly all of a normal one's. None where they are not drawn
/// one by one.
std::optional<opbench_domain> domain_of(const Fill& fill);

/// The bytes that their elements hold, without gaps or overlaps.
double bytes_of(const std::vector<Operand>& operands);

}  // namespace opbench::engine
