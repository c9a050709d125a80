// `embedding` is `index_select`. For a bag, neighbouring threads take neighbouring columns.
#include "kernels/cuda/copy/strided_copy.hpp"
#include "kernels/cuda/ops/families.hpp"

namespace opbench::gpu::moving {
namespace {

struct Bags {
  Bags(const Problem& problem, std::int64_t columns_each)
      : rows(problem.input(0).shape()[0]),
        listed(problem.input(1).elements()),
        count(problem.input(2).elements()),
        index_step(problem.input(1).strides()[0]),
        offset_step(problem.input(2).strides()[0]),
        parts(problem.input(0).shape()[1] / columns_each),
        mean(problem.attribute<std::string>("mode") == "mean"),
        max(problem.attribute<std::string>("mode") == "max") {}

  Bags on(const Call& call) const {
    Bags aimed = *this;
    aimed.indices = IndexArray::of(call.input_tensor(1));
    aimed.offsets = IndexArray::of(call.input_tensor(2));
    return aimed;
  }

  /// Bad offsets and indices are clamped, for the reference to report.
  __device__ std::int64_t start(std::int64_t bag) const {
    return bag == count ? listed : below(offsets[bag * offset_step], listed + 1);
  }
  __device__ std::int64_t row(std::int64_t k) const { return below(indices[k * index_step], rows); }
  __device__ static std::int64_t below(std::int64_t value, std::int64_t limit) {
    return value < 0 || value >= limit ? limit - 1 : value;
  }

  std::int64_t rows;
  std::int64_t listed;
  std::int64_t count;
  std::int64_t index_step;
  std::int64_t offset_step;
  Divider parts;  ///< Of a row, one for each thread.
  bool mean;
  bool max;
  IndexArray indices{};
  IndexArray offsets{};
};

/// Writes `y`, or else the row that each largest came from.
template <class T, int Lanes>
struct ReduceBag {
  Bags bags;
  const T* weight;
  std::int64_t row_step;
  std::int64_t column_step;
  T* y;
  std::int64_t* winners;

  __device__ void operator()(std::int64_t i) const {
    const auto place = bags.parts.divide(i);
    const std::int64_t first = bags.start(place.quotient);
    const std::int64_t end = bags.start(place.quotient + 1);
    const T* column = weight + place.remainder * Lanes * column_step;
    Wide<T> held[Lanes]{};
    [[maybe_unused]] std::int64_t winner = -1;
#pragma unroll 4
    for (std::int64_t k = first; k < end; ++k) {
      const std::int64_t row = bags.row(k);
      const Pack<T, Lanes> values = load_pack<Lanes>(column + row * row_step);
#pragma unroll
      for (int lane = 0; lane < Lanes; ++lane) {
        const Wide<T> value = wide(values[lane]);
        const bool wins = k == first || value > held[lane];
        held[lane] = !bags.max ? held[lane] + value : wins ? value : held[lane];
        if (Lanes == 1 && wins) winner = row;
      }
    }
    if (Lanes == 1 && winners != nullptr) {
      winners[i] = winner;
      return;
    }
    const auto divisor = static_cast<Wide<T>>(bags.mean && end > first ? end - first : 1);
    Pack<T, Lanes> result;
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) result[lane] = narrow<T>(held[lane] / divisor);
    store_pack(y + i * Lanes, result);
  }
};

template <class T>
struct SpreadBag {
  Bags bags;
  const T* dy;
  const std::int64_t* winners;
  Wide<T>* sums;
  std::int64_t row_step;
  std::int64_t column_step;

  __device__ void operator()(std::int64_t i) const {
    const auto place = bags.parts.divide(i);
    Wide<T>* column = sums + place.remainder * column_step;
    Wide<T> share = wide(dy[i]);
    if (bags.max) {
      if (winners[i] >= 0) atomicAdd(column + winners[i] * row_step, share);
      return;
    }
    const std::int64_t first = bags.start(place.quotient);
    const std::int64_t end = bags.start(place.quotient + 1);
    if (bags.mean && end > first) share /= static_cast<Wide<T>>(end - first);
#pragma unroll 4
    for (std::int64_t k = first; k < end; ++k) atomicAdd(column + bags.row(k) * row_step, share);
  }
};

template <class T, int Lanes>
void reduce_bags(const Call& call, const Bags& bags, std::int64_t* winners) {
  const Tensor weight = call.input_tensor(0);
  launch_each(
      call, bags.count * bags.parts.size(),
      ReduceBag<T, Lanes>{bags.on(call), start_of<const T>(weight), weight.strides()[0],
                          weight.strides()[1], start_of<T>(call.output_tensor(0)), winners});
}

template <class T>
Runner forward(const Problem& problem) {
  const Tensor weight = problem.input(0);
  if (weight.strides()[1] == 1 && (weight.strides()[0] | weight.shape()[1]) % lanes<T> == 0) {
    return [bags = Bags(problem, lanes<T>)](const Call& call) {
      reduce_bags<T, lanes<T>>(call, bags, nullptr);
    };
  }
  return [bags = Bags(problem, 1)](const Call& call) { reduce_bags<T, 1>(call, bags, nullptr); };
}

template <class T>
WithIndices backward(const Problem& problem) {
  const Bags bags(problem, 1);
  return {
      bags.max ? problem.upstream().elements() : 0,
      [bags](const Call& call, std::int64_t* winners) { reduce_bags<T, 1>(call, bags, winners); },
      [bags, sums = GradientSums<T>(problem)](const Call& call, const std::int64_t* winners) {
        const Tensor dy = call.input_tensor(3);
        const Tensor dx = call.output_tensor(0);
        launch_each(call, dy.elements(),
                    SpreadBag<T>{bags.on(call), dy.data<const T>(), winners, sums.zeroed(call),
                                 dx.strides()[0], dx.strides()[1]});
        sums.finish(call);
      }};
}

Runner bag_forward(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) { return forward<T>(problem); });
}

WithIndices bag_backward(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) { return backward<T>(problem); });
}

}  // namespace
}  // namespace opbench::gpu::moving

namespace opbench::gpu {

void add_embedding(Backend& backend) {
  backend.add("embedding", device, floats, moving::pick);
  backend.add("embedding", device, floats, moving::pick, Pass::backward);
  backend.add("embedding_bag", device, floats, moving::bag_forward);
  backend.add("embedding_bag", device, floats, moving::bag_backward, Pass::backward);
}

}  // namespace opbench::gpu
