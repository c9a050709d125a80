// `index_add_` and `scatter_add`. Their gradients are `index_select` and `gather`.
#include "kernels/common/scattering.hpp"
#include "kernels/common/subproblem.hpp"
#include "kernels/eigen/copy/gather_scatter.hpp"
#include "kernels/eigen/copy/pick_loop.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/reduce/fold_rows.hpp"

namespace opbench::eigen {
namespace {

using moves::Scattering;

int threads_to_move(const Problem& problem, std::int64_t elements) {
  return threads_for(static_cast<double>(elements * size_of(problem.dtype())), copy_grain,
                     problem.threads());
}

/// From an input to output 0, unless they are one tensor.
AnyKernel copy_kernel(const Problem& problem, std::size_t input) {
  const Tensor y = problem.output(0);
  if (y.elements() == 0) return [](const Call&) {};
  return [copy = StridedCopy(moves::copy_between(y, problem.input(input)), y.dtype()), input,
          threads = threads_to_move(problem, y.elements())](const Call& call) {
    auto* to = words_of<std::byte>(call.output_tensor(0));
    const auto* from = words_of<const std::byte>(call.input_tensor(input));
    if (to == from) return;
    parallel_for(copy.blocks(), 1, threads, [&](std::int64_t begin, std::int64_t end, int) {
      copy.run(to, from, begin, end);
    });
  };
}

/// An index's first line along `dim`, or all of a vector.
opbench_tensor first_line(const Tensor& index, std::size_t dim) {
  if (index.rank() == 1) return index.raw();
  opbench_tensor line = index.raw();
  line.dl.ndim = 1;
  line.dl.shape += dim;
  line.dl.strides += dim;
  line.elements = index.shape()[dim];
  line.flags = 0;
  return line;
}

/// As in a graph network, `scatter_add`'s index may be a vector that is broadcast over the slices.
bool names_slices(const Problem& problem, const Scattering& what) {
  const Tensor index = problem.input(1);
  for (std::size_t d = 0; d < index.rank() && !what.by_slices; ++d) {
    const std::int64_t size = index.shape()[d];
    if (size != problem.input(2).shape()[d]) return false;
    if (d == what.dim) continue;
    if (size != problem.input(0).shape()[d] || (size > 1 && index.strides()[d] != 0)) return false;
  }
  return true;
}

bool adds_long_slices(const Problem& problem, const Scattering& what) {
  const Tensor y = problem.output(0);
  return names_slices(problem, what) && y.contiguous() && problem.input(2).contiguous() &&
         moves::Slices(y, what.dim).inner >= 8;
}

/// Each thread reads the source in order, for the slices that it owns. In f16 and bf16 a slice
/// takes all that goes to it at once, so that it is rounded once.
template <class T>
class AddSlices {
 public:
  explicit AddSlices(const Problem& problem)
      : what_(problem),
        table_(problem.output(0), what_.dim),
        line_(first_line(problem.input(1), what_.dim)),
        list_(Tensor(line_), table_.size),
        chains_(narrow ? table_.size : 0, narrow ? line_.elements : 0),
        threads_(threads_to_move(problem, problem.input(2).elements())) {}

  void operator()(const Call& call) {
    line_.dl.data = address_of(call.input_tensor(1));
    const std::span indices = list_.read(Tensor(line_));
    if (narrow) chains_.link_named(indices);
    const T* source = call.input_tensor(2).data<const T>();
    T* y = call.output_tensor(0).data<T>();
    const std::int64_t count = std::ssize(indices);
    const std::int64_t width = table_.inner;
    const auto alpha = static_cast<Real<T>>(what_.alpha);
    parallel_for(
        table_.outer * table_.size, 1, threads_, [&](std::int64_t begin, std::int64_t end, int) {
          for (auto outer = begin / table_.size; outer * table_.size < end; ++outer) {
            const T* slices = source + (outer * count * width);
            for (std::int64_t k = 0; k < count; ++k) {
              const std::int64_t slice = (outer * table_.size) + indices[k];
              if (slice < begin || slice >= end || (narrow && !chains_.starts_at(indices[k], k)))
                continue;
              add(y + (slice * width), slices, indices[k], k, alpha);
            }
          }
        });
  }

 private:
  static constexpr bool narrow = std::is_class_v<T>;

  [[gnu::flatten]] void add(T* to, const T* slices, std::int64_t row, std::int64_t first,
                            Real<T> alpha) const {
    const std::int64_t width = table_.inner;
    fold::rows_into<fold::Sum>(to, width, [&](const auto& use) {
      const auto term = [&](std::int64_t k) { use(slices + (k * width), alpha); };
      use(to);
      narrow ? chains_.each(row, term) : term(first);
    });
  }

