#include "engine/import/inputs.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/spec/limits.hpp"

namespace opbench::engine::traces {
namespace {

using Is = Argument::Is;

/// The stride of a dimension of size 1 says nothing.
bool has_strides(const Geometry& tensor, const Shape& strides) {
  if (strides.size() != tensor.shape.size()) return false;
  for (std::size_t d = 0; d < strides.size(); ++d) {
    if (tensor.shape[d] > 1 && tensor.strides[d] != strides[d]) return tensor.elements() == 0;
  }
  return true;
}

bool has_layout(const Geometry& tensor, Layout layout) {
  const std::size_t least_rank = layout == Layout::channels_last ? 3
                                 : layout == Layout::transposed  ? 2
                                                                 : 0;
  return tensor.shape.size() >= least_rank &&
         has_strides(tensor, strides_for(tensor.shape, layout));
}

/// On the CPU a foreach operator calls the plain one for each place in its lists, with the lists'
/// items as its arguments.
void gather_lists(const Trace& trace, Index event, Arguments& arguments) {
  const std::string_view name = trace.call_of(event).aten_name();
  Arguments gathered = arguments;
  for (Argument& argument : gathered) {
    if (argument.is == Is::list) argument.tensors.clear();
  }
  std::vector<std::vector<std::string>> numbers(arguments.size());
  for (const Index child : trace.children_of(event)) {
    const std::string_view plain = trace.call_of(child).aten_name();
    if (plain.empty() || !name.ends_with('_' + std::string(plain))) continue;
    const Arguments own = trace.call_of(child).arguments();
    for (std::size_t i = 0; i < gathered.size(); ++i) {
      const bool lost = gathered[i].is == Is::none || gathered[i].is == Is::foreign;
      if (lost && i < own.size() && own[i].is == Is::value) {
        numbers[i].push_back(value_text(own[i].value));
      }
      if (gathered[i].is != Is::list) continue;
      if (i >= own.size() || own[i].is != Is::tensor) return;
      gathered[i].tensors.push_back(own[i].tensors[0]);
    }
  }
  for (std::size_t i = 0; i < gathered.size(); ++i) {
    if (numbers[i].size() > spec::limit::list_numbers) return;
    if (numbers[i].empty()) continue;
    gathered[i] = {Is::value, {}, fmt::format("[{}]", fmt::join(numbers[i], ", "))};
  }
  const auto fits = [](const Argument& argument) {
    return argument.is != Is::list ||
           (!argument.tensors.empty() &&
            std::ssize(argument.tensors) <= spec::limit::list_tensors &&
            std::ranges::all_of(argument.tensors, [&](const Geometry& tensor) {
              return tensor.dtype == argument.tensors[0].dtype;
            }));
  };
  if (std::ranges::all_of(gathered, fits)) arguments = std::move(gathered);
}

/// The dtype of the first tensor that `wanted` accepts, in the events from `from` to before `to`.
std::optional<DType> dtype_seen(const Trace& trace, std::int64_t from, std::int64_t to,
                                const auto& wanted) {
  for (std::int64_t i = from; i != to; i += from < to ? 1 : -1) {
    for (const Argument& argument : trace.call_of(static_cast<Index>(i)).arguments()) {
      if (argument.is == Is::tensor && wanted(argument.tensors[0]))
        return argument.tensors[0].dtype;
    }
  }
  return std::nullopt;
}

DType list_dtype(const Trace& trace, Index event, const Argument& list, Assumptions& assumptions) {
  constexpr std::int64_t nearby = 32;
  const auto alike = [&](const Geometry& tensor) {
    return std::ranges::find(list.tensors, tensor.shape, &Geometry::shape) != list.tensors.end();
  };
  const auto sized = [](const Geometry& tensor) { return !tensor.shape.empty(); };
  const auto floating = [&](const Geometry& t) { return sized(t) && floats.contains(t.dtype); };
  const std::int64_t at = event;
  const std::int64_t last = std::min<std::int64_t>(trace.events[event].after, at + nearby);
  if (const auto dtype = dtype_seen(trace, at, last, alike)) return *dtype;
  if (const auto dtype = dtype_seen(trace, at, last, sized)) return *dtype;
  assumptions.emplace("A trace has no dtype for a list, so that of a tensor before it is assumed.");
  const std::int64_t first = std::max<std::int64_t>(at - nearby, -1);
  if (const auto dtype = dtype_seen(trace, at, first, alike)) return *dtype;
  return dtype_seen(trace, at, first, floating).value_or(f32);
}

}  // namespace

Input input_of(const Argument& argument, Assumptions& assumptions) {
  Input input{.shapes = {}, .is_list = argument.is == Is::list};
  for (const Geometry& tensor : argument.tensors) {
    input.shapes.push_back(tensor.shape);
    input.dtype = tensor.dtype;
  }
  const auto all = [&](const auto& test) { return std::ranges::all_of(argument.tensors, test); };
  for (const Layout layout : {Layout::contiguous, Layout::transposed, Layout::channels_last}) {
    if (!all([&](const Geometry& tensor) { return has_layout(tensor, layout); })) continue;
    input.layout = layout;
    return input;
  }
  const Shape& strides = argument.tensors[0].strides;
  if (all([&](const Geometry& tensor) { return has_strides(tensor, strides); })) {
    input.layout = Layout::strided;
    input.strides = strides;
  } else {
    assumptions.emplace("A list has one layout, so one that mixes them is taken as contiguous.");
  }
  return input;
}

Input input_of(const Geometry& tensor) {
  Assumptions none;
  return input_of({.is = Is::tensor, .tensors = {tensor}}, none);
}

DType dtype_of_work(const std::vector<Input>& inputs) {
  const auto weight = [](const Input& input) {
    if (input.shapes.empty()) return -1;
    const bool sized = !input.shapes[0].empty() && input.dtype != boolean;
    return (sized ? 2 : 0) + (floats.contains(input.dtype) ? 1 : 0);
  };
  return inputs.empty() ? f32 : std::ranges::max_element(inputs, {}, weight)->dtype;
}

Arguments completed_arguments(const Trace& trace, Index event, Assumptions& assumptions) {
  Arguments arguments = trace.call_of(event).arguments();
  const auto unlisted = [](const Argument& a) { return a.is == Is::list && a.tensors.empty(); };
  // An optimiser's lists are equally long, so beside a short one an empty one is just that.
  if (!arguments.empty() && arguments[0].is == Is::list && !unlisted(arguments[0])) {
    std::ranges::replace_if(arguments, unlisted, Argument());
  }
  if (std::ranges::any_of(arguments, unlisted)) {
    gather_lists(trace, event, arguments);
    return arguments;
  }
  for (Argument& argument : arguments) {
    if (argument.is != Is::list) continue;
    const DType dtype = list_dtype(trace, event, argument, assumptions);
    for (Geometry& tensor : argument.tensors) tensor.dtype = dtype;
  }
  return arguments;
}

}  // namespace opbench::engine::traces
