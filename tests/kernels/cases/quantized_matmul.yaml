# The formats that the default inputs lack, and sizes beyond one block of rows, columns and depth.
x-sizes: &sizes
  rows:
    - {M: 1, N: 48, G: 3, S: 32}
    - {M: 6, N: 19, G: 1, S: 600}
x-both-ways: &both-ways {grid: {quantize_input: [false, true]}}

benchmarks:
  - ops: [quantized_linear]
    configs:
      - <<: [*sizes, *both-ways]
        dtypes: [f32, bf16]
        inputs:
          - [M, G*S]
          - {shape: [N, G*S/2], dtype: i4x2, constant: true}
          - {shape: [N, G], constant: true}
      - <<: [*sizes, *both-ways]
        dtypes: [f32, f16]
        inputs:
          - [M, G*S]
          - {shape: [N, G*S], dtype: i8}
          - {shape: [N, G], dtype: f32}
          - {shape: [N, G], dtype: i8}
      # MXFP4.
      - <<: [*sizes, *both-ways]
        inputs: [[M, G*S], {shape: [N, G*S/2], dtype: f4x2}, {shape: [N, G], dtype: f8e8m0}, null, [N]]
      # NVFP4's groups, and a batch.
      - <<: *both-ways
        dtypes: [bf16]
        inputs: [[2, 3, 64], {shape: [17, 32], dtype: f4x2}, {shape: [17, 4], dtype: f8e4m3}]
      - inputs: [[64], {shape: [9, 64], dtype: f8e4m3}, []]
      - inputs: [[3, 64], {shape: [9, 64], dtype: f8e5m2, layout: transposed}, [9, 2]]
      # A group that starts in the middle of a byte.
      - <<: *both-ways
        inputs: [[2, 10], {shape: [5, 5], dtype: i4x2}, [5, 2], [5, 2]]
      # What PyTorch has packed operators for.
      - dtypes: [bf16, f16]
        inputs:
          - [3, 128]
          - {shape: [48, 64], dtype: i4x2, constant: true}
          - {shape: [48, 2], constant: true}
          - {shape: [48, 2], constant: true}
          - [48]
      - dtypes: [bf16, f32]
        inputs: [[3, 64], {shape: [7, 64], dtype: i8}, [7, 1], null, [7]]
      - <<: *both-ways
        threads: 2
        inputs: [[97, 64], {shape: [545, 32], dtype: i4x2}, [545, 2], null, [545]]
      - <<: *both-ways
        inputs: [[96, 1280], {shape: [3, 1280], dtype: i8}, [3, 1]]

  - ops: [scaled_mm]
    dtypes: [i8, f8e4m3]
    configs:
      - inputs: [[5, 48], [48, 19], {shape: [], dtype: f32}, {shape: [], dtype: f32}]
      - args: {out_dtype: bf16}
        inputs:
          - [17, 288]
          - {shape: [288, 24], layout: transposed, constant: true}
          - {shape: [17, 1], dtype: f32}
          - {shape: [1, 24], dtype: f32, constant: true}
          - {shape: [24], dtype: bf16}
      - inputs: [[5, 48], {shape: [48, 16], layout: transposed}, {shape: [], dtype: f32}, {shape: [], dtype: f32}]
      - inputs: [[3, 64], [64, 5], {shape: [3, 1], dtype: f16}, {shape: [4, 5], dtype: bf16}]
      # MXFP8, in both formats at once.
      - dtypes: [f8e5m2]
        inputs:
          - [5, 96]
          - {shape: [96, 19], dtype: f8e4m3, layout: transposed}
          - {shape: [5, 3], dtype: f8e8m0}
          - {shape: [3, 19], dtype: f8e8m0, layout: transposed}
