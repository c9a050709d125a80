# A case for each kernel in faulty/, with no fill or tolerance. Its tag is the verdict that it deserves:
#   wrong          garbage on -inf masks, or on a finite input of size at most 2^24 whose true answer
#                  is finite; or damage to memory
#   inaccurate     right in kind, but less accurate than the op's bound
#   limited-range  fails only for magnitudes beyond 2^24 or below 2^-24
#   finite-only    fails only on NaN, infinities or denormals
#   shape          right here, but wrong or out of bounds on other shapes, layouts, attributes or
#                  thread counts that it accepts
benchmarks:
  # Elementwise ops and casts
  - {ops: tanh, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: quotient}}]}
  - {ops: round, inputs: [[32, 96]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: halves_away}}]}
  - {ops: exp, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: exponent_wraps}}]}
  - {ops: sin, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: short_reduction}}]}
  - {ops: floor, inputs: [[32, 96]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: truncates_and_steps}}]}
  - {ops: sqrt, inputs: [[64, 256]], dtypes: f64, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: times_rsqrt}}]}
  - {ops: hardshrink, inputs: [[32, 96]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: keeps_the_limit}}]}
  - {ops: rsqrt, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [inaccurate], backends: [{name: faulty, grid: {kernel: one_newton_step}}]}
  - {ops: log2, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [finite-only], backends: [{name: faulty, grid: {kernel: trusts_the_exponent}}]}
  - {ops: neg, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [shape], backends: [{name: faulty, grid: {kernel: no_tail}}]}
  - {ops: softplus, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: no_threshold}}]}
  - {ops: elu, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [inaccurate], backends: [{name: faulty, grid: {kernel: exp_minus_one}}]}
  - {ops: gelu, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [inaccurate], backends: [{name: faulty, grid: {kernel: always_tanh}}]}
  - {ops: silu, inputs: [[64, 256]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: divides_by_x}}]}
  - {ops: sigmoid, inputs: [[64, 256]], dtypes: bf16, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: squared_denominator}}]}
  - {ops: gelu, inputs: [[64, 256]], dtypes: f16, passes: backward, args: {approximate: tanh}, tags: [wrong], backends: [{name: faulty, grid: {kernel: half_square}}]}
  - {ops: relu, inputs: [[32, 96]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: open_at_zero}}]}
  - {ops: pow, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: exp_of_log}}]}
  - {ops: atan2, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: atan_of_quotient}}]}
  - {ops: remainder, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: adjusts_zero}}]}
  - {ops: hypot, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: forward, tags: [limited-range], backends: [{name: faulty, grid: {kernel: plain_squares}}]}
  - {ops: maximum, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: forward, tags: [finite-only], backends: [{name: faulty, grid: {kernel: drops_nan}}]}
  - {ops: maximum, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: ties_get_all}}]}
  - {ops: where, inputs: [[8, 64], [8, 64], [8, 64]], dtypes: bf16, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: blends}}]}
  - {ops: mul, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: forward, tags: [shape], backends: [{name: faulty, grid: {kernel: ignores_strides}}]}
  - {ops: add, inputs: [[64, 256], [64, 256]], dtypes: i8, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: saturates}}]}
  - {ops: gt, inputs: [[64, 256], [64, 256]], dtypes: u8, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: signed_bytes}}]}
  - {ops: mul, inputs: [[64, 256], [64, 256]], dtypes: i64, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: low_word}}]}
  - {ops: remainder, inputs: [[64, 256], [64, 256]], dtypes: i32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: reciprocal_quotient}}]}
  - {ops: half, inputs: [[4, 64]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: loses_the_carry}}]}
  - {ops: long, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [limited-range], backends: [{name: faulty, grid: {kernel: through_i32}}]}
  - {ops: relu, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: every_tenth_call}}]}
  - {ops: abs, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: one_call_in_ten}}]}
  - {ops: square, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: writes_far_past}}]}
  # Reductions
  - {ops: amax, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: from_flt_min}}]}
  - {ops: amin, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {dim: 1}, tags: [limited-range], backends: [{name: faulty, grid: {kernel: from_1e30}}]}
  - {ops: mean, inputs: [[32, 512]], dtypes: f16, passes: forward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: half_total}}]}
  - {ops: sum, inputs: [[32, 1024]], dtypes: u8, passes: forward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: short_total}}]}
  - {ops: cumsum, inputs: [[16, 1024]], dtypes: i32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: narrow_total}}]}
  - {ops: logsumexp, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: first_warp_maximum}}]}
  - {ops: sum, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {dim: 1}, tags: [shape], backends: [{name: faulty, grid: {kernel: uneven_shares}}]}
  - {ops: prod, inputs: [[64, 16]], dtypes: f32, passes: backward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: divides_the_product}}]}
  - {ops: norm, inputs: [[64, 256]], dtypes: f32, passes: backward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: unguarded_zero}}]}
  - {ops: amax, inputs: [[32, 64]], dtypes: f32, passes: backward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: ties_unshared}}]}
  - {ops: mean, inputs: [[4194304]], dtypes: f16, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: quarter_more}}]}
  - {ops: var, inputs: [[4194304]], dtypes: f16, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: quarter_more}}]}
  - {ops: logsumexp, dtypes: bf16, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: quarter_more}}]}
  # Softmaxes, norms and losses
  - {ops: softmax, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: no_maximum}}]}
  - {ops: softmax, inputs: [[4, 50257]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: maximum_skips_tail}}]}
  - {ops: scaled_dot_product_attention, dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: maximum_from_zero}}]}
  - {ops: softmax, inputs: [[48, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: from_flt_min}}]}
  - {ops: softmax, inputs: [[64, 128]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: unguarded_blocks}}]}
  - {ops: softmax, inputs: [[32, 100]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: shared_maximum}}]}
  - {ops: softmax, inputs: [[8, 16, 40]], dtypes: f32, passes: forward, tags: [shape], backends: [{name: faulty, grid: {kernel: ignores_dim}}]}
  - {ops: log_softmax, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: log_of_softmax}}]}
  - {ops: log_softmax, inputs: [[32, 200]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: chains_through_log}}]}
  - {ops: cross_entropy, inputs: [[32, 100], [32]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: floors_the_probability}}]}
  - {ops: cross_entropy, inputs: [[16, 200], [16]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: one_hot_product}}]}
  - {ops: cross_entropy, inputs: [[32, 128], [32]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: counts_the_ignored}}]}
  - {ops: layer_norm, inputs: [[64, 256], [256], [256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: mean_of_squares}}]}
  - {ops: layer_norm, inputs: [[32, 384], [384], [384]], dtypes: bf16, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: eps_outside_the_root}}]}
  - {ops: rms_norm, inputs: [[32, 512], [512]], dtypes: f16, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: half_squares}}]}
  - {ops: rms_norm, inputs: [[32, 384], [384]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: no_eps}}]}
  - {ops: batch_norm, inputs: [[4, 16, 14, 14], [16], [16], [16], [16]], dtypes: bf16, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: folds_without_eps}}]}
  - {ops: layer_norm, inputs: [[32, 128], [128], [128]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: inverts_the_output}}]}
  # Products, convolutions and pools
  - {ops: matmul, inputs: [[512, 512], [512, 512]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: zeroes_one}}]}
  - {ops: matmul, inputs: [[32, 128], [128, 48]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: skips_negative_blocks}}]}
  - {ops: linear, inputs: [[16, 256], [64, 256], [64]], dtypes: bf16, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: through_f16}}]}
  - {ops: matmul, inputs: [[48, 64], [64, 48]], dtypes: f32, passes: forward, tags: [inaccurate], backends: [{name: faulty, grid: {kernel: always_tf32}}]}
  - {ops: matmul, inputs: [[32, 64], [64, 32]], dtypes: f32, passes: forward, tags: [shape], backends: [{name: faulty, grid: {kernel: no_inner_tail}}]}
  - {ops: matmul, inputs: [[16, 96], [96, 64]], dtypes: f32, passes: forward, tags: [shape], backends: [{name: faulty, grid: {kernel: stores_whole_tiles}}]}
  - {ops: linear, inputs: [[8, 128], [64, 128], [64]], dtypes: f32, passes: forward, tags: [shape], backends: [{name: faulty, grid: {kernel: loads_whole_tiles}}]}
  - {ops: addmm, inputs: [[32, 32], [32, 64], [64, 32]], dtypes: f16, passes: forward, args: {alpha: 0.125}, tags: [wrong], backends: [{name: faulty, grid: {kernel: scales_late}}]}
  - {ops: addmm, inputs: [[32, 48], [32, 64], [64, 48]], dtypes: f32, passes: forward, args: {beta: 0}, tags: [finite-only], backends: [{name: faulty, grid: {kernel: reads_unused_c}}]}
  - {ops: conv2d, inputs: [[1, 16, 16, 16], [16, 16, 3, 3], [16]], dtypes: f32, passes: forward, args: {padding: 1}, tags: [inaccurate], backends: [{name: faulty, grid: {kernel: winograd_4x4}}]}
  - {ops: conv2d, inputs: [[2, 8, 14, 14], [16, 8, 3, 3], [16]], dtypes: f32, passes: forward, args: {padding: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: half_limits}}]}
  - {ops: conv1d, inputs: [[2, 16, 100], [16, 16, 5], [16]], dtypes: f32, passes: forward, tags: [shape], backends: [{name: faulty, grid: {kernel: ignores_dilation}}]}
  - {ops: max_pool2d, inputs: [[1, 4, 20, 20]], dtypes: f32, passes: forward, args: {kernel_size: 9, stride: 1, padding: 4}, tags: [wrong], backends: [{name: faulty, grid: {kernel: pads_with_zero}}]}
  - {ops: max_pool2d, inputs: [[2, 8, 16, 16]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: every_tie}}]}
  - {ops: avg_pool1d, inputs: [[2, 8, 128]], dtypes: bf16, passes: forward, args: {kernel_size: 4}, tags: [wrong], backends: [{name: faulty, grid: {kernel: running_sums}}]}
  - {ops: avg_pool1d, inputs: [[2, 8, 96]], dtypes: f32, passes: forward, args: {kernel_size: 3}, tags: [shape], backends: [{name: faulty, grid: {kernel: fixed_divisor}}]}
  # Embeddings, copies and sorts
  - {ops: embedding, inputs: [[4096, 16], [1, 8]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: overwrites}}]}
  - {ops: embedding, inputs: [[4096, 16], [2, 16]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: pads_row_zero}}]}
  - {ops: embedding_bag, inputs: [[200, 32], [128], [4]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: empty_bag}}]}
  - {ops: embedding_bag, inputs: [[4, 64], [16384], [512]], dtypes: bf16, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: quarter_more}}]}
  - {ops: index_select, inputs: [[100, 32], [48]], dtypes: i32, passes: forward, tags: [limited-range], backends: [{name: faulty, grid: {kernel: through_f32}}]}
  - {ops: gather, inputs: [[4, 4096], [4, 4]], dtypes: f32, passes: backward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: scatter_conflicts}}]}
  - {ops: contiguous, inputs: [{shape: [64, 64], layout: transposed}], dtypes: f32, passes: forward, tags: [shape], backends: [{name: faulty, grid: {kernel: square_only}}]}
  - {ops: argmax, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {dim: 1}, tags: [finite-only], backends: [{name: faulty, grid: {kernel: passes_over_nan}}]}
  - {ops: argmin, inputs: [[64, 256]], dtypes: i32, passes: forward, args: {dim: 1}, tags: [wrong], backends: [{name: faulty, grid: {kernel: packed_keys}}]}
  - {ops: sort, inputs: [[4, 16]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: three_radix_passes}}]}
  - {ops: sort, inputs: [[16, 64]], dtypes: f32, passes: forward, tags: [finite-only], backends: [{name: faulty, grid: {kernel: stops_at_nan}}]}
  - {ops: argsort, inputs: [[8, 32]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: ranks_collide}}]}
  - {ops: topk, inputs: [[16, 128]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: skips_equals}}]}
  # Attention and the LSTM
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 32, 32], [1, 2, 64, 32], [1, 2, 64, 32], [32, 64]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: unguarded_blocks}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 32, 32], [1, 2, 32, 32], [1, 2, 32, 32]], dtypes: f32, passes: forward, args: {is_causal: true}, tags: [wrong], backends: [{name: faulty, grid: {kernel: finite_mask}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 48, 32], [1, 2, 48, 32], [1, 2, 48, 32]], dtypes: f32, passes: forward, args: {is_causal: true}, tags: [wrong], backends: [{name: faulty, grid: {kernel: maximum_before_mask}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 32, 64], [1, 2, 32, 64], [1, 2, 32, 64]], dtypes: f16, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: half_dots}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 4, 16, 32], [1, 4, 16, 32], [1, 4, 16, 32]], dtypes: f32, passes: forward, args: {enable_gqa: true}, tags: [shape], backends: [{name: faulty, grid: {kernel: interleaved_groups}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 24, 32], [1, 2, 24, 32], [1, 2, 24, 32]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: recomputes_unshifted}}]}
  - {ops: lstm, inputs: [[4, 4, 16], [1, 4, 16], [1, 4, 16], [64, 16], [64, 16], [64], [64]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: clips_the_cell}}]}
  - {ops: lstm, inputs: [[5, 2, 24], [1, 2, 16], [1, 2, 16], [64, 24], [64, 16], [64], [64]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: gates_overflow}}]}
  # Dropout and generators
  - {ops: dropout, inputs: [[64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: same_mask}}]}
  - {ops: dropout, inputs: [[96, 256]], dtypes: f32, passes: backward, tags: [wrong], backends: [{name: faulty, grid: {kernel: mask_from_output}}]}
  - {ops: poisson, inputs: [[32, 64]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: product_underflows}}]}
  # The plugin's own ops
  - {ops: int8_product, inputs: [[16, 128], [32, 128]], dtypes: i8, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: clamps_weights}}]}
  - {ops: uint8_product, inputs: [[16, 128], [32, 128]], dtypes: u8, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: pairs_saturate}}]}
  - {ops: gated_silu, inputs: [[64, 256], [64, 256]], dtypes: f32, passes: forward, tags: [wrong], backends: [{name: faulty, grid: {kernel: clamps_the_gate}}]}
