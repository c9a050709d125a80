x-all: &all {ops: [grouped_mm], passes: [forward, backward], dtypes: [f32, bf16]}

benchmarks:
  # Sizes that PyTorch's own operator takes, with the weights stored either way.
  - {<<: *all, inputs: [[40, 16], [5, 16, 24], [5]]}
  - {<<: *all, inputs: [[40, 16], {shape: [5, 16, 24], layout: transposed}, [5]]}
  # Decode: most experts have no rows.
  - {<<: *all, inputs: [[4, 64], {shape: [32, 64, 8], layout: transposed}, [32]]}
  # The first, a middle and the last group are empty. Constant offsets may be read in `setup`.
  - {<<: *all, inputs: [[35, 9], [6, 9, 70], {shape: [6], constant: true, fill: {values: [0, 1, 1, 18, 35, 35]}}]}
  # Threads share one expert, by rows and by columns.
  - <<: *all
    inputs: [[M, 48], [2, 48, N], [2]]
    rows: [{M: 300, N: 40}, {M: 40, N: 300}]
    dtypes: [f32]
    threads: 2
  # One matrix for every expert, and operands that cuBLAS cannot address.
  - {<<: *all, inputs: [{shape: [21, 5], strides: [13, 2]}, {shape: [3, 5, 7], strides: [0, 7, 1]}, {shape: [3], strides: [2]}]}
