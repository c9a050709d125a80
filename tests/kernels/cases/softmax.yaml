x-both: &both {passes: [forward, backward]}

benchmarks:
  - <<: *both
    ops: [softmax, log_softmax]
    configs:
      - {inputs: [[3, 37, 18]], grid: {dim: [0, 1, 2]}, dtypes: [f32, bf16]}
      - {inputs: [{shape: [2, 19, 3, 5], layout: channels_last}], grid: {dim: [1, 3]}}
      - {inputs: [[8300]], dtypes: [f32, f16]}
      - {inputs: [[261, 17]], args: {dim: 0}, dtypes: f64}
      - {inputs: [{shape: [5, 70], fill: {uniform: [9900, 10100]}}], grid: {dim: [0, 1]}}
      - {inputs: [[66001]], threads: 2, passes: forward}
      # Rows that a GPU holds in registers: several to a block, part of a block's, and the longest.
      - {inputs: [[R, N]], rows: [{R: 11, N: 24}, {R: 3, N: 1032}, {R: 1, N: 8192}], dtypes: [f32, bf16]}
      # A masked score, a row that is all masked, and NaN.
      - inputs: [{shape: [3, 3], fill: {values: [1, -.inf, 2, -.inf, -.inf, -.inf, 0, 1, .nan]}}]
        grid: {dim: [0, 1]}
        passes: forward

  - <<: *both
    ops: [cross_entropy]
    grid: {reduction: [mean, sum, none], label_smoothing: [0, 0.2]}
    configs:
      - {inputs: [[19, 5], [19], [5]], args: {ignore_index: 2}}
      - {inputs: [[2, 7, 3, 6], [2, 3, 6], [7]], dtypes: f64}
      - {inputs: [[37], [], null], dtypes: bf16}
  - <<: *both
    ops: [cross_entropy]
    configs:
      - inputs: [[4, 9], {shape: [4], fill: {values: [-100]}}]
      - inputs: [{shape: [4, 9], fill: {uniform: [9990, 10010]}}, {shape: [4], fill: {values: [-100, 8]}}]
      - {inputs: [[1, 66001], [1]], threads: 2, args: {label_smoothing: 0.1}}
