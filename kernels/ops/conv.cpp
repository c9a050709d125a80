// Convolutions and their transposes. Along each axis, tap t of a filter joins position y of the
// coarse tensor to position y * stride + t * dilation - padding of the fine one. A convolution's
// input is the fine tensor, and a transposed one's is the coarse.
#include <array>

#include "kernels/ops/elements.hpp"
#include "kernels/ops/families.hpp"
#include "kernels/ops/products.hpp"
#include "kernels/ops/projection.hpp"

namespace opbench::ops {
namespace {

constexpr std::int64_t most_spacing = 1 << 20;
constexpr std::int64_t most_side = std::int64_t{1} << 40;

enum Role : std::uint8_t { fine, coarse, filter };

struct Axis {
  std::array<std::int64_t, 3> sizes;  ///< By role.
  std::int64_t stride;
  std::int64_t padding;
  std::int64_t dilation;
};

Shape per_axis(const Problem& problem, const char* name, std::size_t axes, std::int64_t least) {
  auto values = problem.attribute<Shape>(name);
  require(values.size() == 1 || values.size() == axes, problem, "one `", name,
          "`, or one for each axis of its filter");
  for (const std::int64_t value : values) {
    require(value >= least && value <= most_spacing, problem, "a `", name, "` from ",
            least == 0 ? "0" : "1", " to 2^20");
  }
  values.resize(axes, Shape::value_type{values[0]});
  return values;
}

struct Convolution {
  Convolution(const Problem& problem, std::size_t count, bool is_transposed)
      : transposed(is_transposed), groups(problem.attribute<std::int64_t>("groups")) {
    const Sizes x = problem.input(0).shape();
    const Sizes w = problem.input(1).shape();
    require(w.size() == count + 2 && count_of(w) > 0, problem, "a weight with ",
            std::to_string(count + 2), " dimensions, none of them 0, not ", text_of(w));
    require(x.size() == count + 1 || x.size() == count + 2, problem, "an input with ",
            std::to_string(count + 2), " dimensions, or one fewer for no batch, not ", text_of(x));
    require(groups > 0 && w[0] % groups == 0, problem,
            "`groups` that divide the first size of its weight, ", std::to_string(w[0]));
    batched = x.size() == count + 2;
    batch = batched ? x[0] : 1;
    group_channels = {w[1], w[0] / groups};
    const std::int64_t wanted = group_channels[input()] * groups;
    require(x[batched] == wanted, problem, std::to_string(wanted), " input channels for a weight ",
            text_of(w), " and `groups` ", std::to_string(groups), ", not ",
            std::to_string(x[batched]));
    if (batched) shape.push_back(batch);
    shape.push_back(group_channels[output()] * groups);

    const Shape stride = per_axis(problem, "stride", count, 1);
    const Shape padding = per_axis(problem, "padding", count, 0);
    const Shape dilation = per_axis(problem, "dilation", count, 1);
    const Shape extra = transposed ? per_axis(problem, "output_padding", count, 0) : Shape(count);
    for (std::size_t d = 0; d < count; ++d) {
      const std::int64_t side = x.last(count)[d];
      require(side > 0 && side <= most_side && w[d + 2] <= most_side, problem,
              "sides from 1 to 2^40");
      require(extra[d] < std::max(stride[d], dilation[d]), problem,
              "an `output_padding` below its `stride` or its `dilation`");
      const std::int64_t reach = (w[d + 2] - 1) * dilation[d] + 1 - 2 * padding[d];
      const std::int64_t made =
          transposed ? (side - 1) * stride[d] + reach + extra[d] : (side - reach) / stride[d] + 1;
      require(transposed ? made > 0 : side >= reach, problem,
              transposed ? "a `padding` that leaves some output"
                         : "a padded input no smaller than its dilated filter");
      Axis& axis = axes.emplace_back(Axis{{0, 0, w[d + 2]}, stride[d], padding[d], dilation[d]});
      axis.sizes[input()] = side;
      axis.sizes[output()] = made;
      shape.push_back(made);
    }
  }

  Role input() const { return transposed ? coarse : fine; }
  Role output() const { return transposed ? fine : coarse; }

  double positions(Role role) const {
    double count = 1;
    for (const Axis& axis : axes) count *= static_cast<double>(axis.sizes[role]);
    return count;
  }

  /// The most terms in one element of this role's tensor, or of its gradient.
  double terms_of(Role role) const {
    if (role == filter) return static_cast<double>(batch) * positions(coarse);
    return static_cast<double>(group_channels[role == fine ? coarse : fine]) * positions(filter);
  }