  Scattering what_;
  moves::Slices table_;
  opbench_tensor line_;
  IndexList list_;
  RowChains chains_;
  int threads_;
};

/// f16 and bf16 are summed in an f32 copy of the output, which has the same strides.
template <class T>
class AddElements {
 public:
  explicit AddElements(const Problem& problem) : what_(problem) {
    const Tensor y = problem.output(0);
    opbench_tensor index = problem.input(1).raw();
    std::int64_t listed_stride = 1;
    if (what_.by_slices) {
      list_.emplace(problem.input(1), y.shape()[what_.dim]);
      index.dl.strides = &listed_stride;
    }
    loop_.emplace(what_.picks(problem.input(2), Tensor(index), y), problem.input(2).elements(),
                  problem.threads());
    if (std::is_class_v<T>) wide_.resize(y.offset(y.elements() - 1) + 1);
  }

  void operator()(const Call& call) {
    const Tensor index = call.input_tensor(1);
    const Tensor output = call.output_tensor(0);
    const T* source = call.input_tensor(2).data<const T>();
    T* y = output.data<T>();
    Real<T>* sums = wide_.data();
    if constexpr (std::is_class_v<T>) {
      convert(sums, y, output);
    } else {
      sums = y;
    }
    loop_->run(
        list_ ? list_->read(index).data() : index.data<const std::int64_t>(),
        [=, alpha = static_cast<Real<T>>(what_.alpha)](std::int64_t listed, std::int64_t at) {
          sums[at] += alpha * static_cast<Real<T>>(source[listed]);
        });
    if constexpr (std::is_class_v<T>) convert(y, sums, output);
  }

 private:
  template <class To, class From>
  static void convert(To* to, const From* from, const Tensor& layout) {
    if (layout.contiguous()) {
      return fold::rows_into<fold::Sum>(to, layout.elements(), fold::spaced(from, 1, 0));
    }
    for (std::int64_t i = 0; i < layout.elements(); ++i) {
      const std::int64_t at = layout.offset(i);
      to[at] = static_cast<To>(from[at]);
    }
  }

  Scattering what_;
  std::optional<IndexList> list_;
  std::optional<PickLoop> loop_;
  std::vector<Real<T>> wide_;
};

AnyKernel scatter_forward(const Problem& problem) {
  AnyKernel copy = copy_kernel(problem, 0);
  if (problem.input(1).elements() == 0) return copy;
  AnyKernel add = with_float(problem.dtype(), [&]<class T>(T) {
    return adds_long_slices(problem, Scattering(problem)) ? any_kernel<AddSlices<T>>(problem)
                                                          : any_kernel<AddElements<T>>(problem);
  });
  return [copy = std::move(copy), add = std::move(add)](const Call& call) {
    copy(call);
    add(call);
  };
}

/// The gradient of the source, which is the last output.
class PickGradient {
 public:
  explicit PickGradient(const Problem& problem)
      : what_(problem),
        output_(problem.output_count() - 1),
        packed_(problem.output(output_), Packed::Use::write, problem.threads()),
        forward_(problem, names_slices(problem, what_) ? "index_select" : "gather") {
    const bool slices = names_slices(problem, what_);
    forward_.add_input(problem.upstream().raw());
    forward_.add_input(slices ? first_line(problem.input(1), what_.dim) : problem.input(1).raw());
    forward_.add_output(forward_.contiguous(problem.dtype(), problem.input(2).shape()));
    forward_.set("dim", static_cast<std::int64_t>(what_.dim));
    pick_ = (slices ? select_kernel : gather_kernel)(forward_.problem());
  }

  void operator()(const Call& call) {
    const Tensor gradient = call.output_tensor(output_);
    void* picked = packed_.open<void>(gradient);
    forward_.aim_input(0, address_of(call.input_tensor(3)));
    forward_.aim_input(1, address_of(call.input_tensor(1)));
    forward_.aim_output(0, picked);
    pick_(forward_.call(call));
    if (what_.alpha != 1) {
      with_float(gradient.dtype(), [&]<class T>(T) {
        T* values = static_cast<T*>(picked);
        const auto alpha = static_cast<Real<T>>(what_.alpha);
        fold::rows_into<fold::Sum>(values, gradient.elements(),
                                   [=](const auto& use) { use(values, alpha); });
      });
    }
    packed_.close(gradient);
  }

 private:
  Scattering what_;
  std::size_t output_;
  Packed packed_;
  Subproblem forward_;
  AnyKernel pick_;
};

AnyKernel scatter_backward(const Problem& problem) {
  std::vector<AnyKernel> steps;
  if (problem.gradient_of(0)) steps.push_back(copy_kernel(problem, 3));
  if (problem.gradient_of(2) && problem.input(2).elements() > 0) {
    steps.push_back(any_kernel<PickGradient>(problem));
  }
  return [steps = std::move(steps)](const Call& call) {
    for (const AnyKernel& step : steps) step(call);
  };
}

}  // namespace

void add_scatter(Backend& backend) {
  for (const char* op : {"index_add_", "scatter_add"}) {
    backend.add(op, cpu, floats, scatter_forward);
    backend.add(op, cpu, floats, scatter_backward, Pass::backward);
  }
}

}  // namespace opbench::eigen
