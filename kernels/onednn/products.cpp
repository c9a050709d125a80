// Matrix products and convolutions.
#include "kernels/common/contraction.hpp"
#include "kernels/common/convolution.hpp"
#include "kernels/onednn/primitive.hpp"

namespace opbench::onednn {
namespace {

using Dimension = Contraction::Dimension;

/// Takes out the innermost dimension, merged with those that every operand has end to end with it.
Dimension take_innermost(Contraction::Dimensions& dimensions) {
  if (dimensions.empty()) return {1, {}};
  Dimension inner = dimensions.back();
  for (dimensions.pop_back(); !dimensions.empty(); dimensions.pop_back()) {
    const auto follows = [&](std::int64_t outer, std::int64_t stride) {
      return outer == stride * inner.size;
    };
    if (!std::ranges::equal(dimensions.back().strides, inner.strides, follows)) break;
    inner.size *= dimensions.back().size;
  }
  return inner;
}

/// A contraction as oneDNN has it: a batch that operands may broadcast along, of plain matrices.
struct Matrices {
  explicit Matrices(Contraction what)
      : rows(take_innermost(what.rows)),
        columns(take_innermost(what.columns)),
        depth(take_innermost(what.depth)),
        batch(what.batch) {
    batch.insert(batch.end(), what.rows.begin(), what.rows.end());
    batch.insert(batch.end(), what.columns.begin(), what.columns.end());
    std::ranges::sort(batch, std::greater(),
                      [](const Dimension& d) { return d.strides[Contraction::result]; });
  }

  Layout layout(const Tensor& tensor, Contraction::Operand operand) const {
    Dims sizes;
    Dims strides;
    const auto add = [&](const Dimension& dimension, bool may_broadcast) {
      strides.push_back(dimension.strides[operand]);
      sizes.push_back(may_broadcast && strides.back() == 0 ? 1 : dimension.size);
    };
    for (const Dimension& dimension : batch) add(dimension, true);
    add(operand == Contraction::right ? depth : rows, operand == Contraction::addend);
    add(operand == Contraction::left ? depth : columns, operand == Contraction::addend);
    return layout_of(tensor, sizes, strides);
  }

