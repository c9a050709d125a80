// Elementwise ops of several tensors, which broadcast: the forward pass.
#include "kernels/common/in_place.hpp"
#include "kernels/cuda/ops/binary_table.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

template <class T>
__host__ __device__ bool is_negative(T x) {
  return x != 0 && x <= 0;
}

template <class T>
__host__ __device__ T whole_remainder(T a, T b) {
  // The lowest number over -1 overflows.
  if (b == 0 || (is_negative(b) && b == static_cast<T>(-1))) return 0;
  const auto rest = static_cast<T>(a % b);
  return rest != 0 && is_negative(a) != is_negative(b) ? static_cast<T>(rest + b) : rest;
}

template <class T>
__host__ __device__ Wrapping<T> whole_pow(T base, T exponent) {
  if (is_negative(exponent) && base != 1 && base != static_cast<T>(-1)) return 0;
  Wrapping<T> power = 1;
  auto square = static_cast<Wrapping<T>>(base);
#pragma unroll 1
  for (auto bits = static_cast<Wrapping<T>>(exponent); bits != 0; bits >>= 1, square *= square) {
    if ((bits & 1) != 0) power *= square;
  }
  return power;
}

struct Whole {
  template <class W, class Visit>
  __host__ __device__ __forceinline__ static void rows(const Settings<W>& s, Visit& visit) {
    using U = Wrapping<W>;
    visit(row_in<integers, alpha>("add", plain, [&](W a, W b) { return U(a) + U(s[0]) * U(b); }),
          row_in<integers, alpha>("sub", plain, [&](W a, W b) { return U(a) - U(s[0]) * U(b); }),
          row_in<integers_and_bool>("mul", plain, [](W a, W b) { return U(a) * U(b); }),
          row_in<integers_and_bool>("maximum", plain, [](W a, W b) { return a > b ? a : b; }),
          row_in<integers_and_bool>("minimum", plain, [](W a, W b) { return a < b ? a : b; }),
          row_in<integers>("pow", plain, [](W a, W b) { return whole_pow(a, b); }),
          row_in<integers>("remainder", plain, [](W a, W b) { return whole_remainder(a, b); }));
  }
};

struct Predicates {
  template <class W, class Visit>
  __host__ __device__ __forceinline__ static void rows(const Settings<W>& /*s*/, Visit& visit) {
    visit(row_in<every_dtype>("eq", plain, [](W a, W b) { return a == b; }),
          row_in<every_dtype>("ne", plain, [](W a, W b) { return a != b; }),
          row_in<every_dtype>("lt", plain, [](W a, W b) { return a < b; }),
          row_in<every_dtype>("le", plain, [](W a, W b) { return a <= b; }),
          row_in<every_dtype>("gt", plain, [](W a, W b) { return a > b; }),
          row_in<every_dtype>("ge", plain, [](W a, W b) { return a >= b; }),
          row_in<every_dtype>("logical_and", plain, [](W a, W b) { return a != 0 && b != 0; }),
          row_in<every_dtype>("logical_or", plain, [](W a, W b) { return a != 0 || b != 0; }),
          row_in<every_dtype>("logical_xor", plain, [](W a, W b) { return (a != 0) != (b != 0); }));
  }
};

template <class Table, class Out, class T>
Runner prepare_row(const Problem& problem, const RowInfo& row) {
  using F = Row<Table, Wide<T>>;
  const Map<F, Out, T, T> map(F{row.settings<Wide<T>>(problem), row.index},
                              {problem.output(0), problem.input(0), problem.input(1)});
  return [map](const Call& call) {
    map(call, {address_of(call.output_tensor(0)), address_of(call.input_tensor(0)),
               address_of(call.input_tensor(1))});
  };
}

struct Select {
  template <class W>
  __device__ W operator()(std::uint8_t condition, W a, W b) const {
    return condition != 0 ? a : b;
  }
};

