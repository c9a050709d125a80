// What the ops with structured inputs share: reading those, and drawing them.
#pragma once

#include <numbers>
#include <random>

#include "kernels/ops/elements.hpp"
#include "kernels/ops/rules.hpp"

namespace opbench::ops {

/// Refuses anything but `data` single tensors of the case's dtype, and then `structured` of i32.
inline void require_structured(const Problem& problem, std::size_t data, std::size_t structured,
                               const char* data_names, const char* structured_names) {
  require(problem.input_count() == data + structured, problem, "the inputs ", data_names,
          ", and then ", structured_names);
  for (std::size_t i = 0; i < problem.input_count(); ++i) {
    const Tensor input = problem.input(i);
    require(!input.in_list() && !input.absent(), problem, "one tensor for each input");
    if (i < data) {
      require(input.dtype() == problem.dtype(), problem, data_names, " in the case's dtype");
    } else {
      require(input.dtype() == i32, problem, structured_names, " in i32");
    }
  }
}

inline Shape whole_numbers_in(const Tensor& tensor) {
  Shape numbers(tensor.elements());
  read_elements<std::int64_t>(tensor, 0, numbers);
  return numbers;
}

/// Point `i` of a sequence in [0, 1) that looks unordered, and whose every start is evenly spread.
inline double scattered(std::int64_t i) {
  return std::fmod(static_cast<double>(i) * std::numbers::phi, 1.0);
}

/// Draws that are the same with every standard library, which its distributions' are not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : bits_(seed) {}

  std::int64_t below(std::int64_t size) {
    return static_cast<std::int64_t>(bits_() % static_cast<std::uint64_t>(size));
  }

  /// `count` different numbers below `size`, in any order.
  Shape distinct(std::int64_t count, std::int64_t size) {
    Shape numbers(size);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (std::int64_t i = 0; i < count; ++i) std::swap(numbers[i], numbers[i + below(size - i)]);
    numbers.resize(count);
    return numbers;
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace opbench::ops