  Dimension rows;
  Dimension columns;
  Dimension depth;
  Contraction::Dimensions batch;
};

/// Appends a post-op of the result and an operand, and gives the name of that argument.
int add_step(dnnl::post_ops& steps, dnnl::algorithm step, const Layout& operand) {
  steps.append_binary(step, operand);
  return DNNL_ARG_ATTR_MULTIPLE_POST_OP(steps.len() - 1) | DNNL_ARG_SRC_1;
}

Layout in_f32(const Layout& layout) {
  return {layout.get_dims(), dnnl::memory::data_type::f32, Dims{}};
}

/// The first three arguments are the factors and the result.
Primitive fastest_product(const Problem& problem, const std::vector<Argument>& arguments,
                          const Layout& bias, const dnnl::primitive_attr& settings) {
  const Layout& a = arguments[0].layout;
  const Layout& b = arguments[1].layout;
  std::vector results{arguments[2].layout};
  // A CPU without bf16 has a fast product of integers only into f32.
  if (problem.dtype() == i8 && problem.output(0).dtype() != f32)
    results.push_back(in_f32(results[0]));
  std::vector<Candidate> candidates;
  const auto add = [&](const Layout& left, const Layout& right) {
    for (const Layout& y : results) {
      candidates.emplace_back([&, left, right, y] {
        return dnnl::matmul::primitive_desc(engine(), left, right, bias, y, settings);
      });
    }
  };
  add(a, b);
  if (problem.input(arguments[1].tensor).constant()) add(a, any_format(b));
  if (without_gaps(a) != a || without_gaps(b) != b) add(without_gaps(a), without_gaps(b));
  return Primitive::fastest(problem, arguments, candidates);
}

/// The last `axes` values.
Dims of_axes(std::span<const std::int64_t> values, std::size_t axes) {
  return {values.end() - static_cast<std::ptrdiff_t>(axes), values.end()};
}

Layout image_layout(const Convolution& conv, const Tensor& tensor) {
  const Volume volume = conv.volume(tensor);
  Dims sizes = of_axes(volume.sizes, conv.axes);
  Dims strides = of_axes(volume.strides, conv.axes);
  sizes.insert(sizes.begin(), {volume.sizes[0], volume.sizes[1]});
  strides.insert(strides.begin(), {volume.strides[0], volume.strides[1]});
  return layout_of(tensor, sizes, strides);
}

/// oneDNN's filters are [groups, outputs, inputs, ...], for a transposed convolution too.
Layout filter_layout(const Convolution& conv, const Tensor& tensor) {
  Dims sizes(tensor.shape().begin(), tensor.shape().end());
  Dims strides(tensor.strides().begin(), tensor.strides().end());
  sizes[0] /= conv.groups;
  const std::int64_t group_stride = sizes[0] * strides[0];
  if (conv.transposed) {
    std::swap(sizes[0], sizes[1]);
    std::swap(strides[0], strides[1]);
  }
  if (conv.groups > 1) {
    sizes.insert(sizes.begin(), conv.groups);
    strides.insert(strides.begin(), group_stride);
  }
  return layout_of(tensor, sizes, strides);
}

}  // namespace

Primitive prepare_product(const Problem& problem) {
  const Contraction what = contractions_of(problem).at(0);
  const Matrices matrices(what);
  const Layout a = matrices.layout(problem.input(what.left_input), Contraction::left);
  const Layout b = matrices.layout(problem.input(*what.right_input), Contraction::right);
  const Layout y = matrices.layout(problem.output(0), Contraction::result);
  std::vector<Argument> arguments{{DNNL_ARG_SRC, what.left_input, a},
                                  {DNNL_ARG_WEIGHTS, *what.right_input, b},
                                  {DNNL_ARG_DST, 0, y}};

  // y = beta * (alpha / beta * a b + c), since a post-op cannot scale c.
  dnnl::post_ops steps;
  const auto scale = [&](double by) {
    if (by != 1) steps.append_eltwise(dnnl::algorithm::eltwise_linear, static_cast<float>(by), 0);
  };
  Layout bias;
  scale(what.addend_input ? what.alpha / what.beta : what.alpha);
  if (what.addend_input) {
    const Layout c = matrices.layout(problem.input(*what.addend_input), Contraction::addend);
    if (steps.len() == 0 && problem.input(*what.addend_input).rank() == 1) {
      bias = row_major(c);
      arguments.push_back({DNNL_ARG_BIAS, *what.addend_input, c});
    } else {
      arguments.push_back(
          {add_step(steps, dnnl::algorithm::binary_add, row_major(c)), *what.addend_input, c});
    }
    scale(what.beta);
  }
  dnnl::primitive_attr settings = attributes();
  settings.set_post_ops(steps);
  return fastest_product(problem, arguments, bias, settings);
}

Primitive prepare_scaled_mm(const Problem& problem) {
  // oneDNN's fast kernels take a scale for each row only as a post-op, and only in a batch.
  std::vector<Argument> arguments{{DNNL_ARG_SRC, 0, padded_to(3, problem.input(0))},
                                  {DNNL_ARG_WEIGHTS, 1, padded_to(3, problem.input(1))},
                                  {DNNL_ARG_DST, 0, padded_to(3, problem.output(0))}};
  const Tensor of_rows = problem.input(2);
  const Tensor of_columns = problem.input(3);
  if (of_rows.dtype() != f32 || of_columns.dtype() != f32 || from_end(of_rows, 1) > 1 ||
      from_end(of_columns, 2) > 1) {
    throw Unsupported("the onednn back end takes f32 scales for a tensor, a row or a column");
  }
  dnnl::primitive_attr settings = attributes();
  settings.set_scales_mask(DNNL_ARG_WEIGHTS, of_columns.elements() > 1 ? 1 << 2 : 0);
  arguments.push_back(
      {DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, 3, layout_of(of_columns, {of_columns.elements()})});
  dnnl::post_ops steps;
  const auto add = [&](dnnl::algorithm step, std::size_t input, const Layout& operand) {
    arguments.push_back({add_step(steps, step, in_f32(operand)), input, operand});
  };
  add(dnnl::algorithm::binary_mul, 2, layout_of(of_rows, {1, of_rows.elements(), 1}));
  if (const auto bias = given(problem, 4)) add(dnnl::algorithm::binary_add, 4, padded_to(3, *bias));
  settings.set_post_ops(steps);
  return fastest_product(problem, arguments, {}, settings);
}

Primitive prepare_convolution(const Problem& problem) {
  const Convolution conv(problem);
  const Layout x = image_layout(conv, problem.input(0));
  const Layout w = filter_layout(conv, problem.input(1));
  const Layout y = image_layout(conv, problem.output(0));
  std::vector<Argument> arguments{
      {DNNL_ARG_SRC, 0, x}, {DNNL_ARG_WEIGHTS, 1, w}, {DNNL_ARG_DST, 0, y}};
  Layout bias;
  if (conv.has_bias) {
    arguments.push_back({DNNL_ARG_BIAS, 2, layout_of(problem.input(2))});
    bias = without_gaps(arguments.back().layout);
  }

  const Dims stride = of_axes(conv.stride, conv.axes);
  const Dims before = of_axes(conv.padding, conv.axes);
  Dims gaps = of_axes(conv.dilation, conv.axes);
  for (std::int64_t& gap : gaps) --gap;
  Dims after = before;
  if (conv.transposed) {
    const auto extra = problem.attribute<std::vector<std::int64_t>>("output_padding");
    for (std::size_t d = 0; d < conv.axes; ++d) after[d] -= extra[d % extra.size()];
  }
  const auto with = [&](const Layout& from, const Layout& to) -> Candidate {
    return [=]() -> dnnl::primitive_desc {
      if (conv.transposed) {
        return dnnl::deconvolution_forward::primitive_desc(
            engine(), inference, dnnl::algorithm::deconvolution_direct, from, any_format(w), bias,
            to, stride, gaps, before, after, attributes());
      }
      return dnnl::convolution_forward::primitive_desc(
          engine(), inference, dnnl::algorithm::convolution_direct, from, any_format(w), bias, to,
          stride, gaps, before, after, attributes());
    };
  };
  return Primitive::fastest(problem, arguments,
                            {with(without_gaps(x), y), with(any_format(x), any_format(y))});
}

}  // namespace opbench::onednn
