// The reference and the bound of an op that is only a function: a foreign op, or a Python one.
//
// The reference is the function in f64. No analysis gives a bound, so each element is allowed as
// much as it moves when the function's operands are jittered by more than rounding could move them,
// or twice what the function itself loses in the case's dtype. Both take many evaluations, which
// are made only while some element needs them.
#pragma once

#include <memory>
#include <span>

#include "engine/registry/op.hpp"

namespace opbench::engine {

/// The first three are foreign.h's. The last is `as_given`, and may learn more of the function.
enum class Precision : std::uint8_t { as_given, wide, jittered, traced };

struct Evaluation {
  Precision precision = Precision::as_given;
  std::uint64_t seed = 0;
  bool arbitrary_values = false;  ///< As in `opbench_problem`.
  std::uint8_t heap_fill = 0;     ///< If not 0, memory that is newly allocated follows from it.
};

/// An op's function on one case, wherever it runs.
class Function {
 public:
  virtual ~Function() = default;

  /// Where it reads that input.
  virtual std::byte* input(std::size_t index) = 0;
  /// A contiguous result for each output, in any dtype, valid until the next. Throws Fault.
  virtual std::vector<opbench_tensor> evaluate(const Evaluation& how) = 0;
};

/// In ulp: what is allowed before any jitter. A 16-bit result is computed wider, and rounded once.
inline double derived_bound(DType dtype) {
  // An ulp of fp8 is up to a quarter of the value, so only the nearest code is right.
  if (fp8.contains(dtype)) return 0.5;
  return size_of(dtype) == 2 ? 1 : 4;
}

/// A result's elements.
std::vector<double> values_of(const opbench_tensor& result);

class DerivedReference {
 public:
  /// Outputs that are not `meaningful` may hold anything.
  DerivedReference(Signature signature, std::unique_ptr<Function> function,
                   std::vector<bool> meaningful, double bound);

  /// Takes the call's inputs, for all that follows. Throws ReferenceFault if the function refuses
  /// them.
  void load(const opbench_problem& call);
  /// The same, and whether the function takes them in their own dtypes too.
  bool takes(const opbench_problem& call);

  long double expected(std::size_t output, std::int64_t index) const;
  /// How far an element may be off beyond the bound: enough for `needed`, or else all that there
  /// is. Infinity leaves it out. On `hard` values, the function's own loss has no cap.
  double leeway(std::size_t output, std::int64_t index, double needed, bool hard);

  /// Looks at how much these inputs' answers are allowed, unless enough have been seen.
  void assess();
  /// Whether nearly all of some output's answers were allowed an error of an eighth.
  bool is_weak() const;
  /// Of one evaluation in f64.
  double cost_ns() const { return cost_ns_; }

 private:
  struct Output {
    std::vector<double> wide{};
    std::vector<std::int64_t> whole{};  ///< An i64 result, which f64 cannot hold.
    std::vector<double> moves{};
    std::vector<double> losses{};
    double typical_move = 0;
    std::int64_t answers = 0;  ///< These two are over all the inputs that were assessed.
    std::int64_t bitten = 0;
  };

  std::vector<opbench_tensor> evaluate(Precision precision, std::uint64_t seed = 0);
  double allowed(std::size_t output, std::int64_t index, bool hard) const;
  void add_own_loss();
  void add_trial();
  void add_moves();
  void add_nearby_loss();

  Signature signature_;
  std::unique_ptr<Function> function_;
  std::vector<bool> meaningful_;
  double bound_;
  std::vector<Output> outputs_;
  bool loaded_ = false;
  bool arbitrary_ = false;
  bool has_own_loss_ = false;
  int trials_ = 0;
  double cost_ns_ = 0;
};

}  // namespace opbench::engine
