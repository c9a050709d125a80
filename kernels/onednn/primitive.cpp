#include "kernels/onednn/primitive.hpp"

#include <chrono>
#include <limits>

#include "kernels/common/tensors.hpp"

namespace opbench::onednn {
namespace {

using Type = dnnl::memory::data_type;

Type type_of(DType dtype) {
  switch (dtype) {
    case f16: return Type::f16;
    case bf16: return Type::bf16;
    case f32: return Type::f32;
    case i8: return Type::s8;
    case u8: return Type::u8;
    case i32: return Type::s32;
    default: throw Unsupported("oneDNN has no kernels for this dtype on a CPU");
  }
}

const char* role_of(int argument) {
  if (argument == DNNL_ARG_SRC) return "the input";
  if (argument == DNNL_ARG_WEIGHTS) return "the weight";
  return argument == DNNL_ARG_DST ? "the output" : "a parameter";
}

bool is_reference(const dnnl::primitive_desc& description) {
  return std::string_view(description.impl_info_str()).find("ref") != std::string_view::npos;
}

}  // namespace

const dnnl::engine& engine() {
  static const dnnl::engine one(dnnl::engine::kind::cpu, 0);
  return one;
}

dnnl::primitive_attr attributes() {
  dnnl::primitive_attr made;
  made.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // Or a call may allocate its own.
  return made;
}

Layout layout_of(const Tensor& tensor, const Dims& sizes, Dims strides) {
  if (sizes.size() > DNNL_MAX_NDIMS) throw Unsupported("oneDNN takes up to 12 dimensions");
  if (strides.empty() && !tensor.contiguous()) {
    throw Unsupported("oneDNN needs a contiguous tensor to merge its dimensions");
  }
  for (std::size_t d = strides.size(); d-- > 0;) {
    if (strides[d] != 0) continue;
    if (sizes[d] > 1) throw Unsupported("oneDNN takes no stride of 0");
    strides[d] = d + 1 < sizes.size() ? strides[d + 1] * sizes[d + 1] : 1;
  }
  Layout made(sizes, type_of(tensor.dtype()), strides, true);
  if (!made) throw Unsupported("oneDNN takes no tensor whose dimensions overlap");
  return made;
}

Layout padded_to(std::size_t rank, const Tensor& tensor) {
  Dims sizes(rank, 1);
  Dims strides(rank, 0);
  std::ranges::copy_backward(tensor.shape(), sizes.end());
  std::ranges::copy_backward(tensor.strides(), strides.end());
  return layout_of(tensor, sizes, strides);
}

Layout layout_of(const Tensor& tensor) {
  return padded_to(std::max<std::size_t>(tensor.rank(), 1), tensor);
}

Layout any_format(const Layout& layout) {
  return {layout.get_dims(), layout.get_data_type(), dnnl::memory::format_tag::any};
}

Layout row_major(const Layout& layout) {
  return {layout.get_dims(), layout.get_data_type(), Dims{}};
}

Layout without_gaps(const Layout& layout) {
  return layout.get_size() == row_major(layout).get_size() ? layout : row_major(layout);
}

Primitive::Primitive(const Problem& problem, const std::vector<Argument>& arguments,
                     const dnnl::primitive_desc& description)
    : primitive_(description),
      scratchpad_(description.scratchpad_desc(), engine()),
      note_(description.impl_info_str()) {
  for (const auto& [name, tensor, layout] : arguments) {
    const bool output = name == DNNL_ARG_DST;
    Binding& binding =
        bindings_.emplace_back(Binding{name, tensor, !output && problem.input(tensor).constant(),
                                       dnnl::memory(layout, engine(), DNNL_MEMORY_NONE)});
    // Scales are not among the arguments that a description knows.
    const Layout wanted = description.query_md(dnnl::query::exec_arg_md, name);
    binding.wanted = binding.given;
    if (wanted.is_zero() || wanted == layout) continue;
    binding.wanted = binding.constant ? dnnl::memory(wanted, engine(), DNNL_MEMORY_NONE)
                                      : dnnl::memory(wanted, engine());
    binding.reorder = output ? dnnl::reorder(binding.wanted, binding.given)
                             : dnnl::reorder(binding.given, binding.wanted);
    note_ += std::string("; reorders ") + role_of(name) +
             (binding.constant ? " in setup" : " in each call");
  }
}

Primitive Primitive::fastest(const Problem& problem, const std::vector<Argument>& arguments,
                             const std::vector<Candidate>& candidates) {
  std::vector<dnnl::primitive_desc> found;
  for (const Candidate& candidate : candidates) {
    try {
      found.push_back(candidate());
    } catch (const dnnl::error& error) {
      if (error.status != dnnl_unimplemented && error.status != dnnl_invalid_arguments) throw;
    }
  }
  if (found.empty()) {
    throw Unsupported(problem.dtype() == f32
                          ? "oneDNN has no implementation for this case"
                          : "oneDNN has no implementation for this case in this dtype on this CPU");
  }
  // One trial of a reference implementation could take minutes.
  if (!std::ranges::all_of(found, is_reference)) {
    std::erase_if(found, is_reference);
  } else {
    found.resize(1);
  }

  std::optional<Primitive> best;
  double least = 0;
  for (const dnnl::primitive_desc& description : found) {
    Primitive made(problem, arguments, description);
    const double seconds = found.size() > 1 ? made.trial_seconds() : 0;
    if (best && seconds >= least) continue;
    least = seconds;
    best = std::move(made);
  }
  problem.note(best->note_);
  return *std::move(best);
}

/// The least time of a few calls on zeros.
double Primitive::trial_seconds() {
  using Clock = std::chrono::steady_clock;
  std::vector<dnnl::memory> zeros;
  for (const Binding& binding : bindings_) {
    const Layout layout = binding.given.get_desc();
    void* data = zeros.emplace_back(layout, engine()).get_data_handle();
    std::fill_n(static_cast<char*>(data), layout.get_size(), 0);
    binding.given.set_data_handle(data);
  }
  const State state = reorder_constants();
  double least = std::numeric_limits<double>::infinity();
  for (int call = 0; call < 5; ++call) {
    const Clock::time_point start = Clock::now();
    execute(state);
    least = std::min(least, std::chrono::duration<double>(Clock::now() - start).count());
  }
  return least;
}

void Primitive::point_at(const Call& call) {
  for (const Binding& binding : bindings_) {
    binding.given.set_data_handle(address_of(binding.name == DNNL_ARG_DST
                                                 ? call.output_tensor(binding.tensor)
                                                 : call.input_tensor(binding.tensor)));
  }
}

auto Primitive::reorder_constants() -> State {
  State state{{{DNNL_ARG_SCRATCHPAD, scratchpad_.get()}}, {}};
  for (Binding& binding : bindings_) {
    dnnl::memory seen = binding.wanted;
    if (binding.reorder && binding.constant) {
      seen = state.constants.emplace_back(binding.wanted.get_desc(), engine());
      binding.reorder.execute(stream_, binding.given, seen);
    }
    state.arguments.push_back({binding.name, seen.get()});
  }
  stream_.wait();
  return state;
}

void Primitive::execute(const State& state) {
  for (Binding& binding : bindings_) {
    if (binding.reorder && !binding.constant && binding.name != DNNL_ARG_DST) {
      binding.reorder.execute(stream_, binding.given, binding.wanted);
    }
  }
  // The C++ call would build this list again each time.
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), stream_.get(),
                             static_cast<int>(state.arguments.size()), state.arguments.data()),
      "oneDNN could not execute the primitive");
  for (Binding& binding : bindings_) {
    if (binding.reorder && binding.name == DNNL_ARG_DST) {
      binding.reorder.execute(stream_, binding.wanted, binding.given);
    }
  }
  stream_.wait();
}

auto Primitive::setup(const Call& call) -> State {
  point_at(call);
  return reorder_constants();
}

void Primitive::operator()(const Call& call, const State& state) {
  point_at(call);
  execute(state);
}

}  // namespace opbench::onednn
