// Ops that move elements without changing them, and those that add them where indices say.
#include "kernels/common/scattering.hpp"
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu::moving {
namespace {

using moves::Picks;

struct Pairs {
  explicit Pairs(const Picks& picks)
      : indexer(indexer_of(picks.axes)), size(picks.size), step(picks.step) {}

  /// Calls `visit(listed, table, index)`, with offsets, unless the index is out of range.
  template <class Visit>
  __device__ void at(std::int64_t i, const IndexArray& indices, const Visit& visit) const {
    const auto offsets = indexer.offsets(i);
    const std::int64_t index = indices[offsets[Picks::index]];
    if (index < 0 || index >= size) return;
    visit(offsets[Picks::listed], offsets[Picks::table] + index * step, index);
  }

  Indexer<3> indexer;
  std::int64_t size;
  std::int64_t step;
};

template <class Unit>
struct MoveUnit {
  Pairs pairs;
  IndexArray indices;
  Unit* to;
  const Unit* from;
  bool scatters;

  __device__ void operator()(std::int64_t i) const {
    pairs.at(i, indices, [&](std::int64_t listed, std::int64_t table, std::int64_t) {
      to[scatters ? table : listed] = from[scatters ? listed : table];
    });
  }
};

template <class T>
struct AddElement {
  Pairs pairs;
  IndexArray indices;
  Wide<T>* sums;
  const T* dy;
  std::int64_t frozen;
  Wide<T> alpha;

  __device__ void operator()(std::int64_t i) const {
    pairs.at(i, indices, [&](std::int64_t listed, std::int64_t table, std::int64_t index) {
      if (index != frozen) atomicAdd(sums + table, alpha * wide(dy[listed]));
    });
  }
};

/// Scales a tensor's elements in place, or converts them to or from an f32 copy with its strides.
template <class T>
struct Restate {
  enum Way : std::uint8_t { scaled, widened, rounded };
  Indexer<1> places;
  T* values;
  Wide<T>* copy;
  Wide<T> alpha;
  Way way;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t at = places.offset(i);
    if (way == widened) {
      copy[at] = wide(values[at]);
    } else {
      values[at] = narrow<T>(way == rounded ? copy[at] : alpha * wide(values[at]));
    }
  }
};

void move_units(const Call& call, const Pairs& pairs, std::size_t bytes, IndexArray indices,
                const Tensor& from, bool scatters, std::size_t output = 0) {
  with_unit(bytes, [&]<class Unit>(Unit) {
    launch_each(call, pairs.indexer.count(),
                MoveUnit<Unit>{pairs, indices, start_of<Unit>(call.output_tensor(output)),
                               start_of<const Unit>(from), scatters});
  });
}

Picks picks_of(const Problem& problem, const Tensor& listing, const Tensor& table) {
  const Tensor index = problem.input(1);
  if (problem.op() == "gather")
    return {listing, index.strides(), table, problem.attribute<std::size_t>("dim")};
  // The index's dimensions take the place of `dim`.
  const std::size_t dim = moves::selected_dim(problem);
  moves::Axes<3> axes;
  for (std::size_t d = 0; d < listing.rank(); ++d) {
    const bool indexed = d >= dim && d < dim + index.rank();
    axes.push_back({listing.shape()[d],
                    {listing.strides()[d], indexed ? index.strides()[d - dim] : 0,
                     indexed ? 0 : table.strides()[d < dim ? d : d + 1 - index.rank()]}});
  }
  return {std::move(axes), table.shape()[dim], table.strides()[dim]};
}

template <class T>
Runner add_picked(const Problem& problem) {
  return [pairs = Pairs(picks_of(problem, problem.upstream(), problem.output(0))),
          sums = GradientSums<T>(problem), frozen = moves::frozen_row(problem)](const Call& call) {
    launch_each(call, pairs.indexer.count(),
                AddElement<T>{pairs, IndexArray::of(call.input_tensor(1)), sums.zeroed(call),
                              call.input_tensor(2).data<const T>(), frozen, 1});
    sums.finish(call);
  };
}

/// From an input to output 0, unless they are one tensor.
Runner copy_of(const Problem& problem, std::size_t input) {
  if (problem.output(0).elements() == 0) return [](const Call&) {};
  const moves::Move move{0, input, 0, 0,
                         moves::copy_between(problem.output(0), problem.input(input))};
  return [copy = Copies({move}, problem.dtype()), input](const Call& call) {
    if (address_of(call.input_tensor(input)) != address_of(call.output_tensor(0))) copy(call);
  };
}

template <class T>
Runner scatter(const Problem& problem) {
  if (problem.input(1).elements() == 0 || problem.output(0).elements() == 0)
    return copy_of(problem, 0);
  const moves::Scattering what(problem);
  const Tensor table = problem.output(0);
  Workspace<Wide<T>> wider;
  if (std::is_class_v<T>) wider = Workspace<Wide<T>>(table.offset(table.elements() - 1) + 1);
  return [copy = copy_of(problem, 0), wider, places = Indexer<1>::over({table}),
          pairs = Pairs(what.picks(problem.input(2), problem.input(1), table)),
          alpha = static_cast<Wide<T>>(what.alpha)](const Call& call) {
    T* y = call.output_tensor(0).data<T>();
    auto* sums = static_cast<Wide<T>*>(std::is_class_v<T> ? wider.data() : static_cast<void*>(y));
    const std::int64_t converted = std::is_class_v<T> ? places.count() : 0;
    copy(call);
    launch_each(call, converted, Restate<T>{places, y, sums, 1, Restate<T>::widened});
    launch_each(call, pairs.indexer.count(),
                AddElement<T>{pairs, IndexArray::of(call.input_tensor(1)), sums,
                              call.input_tensor(2).data<const T>(), -1, alpha});
    launch_each(call, converted, Restate<T>{places, y, sums, 1, Restate<T>::rounded});
  };
}

template <class T>
Runner scatter_backward(const Problem& problem) {
  Runner copy = problem.gradient_of(0) ? copy_of(problem, 3) : Runner([](const Call&) {});
  const auto output = problem.gradient_of(2);
  if (!output) return copy;
  const moves::Scattering what(problem);
  const Tensor gradient = problem.output(*output);
  return [copy, which = *output, places = Indexer<1>::over({gradient}),
          pairs = Pairs(what.picks(gradient, problem.input(1), problem.upstream())),
          alpha = static_cast<Wide<T>>(what.alpha)](const Call& call) {
    copy(call);
    move_units(call, pairs, sizeof(T), IndexArray::of(call.input_tensor(1)), call.input_tensor(3),
               false, which);
    launch_each(call, alpha == 1 ? 0 : places.count(),
                Restate<T>{places, call.output_tensor(which).data<T>(), nullptr, alpha,
                           Restate<T>::scaled});
  };
}

Runner scatter_kernel(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) {
    return problem.pass() == Pass::backward ? scatter_backward<T>(problem) : scatter<T>(problem);
  });
}

}  // namespace

