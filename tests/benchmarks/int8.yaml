# int8 products against oneDNN, on seven bits, since without VNNI its sums saturate on eight:
#   opbench run tests/benchmarks/int8.yaml --backend onednn,eigen --threads 1,2
benchmarks:
  - ops: [scaled_mm]
    inputs:
      - {shape: [M, K], fill: {randint: [-64, 64]}}
      - {shape: [K, N], layout: transposed, constant: true, fill: {randint: [-64, 64]}}
      - {shape: [M, 1], dtype: f32}
      - {shape: [1, N], dtype: f32, constant: true}
    tolerance: {domain: [-64, 63]}
    configs:
      - {cache: weights, grid: {M: [1, 16], K: 1536, N: 2560}}
      - {grid: {M: 512, K: 1536, N: 1280}}
