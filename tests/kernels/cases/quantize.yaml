x-codes: &codes {dtype: [i8, i4x2, f8e4m3, f8e5m2, f4x2]}

benchmarks:
  # Groups of a packet or less, of a power of two, of other sizes, and of more than a tile.
  - ops: [quantize]
    inputs: [[3, G*S], {shape: [3, G], dtype: f32}]
    rows: [{G: 6, S: 1}, {G: 5, S: 8}, {G: 3, S: 16}, {G: 4, S: 45}, {G: 2, S: 257}, {G: 1, S: 4102}]
    grid: *codes
  - ops: [quantize]
    grid: *codes
    dtypes: [f16, bf16]
    configs:
      - inputs: [[7, 10], []]
      - inputs: [{shape: [6, 64], layout: transposed}, {shape: [6, 2], dtype: f8e8m0, layout: transposed}]
  - ops: [quantize]
    grid: {dtype: [i8, i4x2]}
    configs:
      - {inputs: [[2, 3, 64], {shape: [2, 3, 4], dtype: f8e4m3}, [2, 3, 4]], dtypes: [f32, bf16]}
      - inputs: [[5, 300], [1], [1]]
      - inputs: [[5, 18], [5, 3], {shape: [5, 3], strides: [1, 0]}]
      # The threads' shares part inside a group.
      - {inputs: [[70, G*S], [70, G], [70, G]], rows: [{G: 1, S: 1000}, {G: 10, S: 99}], threads: 2}
  - {ops: [quantize], inputs: [[9, 33], []]}
  - {ops: [quantize], inputs: [[0, 8], [0, 2]], grid: *codes}

  - ops: [dequantize]
    rows: [{G: 5, S: 16}, {G: 4, S: 45}, {G: 1, S: 4102}]
    dtypes: [f32, bf16]
    configs:
      - inputs: [[3, G*S], [3, G], [3, G]]
      - inputs: [{shape: [3, G*S/2], dtype: i4x2}, {shape: [3, G], dtype: f16}, [3, G]]
      - inputs: [{shape: [3, G*S/2], dtype: f4x2}, {shape: [3, G], dtype: f8e8m0}]
      - inputs: [{shape: [3, G*S], dtype: f8e4m3}, {shape: [3, G], dtype: f32}]
      - inputs: [{shape: [3, G*S], dtype: f8e5m2}, {shape: [], dtype: f8e4m3}]
  - ops: [dequantize]
    dtypes: [f16]
    configs:
      - inputs: [{shape: [6, 32], dtype: i4x2, layout: transposed}, {shape: [6, 2], layout: transposed}]
      - inputs: [{shape: [5, 7], dtype: f4x2, strides: [20, 2]}, [5, 14]]
      - {inputs: [{shape: [70, 500], dtype: i4x2}, [70, 1], [70, 1]], threads: 2}
      - inputs: [{shape: [0, 4], dtype: i4x2}, [0, 2]]
