// The reduction driver's inner loops, over rows of neighbouring elements.
#pragma once

#include "kernels/eigen/reduce/combine.hpp"

namespace opbench::eigen::reducer {

inline constexpr std::size_t max_totals = 2;

/// Going along, each row is a group. Going across, each column is.
template <class R>
struct Patch {
  const void* function = nullptr;
  std::array<const R*, 5> values{};  ///< For each group, padded to whole packets.
  std::array<R*, max_totals> totals{};
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::array<void*, 8> data{};  ///< The inputs, and then the outputs.
  std::array<std::int64_t, 8> pitches{};
};

/// Calls `f` with each constant from 0 to `count` - 1.
template <std::size_t count, class F>
void unrolled(const F& f) {
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    (f(std::integral_constant<std::size_t, i>()), ...);
  }(std::make_index_sequence<count>());
}

/// A plain array: std::array would drop a vector type's attributes.
template <class R, std::size_t count>
struct Packets {
  Packet<R> at[count == 0 ? 1 : count];
};

template <class P, class... Rest>
Packets<Lane<P>, 1 + sizeof...(Rest)> several(P first, Rest... rest) {
  return {{first, rest...}};
}

/// Every operand holds `Stored`, and arithmetic happens in R.
template <class R, class Combine, class F, std::size_t ins, std::size_t outs, std::size_t values,
          class Stored = R>
class InnerLoops {
  using P = Packet<R>;
  using Arguments = Packets<R, ins + values>;

  template <std::size_t... i>
  static auto apply(const F& f, const Arguments& arguments, std::index_sequence<i...> /*each*/) {
    const auto result = f(arguments.at[i]...);
    if constexpr (requires { result.at; }) {
      return result;
    } else {
      return several(result);
    }
  }
  using Each = std::make_index_sequence<ins + values>;
  using Results = decltype(apply(std::declval<F>(), {}, Each()));

 public:
  static constexpr std::size_t totals = (sizeof(Results) / sizeof(P)) - outs;

  [[gnu::flatten]] static void along(const Patch<R>& patch) {
    constexpr std::size_t packets = totals == 0 ? 2 : 4 / totals;
    InnerLoops loops(patch);
    const std::int64_t columns = patch.columns;
    for (std::int64_t row = 0; row < patch.rows; ++row, loops.advance(1)) {
      unrolled<values>([&](auto v) { loops.value(v) = broadcast<P>(patch.values[v][row]); });
      Totals sums[packets];
      unrolled<packets>([&](auto k) { sums[k] = identities(); });
      std::int64_t i = 0;
      for (; i + (std::int64_t{packets} * width<P>) <= columns; i += packets * width<P>) {
        unrolled<packets>([&](auto k) { add(sums[k], loops.at(0, i + (k * width<P>))); });
      }
      unrolled<packets - 1>([&](auto k) { add(sums[0], sums[k + 1]); });
      for (; i + width<P> <= columns; i += width<P>) add(sums[0], loops.at(0, i));
      if (const auto rest = static_cast<int>(columns - i); rest > 0) {
        Totals last = loops.at(0, i, rest);
        unrolled<totals>(
            [&](auto t) { last.at[t] = before<P>(rest) ? last.at[t] : identities().at[t]; });
        add(sums[0], last);
      }
      unrolled<totals>(
          [&](auto t) { patch.totals[t][row] = combine_lanes<Combine>(sums[0].at[t]); });
    }
  }

  /// The totals stay in the L1 cache, and several rows share each visit to them.
  [[gnu::flatten]] static void across(const Patch<R>& patch) {
    InnerLoops loops(patch);
    std::int64_t row = 0;
    if constexpr (totals > 0) {
      for (; row + 4 <= patch.rows; row += 4) loops.cross<4>(patch, row == 0);
    }
    for (; row < patch.rows; ++row) loops.cross<1>(patch, row == 0);
  }

