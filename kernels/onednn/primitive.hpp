// Runs one oneDNN primitive on a case's tensors, with the reorders that its formats need.
#pragma once

#include <functional>
#include <oneapi/dnnl/dnnl.hpp>
#include <opbench/kernel.hpp>

namespace opbench::onednn {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;

inline constexpr auto inference = dnnl::prop_kind::forward_inference;

const dnnl::engine& engine();
/// Every primitive's attributes start from these.
dnnl::primitive_attr attributes();

/// A tensor's elements, seen with these sizes and strides. No strides mean row-major.
Layout layout_of(const Tensor& tensor, const Dims& sizes, Dims strides = {});
Layout layout_of(const Tensor& tensor);
/// With dimensions of size 1 in front, up to this rank.
Layout padded_to(std::size_t rank, const Tensor& tensor);
/// Leaves the format to oneDNN.
Layout any_format(const Layout& layout);
Layout row_major(const Layout& layout);
/// The layout itself if it has no gaps, and otherwise a row-major one.
Layout without_gaps(const Layout& layout);

/// One of a primitive's arguments: an input of the case, or for DNNL_ARG_DST its output.
struct Argument {
  int name;
  std::size_t tensor;
  Layout layout;
};

/// One way to do the work. It throws dnnl::error if oneDNN has no implementation.
using Candidate = std::function<dnnl::primitive_desc()>;

class Primitive {
 public:
  /// Takes the candidate that is fastest, reorders included, and names it in the problem's note.
  static Primitive fastest(const Problem& problem, const std::vector<Argument>& arguments,
                           const std::vector<Candidate>& candidates);

  /// The primitive's arguments, with constant inputs reordered.
  struct State {
    std::vector<dnnl_exec_arg_t> arguments;
    std::vector<dnnl::memory> constants;
  };
  State setup(const Call& call);
  void operator()(const Call& call, const State& state);

 private:
  struct Binding {
    int name;
    std::size_t tensor;
    bool constant;
    dnnl::memory given;
    dnnl::memory wanted{};  ///< What the primitive sees: `given` itself, if there is no `reorder`.
    dnnl::reorder reorder{};
  };

  Primitive(const Problem& problem, const std::vector<Argument>& arguments,
            const dnnl::primitive_desc& description);
  void point_at(const Call& call);
  State reorder_constants();
  void execute(const State& state);
  double trial_seconds();

  dnnl::stream stream_{engine()};
  dnnl::primitive primitive_;
  dnnl::memory scratchpad_;
  std::vector<Binding> bindings_;
  std::string note_;
};

Primitive prepare_product(const Problem& problem);
Primitive prepare_scaled_mm(const Problem& problem);
Primitive prepare_convolution(const Problem& problem);
Primitive prepare_layer_norm(const Problem& problem);
Primitive prepare_batch_norm(const Problem& problem);
Primitive prepare_softmax(const Problem& problem);
Primitive prepare_pool(const Problem& problem);

}  // namespace opbench::onednn