template <class T>
Runner prepare_where(const Problem& problem) {
  const Map<Select, T, std::uint8_t, T, T> map(
      Select(), {problem.output(0), problem.input(0), problem.input(1), problem.input(2)});
  return [map](const Call& call) {
    map(call, {address_of(call.output_tensor(0)), address_of(call.input_tensor(0)),
               address_of(call.input_tensor(1)), address_of(call.input_tensor(2))});
  };
}

/// A null weight is 1.
template <class T>
struct Weighted {
  std::array<const T*, 3> weights;

  __device__ Wide<T> operator()(Wide<T> a, Wide<T> b, Wide<T> c) const {
    const auto term = [&](int i, Wide<T> x) {
      return weights[i] == nullptr ? x : wide(*weights[i]) * x;
    };
    return term(0, a) + term(1, b) + term(2, c);
  }
};

/// The first launch sums three pairs, and each later one adds two to the output.
template <class T>
Runner prepare_weighted_sum(const Problem& problem) {
  using Step = Map<Weighted<T>, T, T, T, T>;
  const std::size_t inputs = problem.input_count();
  const auto input_at = [](std::size_t step, std::size_t slot) { return 4 * step + 2 * slot; };
  std::vector<Step> steps;
  for (std::size_t step = 0; step == 0 || input_at(step, 1) < inputs; ++step) {
    const auto operand = [&](std::size_t slot) {
      const std::size_t i = input_at(step, slot);
      return i >= inputs || (step > 0 && slot == 0) ? problem.output(0) : problem.input(i);
    };
    steps.push_back(Step({}, {problem.output(0), operand(0), operand(1), operand(2)}));
  }
  return [=](const Call& call) {
    const void* out = address_of(call.output_tensor(0));
    for (std::size_t step = 0; step < steps.size(); ++step) {
      Addresses<4> data{out, out};
      Weighted<T> f{};
      for (std::size_t slot = step > 0 ? 1 : 0; slot < 3 && input_at(step, slot) < inputs; ++slot) {
        data[slot + 1] = address_of(call.input_tensor(input_at(step, slot)));
        f.weights[slot] = call.input_tensor(input_at(step, slot) + 1).template data<const T>();
      }
      steps[step](call, data, f);
    }
  };
}

template <class F>
Runner with_any(DType dtype, const F& f) {
  return floats.contains(dtype) ? with_float(dtype, f) : with_integer(dtype, f);
}

}  // namespace

void add_binary(Backend& backend) {
  const auto add_forms = [&](const RowInfo& row, const auto& prepare) {
    for (const std::string& op : forms_of(row.name)) backend.add(op, device, row.dtypes, prepare);
  };
  for (const RowInfo& row : rows_of<Arithmetic, float>()) {
    add_forms(row, [row](const Problem& problem) {
      return with_float(problem.dtype(),
                        [&]<class T>(T) { return prepare_row<Arithmetic, T, T>(problem, row); });
    });
  }
  for (const RowInfo& row : rows_of<Whole, int>()) {
    add_forms(row, [row](const Problem& problem) {
      return with_integer(problem.dtype(),
                          [&]<class T>(T) { return prepare_row<Whole, T, T>(problem, row); });
    });
  }
  for (const RowInfo& row : rows_of<Predicates, int>()) {
    backend.add(row.name, device, row.dtypes, [row](const Problem& problem) {
      return with_any(problem.dtype(), [&]<class T>(T) {
        return prepare_row<Predicates, std::uint8_t, T>(problem, row);
      });
    });
  }
  backend.add("where", device, every_dtype, [](const Problem& problem) {
    return with_word(problem.dtype(),
                     [&]<class Word>(Word) { return prepare_where<Word>(problem); });
  });
  backend.add("weighted_sum", device, floats, [](const Problem& problem) {
    return with_float(problem.dtype(),
                      [&]<class T>(T) { return prepare_weighted_sum<T>(problem); });
  });
}

}  // namespace opbench::gpu