  bool transposed;
  std::int64_t groups;
  bool batched;
  std::int64_t batch;
  std::array<std::int64_t, 2> group_channels;  ///< By role.
  std::vector<Axis> axes;
  Shape shape;
};

ProductBound bound_of(const Problem& problem) {
  return {problem, problem.pass() != Pass::backward && given(problem, bias_input)};
}

/// As PyTorch judges it: by the order of the strides, with ties going to contiguous.
bool looks_channels_last(const Tensor& x) {
  std::int64_t least = x.strides()[1];
  if (x.rank() < 4 || least == 0 || x.elements() == 0) return false;
  least *= x.shape()[1];
  for (std::size_t d = x.rank() - 1; d > 1; --d) {
    if (x.strides()[d] < least) return false;
    least = x.strides()[d] * x.shape()[d];
  }
  return x.strides()[0] >= least && least != x.strides()[1];
}

void plan_convolution(const Problem& problem, const Convolution& conv, Plan& plan) {
  const std::int64_t channels = conv.shape[conv.batched];
  const std::optional<Tensor> bias = given(problem, bias_input);
  if (bias) {
    require(bias->rank() == 1 && bias->shape()[0] == channels, problem, "a bias of shape [",
            std::to_string(channels), "], not ", text_of(bias->shape()));
  }
  const double outputs = count_of(conv.shape);
  if (conv.batched &&
      (looks_channels_last(problem.input(0)) || looks_channels_last(problem.input(1)))) {
    output_channels_last(plan, problem.dtype(), conv.shape);
  } else {
    plan.output(problem.dtype(), conv.shape);
  }

  const double products = conv.terms_of(filter) * count_of(problem.input(1).shape());
  double flops = 2 * products + (bias ? outputs : 0);
  double terms = conv.terms_of(conv.output());
  if (problem.pass() == Pass::backward) {
    const std::array lengths{conv.terms_of(conv.input()), conv.terms_of(filter),
                             outputs / static_cast<double>(channels)};
    flops = terms = 0;
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      if (!wants_gradient(problem, i)) continue;
      flops += i == 2 ? outputs : 2 * products;
      terms = std::max(terms, lengths[i]);
    }
  }
  plan.flops(flops);
  plan.weight(1);
  plan.weight(bias_input);
  if (!conv.transposed && problem.pass() != Pass::backward) {
    double share = 1;
    for (const Axis& axis : conv.axes) {
      share *= share_read(axis.sizes[fine], axis.sizes[coarse], axis.sizes[filter], axis.stride,
                          axis.dilation);
    }
    plan.bytes((share * bytes_in(problem.input(0))) + bytes_in(problem.input(1)) +
               (bias ? bytes_in(*bias) : 0) + bytes_in(problem, outputs));
  }
  Domain values = values_for(problem, 2);
  set_domains(problem, plan, values);
  values.flags = 0;  // Whether an infinite tap makes NaN of the padding depends on the method.
  plan.domain(1, values);
  plan.sum_terms(static_cast<std::int64_t>(std::min(terms, 0x1p62)));
  plan.bound(bound_of(problem).ulps());
}

/// The positions that an axis joins to one position of a role. They are evenly spaced.
struct Joined {
  Joined(const Axis& axis, Role role, std::int64_t position) {
    const Role varied = role == filter ? coarse : filter;
    for (std::int64_t i = 0; i < axis.sizes[varied]; ++i) {
      std::array<std::int64_t, 3> at{};
      at[role] = position;
      at[varied] = i;
      const std::int64_t shift = at[filter] * axis.dilation - axis.padding;
      if (role == fine) {
        if ((position - shift) % axis.stride != 0) continue;
        at[coarse] = (position - shift) / axis.stride;
      } else {
        at[fine] = at[coarse] * axis.stride + shift;
      }
      if (std::min(at[fine], at[coarse]) < 0 || at[fine] >= axis.sizes[fine] ||
          at[coarse] >= axis.sizes[coarse]) {
        continue;
      }
      if (count == 0) first = at;
      for (std::size_t of = 0; count == 1 && of < at.size(); ++of) step[of] = at[of] - first[of];
      ++count;
    }
  }

