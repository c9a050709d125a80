# A few hundred operators by name, for `opbench check --draws 0`. It is too slow for a test: run it
# after a change to the references or their bounds, and compare the counts in docs/performance.md.
x-usual: &usual {dtypes: [f32, bf16], passes: [forward, backward]}
benchmarks:
  # Pointwise
  - {<<: *usual, ops: [aten::abs, aten::acos, aten::asin, aten::asinh, aten::atan, aten::atanh, aten::ceil, aten::cos, aten::cosh, aten::deg2rad, aten::digamma, aten::erf, aten::erfc, aten::erfinv, aten::exp, aten::exp2, aten::expm1, aten::floor, aten::frac, aten::i0, aten::lgamma, aten::log, aten::log10, aten::log1p, aten::log2, aten::neg, aten::reciprocal, aten::round, aten::rsqrt, aten::sigmoid, aten::sign, aten::sin, aten::sinc, aten::sinh, aten::sqrt, aten::square, aten::tan, aten::tanh, aten::trunc, aten::nan_to_num, aten::exp_, aten::tanh_, aten::sigmoid_], inputs: [[24, 67]]}
  - {<<: *usual, ops: [aten::relu, aten::relu6, aten::gelu, aten::silu, aten::mish, aten::elu, aten::selu, aten::celu, aten::hardswish, aten::hardsigmoid, aten::hardtanh, aten::hardshrink, aten::softshrink, aten::softplus, aten::leaky_relu, aten::log_sigmoid, aten::silu_], inputs: [[24, 67]]}
  - {<<: *usual, ops: [aten::special_erfcx, aten::special_i0e, aten::special_i1, aten::special_i1e, aten::special_ndtr, aten::special_log_ndtr], inputs: [[24, 67]]}
  - {<<: *usual, ops: [aten::special_bessel_j0, aten::special_airy_ai, aten::special_spherical_bessel_j0, aten::isnan, aten::isinf, aten::isfinite, aten::signbit, aten::logical_not, aten::frexp, aten::zero_], inputs: [[24, 67]], passes: [forward]}
  - {<<: *usual, ops: [aten::logit, aten::special_entr, aten::special_ndtri], inputs: [{shape: [24, 67], fill: {uniform: [0.01, 0.99]}}]}
  - {<<: *usual, ops: [aten::acosh], inputs: [{shape: [24, 67], fill: {uniform: [1, 9]}}]}
  - {<<: *usual, ops: [aten::gelu], inputs: [[24, 67]], args: {approximate: tanh}}
  - {<<: *usual, ops: [aten::round], inputs: [[24, 67]], args: {decimals: 1}}
  - {<<: *usual, ops: [aten::polygamma], inputs: [{shape: [24, 67], fill: {uniform: [0.1, 5]}}], args: {n: 1}}
  - {<<: *usual, ops: [aten::logit], inputs: [{shape: [24, 67], fill: {uniform: [0, 1]}}], args: {eps: 0.01}}
  - {<<: *usual, ops: [aten::add, aten::sub, aten::mul, aten::div, aten::rsub, aten::fmod, aten::remainder], inputs: [[24, 67]], args: {other: 0.3}}
  - {<<: *usual, ops: [aten::pow], inputs: [[24, 67]], args: {exponent: 1.7}}
  - {<<: *usual, ops: [aten::clamp], inputs: [[24, 67]], args: {min: -0.3, max: 0.1}}
  - {<<: *usual, ops: [aten::threshold], inputs: [[24, 67]], args: {threshold: 0.1, value: 0.7}}
  - {<<: *usual, ops: [aten::gt, aten::le, aten::eq], inputs: [[24, 67]], args: {other: 0.1}, passes: [forward]}
  - {<<: *usual, ops: [aten::fill_], inputs: [[24, 67]], args: {value: 0.1}, passes: [forward]}
  - {<<: *usual, ops: [aten::add, aten::sub, aten::mul, aten::div, aten::pow, aten::atan2, aten::hypot, aten::maximum, aten::fmin, aten::copysign, aten::logaddexp, aten::logaddexp2, aten::xlogy, aten::fmod, aten::remainder, aten::add_, aten::mul_], inputs: [[24, 67], [24, 67]]}
  - {<<: *usual, ops: [aten::add, aten::mul, aten::div], inputs: [[24, 67], [67]]}
  - {<<: *usual, ops: [aten::mul, aten::add], inputs: [[24, 67], {shape: [], dtype: f64}]}
  - {<<: *usual, ops: [aten::prelu], inputs: [[24, 67], [67]]}
  - {<<: *usual, ops: [aten::gt], inputs: [[24, 67], {shape: [], dtype: f64}], passes: [forward]}
  - {<<: *usual, ops: [aten::floor_divide, aten::heaviside, aten::nextafter, aten::isclose, aten::ge, aten::ne, aten::logical_xor, aten::equal, aten::allclose], inputs: [[24, 67], [24, 67]], passes: [forward]}
  - {<<: *usual, ops: [aten::igamma, aten::igammac], inputs: [{shape: [24, 67], fill: {uniform: [0.1, 5]}}, {shape: [24, 67], fill: {uniform: [0.1, 5]}}], passes: [forward]}
  - {<<: *usual, ops: [aten::div], inputs: [[24, 67], [24, 67]], args: {rounding_mode: floor}, passes: [forward]}
  - {<<: *usual, ops: [aten::addcmul, aten::addcdiv, aten::lerp], inputs: [[24, 67], [24, 67], [24, 67]]}
  - {<<: *usual, ops: [aten::where], inputs: [{shape: [24, 67], dtype: bool}, [24, 67], [24, 67]]}
  - {<<: *usual, ops: [aten::masked_fill], inputs: [[24, 67], {shape: [24, 67], dtype: bool}], args: {value: -inf}}
  - {<<: *usual, ops: [aten::add], inputs: [[24, 67], [24, 67], [0]], passes: [forward]}
  - {<<: *usual, ops: [aten::add.out], inputs: [[24, 67], [24, 67], [24, 67]], passes: [forward]}
  - {<<: *usual, ops: [aten::copy_], inputs: [[24, 67], [24, 67]], passes: [forward]}
  - {<<: *usual, ops: [aten::_to_copy], inputs: [[24, 67]], args: {dtype: f16}}
  - {<<: *usual, ops: [aten::_to_copy], inputs: [[24, 67]], args: {dtype: i64}, passes: [forward]}
  - {<<: *usual, ops: [aten::_to_copy], inputs: [[24, 67]], args: {dtype: u8}, passes: [forward]}
  - {<<: *usual, ops: [aten::item], inputs: [[1]], passes: [forward]}
  - {<<: *usual, ops: [aten::gelu_backward, aten::silu_backward, aten::sigmoid_backward, aten::tanh_backward, aten::hardswish_backward, aten::mish_backward], inputs: [[24, 67], [24, 67]], passes: [forward]}
  - {<<: *usual, ops: [aten::threshold_backward], inputs: [[24, 67], [24, 67]], args: {threshold: 0}, passes: [forward]}
  - {<<: *usual, ops: [aten::_foreach_exp, aten::_foreach_sqrt_, aten::_foreach_norm], inputs: [{shape: [99], count: 3}]}
  - {<<: *usual, ops: [aten::_foreach_add, aten::_foreach_mul_], inputs: [{shape: [99], count: 3}, {shape: [99], count: 3}]}
  - {<<: *usual, ops: [aten::_foreach_addcdiv_], inputs: [{shape: [99], count: 3}, {shape: [99], count: 3}, {shape: [99], count: 3}], passes: [forward]}
  - {<<: *usual, ops: [aten::_fused_adamw_], inputs: [{shape: [99], count: 3}, {shape: [99], count: 3}, {shape: [99], count: 3}, {shape: [99], count: 3}, {shape: [99], count: 3}, {shape: [], count: 3, dtype: f32, fill: {randint: [1, 9]}}], args: {lr: 0.001, beta1: 0.9, beta2: 0.999, weight_decay: 0.01, eps: 1e-8, amsgrad: true, maximize: false}, passes: [forward]}

  # Integers
  - {<<: *usual, ops: [aten::add, aten::mul, aten::div, aten::floor_divide, aten::remainder, aten::gcd, aten::lcm, aten::bitwise_and, aten::bitwise_xor, aten::maximum], inputs: [[24, 67], [24, 67]], dtypes: [i64, i8], passes: [forward]}
  - {<<: *usual, ops: [aten::sum, aten::sin, aten::sqrt, aten::bitwise_not, aten::argsort, aten::sort], inputs: [[24, 67]], dtypes: [i64, i8], passes: [forward]}
  - {<<: *usual, ops: [aten::topk], inputs: [[24, 67]], args: {k: 5}, dtypes: [i64, i8], passes: [forward]}
  - {<<: *usual, ops: [aten::cumsum], inputs: [[24, 67]], args: {dim: 1}, dtypes: [i64, i8], passes: [forward]}

  # Reductions, scans and orders
  - {<<: *usual, ops: [aten::sum, aten::mean, aten::nansum, aten::nanmean, aten::std, aten::var, aten::max, aten::min, aten::median, aten::norm, aten::linalg_vector_norm, aten::trace], inputs: [[9, 1031]]}
  - {<<: *usual, ops: [aten::prod], inputs: [{shape: [24, 67], fill: {uniform: [0.9, 1.1]}}]}
  - {<<: *usual, ops: [aten::sum, aten::mean, aten::amax, aten::amin, aten::max, aten::min, aten::std, aten::var, aten::var_mean, aten::std_mean, aten::logsumexp, aten::cumsum, aten::logcumsumexp, aten::cummax, aten::cummin, aten::softmax, aten::log_softmax, aten::median, aten::mode, aten::sort], inputs: [[9, 1031]], args: {dim: 1}}
  - {<<: *usual, ops: [aten::sum, aten::softmax, aten::cumsum], inputs: [[9, 1031]], args: {dim: 0}}
  - {<<: *usual, ops: [aten::cumprod, aten::prod], inputs: [[24, 67]], args: {dim: 1}}
  - {<<: *usual, ops: [aten::argmax, aten::argmin, aten::argsort, aten::aminmax, aten::all, aten::any, aten::count_nonzero], inputs: [[9, 1031]], args: {dim: 1}, passes: [forward]}
  - {<<: *usual, ops: [aten::topk, aten::kthvalue], inputs: [[9, 1031]], args: {k: 5}}
  - {<<: *usual, ops: [aten::quantile], inputs: [[9, 1031]], args: {q: 0.3, dim: 1}}
  - {<<: *usual, ops: [aten::sum, aten::softmax], inputs: [[9, 1031]], args: {dim: 1, dtype: bf16}}
  - {<<: *usual, ops: [aten::renorm], inputs: [[24, 67]], args: {p: 2, dim: 0, maxnorm: 1}}
  - {<<: *usual, ops: [aten::dist, aten::cosine_similarity], inputs: [[24, 67], [24, 67]]}
  - {<<: *usual, ops: [aten::diff, aten::trapezoid, aten::cov, aten::corrcoef, aten::pdist], inputs: [[24, 67]]}
  - {<<: *usual, ops: [aten::cdist], inputs: [[24, 67], [30, 67]]}
  - {<<: *usual, ops: [aten::histc], inputs: [[24, 67]], args: {bins: 10, min: -1, max: 1}, passes: [forward]}
  - {<<: *usual, ops: [aten::bucketize], inputs: [[24, 67], [1]], passes: [forward]}
  - {<<: *usual, ops: [aten::_softmax_backward_data, aten::_log_softmax_backward_data], inputs: [[24, 67], [24, 67]], args: {dim: 1, input_dtype: f32}, dtypes: [f32], passes: [forward]}

  # Products and linear algebra
  - {<<: *usual, ops: [aten::mm, aten::matmul], inputs: [[17, 300], [300, 33]]}
  - {<<: *usual, ops: [aten::bmm, aten::matmul], inputs: [[3, 17, 130], [3, 130, 33]]}
  - {<<: *usual, ops: [aten::addmm], inputs: [[33], [17, 300], [300, 33]]}
  - {<<: *usual, ops: [aten::baddbmm], inputs: [[3, 17, 33], [3, 17, 130], [3, 130, 33]]}
  - {<<: *usual, ops: [aten::addbmm], inputs: [[17, 33], [3, 17, 130], [3, 130, 33]]}
  - {<<: *usual, ops: [aten::linear], inputs: [[5, 17, 130], [33, 130], [33]]}
  - {<<: *usual, ops: [aten::mv], inputs: [[17, 300], [300]]}
  - {<<: *usual, ops: [aten::dot, aten::outer], inputs: [[300], [300]]}
  - {<<: *usual, ops: [aten::addr], inputs: [[17, 30], [17], [30]]}
  - {<<: *usual, ops: [aten::kron], inputs: [[5, 6], [7, 3]]}
  - {<<: *usual, ops: [aten::linalg_cross], inputs: [[40, 3], [40, 3]]}
  - {<<: *usual, ops: [aten::bilinear], inputs: [[6, 9], [6, 7], [5, 9, 7], [5]]}
  - {<<: *usual, ops: [aten::einsum], inputs: [{shape: [30, 30], count: 2}], args: {equation: "ij,jk->ik"}}
  - {<<: *usual, ops: [aten::linalg_inv, aten::linalg_det, aten::linalg_slogdet, aten::linalg_matrix_exp, aten::linalg_svdvals, aten::linalg_eigvalsh, aten::linalg_lu_factor, aten::linalg_svd, aten::linalg_qr, aten::linalg_pinv], inputs: [[12, 12]], dtypes: [f32]}
  - {<<: *usual, ops: [aten::linalg_solve], inputs: [[12, 12], [12, 3]], dtypes: [f32]}
  - {<<: *usual, ops: [aten::fft_rfft, aten::fft_hfft, aten::fft_irfft], inputs: [[24, 67]], dtypes: [f32]}

  # Layers and losses
  - {<<: *usual, ops: [aten::conv2d], inputs: [[3, 8, 13, 14], [6, 8, 3, 3], [6]]}
  - {<<: *usual, ops: [aten::conv2d], inputs: [{shape: [3, 8, 13, 14], layout: channels_last}, [8, 1, 3, 3]], args: {groups: 8, padding: 1}}
  - {<<: *usual, ops: [aten::conv_transpose2d], inputs: [[3, 8, 13, 14], [8, 6, 3, 3]], args: {stride: 2}}
  - {<<: *usual, ops: [aten::conv1d], inputs: [[3, 8, 50], [6, 8, 5]]}
  - {<<: *usual, ops: [aten::conv3d], inputs: [[2, 4, 6, 7, 8], [6, 4, 3, 3, 3]]}
  - {<<: *usual, ops: [aten::convolution_backward], inputs: [[3, 6, 11, 12], [3, 8, 13, 14], [6, 8, 3, 3]], args: {bias_sizes: [6], stride: [1, 1], padding: [0, 0], dilation: [1, 1], transposed: false, output_padding: [0, 0], groups: 1, output_mask: [true, true, true]}, passes: [forward]}
  - {<<: *usual, ops: [aten::convolution_backward], inputs: [[3, 6, 11, 12], [3, 8, 13, 14], [6, 8, 3, 3]], args: {stride: [1, 1], padding: [0, 0], dilation: [1, 1], transposed: false, output_padding: [0, 0], groups: 1, output_mask: [false, true, false]}, passes: [forward]}
  - {<<: *usual, ops: [aten::max_pool2d, aten::max_pool2d_with_indices, aten::avg_pool2d], inputs: [[3, 8, 13, 14]], args: {kernel_size: 3, stride: 2}}
  - {<<: *usual, ops: [aten::max_pool2d, aten::avg_pool2d], inputs: [{shape: [3, 8, 13, 14], layout: channels_last}], args: {kernel_size: 2}}
  - {<<: *usual, ops: [aten::max_pool3d, aten::avg_pool3d], inputs: [[3, 8, 13, 14]], args: {kernel_size: 2}, dtypes: [f32]}
  - {<<: *usual, ops: [aten::adaptive_avg_pool2d, aten::adaptive_max_pool2d], inputs: [[3, 8, 13, 14]], args: {output_size: [5, 3]}}
  - {<<: *usual, ops: [aten::upsample_nearest2d, aten::_upsample_nearest_exact2d], inputs: [[3, 8, 13, 14]], args: {output_size: [20, 33]}}
  - {<<: *usual, ops: [aten::upsample_bilinear2d, aten::upsample_bicubic2d], inputs: [[3, 8, 13, 14]], args: {output_size: [20, 33], align_corners: false}}
  - {<<: *usual, ops: [aten::grid_sampler_2d], inputs: [[3, 8, 13, 14], [3, 9, 9, 2]], args: {interpolation_mode: 0, padding_mode: 0, align_corners: false}}
  - {<<: *usual, ops: [aten::native_layer_norm, aten::layer_norm], inputs: [[24, 67], [67], [67]], args: {normalized_shape: [67], eps: 1e-5}}
  - {<<: *usual, ops: [aten::rms_norm], inputs: [[24, 67], [67]], args: {normalized_shape: [67]}}
  - {<<: *usual, ops: [aten::group_norm], inputs: [[3, 8, 13, 14], [8], [8]], args: {num_groups: 2}}
  - {<<: *usual, ops: [aten::native_batch_norm], inputs: [[3, 8, 13, 14], [8], [8], [8], [8]], args: {training: true, momentum: 0.1, eps: 1e-5}}
  - {<<: *usual, ops: [aten::native_batch_norm], inputs: [[3, 8, 13, 14], [8], [8], [8], [8]], args: {training: false, momentum: 0.1, eps: 1e-5}}
  - {<<: *usual, ops: [aten::instance_norm], inputs: [[3, 8, 13, 14], [8], [8], null, null], args: {use_input_stats: true, momentum: 0.1, eps: 1e-5, cudnn_enabled: false}}
  - {<<: *usual, ops: [aten::_weight_norm], inputs: [[24, 67], [24, 1]]}
  - {<<: *usual, ops: [aten::glu], inputs: [[24, 66]]}
  - {<<: *usual, ops: [aten::native_layer_norm_backward], inputs: [[24, 67], [24, 67], [24, 1], [24, 1], [67], [67]], args: {normalized_shape: [67], output_mask: [true, true, true]}, passes: [forward]}
  - {<<: *usual, ops: [aten::scaled_dot_product_attention, aten::_scaled_dot_product_flash_attention_for_cpu], inputs: [[2, 2, 33, 16], [2, 2, 33, 16], [2, 2, 33, 16]], args: {is_causal: true}}
  - {<<: *usual, ops: [aten::gru_cell], inputs: [[4, 9], [4, 8], [24, 9], [24, 8]]}
  - {<<: *usual, ops: [aten::mse_loss, aten::l1_loss, aten::smooth_l1_loss, aten::huber_loss, aten::soft_margin_loss, aten::binary_cross_entropy_with_logits], inputs: [[24, 67], [24, 67]]}
  - {<<: *usual, ops: [aten::binary_cross_entropy, aten::kl_div], inputs: [{shape: [24, 67], fill: {uniform: [0.01, 0.99]}}, {shape: [24, 67], fill: {uniform: [0.01, 0.99]}}]}
  - {<<: *usual, ops: [aten::cross_entropy_loss, aten::nll_loss, aten::multi_margin_loss], inputs: [[24, 67], {shape: [24], dtype: i64}]}
  - {<<: *usual, ops: [aten::nll_loss_forward], inputs: [[24, 67], {shape: [24], dtype: i64}, null], args: {reduction: 1, ignore_index: -100}}

  # Moving and indexing
  - {<<: *usual, ops: [aten::clone, aten::tril, aten::triu, aten::diag_embed], inputs: [[24, 67]]}
  - {<<: *usual, ops: [aten::flip], inputs: [[24, 67]], args: {dims: [1]}}
  - {<<: *usual, ops: [aten::roll], inputs: [[24, 67]], args: {shifts: [3]}}
  - {<<: *usual, ops: [aten::repeat], inputs: [[24, 67]], args: {repeats: [2, 3]}}
  - {<<: *usual, ops: [aten::repeat_interleave], inputs: [[24, 67]], args: {repeats: 2}}
  - {<<: *usual, ops: [aten::cat, aten::stack], inputs: [{shape: [99], count: 3}]}
  - {<<: *usual, ops: [aten::contiguous], inputs: [{shape: [3, 8, 13, 14], layout: channels_last}]}
  - {<<: *usual, ops: [aten::constant_pad_nd], inputs: [[3, 8, 13, 14]], args: {pad: [1, 2], value: 0.1}}
  - {<<: *usual, ops: [aten::reflection_pad2d, aten::replication_pad2d], inputs: [[3, 8, 13, 14]], args: {padding: [1, 2, 2, 1]}}
  - {<<: *usual, ops: [aten::pixel_shuffle], inputs: [[3, 8, 13, 14]], args: {upscale_factor: 2}}
  - {<<: *usual, ops: [aten::im2col], inputs: [[3, 8, 13, 14]], args: {kernel_size: 3, dilation: 1, padding: 1, stride: 1}}
  - {<<: *usual, ops: [aten::split_with_sizes_copy], inputs: [[24, 67]], args: {split_sizes: [4, 20]}}
  - {<<: *usual, ops: [aten::gather], inputs: [[24, 67], {shape: [24, 90], dtype: i64}], args: {dim: 1}}
  - {<<: *usual, ops: [aten::index_select], inputs: [[24, 67], {shape: [90], dtype: i64}], args: {dim: 0}}
  - {<<: *usual, ops: [aten::index, aten::take, aten::embedding], inputs: [[24, 67], {shape: [90], dtype: i64}]}
  - {<<: *usual, ops: [aten::scatter, aten::scatter_add], inputs: [[24, 67], {shape: [24, 67], dtype: i64}, [24, 67]], args: {dim: 1}}
  - {<<: *usual, ops: [aten::scatter_reduce], inputs: [[24, 67], {shape: [24, 67], dtype: i64}, [24, 67]], args: {dim: 1, reduce: amax}}
  - {<<: *usual, ops: [aten::index_add, aten::index_copy], inputs: [[24, 67], {shape: [90], dtype: i64}, [90, 67]], args: {dim: 0}}
  - {<<: *usual, ops: [aten::index_put_], inputs: [[24, 67], {shape: [90], dtype: i64}, [90, 67]], args: {accumulate: true}}
  - {<<: *usual, ops: [aten::index_fill], inputs: [[24, 67], {shape: [9], dtype: i64}], args: {dim: 0, value: 0.1}}
  - {<<: *usual, ops: [aten::embedding_bag, aten::_embedding_bag], inputs: [[24, 67], {shape: [90], dtype: i64}, {shape: [1], dtype: i64, fill: {values: [0]}}]}
  - {<<: *usual, ops: [aten::embedding_dense_backward], inputs: [[90, 67], {shape: [90], dtype: i64}], args: {num_weights: 24, padding_idx: -1, scale_grad_by_freq: false}, passes: [forward]}
  - {<<: *usual, ops: [aten::masked_select], inputs: [[24, 67], {shape: [24, 67], dtype: bool}]}
  - {<<: *usual, ops: [aten::nonzero, aten::_unique2], inputs: [[24, 67]], passes: [forward]}

  # Factories and random ops
  - {<<: *usual, ops: [aten::zeros, aten::ones, aten::rand, aten::randn], args: {size: [24, 67]}, passes: [forward]}
  - {<<: *usual, ops: [aten::full], args: {size: [24, 67], fill_value: 0.1}, passes: [forward]}
  - {<<: *usual, ops: [aten::arange], args: {start: -3, end: 30, step: 0.1}, passes: [forward]}
  - {<<: *usual, ops: [aten::linspace, aten::logspace], args: {start: -3, end: 3, steps: 301}, passes: [forward]}
  - {<<: *usual, ops: [aten::hann_window, aten::blackman_window, aten::kaiser_window], args: {window_length: 400}, passes: [forward]}
  - {<<: *usual, ops: [aten::eye], args: {n: 30}, passes: [forward]}
  - {<<: *usual, ops: [aten::zeros_like, aten::rand_like, aten::normal_, aten::uniform_], inputs: [[24, 67]], passes: [forward]}
  - {<<: *usual, ops: [aten::native_dropout], inputs: [[24, 67]], args: {p: 0.5, train: true}}
