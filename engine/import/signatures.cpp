#include "engine/import/signatures.hpp"

#include <map>

#include "engine/spec/values.hpp"

namespace opbench::engine::traces {
namespace {

struct Row {
  Fact fact;
  const char* names;
  const char* words = "";
};

using enum Fact;

// clang-format off
constexpr Row signature_rows[]{
    // These make views, allocate, or hand any work to another operator.
    {view, "_autocast_to_full_precision _autocast_to_reduced_precision _conj _neg_view "
           "_reshape_alias _unsafe_view adjoint alias as_strided as_strided_ atleast_1d "
           "atleast_2d atleast_3d broadcast_tensors broadcast_to chunk conj contiguous detach "
           "detach_ diagonal dsplit expand expand_as flatten hsplit imag lift_fresh mH mT "
           "meshgrid moveaxis movedim narrow numpy_T permute positive ravel real reshape "
           "reshape_as resolve_conj resolve_neg select slice split split_with_sizes squeeze "
           "squeeze_ swapaxes swapdims t t_ tensor_split to transpose transpose_ type_as unbind "
           "unflatten unfold unsafe_chunk unsafe_split unsafe_split_with_sizes unsqueeze "
           "unsqueeze_ view view_as view_as_complex view_as_real vsplit"},
    {view, "empty empty_like empty_permuted empty_strided new_empty new_empty_strided "
           "record_stream resize_ resize_as_ set_ set_data"},
    {view, "_assert_async _assert_scalar _assert_tensor_metadata _fused_sdp_choice "
           "_has_compatible_shallow_copy_type _local_scalar_dense _use_cudnn_ctc_loss can_cast "
           "cudnn_is_acceptable is_nonzero is_pinned is_same_size item promote_types result_type"},
    {view, "inductor::_alloc_from_pool inductor::_reinterpret_tensor"},
    {view, "_transformer_encoder_layer_fwd log_softmax softmax"},
    // These only fill a new tensor, by calling another operator.
    {view, "full full_like new_full new_ones new_zeros ones ones_like rand rand_like randn "
           "randn_like scalar_tensor zeros zeros_like"},

    // Calls that return their input. The words are those of a form.
    {idle, "alpha_dropout dropout dropout_ feature_dropout feature_dropout_", "x - =False"},
    {idle, "alpha_dropout dropout dropout_ feature_dropout feature_dropout_", "x =0. -"},

    // With no form, a call is the op of its name: tensors are the inputs, in order, and the other
    // arguments are the attributes, in order. A form is an op, then a word for each argument:
    //   x         an input              xs      a list, whose tensors are inputs
    //   -         anything              =V      just V; ?V is V or None
    //   NAME      an attribute          NAME?V  the same, but V stands for its default
    //   NAME:A,B  A for 0, B for 1      +NAME   not an argument: this attribute is true
    //   NAME!     an attribute whose default stands for any list of one
    //   ...       any further arguments
    // The first form that fits, and that its op takes, is used. A call may also end with its `out`.
    // respell.cpp has the calls whose tensors must be seen in another shape.
    {form, "mm mv dot matmul", "matmul x x"},
    {form, "clone", "clone x ?1"},
    {form, "clone", "contiguous x =0"},
    {form, "_to_copy", "half x =5 - - - - ?1"},
    {form, "_to_copy", "long x =4 - - - - ?1"},
    {form, "copy_", "copy_ x x -"},
    {form, "pow", "square x =2"},
    {form, "pow", "square x =2."},
    {form, "pow", "pow x x"},
    {form, "constant_pad_nd", "pad x pad value"},
    {form, "_grouped_mm", "grouped_mm x x x ? ?"},
    {form, "div true_divide", "div x x"},
    {form, "div_ true_divide_", "div_ x x"},
    {form, "max", "amax x"},
    {form, "min", "amin x"},
    {form, "max", "maximum x x"},
    {form, "min", "minimum x x"},
    {form, "var", "var x correction?"},
    {form, "var", "var x dim correction? keepdim"},
    {form, "linalg_vector_norm", "norm x p dim keepdim ?"},
    {form, "_softmax", "softmax x dim =False"},
    {form, "_safe_softmax", "softmax x dim ?"},
    {form, "_log_softmax", "log_softmax x dim =False"},
    {form, "_unique2", "unique x - =False =False"},
    {form, "_standard_gamma", "gamma x -"},
    {form, "random_", "random_ x from to -"},
    {form, "convolution _convolution", "conv1d x x x stride padding dilation =False - groups ..."},
    {form, "convolution _convolution", "conv2d x x x stride padding dilation =False - groups ..."},
    {form, "convolution _convolution", "conv3d x x x stride padding dilation =False - groups ..."},
    {form, "cudnn_convolution", "conv2d x x padding stride dilation groups ..."},
    {form, "miopen_convolution mkldnn_convolution",
           "conv2d x x x padding stride dilation groups ..."},
    {form, "convolution",
           "conv_transpose1d x x x stride padding dilation =True output_padding groups"},
    {form, "convolution",
           "conv_transpose2d x x x stride padding dilation =True output_padding groups"},
    {form, "conv_transpose1d",
           "conv_transpose1d x x x stride padding output_padding groups dilation"},
    {form, "conv_transpose2d",
           "conv_transpose2d x x x stride padding output_padding groups dilation"},
    {form, "max_pool1d", "max_pool1d x kernel_size stride?[] padding dilation ceil_mode"},
    {form, "max_pool2d", "max_pool2d x kernel_size stride?[] padding dilation ceil_mode"},
    {form, "avg_pool1d", "avg_pool1d x kernel_size stride?[] padding ceil_mode count_include_pad"},
    {form, "avg_pool2d", "avg_pool2d x kernel_size stride?[] padding ceil_mode count_include_pad "
                         "divisor_override"},
    {form, "batch_norm", "batch_norm x x x x x training - eps -"},
    {form, "_native_batch_norm_legit cudnn_batch_norm miopen_batch_norm native_batch_norm",
           "batch_norm x x x x x training - eps"},
    {form, "_native_batch_norm_legit_no_training", "batch_norm x x x x x - eps"},
    {form, "group_norm", "group_norm x num_groups x x eps -"},
    {form, "native_group_norm", "group_norm x x x - - - num_groups eps"},
    {form, "layer_norm", "layer_norm x normalized_shape! x x eps -"},
    {form, "native_layer_norm", "layer_norm x normalized_shape! x x eps"},
    {form, "_fused_rms_norm rms_norm", "rms_norm x normalized_shape! x eps"},
    {form, "embedding", "embedding x x padding_idx?-1 =False =False"},
    {form, "embedding_bag", "embedding_bag x x x =False mode:sum,mean,max =False ? =False"},
    {form, "embedding_bag", "embedding_bag x x x =False mode:sum,mean,max =False ? =False ?"},
    {form, "cross_entropy_loss", "cross_entropy x x x reduction:none,mean,sum ignore_index "
                                 "label_smoothing"},
    {form, "scaled_dot_product_attention",
           "scaled_dot_product_attention x x x x =0. is_causal scale"},
    {form, "scaled_dot_product_attention",
           "scaled_dot_product_attention x x x x =0. is_causal scale enable_gqa"},
    {form, "_scaled_dot_product_flash_attention",
           "scaled_dot_product_attention x x x =0. is_causal - scale"},
    {form, "_scaled_dot_product_flash_attention_for_cpu",
           "scaled_dot_product_attention x x x =0. is_causal x scale"},
    {form, "_scaled_dot_product_efficient_attention",
           "scaled_dot_product_attention x x x x - =0. is_causal scale"},
    {form, "_scaled_dot_product_cudnn_attention",
           "scaled_dot_product_attention x x x x - =0. is_causal - scale"},
    {form, "lstm", "lstm x xs xs - =1 - - =False =False +premul"},
    // The operators of vLLM (`_C`), SGLang and AITER.
    {form, "_C::rms_norm aiter::rms_norm aiter::rmsnorm sgl_kernel::rmsnorm",
           "rms_norm - x x eps ..."},
    {form, "aiter::rms_norm aiter::rmsnorm2d_fwd sgl_kernel::rmsnorm_cpu", "rms_norm x x eps ..."},
    {form, "_C::fused_add_rms_norm sgl_kernel::fused_add_rmsnorm sgl_kernel::fused_add_rmsnorm_cpu",
           "add_rms_norm x x x eps ..."},
    {form, "aiter::add_rmsnorm aiter::rmsnorm2d_fwd_with_add", "add_rms_norm - x x - x eps ..."},
    {form, "_C::silu_and_mul aiter::silu_and_mul sgl_kernel::silu_and_mul", "swiglu - x ..."},
    {form, "sgl_kernel::silu_and_mul_cpu", "swiglu x"},
    {form, "aiter::gemm_a16w16 vllm::rocm_unquantized_gemm", "linear x x x ..."},
    // ATen's names that start so belong to the ops that start with the word.
    {prefix, "_foreach_", "foreach_"},
    // A number is not an input of these, since PyTorch has a much faster kernel for it.
    {tensors_only, "pow pow_"},

    // The trace loses something that a call needs, so only what it calls in turn can be a case.
    {lost, "_convolution_mode einsum index_reduce index_reduce_ linalg_norm pad scatter_reduce "
           "scatter_reduce_ segment_reduce", "the trace loses its text argument"},
    {lost, "_index_put_impl_ _unsafe_index _unsafe_index_put index index_put index_put_",
           "the trace loses its indices"},
    {lost, "_cudnn_rnn_backward miopen_rnn_backward mkldnn_rnn_layer_backward",
           "it needs its forward pass's workspace"},
    // Text with a default: its position, its name, and what is assumed.
    {text, "gelu gelu_", "1 approximate none"},
    {text, "gelu_backward", "2 approximate none"},
    {text, "div div_ divide divide_", "2 rounding_mode null"},
    {text, "conv1d conv2d conv3d", "4 padding"},  // No default: the convolution within has numbers.

    // What keeps an `aten::` case's inputs valid. An `index` lies below the size of `source` along
    // `dim` (else the first), below that of `scores` along its classes, or below `count`. A `chance`
    // lies between 0 and 1.
    {range, "gather index_add index_add_ index_copy index_copy_ index_fill index_fill_ "
            "index_select scatter scatter_ scatter_add scatter_add_",
            "source dim index"},
    {range, "gather_backward", "- source dim index"},
    {range, "_embedding_bag _embedding_bag_forward_only embedding embedding_bag embedding_renorm_",
            "source index"},
    {range, "embedding_backward embedding_dense_backward", "- index count"},
    {range, "cross_entropy_loss multi_margin_loss nll_loss nll_loss2d nll_loss2d_forward "
            "nll_loss_forward nll_loss_nd", "scores index"},
    {range, "nll_loss2d_backward nll_loss_backward", "- scores index"},
    {range, "bernoulli multinomial normal", "chance"},
    {range, "_fused_adam_ _fused_adamw_", "- - - chance chance chance"},
    {range, "bernoulli_", "- chance"},
    {range, "binary_cross_entropy", "chance chance"},
    {range, "binary_cross_entropy_backward", "- chance chance"},

    // How a backward node shows which gradients it computes. The last argument of these has a flag
    // for each of the forward op's first inputs:
    {masked, "_fused_rms_norm_backward batch_norm_backward convolution_backward "
             "native_batch_norm_backward native_layer_norm_backward"},
    // Each factor of these that needs a gradient costs a product. The word is the first's position.
    {product, "mm bmm", "0"},
    {product, "addmm", "1"},
    // Autograd sums a broadcast input's gradient with this:
    {broadcast_sum, "sum"},
    // The node of each of these calls the first word for its first input's gradient, and the second
    // for its second's.
    {operands, "mul", "mul mul"},
    {operands, "div", "div neg"},
};
// clang-format on

}  // namespace

const std::vector<Words>& rows_of(std::string_view listed_name, Fact fact) {
  static const auto index = [] {
    std::map<Fact, std::map<std::string, std::vector<Words>, std::less<>>> rows;
    for (const Row& row : signature_rows) {
      for (const std::string& name : spec::split(row.names, ' ')) {
        rows[row.fact][name].push_back(spec::split(row.words, ' '));
      }
    }
    return rows;
  }();
  static const std::vector<Words> none;
  const auto& rows = index.at(fact);
  const auto found = rows.find(listed_name);
  return found == rows.end() ? none : found->second;
}

}  // namespace opbench::engine::traces