 private:
  using Totals = Packets<R, totals>;

  // Copies, since the compiler must assume that a store may change the patch.
  explicit InnerLoops(const Patch<R>& patch) : f_(*static_cast<const F*>(patch.function)) {
    unrolled<ins + outs>([&](auto i) {
      data_[i] = static_cast<Stored*>(patch.data[i]);
      pitches_[i] = patch.pitches[i];
    });
  }

  static Totals identities() {
    Totals made{};
    if constexpr (totals > 0) {
      unrolled<totals>([&](auto t) { made.at[t] = broadcast<P>(Combine::template identity<R>); });
    }
    return made;
  }
  static void add([[maybe_unused]] Totals& to, [[maybe_unused]] const Totals& more) {
    if constexpr (totals > 0) {
      unrolled<totals>([&](auto t) { to.at[t] = Combine::of(to.at[t], more.at[t]); });
    }
  }

  P& value(std::size_t v) { return arguments_.at[ins + v]; }
  void advance(std::int64_t rows) { row_ += rows; }

  /// Works on a packet, or on its first `count` lanes, some rows below the current one.
  Totals at(std::int64_t below, std::int64_t column, int count = 0) {
    const auto place = [&](std::size_t i) {
      return data_[i] + ((row_ + below) * pitches_[i]) + column;
    };
    unrolled<ins>([&](auto i) {
      arguments_.at[i] = count == 0 ? load(place(i)) : load_first(place(i), count);
    });
    const Results results = apply(f_, arguments_, Each());
    unrolled<outs>([&](auto o) {
      count == 0 ? store(place(ins + o), results.at[o])
                 : store_first(place(ins + o), results.at[o], count);
    });
    Totals terms{};
    unrolled<totals>([&](auto t) { terms.at[t] = results.at[outs + t]; });
    return terms;
  }

  template <std::size_t rows>
  void cross(const Patch<R>& patch, bool first) {
    const auto from = patch.values;
    const auto to = patch.totals;
    const std::int64_t columns = patch.columns;
    const auto visit = [&](std::int64_t i, int count) {
      unrolled<values>([&](auto v) { value(v) = load_as<P>(from[v] + i); });
      Totals sums = at(0, i, count);
      unrolled<rows - 1>([&](auto k) { add(sums, at(k + 1, i, count)); });
      Totals earlier = identities();
      if (!first) unrolled<totals>([&](auto t) { earlier.at[t] = load_as<P>(to[t] + i); });
      add(earlier, sums);
      unrolled<totals>([&](auto t) { store(to[t] + i, earlier.at[t]); });
    };
    std::int64_t i = 0;
    for (; i + width<P> <= columns; i += width<P>) visit(i, 0);
    if (const auto rest = static_cast<int>(columns - i); rest > 0) visit(i, rest);
    advance(rows);
  }

  F f_;
  Arguments arguments_{};
  std::array<Stored*, ins + outs> data_{};
  std::array<std::int64_t, ins + outs> pitches_{};
  std::int64_t row_ = 0;
};

/// Takes a patch's totals into those so far. A floating sum keeps what it rounds away in `low`, so
/// that it never stalls.
template <class Combine, class R>
void merge(R* high, [[maybe_unused]] R* low, const R* part, std::int64_t count) {
  using P = Packet<R>;
  for (std::int64_t i = 0; i < count; i += lanes<R>) {
    const P a = load_as<P>(high + i);
    if constexpr (std::is_same_v<Combine, Sum> && std::is_floating_point_v<R>) {
      const P b = load(part + i) + load(low + i);
      const P sum = a + b;
      const P taken = sum - a;
      const P lost = (a - (sum - taken)) + (b - taken);
      store(high + i, sum);
      store(low + i, abs(lost) < infinity<P> ? lost : P{});
    } else {
      store(high + i, Combine::of(a, load_as<P>(part + i)));
    }
  }
}

}  // namespace opbench::eigen::reducer