  std::int64_t count = 0;
  std::array<std::int64_t, 3> first{};
  std::array<std::int64_t, 3> step{};
};

/// An element of one role's tensor, or of its gradient, sums products of the other two roles'.
class Reference {
 public:
  Reference(const Problem& problem, const Convolution& conv, Role role)
      : conv_(conv),
        role_(role),
        left_(role == fine ? coarse : fine),
        right_(role == filter ? coarse : filter) {
    for (const Role of : {left_, right_}) {
      tensors_[of] = of == filter         ? problem.input(1)
                     : of == conv.input() ? problem.input(0)
                                          : problem.upstream();
      const Sizes strides = tensors_[of]->strides();
      std::ranges::copy(strides, strides_[of].begin() + (of == filter || conv.batched ? 0 : 1));
    }
    // Winograd's method multiplies each element by sums of taps, and what does not belong cancels
    // later. Among the usual values no tap is far from the others, so that changes little.
    if (!problem.arbitrary_values() || role == filter || conv.positions(filter) == 1) return;
    std::vector<double> taps(problem.input(1).elements());
    read_elements<double>(problem.input(1), 0, taps);
    for (const double tap : taps)
      largest_tap_ = std::max(largest_tap_, std::isfinite(tap) ? std::abs(tap) : 0);
  }

  /// Also gives the element's second coordinate, which for an image is its channel.
  ProductSum at(std::int64_t index, std::int64_t& second) {
    offsets_ = {};
    const std::size_t axes = conv_.axes.size();
    std::array<Summation, 4> loops;
    // The longest loop is innermost: an image's channels, or a filter's positions.
    const std::size_t first_axis = role_ == filter ? 1 : 0;
    for (std::size_t d = axes; d-- > 0; index /= conv_.axes[d].sizes[role_]) {
      const Joined joined(conv_.axes[d], role_, index % conv_.axes[d].sizes[role_]);
      for (const Role of : {left_, right_}) move(of, d + 2, joined.first[of]);
      loops[first_axis + d] = {joined.count, joined.step[left_] * strides_[left_][d + 2],
                               joined.step[right_] * strides_[right_][d + 2]};
    }
    const auto [fines, coarses] = conv_.group_channels;
    if (role_ == filter) {
      second = index % fines;
      move(coarse, 1, index / fines);
      move(fine, 1, index / fines / coarses * fines + second);
      loops[0] = {conv_.batch, strides_[fine][0], strides_[coarse][0]};
    } else {
      const std::int64_t own = conv_.group_channels[role_];
      const std::int64_t others = conv_.group_channels[left_];
      second = index % (own * conv_.groups);
      move(left_, 0, index / (own * conv_.groups));
      move(left_, 1, second / own * others);
      move(filter, 0, role_ == coarse ? second : second / own * coarses);
      move(filter, 1, role_ == coarse ? 0 : second % own);
      loops[axes] = {others, strides_[left_][1], strides_[filter][role_ == coarse ? 1 : 0]};
    }
    const Factor image{tensors_[left_], offsets_[left_]};
    const auto all = std::span(loops).first(axes + 1);
    ProductSum sum = sum_products(image, {tensors_[right_], offsets_[right_]}, all);
    if (largest_tap_ > 0)
      sum.size = std::max(sum.size, sum_products(image, {}, all).size * largest_tap_ / 8);
    return sum;
  }

 private:
  void move(Role of, std::size_t d, std::int64_t steps) { offsets_[of] += steps * strides_[of][d]; }

  const Convolution& conv_;
  Role role_;
  Role left_;
  Role right_;
  std::array<std::optional<Tensor>, 3> tensors_;
  std::array<std::array<std::int64_t, 5>, 3> strides_{};
  std::array<std::int64_t, 3> offsets_{};
  double largest_tap_ = 0;
};

void sum_channels(const Problem& problem, const Convolution& conv, Sizes channels,
                  std::span<Expected> expected) {
  const Tensor upstream = problem.upstream();
  const std::size_t kept = conv.batched ? 1 : 0;
  std::vector<Summation> loops;
  for (std::size_t d = 0; d < upstream.rank(); ++d) {
    if (d != kept) loops.push_back({upstream.shape()[d], upstream.strides()[d], 0});
  }
  const double terms = static_cast<double>(conv.batch) * conv.positions(conv.output());
  for (std::size_t i = 0; i < channels.size(); ++i) {
    expected[i] = bound_of(problem).expect(
        sum_products({upstream, channels[i] * upstream.strides()[kept]}, {}, loops), terms, 0);
  }
}

void convolve(const Problem& problem, const Convolution& conv, std::size_t output, Sizes indices,
              std::span<Expected> expected) {
  Role role = conv.output();
  std::optional<Tensor> bias = given(problem, bias_input);
  if (problem.pass() == Pass::backward) {
    const std::size_t input = problem.output(output).argument();
    if (input == 2) return sum_channels(problem, conv, indices, expected);
    role = input == 0 ? conv.input() : filter;
    bias.reset();
  }
  Reference reference(problem, conv, role);
  const ProductBound bound = bound_of(problem);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    std::int64_t channel = 0;
    ProductSum sum = reference.at(indices[i], channel);
    const auto rounded = static_cast<double>(std::abs(sum.value));
    if (bias) {
      sum.value += bias->at(channel);
      sum.size += static_cast<double>(std::abs(bias->at(channel)));
    }
    expected[i] = bound.expect(sum, conv.terms_of(role), rounded);
  }
}

