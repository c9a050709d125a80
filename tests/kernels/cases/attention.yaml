x-all: &all {ops: [scaled_dot_product_attention], passes: [forward, backward], dtypes: [f32, bf16]}
x-q: &q [2, 4, 19, 8]
x-k: &k [2, 2, 37, 8]

benchmarks:
  - {<<: *all, inputs: [*q, *k, [2, 2, 37, 5]], args: {enable_gqa: true}, grid: {is_causal: [false, true]}}
  # Several blocks of queries and tiles of keys, with more of either.
  - <<: *all
    inputs: [[1, 1, L, 16], [1, 1, S, 16], [1, 1, S, 16]]
    dtypes: [f32]
    rows: [{L: 150, S: 131}, {L: 100, S: 200}]
    args: {is_causal: true}
    threads: 2
  # One token, and no batch.
  - {<<: *all, inputs: [[4, 1, 64], [1, 70, 64], [1, 70, 64]], args: {enable_gqa: true}}
  - {<<: *all, inputs: [[5, 3], [7, 3], [7, 2]], dtypes: [f64, f16]}
  # Heads that are views of [batch, token, head, feature].
  - <<: *all
    inputs:
      - {shape: [2, 3, 20, 8], strides: [480, 8, 24, 1]}
      - {shape: [2, 3, 20, 8], strides: [480, 8, 24, 1]}
      - {shape: [2, 3, 20, 8], strides: [480, 8, 24, 1]}
  # Scores whose exponentials would overflow.
  - {<<: *all, inputs: [[1, 2, 9, 8], [1, 2, 33, 8], [1, 2, 33, 8]], args: {scale: 30}}

  - <<: *all
    args: {enable_gqa: true}
    configs:
      - inputs: [*q, *k, *k, null]
      - inputs: [*q, *k, *k, [19, 37]]
      - inputs: [*q, *k, *k, {shape: [2, 4, 19, 37], layout: transposed, dtype: bool}]
      - inputs: [*q, *k, *k, {shape: [2, 1, 1, 37], dtype: bool}]
      - inputs: [*q, *k, *k, {shape: [1, 4, 1, 37], fill: {values: [0, -.inf, 1, -1e9]}}]
      # Some queries see no key.
      - inputs: [*q, *k, *k, {shape: [19, 1], dtype: bool}]
  # Rows that a whole block of CUDA threads shares.
  - {<<: *all, inputs: [[2, 5, 4], [2, 1031, 4], [2, 1031, 4]], dtypes: [f32, f16]}
  # What cuDNN's fused kernels take: no mask, and widths in whole packs.
  - <<: *all
    dtypes: [f16, bf16]
    inputs: [[2, 4, 19, 16], [2, 2, 37, 16], [2, 2, 37, 8]]
    args: {enable_gqa: true}
    grid: {is_causal: [false, true]}
