// Convolutions, their transposes and their gradients, as implicit GEMMs.
#include "kernels/eigen/gemm/packed_weights.hpp"
#include "kernels/eigen/ops/conv_channels_last.hpp"
#include "kernels/eigen/ops/conv_implicit_gemm.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

constexpr double grain = 1 << 16;  // Elements whose sum repays waking a thread.

/// An implicit GEMM, and what its tasks need.
template <class R>
struct Tasks {
  explicit Tasks(ImplicitGemm<R> made) : product(std::move(made)) {
    for (std::int64_t task = 0; product.depthwise() && task < product.tasks(); ++task) {
      depthwise.emplace_back(product.largest_step());
    }
  }

  template <class Task>
  void run(const Task& task) const {
    if (product.tasks() == 0) return;
    parallel_for(product.tasks(), 1, static_cast<int>(product.tasks()),
                 [&](std::int64_t begin, std::int64_t end, int) {
                   for (std::int64_t i = begin; i < end; ++i) task(i);
                 });
  }

  ImplicitGemm<R> product;
  std::vector<Depthwise<R>> depthwise;
};

/// The forward pass's output, or the gradient of its input.
template <class R>
class Image {
 public:
  Image(const Problem& problem, std::size_t output)
      : source_(problem.pass() == Pass::backward ? problem.forward_input_count() : 0),
        output_(output),
        has_bias_(source_ == 0 && Convolution(problem).has_bias),
        // Where a filter's taps overlap, two phases could start at one address.
        packs_(problem.pass() == Pass::forward && problem.input(1).constant() &&
               (!Convolution(problem).transposed || problem.input(1).contiguous())),
        tasks_(ImplicitGemm<R>(problem, Convolution(problem).transposed == (source_ == 0),
                               problem.input(source_), problem.input(1), problem.output(output),
                               problem.threads())) {}

  PackedWeights<R> pack(const Call& call) const {
    PackedWeights<R> filters;
    if (!packs_ || tasks_.product.depthwise()) return filters;
    for (std::int64_t task = 0; task < tasks_.product.tasks(); ++task) {
      tasks_.product.run(task, tensors_of(call), [&](const ConvolutionStep& step) {
        filters.add(step.size, step.patches, step.filter, step.image);
      });
    }
    return filters;
  }

  void operator()(const Call& call, const PackedWeights<R>& filters) {
    const auto tensors = tensors_of(call);
    GemmMatrix biases;
    if (has_bias_) {
      const Tensor bias = call.input_tensor(2);
      biases = {address_of(bias), bias.dtype(), 0, bias.strides()[0]};
    }
    tasks_.run([&](std::int64_t task) {
      tasks_.product.run(task, tensors, [&](const ConvolutionStep& step) {
        const GemmMatrix bias = biases.at(0, step.first_channel);
        if (tasks_.product.depthwise()) return tasks_.depthwise[task].write_image(step, bias);
        filters.multiply(step.size, step.patches, step.filter, step.image, {.addend = bias});
      });
    });
  }

 private:
  typename ImplicitGemm<R>::Tensors tensors_of(const Call& call) const {
    const Tensor filter = call.input_tensor(1);
    return {address_of(call.input_tensor(source_)), address_of(filter), filter.dtype(),
            address_of(call.output_tensor(output_))};
  }

  std::size_t source_;
  std::size_t output_;
  bool has_bias_;
  bool packs_;
  Tasks<R> tasks_;
};

/// sums[j] = the sum of column j.
void sum_columns(std::int64_t rows, std::int64_t columns, const GemmMatrix& terms,
                 const Tensor& sums, int allowed) {
  const int threads =
      threads_for(static_cast<double>(rows) * static_cast<double>(columns), grain, allowed);
  parallel_for(columns, 16, threads, [&](std::int64_t begin, std::int64_t end, int) {
    gemm({1, end - begin, rows}, GemmMatrix::ones(sums.dtype()), terms.at(0, begin),
         GemmMatrix(address_of(sums), sums.dtype(), 0, 1).at(0, begin), {});
  });
}