/// The output is folded along each group's channels, and a gradient along those of the input.
Shape screen(const Problem& problem, const Convolution& conv, std::size_t output,
             const Evaluate& reference) {
  constexpr double most_operations = 1 << 28;
  const bool backward = problem.pass() == Pass::backward;
  const Role role = backward ? conv.input() : conv.output();
  const double products = conv.terms_of(filter) * count_of(problem.input(1).shape());
  const auto channels = static_cast<double>(conv.group_channels[role]);
  const std::size_t of = problem.output(output).argument();
  if (channels == 1 || products / channels > most_operations || (backward && of == bias_input))
    return {};
  const Fold image{conv.batched ? 1U : 0U, conv.groups};
  const Fold weight = role == coarse ? Fold{0, conv.groups} : Fold{1};
  std::array<std::optional<Fold>, 3> folds{std::nullopt, weight};
  if (backward) folds[0] = image;
  if (!backward && given(problem, bias_input)) folds[bias_input] = {0, conv.groups};
  return suspects_by_projection(problem, output, backward && of == 1 ? weight : image, folds,
                                reference);
}

void define(Backend& backend, std::size_t axes, bool transposed, const char* inputs,
            const char* sizes) {
  const auto list = [](const char* name, std::int64_t initial, const char* summary) {
    return Parameter{.name = name,
                     .initial = Shape{initial},
                     .summary = summary,
                     .flags = OPBENCH_PARAMETER_PER_AXIS};
  };
  std::vector attributes{
      list("stride", 1, "between the places where the filter is applied"),
      list("padding", 0,
           transposed ? "positions cut from each end of the output" : "zeros at each end"),
      list("dilation", 1, "between the filter's taps"),
      Parameter{"groups", std::int64_t{1}, "separate convolutions that share out the channels"},
      ProductBound::attribute()};
  if (transposed) attributes.push_back(list("output_padding", 0, "more output at the far end"));
  const auto reference = [=](const Problem& problem, std::size_t output, Sizes indices,
                             std::span<Expected> expected) {
    convolve(problem, {problem, axes, transposed}, output, indices, expected);
  };
  backend.define(
      {.name = (transposed ? "conv_transpose" : "conv") + std::to_string(axes) + "d",
       .family = "conv",
       .summary = transposed ? "a convolution's transpose, of an input, a weight [inputs, outputs "
                               "/ groups, taps...] and an optional bias"
                             : "cross-correlation of an input, a weight [outputs, inputs / groups, "
                               "taps...] and an optional bias",
       .default_inputs = inputs,
       .default_axes = sizes,
       .bound_summary = ProductBound::summary(),
       .flags = OPBENCH_OP_BACKWARD,
       .attributes = std::move(attributes),
       .plan =
           [=](const Problem& problem, Plan& plan) {
             require_layer_inputs(problem);
             plan_convolution(problem, {problem, axes, transposed}, plan);
           },
       .reference = reference,
       .screen =
           [=](const Problem& problem, std::size_t output) {
             return screen(problem, {problem, axes, transposed}, output, reference);
           }});
}

}  // namespace

void define_conv(Backend& backend) {
  const char* line = "{N: 4, C: 32, W: 128, K: 64, R: 3}";
  const char* image = "{N: 2, C: 16, H: 24, W: 24, K: 32, R: 3}";
  define(backend, 1, false, "[[N, C, W], [K, C, R], [K]]", line);
  define(backend, 2, false, "[[N, C, H, W], [K, C, R, R], [K]]", image);
  define(backend, 3, false, "[[N, C, D, H, W], [K, C, R, R, R], [K]]",
         "{N: 1, C: 8, D: 6, H: 16, W: 16, K: 32, R: 3}");
  define(backend, 1, true, "[[N, C, W], [C, K, R], [K]]", line);
  define(backend, 2, true, "[[N, C, H, W], [C, K, R, R], [K]]", image);
}

}  // namespace opbench::ops
