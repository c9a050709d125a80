// Registers a table of ops of one tensor: plain, in place and over a list, in both passes.
#pragma once

#include <opbench/kernel.hpp>
#include <string>

#include "kernels/common/foreach.hpp"
#include "kernels/cuda/elementwise/table.hpp"
#include "kernels/cuda/runtime/per_set.hpp"

namespace opbench::gpu {

namespace detail {

/// One row on each tensor of a problem. A gradient is computed from the input, so none is saved.
template <class Table, class T, bool Backward>
class UnaryMaps {
  using W = Wide<T>;
  using F = Row<Table, W, Backward>;
  using Each = std::conditional_t<Backward, Map<F, T, T, T>, Map<F, T, T>>;

 public:
  UnaryMaps(const Problem& problem, const RowInfo& row)
      : reads_(row.reads[Backward ? 1 : 0]), forward_inputs_(problem.forward_input_count()) {
    const F f{row.settings<W>(problem), row.index};
    maps_.reserve(problem.output_count());
    for (std::size_t i = 0; i < problem.output_count(); ++i) {
      const Tensor out = problem.output(i);
      if constexpr (Backward) {
        maps_.push_back(
            Each(f, {out, problem.upstream(out.argument()), problem.input(out.argument())}));
      } else {
        maps_.push_back(Each(f, {out, problem.input(i)}));
      }
    }
  }

  /// A launch for each tensor.
  void operator()(const Call& call) const {
    for (std::size_t i = 0; i < maps_.size(); ++i) maps_[i](call, addresses(call, i));
  }

  Runner in_one_launch(const Call& call) const {
    std::vector<Addresses<Each::operands>> data(maps_.size());
    for (std::size_t i = 0; i < data.size(); ++i) data[i] = addresses(call, i);
    return typename Each::List(maps_, data);
  }

 private:
  Addresses<Each::operands> addresses(const Call& call, std::size_t i) const {
    const Tensor out = call.output_tensor(i);
    if constexpr (Backward) {
      return {address_of(out),
              address_if(reads_, 0, call.input_tensor(forward_inputs_ + out.argument())),
              address_if(reads_, 1, call.input_tensor(out.argument()))};
    } else {
      return {address_of(out), address_if(reads_, 1, call.input_tensor(i))};
    }
  }

  unsigned reads_;
  std::size_t forward_inputs_;
  std::vector<Each> maps_;
};

}  // namespace detail

/// `dispatch(dtype, f)` is `with_float` or `with_integer`.
template <class Table, bool Backward, class Dispatch>
void add_unary_row(Backend& backend, const RowInfo& row, Dispatch dispatch) {
  const Pass pass = Backward ? Pass::backward : Pass::forward;
  const auto single = [=](const Problem& problem) {
    return dispatch(problem.dtype(), [&]<class T>(T) -> Runner {
      return detail::UnaryMaps<Table, T, Backward>(problem, row);
    });
  };
  backend.add(row.name, device, row.dtypes, single, pass);
  if (row.forms == Forms::both)
    backend.add(row.name + std::string("_"), device, row.dtypes, single, pass);

  const std::string list_op = std::string(foreach_prefix) + row.name;
  if (std::ranges::count(foreach_ops, list_op) == 0) return;
  const auto list = [=](const Problem& problem) {
    return dispatch(problem.dtype(), [&]<class T>(T) -> PerSet {
      return {[maps = detail::UnaryMaps<Table, T, Backward>(problem, row),
               batched = problem.attribute<bool>("batched")](const Call& call) {
        return batched ? maps.in_one_launch(call) : Runner(maps);
      }};
    });
  };
  backend.add(list_op, device, row.dtypes, list, pass);
}

template <class Table>
void add_unary_table(Backend& backend) {
  const auto dispatch = [](DType dtype, const auto& f) { return with_float(dtype, f); };
  for (const RowInfo& row : rows_of<Table, float>()) {
    add_unary_row<Table, false>(backend, row, dispatch);
    add_unary_row<Table, true>(backend, row, dispatch);
  }
}

}  // namespace opbench::gpu
