// The gradients of binary.cu's ops, each summed to its input's shape.
#include "kernels/common/in_place.hpp"
#include "kernels/cuda/elementwise/broadcast_sum.hpp"
#include "kernels/cuda/ops/binary_backward.hpp"
#include "kernels/cuda/ops/binary_table.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

/// The row's operands are inputs `a` and `a + 1`, of which one has this gradient.
template <class T>
Runner prepare_gradient(const Problem& problem, const RowInfo& row, std::size_t output,
                        std::size_t a) {
  using F = Row<Arithmetic, Wide<T>, true>;
  const std::size_t side = problem.output(output).argument() - a;
  const BroadcastSum<F, T, T, T, T> map(
      F{row.settings<Wide<T>>(problem), row.index, static_cast<int>(side)},
      {problem.output(output), problem.upstream(), problem.input(a), problem.input(a + 1)});
  return
      [=, reads = row.reads[side + 1], upstream = problem.forward_input_count()](const Call& call) {
        map(call, {address_of(call.output_tensor(output)), address_of(call.input_tensor(upstream)),
                   address_if(reads, 1, call.input_tensor(a)),
                   address_if(reads, 2, call.input_tensor(a + 1))});
      };
}

Runner gradient_by(const Problem& problem, const RowInfo& row, std::size_t output, std::size_t a) {
  return with_float(problem.dtype(),
                    [&]<class T>(T) { return prepare_gradient<T>(problem, row, output, a); });
}

/// With other settings than its op's attributes.
RowInfo borrowed_row(const char* name, Read read) {
  RowInfo row = row_for(name, rows_of<Arithmetic, float>(), &RowInfo::name);
  row.read = read;
  return row;
}

Runner prepare_addcmul_gradients(const Problem& problem) {
  const RowInfo product = borrowed_row(
      "mul", [](const Problem& own) { return Settings<double>{own.attribute<double>("value")}; });
  return each_gradient(problem, [&](std::size_t output) {
    return problem.output(output).argument() == 0 ? summed_upstream(problem, output)
                                                  : gradient_by(problem, product, output, 1);
  });
}

struct Masked {
  bool chosen_by;

  template <class W>
  __device__ W operator()(W upstream, std::uint8_t condition) const {
    return (condition != 0) == chosen_by ? upstream : 0;
  }
};

template <class T>
Runner prepare_masked(const Problem& problem, std::size_t output) {
  const BroadcastSum<Masked, T, T, std::uint8_t> map(
      Masked{problem.output(output).argument() == 1},
      {problem.output(output), problem.upstream(), problem.input(0)});
  return [=](const Call& call) {
    map(call, {address_of(call.output_tensor(output)), address_of(call.input_tensor(3)),
               address_of(call.input_tensor(0))});
  };
}

}  // namespace

Runner summed_upstream(const Problem& problem, std::size_t output) {
  return gradient_by(problem, borrowed_row("add", unscaled), output, 0);
}

void add_binary_backward(Backend& backend) {
  const auto add = [&](const std::string& name, const RowInfo& row) {
    const auto prepare = [row](const Problem& problem) {
      return each_gradient(problem, [&](std::size_t output) {
        return gradient_by(problem, row, output, problem.output(output).argument() / 2 * 2);
      });
    };
    for (const std::string& op : forms_of(name))
      backend.add(op, device, floats, prepare, Pass::backward);
  };
  const std::vector<RowInfo> rows = rows_of<Arithmetic, float>();
  for (const RowInfo& row : rows) add(row.name, row);
  for (const char* op : {"addcmul", "addcmul_"}) {
    backend.add(op, device, floats, &prepare_addcmul_gradients, Pass::backward);
  }
  add("weighted_sum", row_for("mul", rows, &RowInfo::name));
  const auto where = [](const Problem& problem) {
    return each_gradient(problem, [&](std::size_t output) {
      return with_float(problem.dtype(),
                        [&]<class T>(T) { return prepare_masked<T>(problem, output); });
    });
  };
  backend.add("where", device, floats, where, Pass::backward);
}

}  // namespace opbench::gpu
