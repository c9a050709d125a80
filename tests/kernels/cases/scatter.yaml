x-both: &both {passes: [forward, backward], dtypes: [bf16, f32]}

benchmarks:
  - <<: *both
    ops: [index_add_]
    configs:
      - {inputs: [[3, 5, 41], {shape: [9], dtype: i32}, [3, 9, 41]], args: {dim: 1, alpha: -0.3}}
      - {inputs: [{shape: [5, 7], strides: [20, 2]}, {shape: [9], strides: [2]}, {shape: [5, 9], layout: transposed}], args: {dim: 1}}
      - {inputs: [[2], [700], [700]]}
  - <<: *both
    ops: [scatter_add]
    configs:
      - inputs: [[5, 19], {shape: [23, 19], strides: [1, 0]}, [23, 19]]
      - inputs: [[5, 19], {shape: [23, 9], strides: [1, 0]}, [23, 9]]
      - {inputs: [[5, 7, 9], [4, 6, 3], [6, 6, 5]], grid: {dim: [0, 1, 2]}, passes: forward}