Runner pick(const Problem& problem) {
  if (problem.pass() == Pass::backward) {
    return with_float(problem.dtype(), [&]<class T>(T) { return add_picked<T>(problem); });
  }
  Picks picks = picks_of(problem, problem.output(0), problem.input(0));
  const std::int64_t elements = widen_unit(picks.axes, problem.dtype(), picks.step);
  picks.step /= elements;
  return [pairs = Pairs(picks), bytes = elements * size_of(problem.dtype())](const Call& call) {
    move_units(call, pairs, bytes, IndexArray::of(call.input_tensor(1)), call.input_tensor(0),
               false);
  };
}

IndexedRunner unsort(const Problem& backward) {
  const Tensor dy = backward.upstream();
  const Pairs pairs(
      Picks(dy, dy.strides(), backward.output(0), backward.attribute<std::size_t>("dim")));
  return [pairs, bytes = size_of(dy.dtype())](const Call& call, const std::int64_t* indices) {
    const Tensor dx = call.output_tensor(0);
    if (pairs.indexer.count() < dx.elements())
      fill_bytes(call, address_of(dx), 0, dx.elements() * bytes);
    move_units(call, pairs, bytes, {indices, true}, call.input_tensor(1), true);
  };
}

}  // namespace opbench::gpu::moving

namespace opbench::gpu {

void add_scatter(Backend& backend) {
  for (const char* op : {"index_add_", "scatter_add"}) {
    backend.add(op, device, floats, moving::scatter_kernel);
    backend.add(op, device, floats, moving::scatter_kernel, Pass::backward);
  }
}

void add_layout(Backend& backend) {
  const auto copies = [](const Problem& problem) {
    return moving::Copies(moves::moves_of(problem), problem.dtype());
  };
  for (const char* op : {"cat", "stack", "contiguous"}) {
    backend.add(op, device, every_dtype, copies);
    backend.add(op, device, floats, copies, Pass::backward);
  }
  for (const char* op : {"index_select", "gather"}) {
    backend.add(op, device, every_dtype, moving::pick);
    backend.add(op, device, floats, moving::pick, Pass::backward);
  }
}

}  // namespace opbench::gpu
