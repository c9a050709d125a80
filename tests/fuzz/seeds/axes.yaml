version: 1
x-base: &base {dtypes: [half], devices: cuda, graph: true}
benchmarks:
  - <<: *base
    ops: [matmul]
    inputs: [[M, (K+1)/2*4], [2*K+2, N]]
    outputs: [[M, N]]
    rows: [{M: 8}, {M: 1e1}]
    grid: {K: {from: 1, to: 3, step: 2}, N: {from: 1, to: 9, times: 3}}
    configs:
      - {tags: [a], exclude: [{M: 8, N: 3}], calls: 2}
      - {tags: b, sample: {count: 2, seed: 7, weights: {K: [1, 4]}}}
