// Turns a function of packets into a body for the elementwise loop.
#pragma once

#include "kernels/eigen/loop.hpp"
#include "kernels/eigen/packet.hpp"

namespace opbench::eigen {

/// Calls `f` with a zero of a floating dtype's storage type.
template <class F>
auto with_float(DType dtype, const F& f) {
  switch (dtype) {
    case f16: return f(Half{});
    case bf16: return f(BFloat16{});
    case f32: return f(float{});
    default: return f(double{});
  }
}

/// A body's settings, in every lane.
template <class P>
struct Constants {
  explicit Constants(const Settings& settings)
      : a(all<P>(settings.numbers[0])),
        b(all<P>(settings.numbers[1])),
        c(all<P>(settings.numbers[2])),
        function(reinterpret_cast<P (*)(P)>(settings.function)) {}

  P a, b, c;
  P (*function)(P);
};

/// Several packets at a time: the compiler interleaves them, and each hides the others' latency.
template <class F, class T, int packets, std::size_t... input>
[[gnu::flatten]] void map_block(const Block& block, const Settings& settings) {
  using P = Packet<Real<T>>;
  constexpr int width = lanes<Real<T>>;
  const Constants<P> constants(settings);
  const std::array x{static_cast<const T*>(block.inputs[input])...};
  const std::array mask{(sizeof...(input) > 1 && block.repeated[input] ? 0 : ~std::int64_t{0})...};
  T* const y = static_cast<T*>(block.output);
  for (std::int64_t i = 0, count = block.count; i < count; i += packets * width) {
    P results[packets];
#pragma GCC unroll 4
    for (int k = 0; k < packets; ++k) {
      if constexpr (requires { F{}(load(x[input])...); }) {
        results[k] = F{}(load(x[input] + ((i + k * width) & mask[input]))...);
      } else {
        results[k] = F{}(load(x[input] + ((i + k * width) & mask[input]))..., constants);
      }
    }
#pragma GCC unroll 4
    for (int k = 0; k < packets; ++k) store(y + i + k * width, results[k]);
  }
}

/// `F` takes a packet of each input and, if it wants them, the `Constants`.
template <std::size_t inputs, int packets = 2, class F>
Body map(const Problem& problem, Cost cost, F /*stateless*/, const Settings& settings = {}) {
  return with_float(problem.dtype(), [&]<class T>(T) {
    return [&]<std::size_t... input>(std::index_sequence<input...>) {
      return Body{map_block<F, T, packets, input...>, packets * lanes<Real<T>>, inputs, cost,
                  settings};
    }(std::make_index_sequence<inputs>());
  });
}

/// The nearest value of the dtype, which is what PyTorch compares with.
inline double nearest(DType dtype, double value) {
  return with_float(dtype, [&]<class T>(T) {
    return static_cast<double>(widen(T(static_cast<Real<T>>(value))));
  });
}

}  // namespace opbench::eigen
