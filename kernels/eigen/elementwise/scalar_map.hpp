// Turns a function of scalars into a body for the elementwise loop. The compiler vectorises it, so
// this suits integers, and operands of different widths.
#pragma once

#include "kernels/eigen/elementwise/loop.hpp"

namespace opbench::eigen {

/// Integers wrap in this type, as they do in PyTorch.
template <std::integral T>
auto wrapping(T x) {
  return static_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(x);
}

/// A body's first two settings, for integers.
template <class T>
struct WholeConstants {
  T a, b;
};

template <class F, class Out, class... In>
void each_block(const Block& block, const Settings& settings) {
  const auto run = [&]<std::size_t... input>(std::index_sequence<input...>, auto... constants) {
    const auto loop = [=](Out* y, std::int64_t count, const In*... x) {
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) y[i] = static_cast<Out>(F{}(x[i]..., constants...));
    };
    // The mask tells the compiler that there is no tail.
    loop(static_cast<Out*>(block.output), block.count & -max_step,
         static_cast<const In*>(block.inputs[input])...);
  };
  if constexpr (std::is_invocable_v<F, In...>) {
    run(std::index_sequence_for<In...>());
  } else {
    run(std::index_sequence_for<In...>(),
        WholeConstants<Out>{narrow<Out>(settings.numbers[0]), narrow<Out>(settings.numbers[1])});
  }
}

/// `F` takes an element of each input and, if it wants them, the `WholeConstants`.
template <class F, class Out, class... In>
Body each_element(const Settings& settings = {}) {
  return {each_block<F, Out, In...>, max_step, sizeof...(In), Cost::low, settings, true, true};
}

/// From one or two integer inputs to the same dtype.
template <class F, std::size_t inputs>
Body on_integers(const Problem& problem, const Settings& settings = {}) {
  return with_integer(problem.dtype(), [&]<class T>(T) {
    if constexpr (inputs == 1) {
      return each_element<F, T, T>(settings);
    } else {
      return each_element<F, T, T, T>(settings);
    }
  });
}

/// A copy of the input, in any dtype.
Body copy_body(DType dtype);
inline Body copy_body(const Problem& problem) { return copy_body(problem.dtype()); }

}  // namespace opbench::eigen
