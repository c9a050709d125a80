#include "kernels/eigen/copy/gather_scatter.hpp"

#include "kernels/eigen/copy/pick_loop.hpp"
#include "kernels/eigen/reduce/fold_rows.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

template <class T>
class Scatter {
 public:
  Scatter(const Problem& problem, std::span<const std::int64_t> index_strides, std::size_t dim,
          bool optional)
      : loop_({problem.upstream(), index_strides, problem.output(0), dim},
              problem.upstream().elements(), problem.threads()),
        upstream_(problem.forward_input_count()),
        count_(problem.output(0).elements()),
        threads_(
            threads_for(static_cast<double>(count_ * sizeof(T)), copy_grain, problem.threads())),
        wide_(std::is_class_v<T> ? count_ : 0),
        optional_(optional) {}

  void operator()(const Call& call, const std::int64_t* indices) {
    const T* dy = call.input_tensor(upstream_).data<const T>();
    T* dx = call.output_tensor(0).data<T>();
    Real<T>* sums = wide_.data();
    if constexpr (!std::is_class_v<T>) sums = dx;
    parallel_for(count_, 64, threads_, [&](std::int64_t begin, std::int64_t end, int) {
      std::fill(sums + begin, sums + end, Real<T>{});
    });
    loop_.run(
        indices,
        [=](std::int64_t listed, std::int64_t table) {
          sums[table] += static_cast<Real<T>>(dy[listed]);
        },
        optional_);
    if constexpr (std::is_class_v<T>) {
      parallel_for(count_, 64, threads_, [&](std::int64_t begin, std::int64_t end, int) {
        fold::round_into(dx + begin, sums + begin, end - begin);
      });
    }
  }

 private:
  PickLoop loop_;
  std::size_t upstream_;
  std::int64_t count_;
  int threads_;
  std::vector<Real<T>> wide_;
  bool optional_;
};

template <class Word>
class Select {
 public:
  explicit Select(const Problem& problem)
      : dim_(moves::selected_dim(problem)),
        table_(problem.input(0), dim_),
        step_(problem.input(0).strides()[dim_]),
        list_(problem.input(1), table_.size),
        threads_(threads_for(static_cast<double>(problem.output(0).elements()),
                             table_.inner == 1 ? pick_grain : copy_grain / sizeof(Word),
                             problem.threads())) {
    const Tensor x = problem.input(0);
    for (std::size_t d = x.rank(); d-- > 0;) {
      if (d != dim_) (d < dim_ ? outer_ : inner_).add_outer(x.shape()[d], x.strides()[d]);
    }
  }

  void operator()(const Call& call) {
    const std::span indices = list_.read(call.input_tensor(1));
    const std::int64_t count = std::ssize(indices);
    const auto* x = words_of<const Word>(call.input_tensor(0));
    auto* y = words_of<Word>(call.output_tensor(0));
    parallel_for(table_.outer * count, 1, threads_, [&](std::int64_t begin, std::int64_t end, int) {
      while (begin < end) {
        const std::int64_t first = begin % count;
        const std::int64_t taken = std::min(count - first, end - begin);
        copy_slices(y + begin * table_.inner, x + outer_.offset(begin / count),
                    indices.subspan(first, taken));
        begin += taken;
      }
    });
  }

 private:
  void copy_slices(Word* y, const Word* x, std::span<const std::int64_t> indices) const {
    const std::int64_t step = step_;
    const std::int64_t width = table_.inner;
    if (width == 1) {
#pragma GCC unroll 4
      for (const std::int64_t index : indices) *y++ = x[index * step];
      return;
    }
    for (const std::int64_t index : indices) {
      const Word* slice = x + index * step;
      if (inner_.contiguous()) {
        copy_bytes(y, slice, width * sizeof(Word));
      } else {
        inner_.rows(0, width, [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
          const std::int64_t stride = inner_.row_stride();
          for (std::int64_t i = 0; i < length; ++i) y[done + i] = slice[offset + i * stride];
        });
      }
      y += width;
    }
  }

  std::size_t dim_;
  moves::Slices table_;
  std::int64_t step_;
  IndexList list_;
  int threads_;
  Walk outer_;
  Walk inner_;
};

/// Writes each slice of the gradient once, as the sum of those that were picked from it.
template <class T>
class SumSlices {
 public:
  explicit SumSlices(const Problem& problem)
      : table_(problem.input(0), moves::selected_dim(problem)),
        frozen_(moves::frozen_row(problem)),
        list_(problem.input(1), table_.size),
        chains_(table_.size, problem.input(1).elements()),
        dx_(problem.output(0), Packed::Use::write, problem.threads()),
        threads_(threads_for(
            static_cast<double>(problem.output(0).elements() + problem.upstream().elements()),
            copy_grain / sizeof(T), problem.threads())) {}

