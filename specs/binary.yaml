# Elementwise ops of two tensors.
benchmarks:
  - ops: [add, mul]
    inputs: [a, b]
    devices: [cpu, cuda]
    configs:
      - tags: [short]
        rows:
          - {a: [1, 1, 1], b: [1, 1, 1]}
          - {a: [64, 64, 64], b: [64, 64, 64]}
          - {a: [64, 64, 128], b: [64, 64, 128]}
          - {a: [64, 1, 64], b: [1, 64, 1]}
      - tags: [long]
        dtypes: [f32, f64, f16, bf16]
        rows:
          - {a: [256, 128, 128], b: [256, 128, 128]}
          - {a: [1024, 1024], b: [1024]}
          - {a: [1024, 1024], b: [1024, 1]}
          - {a: [1024, 1024], b: []}
      - tags: [long]
        inputs: [[M, N], {shape: [M, N], layout: transposed}]
        rows: [{M: 1024, N: 1024}]
