// The values that one input may hold, among some magnitudes.
#pragma once

#include <opbench/element.hpp>

#include "engine/core/random.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine {

class ValueSource {
 public:
  ValueSource(const Work& of, std::size_t number, const opbench_domain& within, const Fill& fill,
              Range magnitudes, std::uint64_t seed);

  /// Whether the domain holds any of the magnitudes.
  bool empty() const { return std::max(-low, high) < least; }
  bool has(std::uint32_t flag) const { return (domain.flags & flag) != 0; }

  /// The nearest element of the dtype, if that lies in the domain.
  std::optional<double> admit(double value) const;
  /// The next element above, or below if `step` is -1.
  double neighbour(double value, int step) const;
  /// Of either sign, evenly spread over the exponents.
  double any_magnitude();
  /// As many as a cycle holds.
  std::vector<double> usual_values();

  /// A cycle of the admitted values that `draw` gives, if it gives any.
  template <class Draw>
  std::optional<Fill> cycle(Draw draw) {
    std::vector<double> values;
    values.reserve(length);
    for (std::size_t refused = 0; values.size() < length && refused < (8 * values.size()) + 64;) {
      if (const auto value = admit(draw())) {
        values.push_back(*value);
      } else {
        ++refused;
      }
    }
    if (values.empty()) return {};
    return Fill{Fill::Kind::values, std::move(values)};
  }

  /// Evenly spread over the part of this range that lies in the domain.
  std::optional<Fill> between(double from, double to);

  const Work* work;
  std::size_t input;
  opbench_domain domain;
  const Fill* usual;
  DType dtype;
  std::int64_t elements;
  /// Of a cycle: a prime that no row's length divides, and that differs between neighbouring
  /// inputs.
  std::size_t length;
  bool whole;
  /// The domain, cut to the magnitudes and to the dtype's ordinary numbers.
  double low;
  double high;
  double least;
  Random random;
};

}  // namespace opbench::engine