  void operator()(const Call& call) {
    const std::span indices = list_.read(call.input_tensor(1));
    chains_.link(indices);
    const T* dy = call.input_tensor(2).data<const T>();
    T* dx = dx_.open<T>(call.output_tensor(0));
    const std::int64_t width = table_.inner;
    parallel_for(table_.outer * table_.size, 1, threads_,
                 [&](std::int64_t begin, std::int64_t end, int) {
                   for (std::int64_t slice = begin; slice < end; ++slice) {
                     const std::int64_t row = slice % table_.size;
                     const T* picked = dy + slice / table_.size * std::ssize(indices) * width;
                     fold::rows_into<fold::Sum>(dx + slice * width, width, [&](const auto& use) {
                       if (row != frozen_)
                         chains_.each(row, [&](std::int64_t k) { use(picked + k * width); });
                     });
                   }
                 });
    dx_.close(call.output_tensor(0));
  }

 private:
  moves::Slices table_;
  std::int64_t frozen_;
  IndexList list_;
  RowChains chains_;
  Packed dx_;
  int threads_;
};

}  // namespace

IndexList::IndexList(const Tensor& tensor, std::int64_t limit)
    : walk_(Walk::over(tensor)), limit_(limit), values_(tensor.elements()) {}

std::span<const std::int64_t> IndexList::read(const Tensor& tensor) {
  if (values_.empty()) return {};
  const auto copy = [&](const auto* from) {
    const std::int64_t stride = walk_.row_stride();
    walk_.rows(0, std::ssize(values_),
               [&](std::int64_t offset, std::int64_t done, std::int64_t length) {
                 for (std::int64_t i = 0; i < length; ++i)
                   values_[done + i] = from[offset + i * stride];
               });
  };
  std::span<const std::int64_t> values = values_;
  if (tensor.dtype() == i32) {
    copy(tensor.data<const std::int32_t>());
  } else if (tensor.contiguous()) {
    values = tensor.span<const std::int64_t>();
  } else {
    copy(tensor.data<const std::int64_t>());
  }
  std::uint64_t highest = 0;
  for (const std::int64_t index : values) highest = std::max<std::uint64_t>(highest, index);
  if (highest >= static_cast<std::uint64_t>(limit_)) refuse_index(limit_);
  return values;
}

ScatterAdd scatter_add(const Problem& backward, std::span<const std::int64_t> index_strides,
                       std::size_t dim, bool optional) {
  return with_float(backward.dtype(), [&]<class T>(T) -> ScatterAdd {
    return Scatter<T>(backward, index_strides, dim, optional);
  });
}

AnyKernel gather_kernel(const Problem& problem) {
  const PickLoop loop({problem.output(0), problem.input(1).strides(), problem.input(0),
                       problem.attribute<std::size_t>("dim")},
                      problem.output(0).elements(), problem.threads());
  return with_word(problem.dtype(), [&]<class Word>(Word) -> AnyKernel {
    return [loop](const Call& call) {
      const auto* x = words_of<const Word>(call.input_tensor(0));
      auto* y = words_of<Word>(call.output_tensor(0));
      loop.run(call.input_tensor(1).data<const std::int64_t>(),
               [=](std::int64_t listed, std::int64_t table) { y[listed] = x[table]; });
    };
  });
}

AnyKernel gather_backward(const Problem& problem) {
  return [scatter = scatter_add(problem, problem.input(1).strides(),
                                problem.attribute<std::size_t>("dim"))](const Call& call) {
    scatter(call, call.input_tensor(1).data<const std::int64_t>());
  };
}

AnyKernel select_kernel(const Problem& problem) {
  return with_word(problem.dtype(),
                   [&]<class Word>(Word) { return any_kernel<Select<Word>>(problem); });
}

AnyKernel select_backward(const Problem& problem) {
  const Tensor x = problem.input(0);
  const std::size_t dim = moves::selected_dim(problem);
  if (problem.op() == "embedding" || moves::Slices(x, dim).inner >= 8) {
    return with_float(problem.dtype(),
                      [&]<class T>(T) { return any_kernel<SumSlices<T>>(problem); });
  }
  std::vector<std::int64_t> broadcast(x.rank());
  broadcast[dim] = 1;
  return [scatter = scatter_add(problem, broadcast, dim),
          list = IndexList(problem.input(1), x.shape()[dim])](const Call& call) mutable {
    scatter(call, list.read(call.input_tensor(1)).data());
  };
}

}  // namespace opbench::eigen
