// Elementwise ops as rows of a table, which all run in one kernel for each dtype and pass.
//
// A table is a struct whose `rows(settings, visit)` calls `visit(row<read>(name, forms, value,
// slopes...), ...)`. The host lists the rows to register the ops, and the device searches them for
// the case's. `read` runs on the host, and gives the settings that the row's cells see.
#pragma once

#include <numbers>

#include "kernels/common/elementwise_rows.hpp"
#include "kernels/cuda/elementwise/map.hpp"

namespace opbench::gpu {

/// A case's attributes, in the order that its row reads them.
template <class W>
using Settings = std::array<W, 3>;
using Read = Settings<double> (*)(const Problem&);

inline Settings<double> nothing(const Problem& problem) {
  require_no_attributes(problem);
  return {};
}

inline constexpr Forms plain = Forms::plain;
inline constexpr Forms both = Forms::both;

// Cells that need fewer tensors than a lambda, which reads them all.
struct Zero {
  template <class W, class... Rest>
  __host__ __device__ W operator()(W /*x*/, Rest... /*rest*/) const {
    return 0;
  }
};

template <class W>
struct Constant {
  W value;
  template <class... X>
  __host__ __device__ W operator()(X... /*x*/) const {
    return value;
  }
};

template <int I, class W>
struct ScaledOperand {
  W factor;
  __host__ __device__ W operator()(W a, W b) const { return factor * (I == 0 ? a : b); }
};

/// Bit 0 is the upstream gradient, and bit i + 1 is input i.
template <class Cell>
inline constexpr unsigned reads_of = ~0U;
template <>
inline constexpr unsigned reads_of<Zero> = 0;
template <class W>
inline constexpr unsigned reads_of<Constant<W>> = 1;
template <int I, class W>
inline constexpr unsigned reads_of<ScaledOperand<I, W>> = 1 | 2U << I;

/// A tensor's data if its bit is in `reads`, and otherwise null.
inline const void* address_if(unsigned reads, int bit, const Tensor& tensor) {
  return (reads >> bit & 1) != 0 ? address_of(tensor) : nullptr;
}

struct RowInfo {
  const char* name;
  Forms forms;
  DTypes dtypes;
  Read read;
  int index;
  std::array<unsigned, 3> reads;  ///< Of the value, and of each slope.

  /// In an integer type, an infinity becomes the nearest value.
  template <class W>
  Settings<W> settings(const Problem& problem) const {
    Settings<W> held{};
    std::ranges::transform(read(problem), held.begin(), [](double setting) {
      if (std::is_integral_v<W> && std::isinf(setting)) {
        return setting < 0 ? std::numeric_limits<W>::lowest() : std::numeric_limits<W>::max();
      }
      return static_cast<W>(setting);
    });
    return held;
  }
};

namespace detail {

struct NoSlope {};

/// `read` is part of the type, so that no device code holds a host function's address.
template <Read read, class Value, class First, class Second>
struct Cells {
  const char* name;
  Forms forms;
  DTypes dtypes;
  Value value;
  First first;
  Second second;
};

struct RowLister {
  std::array<RowInfo, 40> rows{};
  int count = 0;

  template <Read... read, class... Value, class... First, class... Second>
  __host__ __device__ void operator()(const Cells<read, Value, First, Second>&... all) {
    static_assert(sizeof...(all) <= std::tuple_size_v<decltype(rows)>);
    ((rows[count] = {all.name,
                     all.forms,
                     all.dtypes,
                     read,
                     count,
                     {reads_of<Value>, reads_of<First>, reads_of<Second>}},
      ++count),
     ...);
  }
};

template <std::size_t I, class C>
struct Numbered {
  C cells;
};

template <class Indices, class... C>
struct AllRows;
template <std::size_t... I, class... C>
struct AllRows<std::index_sequence<I...>, C...> : Numbered<I, C>... {};

/// A binary search, because it runs for every pack, and nvcc leaves a chain of tests as a chain.
template <bool Slope, class Apply>
struct RowPicker {
  const Apply& apply;
  unsigned wanted;
  int input;

  template <class... C>
  [[gnu::always_inline]] __device__ void operator()(const C&... all) const {
    search<0, sizeof...(C)>(AllRows<std::index_sequence_for<C...>, C...>{{all}...});
  }

  template <unsigned Begin, unsigned End, class All>
  __device__ __forceinline__ void search(const All& all) const {
    constexpr unsigned middle = (Begin + End) / 2;
    if constexpr (middle == Begin) {
      run<Begin>(all);
    } else if (wanted < middle) {
      search<Begin, middle>(all);
    } else {
      search<middle, End>(all);
    }
  }

  template <std::size_t I, Read read, class Value, class First, class Second>
  __device__ __forceinline__ void run(
      const Numbered<I, Cells<read, Value, First, Second>>& found) const {
    if constexpr (!Slope) {
      apply(found.cells.value);
    } else if constexpr (std::is_same_v<Second, NoSlope>) {
      chain(found.cells.first);
    } else {
      input == 0 ? chain(found.cells.first) : chain(found.cells.second);
    }
  }

  template <class Cell>
  __device__ __forceinline__ void chain(const Cell& slope) const {
    apply([&](auto upstream, auto... x) { return upstream * slope(x...); });
  }
};

}  // namespace detail

/// A floating op's value, and its slopes along its inputs.
template <Read read = nothing, class Value, class First, class Second = detail::NoSlope>
__host__ __device__ __forceinline__ detail::Cells<read, Value, First, Second> row(
    const char* name, Forms forms, Value value, First first, Second second = {}) {
  constexpr DTypes dtypes = floats;
  return {name, forms, dtypes, value, first, second};
}

/// An op's value in dtypes that have no backward pass.
template <DTypes dtypes, Read read = nothing, class Value>
__host__ __device__ __forceinline__ detail::Cells<read, Value, detail::NoSlope, detail::NoSlope>
row_in(const char* name, Forms forms, Value value) {
  return {name, forms, DTypes(dtypes.bits), value, {}, {}};
}

template <class Table, class W>
std::vector<RowInfo> rows_of() {
  detail::RowLister lister;
  Table::rows(Settings<W>{}, lister);
  return {lister.rows.begin(), lister.rows.begin() + lister.count};
}

/// For `Map`: one row's value, or else the upstream gradient times its slope along one input.
template <class Table, class W, bool Slope = false>
struct Row {
  using Choice = Table;

  Settings<W> settings;
  int row;
  int input = 0;

  template <class Apply>
  __device__ __forceinline__ void choose(const Apply& apply) const {
    detail::RowPicker<Slope, Apply> picker{apply, static_cast<unsigned>(row), input};
    Table::rows(settings, picker);
  }
};

inline constexpr DTypes integers_and_bool = integers | boolean;

/// Integer arithmetic wraps, as in PyTorch, and so is done in this type.
template <class T>
using Wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// NaN stays NaN.
template <class W>
__host__ __device__ W clamped(W x, W low, W high) {
  return x < low ? low : x > high ? high : x;
}

}  // namespace opbench::gpu
