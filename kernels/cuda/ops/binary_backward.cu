// The gradients of binary.cu's ops, each summed to its input's shape.
#include "kernels/cuda/elementwise/broadcast_sum.hpp"
#include "kernels/cuda/ops/binary_table.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu {
namespace {

/// Runs `prepare(output)` for each gradient that is wanted.
template <class Prepare>
Runner each_gradient(const Problem& problem, const Prepare& prepare) {
  std::vector<Runner> runners(problem.output_count());
  for (std::size_t output = 0; output < runners.size(); ++output) runners[output] = prepare(output);
  return [runners](const Call& call) {
    for (const Runner& runner : runners) runner(call);
  };
}

/// The row's operands are the pair of inputs that holds this gradient's.
template <class T>
Runner prepare_gradient(const Problem& problem, const RowInfo& row, std::size_t output) {
  using F = Row<Arithmetic, Wide<T>, true>;
  const std::size_t side = problem.output(output).argument() % 2;
  const std::size_t a = problem.output(output).argument() - side;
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

void add_binary_backward(Backend& backend) {
  const auto add = [&](const char* op, const RowInfo& row) {
    const auto prepare = [row](const Problem& problem) {
      return each_gradient(problem, [&](std::size_t output) {
        return with_float(problem.dtype(),
                          [&]<class T>(T) { return prepare_gradient<T>(problem, row, output); });
      });
    };
    backend.add(op, device, floats, prepare, Pass::backward);
  };
  const std::vector<RowInfo> rows = rows_of<Arithmetic, float>();
  for (const RowInfo& row : rows) add(row.name, row);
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
