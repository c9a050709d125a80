# Sums whose roundings don't cancel, and steps that leave the dtype's range.
benchmarks:
  - {ops: embedding_bag, inputs: [[4, 64], [16384], [4]]}
  - {ops: softmax, inputs: [[262144, 2]], args: {dim: 0}}
  - {ops: norm, inputs: [[2e6]], args: {p: 3}}
  - {ops: cross_entropy, inputs: [[2, 50257], [2]], args: {label_smoothing: 0.1}, passes: backward}
  - {ops: addmm, inputs: [[128], [127, 8], [8, 128]], args: {beta: 0.7}, dtypes: bf16, passes: backward}
  - {ops: exp, inputs: [{shape: [9, 67], fill: {normal: [0, 10]}}], dtypes: f16, passes: backward}
  - {ops: layer_norm, inputs: [{shape: [3, 2], fill: {values: [16777215, 16777216]}}]}
  - {ops: scaled_dot_product_attention, inputs: [[1, 1, 1, 127], [1, 1, 1, 127], [1, 1, 1, 127]], dtypes: f64, passes: backward}