/// Each part of the positions has a sum of its own, laid out as the gradient is.
template <class R>
class FilterGradient {
 public:
  FilterGradient(const Problem& problem, std::size_t output)
      : fine_(Convolution(problem).transposed ? problem.forward_input_count() : 0),
        coarse_(problem.forward_input_count() - fine_),
        output_(output),
        elements_(problem.output(output).elements()),
        threads_(problem.threads()),
        tasks_(ImplicitGemm<R>(problem, false, problem.input(fine_), problem.output(output),
                               problem.input(coarse_),
                               std::max<std::int64_t>(most_sums / elements_, 1))),
        direct_(tasks_.product.parts() == 1 && problem.dtype() == dtype_of<R>),
        sums_(direct_ ? 0 : tasks_.product.parts() * elements_) {}

  void operator()(const Call& call) {
    const Tensor gradient = call.output_tensor(output_);
    const void* fine = address_of(call.input_tensor(fine_));
    const void* coarse = address_of(call.input_tensor(coarse_));
    tasks_.run([&](std::int64_t task) {
      const void* sums =
          direct_ ? address_of(gradient) : sums_.data() + tasks_.product.part_of(task) * elements_;
      tasks_.product.run(task, {fine, sums, dtype_of<R>, coarse}, [&](const ConvolutionStep& step) {
        if (tasks_.product.depthwise()) return tasks_.depthwise[task].add_to_filter(step);
        gemm({step.size.depth, step.size.columns, step.size.rows}, step.patches.transposed(),
             step.image, step.filter,
             {.addend = step.first_of_filter ? GemmMatrix() : step.filter});
      });
    });
    if (direct_) return;
    sum_columns(tasks_.product.parts(), elements_, Matrix<R>{sums_.data(), elements_, 1}, gradient,
                threads_);
  }

 private:
  static constexpr std::int64_t most_sums = 1 << 24;

  std::size_t fine_;
  std::size_t coarse_;
  std::size_t output_;
  std::int64_t elements_;
  int threads_;
  Tasks<R> tasks_;
  bool direct_;
  GemmBuffer<R> sums_;
};

class BiasGradient {
 public:
  BiasGradient(const Problem& problem, std::size_t output)
      : input_(problem.forward_input_count()),
        output_(output),
        threads_(problem.threads()),
        upstream_(Convolution(problem).volume(problem.upstream())) {
    for (const std::size_t d : {4, 3, 2, 0}) {
      positions_.add_outer(upstream_.sizes[d], upstream_.strides[d]);
    }
  }

  void operator()(const Call& call) const {
    const Tensor upstream = call.input_tensor(input_);
    const std::int64_t count = upstream_.sizes[0] * upstream_.positions();
    sum_columns(count, upstream_.sizes[1],
                {address_of(upstream), upstream.dtype(), {positions_, count}, upstream_.strides[1]},
                call.output_tensor(output_), threads_);
  }

 private:
  std::size_t input_;
  std::size_t output_;
  int threads_;
  Volume upstream_;
  Walk positions_;
};

template <class R>
class Convolve {
 public:
  explicit Convolve(const Problem& problem) {
    if (problem.pass() != Pass::backward) {
      if (ChannelsLastDepthwise<R>::suits(problem)) {
        depthwise_.emplace(problem);
      } else {
        image_.emplace(problem, 0);
      }
      return;
    }
    if (const auto output = problem.gradient_of(0)) image_.emplace(problem, *output);
    if (const auto output = problem.gradient_of(1)) filter_.emplace(problem, *output);
    if (const auto output = problem.gradient_of(2)) bias_.emplace(problem, *output);
  }

  PackedWeights<R> setup(const Call& call) const {
    return image_ ? image_->pack(call) : PackedWeights<R>();
  }

  void operator()(const Call& call, const PackedWeights<R>& filters) {
    if (depthwise_) (*depthwise_)(call);
    if (image_) (*image_)(call, filters);
    if (filter_) (*filter_)(call);
    if (bias_) (*bias_)(call);
  }

 private:
  std::optional<ChannelsLastDepthwise<R>> depthwise_;
  std::optional<Image<R>> image_;
  std::optional<FilterGradient<R>> filter_;
  std::optional<BiasGradient> bias_;
};

}  // namespace

void add_conv(Backend& backend) {
  for (const char* op : convolution_ops) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
      backend.add(
          op, cpu, f16 | bf16 | f32, [](const Problem& p) { return Convolve<float>(p); }, pass);
      backend.add(op, cpu, f64, [](const Problem& p) { return Convolve<double>(p); }, pass);
    }
  }
}

}  // namespace opbench::eigen
