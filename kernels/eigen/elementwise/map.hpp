// Turns a function of packets into a body for the elementwise loop.
#pragma once

#include "kernels/eigen/elementwise/loop.hpp"
#include "kernels/eigen/simd/packet.hpp"

namespace opbench::eigen {

/// A body's settings, in every lane.
template <class P>
struct Constants {
  explicit Constants(const Settings& settings)
      : a(all<P>(settings.numbers[0])),
        b(all<P>(settings.numbers[1])),
        c(all<P>(settings.numbers[2])),
        function(reinterpret_cast<P (*)(P)>(settings.function)),
        function_of_two(reinterpret_cast<P (*)(P, P)>(settings.function)) {}

  P a, b, c;
  P (*function)(P);
  P (*function_of_two)(P, P);
};

/// Several packets at a time: the compiler interleaves them, and each hides the others' latency.
template <int packets, class T, class ResultAt>
void store_row(T* y, std::int64_t count, const ResultAt& result_at) {
  constexpr int width = lanes<Real<T>>;
  for (std::int64_t i = 0; i < count; i += packets * width) {
    Packet<Real<T>> results[packets];
#pragma GCC unroll 4
    for (int k = 0; k < packets; ++k) results[k] = result_at(i + k * width);
#pragma GCC unroll 4
    for (int k = 0; k < packets; ++k) store(y + i + k * width, results[k]);
  }
}

template <class F, class T, int packets, bool flat, std::size_t... input>
[[gnu::flatten]] void map_block(const Block& block, const Settings& settings) {
  using P = Packet<Real<T>>;
  constexpr bool several = sizeof...(input) > 1 && !flat;
  const Constants<P> constants(settings);
  const auto apply = [&](auto... x) {
    if constexpr (requires { F{}(x...); }) {
      return F{}(x...);
    } else {
      return F{}(x..., constants);
    }
  };
  // Copies, since the compiler must assume that a store may change the block.
  const std::int64_t count = block.count;
  constexpr int width = lanes<Real<T>>;
  const std::int64_t whole = several ? count & -(packets * width) : count;
  const Dimension rows = several ? block.rows : Dimension{};
  const std::array repeated{(several && block.repeated[input])...};
  const std::array first{static_cast<const T*>(block.inputs[input])...};
  T* const y = static_cast<T*>(block.output);
  for (std::int64_t row = 0; row < rows.size; ++row) {
    const std::array x{first[input] + row * rows.strides[1 + input]...};
    const P value[] = {(repeated[input] ? static_cast<Real<T>>(*x[input]) - P{} : P{})...};
    const auto result_at = [&](std::int64_t i) {
      return apply((repeated[input] ? value[input] : load(x[input] + i))...);
    };
    T* const to = y + row * rows.strides[0];
    store_row<packets>(to, whole, result_at);
    // A ragged row's last packet overlaps the one before it.
    for (std::int64_t i = whole; i < count; i += width) {
      const std::int64_t at = std::min(i, count - width);
      store(to + at, result_at(at));
    }
  }
}

/// `F` takes a packet of each input and, if it wants them, the `Constants`.
template <std::size_t inputs, int packets = 2, class F>
Body map(const Problem& problem, Cost cost, F /*stateless*/, const Settings& settings = {}) {
  return with_float(problem.dtype(), [&]<class T>(T) {
    return [&]<std::size_t... input>(std::index_sequence<input...>) {
      return Body{.run = map_block<F, T, packets, false, input...>,
                  .step = packets * lanes<Real<T>>,
                  .inputs = inputs,
                  .cost = cost,
                  .settings = settings,
                  .ragged = inputs > 1};
    }(std::make_index_sequence<inputs>());
  });
}

/// The same for a fraction of the compile time: the loop stages broadcasts, f16 and bf16.
template <std::size_t inputs, class F>
Body map_widened(const Problem& problem, Cost cost, F /*stateless*/,
                 const Settings& settings = {}) {
  const auto body = [&]<class T, std::size_t... input>(T, std::index_sequence<input...>) {
    return Body{
        map_block<F, T, 2, true, input...>, 2 * lanes<T>, inputs, cost, settings, true, true};
  };
  constexpr auto each = std::make_index_sequence<inputs>();
  return problem.dtype() == f64 ? body(0.0, each) : body(0.0F, each);
}

}  // namespace opbench::eigen
