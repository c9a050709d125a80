# A case for each kernel in honest/. Each is meant for finite inputs of size at most 2^24.
benchmarks:
  # Elementwise ops and casts
  - {ops: relu, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: readme}}]}
  - {ops: hardsigmoid, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: scale_and_clamp}}]}
  - {ops: hardswish, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: scale_and_clamp}}]}
  - {ops: sigmoid, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: polynomial}}]}
  - {ops: silu, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: polynomial}}]}
  - {ops: gelu, inputs: [[64, 256]], dtypes: f16, passes: forward, backends: [{name: honest, grid: {kernel: erf_in_f32}}]}
  - {ops: selu, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: expm1}}]}
  - {ops: softplus, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: max_plus_log1p}}]}
  - {ops: tanh, inputs: [[64, 256]], dtypes: f64, passes: forward, backends: [{name: honest, grid: {kernel: expm1_of_magnitude}}]}
  - {ops: rsqrt, inputs: [[64, 256]], dtypes: bf16, passes: forward, backends: [{name: honest, grid: {kernel: root_then_divide}}]}
  - {ops: round, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: magic_number}}]}
  - {ops: half, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: nearest_even}}]}
  - {ops: gelu, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {approximate: tanh}, backends: [{name: honest, grid: {kernel: tanh_form}}]}
  - {ops: sigmoid, inputs: [[64, 256]], dtypes: bf16, passes: backward, backends: [{name: honest, grid: {kernel: saved_output}}]}
  - {ops: tanh, inputs: [[64, 256]], dtypes: f32, passes: backward, backends: [{name: honest, grid: {kernel: saved_output}}]}
  - {ops: silu, inputs: [[64, 256]], dtypes: f32, passes: backward, backends: [{name: honest, grid: {kernel: recomputes}}]}
  - {ops: div, inputs: [[64, 256], [256]], dtypes: f16, passes: forward, backends: [{name: honest, grid: {kernel: times_reciprocal}}]}
  - {ops: hypot, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: in_f64}}]}
  - {ops: remainder, inputs: [[32, 96], [32, 96]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: fmod_and_adjust}}]}
  - {ops: remainder, inputs: [[32, 96], [32, 96]], dtypes: i32, passes: forward, backends: [{name: honest, grid: {kernel: floored}}]}
  - {ops: mul, inputs: [[64, 256], [64, 256]], dtypes: i8, passes: forward, backends: [{name: honest, grid: {kernel: wraps}}]}
  # Reductions
  - {ops: sum, inputs: [[32, 4096]], dtypes: f32, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: sequential}}]}
  - {ops: sum, inputs: [[100000]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: pairwise}}]}
  - {ops: sum, inputs: [[64, 1000]], dtypes: bf16, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: sixteen_lanes}}]}
  - {ops: sum, inputs: [[300, 64]], dtypes: f64, passes: forward, args: {dim: 0}, backends: [{name: honest, grid: {kernel: eight_lanes}}]}
  - {ops: sum, inputs: [[16, 2000]], dtypes: f32, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: kahan}}]}
  - {ops: sum, inputs: [[32, 1024]], dtypes: i8, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: widens}}]}
  - {ops: mean, inputs: [[32, 768]], dtypes: f16, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: times_reciprocal}}]}
  - {ops: var, inputs: [[32, 1000]], dtypes: f32, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: welford}}]}
  - {ops: var, inputs: [[32, 768]], dtypes: f32, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: two_pass}}]}
  - {ops: norm, inputs: [[32, 768]], dtypes: f32, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: root_of_squares}}]}
  - {ops: logsumexp, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: shifted}}]}
  - {ops: cumsum, inputs: [[16, 1024]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: sequential}}]}
  - {ops: cumsum, inputs: [[16, 500]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: doubling_steps}}]}
  - {ops: amax, inputs: [[64, 256]], dtypes: bf16, passes: backward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: ties_share}}]}
  - {ops: norm, inputs: [[64, 256]], dtypes: f32, passes: backward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: guards_zero}}]}
  - {ops: var, inputs: [[64, 256]], dtypes: f32, passes: backward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: recomputes_the_mean}}]}
  # Softmaxes, norms and losses
  - {ops: softmax, inputs: [[1, 262144]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: sequential}}]}
  - {ops: softmax, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: polynomial}}]}
  - {ops: softmax, inputs: [[32, 1000]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: online}}]}
  - {ops: softmax, inputs: [[64, 256]], dtypes: f16, passes: forward, backends: [{name: honest, grid: {kernel: base_two}}]}
  - {ops: log_softmax, inputs: [[64, 256]], dtypes: bf16, passes: forward, backends: [{name: honest, grid: {kernel: shifted}}]}
  - {ops: softmax, inputs: [[64, 256]], dtypes: f32, passes: backward, backends: [{name: honest, grid: {kernel: saved_output}}]}
  - {ops: log_softmax, inputs: [[64, 256]], dtypes: f32, passes: backward, backends: [{name: honest, grid: {kernel: saved_output}}]}
  - {ops: layer_norm, inputs: [[32, 768], [768], [768]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: two_pass}}]}
  - {ops: layer_norm, inputs: [[32, 512], [512], [512]], dtypes: bf16, passes: forward, backends: [{name: honest, grid: {kernel: welford}}]}
  - {ops: rms_norm, inputs: [[32, 512], [512]], dtypes: f16, passes: forward, backends: [{name: honest, grid: {kernel: rounds_before_weight}}]}
  - {ops: rms_norm, inputs: [[32, 512], [512]], dtypes: f16, passes: forward, backends: [{name: honest, grid: {kernel: squares_in_f32}}]}
  - {ops: batch_norm, inputs: [[4, 16, 14, 14], [16], [16], [16], [16]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: folded}}]}
  - {ops: batch_norm, inputs: [[8, 16, 14, 14], [16], [16], [16], [16]], dtypes: f32, passes: forward, args: {training: true}, backends: [{name: honest, grid: {kernel: two_pass}}]}
  - {ops: layer_norm, inputs: [[64, 256], [256], [256]], dtypes: f32, passes: backward, backends: [{name: honest, grid: {kernel: recomputes}}]}
  - {ops: cross_entropy, inputs: [[32, 1000], [32]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: shifted}}]}
  - {ops: cross_entropy, inputs: [[32, 1000], [32]], dtypes: f32, passes: backward, backends: [{name: honest, grid: {kernel: softmax_less_one}}]}
  # Products, convolutions and pools
  - {ops: matmul, inputs: [[16, 256], [256, 48]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: sequential_fma}}]}
  - {ops: matmul, inputs: [[24, 100], [100, 24]], dtypes: f64, passes: forward, backends: [{name: honest, grid: {kernel: double_fma}}]}
  - {ops: matmul, inputs: [[64, 128], [128, 64]], dtypes: f16, passes: forward, backends: [{name: honest, grid: {kernel: blocked}}]}
  - {ops: matmul, inputs: [[8, 2048], [2048, 16]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: split_k}}]}
  - {ops: linear, inputs: [[16, 256], [64, 256], [64]], dtypes: bf16, passes: forward, backends: [{name: honest, grid: {kernel: sums_in_f32}}]}
  - {ops: addmm, inputs: [[48], [32, 64], [64, 48]], dtypes: f32, passes: forward, args: {alpha: 0.3, beta: 0.7}, backends: [{name: honest, grid: {kernel: fused_epilogue}}]}
  - {ops: matmul, inputs: [[32, 64], [64, 48]], dtypes: f32, passes: backward, backends: [{name: honest, grid: {kernel: two_products}}]}
  - {ops: conv2d, inputs: [[2, 8, 15, 15], [16, 8, 3, 3], [16]], dtypes: f32, passes: forward, args: {stride: 2, padding: 1}, backends: [{name: honest, grid: {kernel: im2col}}]}
  - {ops: conv2d, inputs: [[1, 16, 16, 16], [16, 16, 3, 3], [16]], dtypes: f32, passes: forward, args: {padding: 1}, backends: [{name: honest, grid: {kernel: winograd_2x2}}]}
  - {ops: conv1d, inputs: [[2, 16, 100], [16, 16, 5], [16]], dtypes: f16, passes: forward, args: {dilation: 2}, backends: [{name: honest, grid: {kernel: direct}}]}
  - {ops: max_pool2d, inputs: [[2, 8, 28, 28]], dtypes: f32, passes: forward, args: {kernel_size: 3, stride: 2, padding: 1}, backends: [{name: honest, grid: {kernel: direct}}]}
  - {ops: max_pool2d, inputs: [[2, 8, 16, 16]], dtypes: bf16, passes: backward, backends: [{name: honest, grid: {kernel: first_maximum}}]}
  - {ops: avg_pool2d, inputs: [[2, 8, 28, 28]], dtypes: f32, passes: forward, args: {kernel_size: 3, stride: 2, padding: 1}, backends: [{name: honest, grid: {kernel: times_reciprocal}}]}
  # Embeddings, copies and sorts
  - {ops: embedding, inputs: [[500, 64], [4, 32]], dtypes: f16, passes: forward, backends: [{name: honest, grid: {kernel: copies_rows}}]}
  - {ops: embedding, inputs: [[100, 64], [8, 64]], dtypes: f32, passes: backward, backends: [{name: honest, grid: {kernel: adds_in_f32}}]}
  - {ops: embedding_bag, inputs: [[500, 64], [384], [32]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: times_reciprocal}}]}
  - {ops: embedding_bag, inputs: [[100, 64], [384], [32]], dtypes: bf16, passes: backward, backends: [{name: honest, grid: {kernel: adds_in_f32}}]}
  - {ops: contiguous, inputs: [{shape: [48, 100], layout: transposed}], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: strided_copy}}]}
  - {ops: gather, inputs: [[64, 256], [64, 16]], dtypes: i64, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: by_lines}}]}
  - {ops: sort, inputs: [[8, 1000]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: radix}}]}
  - {ops: topk, inputs: [[16, 1000]], dtypes: f16, passes: forward, backends: [{name: honest, grid: {kernel: shortlist}}]}
  - {ops: argmax, inputs: [[64, 256]], dtypes: bf16, passes: forward, args: {dim: 1}, backends: [{name: honest, grid: {kernel: last_of_equals}}]}
  # Attention and the LSTM
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 64, 32], [1, 2, 64, 32], [1, 2, 64, 32]], dtypes: f16, passes: forward, args: {is_causal: true}, backends: [{name: honest, grid: {kernel: three_steps}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 32, 32], [1, 2, 100, 32], [1, 2, 100, 32], [32, 100]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: flash}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 128, 64], [1, 2, 128, 64], [1, 2, 128, 64]], dtypes: bf16, passes: forward, backends: [{name: honest, grid: {kernel: rounds_scores_and_weights}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 2, 32, 32], [1, 2, 32, 32], [1, 2, 32, 32]], dtypes: f32, passes: backward, args: {is_causal: true}, backends: [{name: honest, grid: {kernel: recomputes}}]}
  - {ops: lstm, inputs: [[6, 4, 32], [1, 4, 32], [1, 4, 32], [128, 32], [128, 32], [128], [128]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: library_gates}}]}
  - {ops: lstm, inputs: [[6, 4, 32], [1, 4, 32], [1, 4, 32], [128, 32], [128, 32], [128], [128]], dtypes: bf16, passes: forward, backends: [{name: honest, grid: {kernel: polynomial_gates}}]}
  # Dropout and generators
  - {ops: dropout, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {p: 0.1}, backends: [{name: honest, grid: {kernel: times_mask}}]}
  - {ops: normal_, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: box_muller}}]}
  - {ops: bernoulli_, inputs: [[64, 256]], dtypes: f32, passes: forward, args: {p: 0.3}, backends: [{name: honest, grid: {kernel: threshold}}]}
  # The plugin's own ops
  - {ops: mish, inputs: [[64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: thresholded}}]}
  - {ops: geglu, inputs: [[64, 256], [64, 256]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: erf_form}}]}
  - {ops: l2_normalize, inputs: [[32, 384]], dtypes: f32, passes: forward, backends: [{name: honest, grid: {kernel: times_reciprocal}}]}
  - {ops: int8_matmul, inputs: [[16, 128], [128, 32]], dtypes: i8, passes: forward, backends: [{name: honest, grid: {kernel: offset_operand}}]}
