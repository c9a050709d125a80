// Norms, softmax and pooling, in the formats that their tensors have.
#include "kernels/common/layer_groupings.hpp"
#include "kernels/common/windows.hpp"
#include "kernels/onednn/primitive.hpp"

namespace opbench::onednn {
namespace {

using Flags = dnnl::normalization_flags;

/// Adds a norm's weight and bias, where it has them.
Flags add_parameters(const Problem& problem, std::vector<Argument>& arguments) {
  Flags flags = Flags::none;
  for (const auto& [input, name, flag] :
       {std::tuple{std::size_t{1}, DNNL_ARG_SCALE, Flags::use_scale},
        std::tuple{std::size_t{2}, DNNL_ARG_SHIFT, Flags::use_shift}}) {
    const auto tensor = given(problem, input);
    if (!tensor) continue;
    arguments.push_back(
        {name, input,
         tensor->rank() == 1 ? layout_of(*tensor) : layout_of(*tensor, {tensor->elements()})});
    flags |= flag;
  }
  return flags;
}

}  // namespace

Primitive prepare_layer_norm(const Problem& problem) {
  const grouping::Layer layer(problem);
  const Layout rows = layout_of(problem.input(0), {layer.groups, layer.members});
  std::vector<Argument> arguments{{DNNL_ARG_SRC, 0, rows}, {DNNL_ARG_DST, 0, rows}};
  const Flags flags =
      add_parameters(problem, arguments) | (layer.centred ? Flags::none : Flags::rms_norm);
  return Primitive::fastest(problem, arguments, {[&] {
                              return dnnl::layer_normalization_forward::primitive_desc(
                                  engine(), inference, rows, rows, static_cast<float>(layer.eps),
                                  flags, attributes());
                            }});
}

Primitive prepare_batch_norm(const Problem& problem) {
  const grouping::Layer layer(problem);
  const Layout y = layout_of(problem.output(0));
  std::vector<Argument> arguments{{DNNL_ARG_SRC, 0, layout_of(problem.input(0))},
                                  {DNNL_ARG_DST, 0, y}};
  Flags flags = add_parameters(problem, arguments);
  if (layer.running) {
    flags |= Flags::use_global_stats;
    arguments.push_back({DNNL_ARG_MEAN, 3, layout_of(problem.input(3))});
    arguments.push_back({DNNL_ARG_VARIANCE, 4, layout_of(problem.input(4))});
  }
  return Primitive::fastest(problem, arguments, {[&] {
                              return dnnl::batch_normalization_forward::primitive_desc(
                                  engine(), inference, y, y, static_cast<float>(layer.eps), flags,
                                  attributes());
                            }});
}

Primitive prepare_softmax(const Problem& problem) {
  const Layout y = layout_of(problem.output(0));
  const auto algorithm =
      problem.op() == "softmax" ? dnnl::algorithm::softmax_accurate : dnnl::algorithm::softmax_log;
  const int axis = std::max(problem.attribute<int>("dim"), 0);
  return Primitive::fastest(
      problem, {{DNNL_ARG_SRC, 0, layout_of(problem.input(0))}, {DNNL_ARG_DST, 0, y}}, {[&] {
        return dnnl::softmax_forward::primitive_desc(engine(), inference, algorithm, y, y, axis,
                                                     attributes());
      }});
}

Primitive prepare_pool(const Problem& problem) {
  const windows::Pooling pooling(problem);
  const std::size_t axes = problem.op().ends_with("1d") ? 1 : 2;
  Dims stride;
  Dims kernel;
  Dims gaps;
  Dims before;
  Dims after;
  bool counts_padding = false;
  bool overhangs = false;
  for (std::size_t back = axes; back > 0; --back) {
    windows::Side side = back == 1 ? pooling.columns : pooling.rows;
    side.size = from_end(problem.input(0), back);
    if (side.divisor > 0) throw Unsupported("oneDNN has no `divisor_override`");
    if (side.adaptive) {
      if (side.size % side.windows != 0) throw Unsupported("oneDNN's windows are all of one size");
      side.kernel = side.stride = side.size / side.windows;
    }
    const std::int64_t end = (side.windows - 1) * side.stride - side.padding + side.extent();
    stride.push_back(side.stride);
    kernel.push_back(side.kernel);
    gaps.push_back(side.dilation - 1);
    before.push_back(side.padding);
    after.push_back(end - side.size);
    counts_padding = counts_padding || (side.counts_padding && side.padding > 0);
    overhangs = overhangs || after.back() > side.padding;
  }
  if (counts_padding && overhangs) {
    throw Unsupported("oneDNN would count what `ceil_mode` adds as padding too");
  }
  const auto algorithm = pooling.max      ? dnnl::algorithm::pooling_max
                         : counts_padding ? dnnl::algorithm::pooling_avg_include_padding
                                          : dnnl::algorithm::pooling_avg_exclude_padding;
  const Layout x = padded_to(axes + 2, problem.input(0));
  const Layout y = padded_to(axes + 2, problem.output(0));
  return Primitive::fastest(problem, {{DNNL_ARG_SRC, 0, x}, {DNNL_ARG_DST, 0, y}}, {[&] {
                              return dnnl::pooling_forward::primitive_desc(
                                  engine(), inference, algorithm, without_gaps(x), y, stride,
                                  kernel, gaps, before, after, attributes());
                            }});
}

}  // namespace opbench::onednn
