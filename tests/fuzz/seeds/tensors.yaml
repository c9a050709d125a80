benchmarks:
  - ops: cat
    inputs:
      - {shape: [N/2, {random: [1, 9], seed: 1}], count: N-1, layout: transposed, grad: false}
      - {shapes: [[N], [2]], strides: [3], fill: {values: [0.5, .inf, N]}, constant: true}
      - {shape: s, dtype: i64, layout: channels_last, fill: {randint: [0, N]}}
      - null
    grid: {N: [4, 3], s: [[1, 2, 3]]}
