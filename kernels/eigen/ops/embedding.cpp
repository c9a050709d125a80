// `embedding` is `index_select`. A bag is a fold of rows, and so is a row of its gradient.
#include "kernels/eigen/copy/gather_scatter.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/fold_rows.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

constexpr double grain = 1 << 15;  // Elements that repay waking a thread.

/// Passes over NaN.
struct LargestNumber {
  static constexpr double start = fold::Largest::start;
  template <class P>
  static P step(P largest, P x) {
    return x > largest ? x : largest;
  }
};

/// What the passes have in common.
class Bags {
 public:
  explicit Bags(const Problem& problem)
      : rows(problem.input(0).shape()[0]),
        width(problem.input(0).shape()[1]),
        count(problem.input(2).elements()),
        mean(problem.attribute<std::string>("mode") == "mean"),
        max(problem.attribute<std::string>("mode") == "max"),
        threads(threads_for(
            static_cast<double>(problem.input(1).elements() * width + problem.output(0).elements()),
            grain, problem.threads())),
        index_list_(problem.input(1), rows),
        offset_list_(problem.input(2), problem.input(1).elements() + 1) {}

  void read(const Call& call) {
    indices = index_list_.read(call.input_tensor(1));
    offsets_ = offset_list_.read(call.input_tensor(2));
    if (offsets_[0] != 0 || !std::ranges::is_sorted(offsets_)) {
      throw std::invalid_argument("offsets must start at 0 and never fall");
    }
  }
  std::span<const std::int64_t> operator[](std::int64_t bag) const {
    const std::int64_t end = bag + 1 < count ? offsets_[bag + 1] : std::ssize(indices);
    return indices.subspan(offsets_[bag], end - offsets_[bag]);
  }

  std::int64_t rows;
  std::int64_t width;
  std::int64_t count;
  bool mean;
  bool max;
  int threads;
  std::span<const std::int64_t> indices;

 private:
  IndexList index_list_;
  IndexList offset_list_;
  std::span<const std::int64_t> offsets_;
};

template <class T>
class Forward {
 public:
  explicit Forward(const Problem& problem)
      : bags_(problem), weight_(problem.input(0), Packed::Use::read, problem.threads()) {}

  void operator()(const Call& call) {
    bags_.read(call);
    const T* weight = weight_.open<const T>(call.input_tensor(0));
    T* y = call.output_tensor(0).data<T>();
    parallel_for(bags_.count, 1, bags_.threads, [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t bag = begin; bag < end; ++bag)
        reduce(y + bag * bags_.width, weight, bags_[bag]);
    });
  }

 private:
  [[gnu::flatten]] void reduce(T* y, const T* weight, std::span<const std::int64_t> bag) const {
    using P = Packet<Real<T>>;
    const std::int64_t width = bags_.width;
    const auto rows = [&](const auto& use) {
      for (const std::int64_t row : bag) use(weight + row * width);
    };
    if (bags_.max && !bag.empty()) {
      // As in PyTorch, NaN wins only if it starts the bag.
      return fold::rows_into<LargestNumber>(y, width, rows, [&](P largest, std::int64_t column) {
        const P first = load_first(weight + bag[0] * width + column,
                                   std::min<std::int64_t>(lanes<Real<T>>, width - column));
        return largest > first ? largest : first;
      });
    }
    const auto divisor = static_cast<Real<T>>(bags_.mean && !bag.empty() ? bag.size() : 1);
    fold::rows_into<fold::Sum>(y, width, rows, [=](P sum, std::int64_t) { return sum / divisor; });
  }

  Bags bags_;
  Packed weight_;
};

/// Of `sum` and `mean`.
template <class T>
class Backward {
 public:
  explicit Backward(const Problem& problem)
      : bags_(problem),
        chains_(bags_.rows, problem.input(1).elements()),
        sources_(problem.input(1).elements()),
        dx_(problem.output(0), Packed::Use::write, problem.threads()) {}

  void operator()(const Call& call) {
    bags_.read(call);
    chains_.link(bags_.indices);
    const std::int64_t width = bags_.width;
    const T* dy = call.input_tensor(3).data<const T>();
    auto source = sources_.begin();
    for (std::int64_t bag = 0; bag < bags_.count; ++bag) {
      const std::size_t size = bags_[bag].size();
      if (size == 0) continue;
      const Real<T> share = bags_.mean ? 1 / static_cast<Real<T>>(size) : 1;
      source = std::fill_n(source, size, Source{dy + bag * width, share});
    }
    T* dx = dx_.open<T>(call.output_tensor(0));
    parallel_for(bags_.rows, 1, bags_.threads, [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t row = begin; row < end; ++row) {
        fold::rows_into<fold::Sum>(dx + row * width, width, [&](const auto& use) {
          chains_.each(row, [&](std::int64_t k) { use(sources_[k].row, sources_[k].share); });
        });
      }
    });
    dx_.close(call.output_tensor(0));
  }

 private:
  struct Source {
    const T* row;
    Real<T> share;
  };

  Bags bags_;
  RowChains chains_;
  std::vector<Source> sources_;
  Packed dx_;
};

/// What autograd keeps of `max`: the row that each output came from, or -1 for an empty bag.
template <class T>
std::vector<std::int64_t> winners_of(Bags& bags, const Call& call) {
  bags.read(call);
  const Tensor weight = call.input_tensor(0);
  const T* data = weight.data<const T>();
  std::vector<std::int64_t> winners(bags.count * bags.width, -1);
  for (std::int64_t i = 0; i < std::ssize(winners); ++i) {
    const T* column = data + i % bags.width * weight.strides()[1];
    Real<T> largest = 0;
    for (const std::int64_t row : bags[i / bags.width]) {
      const auto value = static_cast<Real<T>>(column[row * weight.strides()[0]]);
      if (winners[i] >= 0 && !(value > largest)) continue;
      winners[i] = row;
      largest = value;
    }
  }
  return winners;
}

class AnyBackward {
 public:
  using Winners = std::vector<std::int64_t>;

  explicit AnyBackward(const Problem& problem) : bags_(problem), dtype_(problem.dtype()) {
    if (bags_.max) {
      scatter_ = scatter_add(problem, problem.upstream().strides(), 0, true);
    } else {
      sum_ = with_float(dtype_, [&]<class T>(T) { return any_kernel<Backward<T>>(problem); });
    }
  }

  Winners setup(const Call& call) {
    if (!bags_.max) return {};
    return with_float(dtype_, [&]<class T>(T) { return winners_of<T>(bags_, call); });
  }

  void operator()(const Call& call, const Winners& winners) const {
    return bags_.max ? scatter_(call, winners.data()) : sum_(call);
  }

 private:
  Bags bags_;
  DType dtype_;
  ScatterAdd scatter_;
  AnyKernel sum_;
};

AnyKernel embedding_bag(const Problem& problem) {
  return with_float(problem.dtype(), [&]<class T>(T) { return any_kernel<Forward<T>>(problem); });
}

}  // namespace

void add_embedding(Backend& backend) {
  backend.add("embedding", cpu, floats, select_kernel);
  backend.add("embedding", cpu, floats, select_backward, Pass::backward);
  backend.add("embedding_bag", cpu, floats, embedding_bag);
  backend.add(
      "embedding_bag", cpu, floats, [](const Problem& problem) { return AnyBackward(problem); },
      Pass::backward);
}

}  // namespace opbench::eigen
