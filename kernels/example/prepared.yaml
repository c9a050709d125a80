# opbench run kernels/example/prepared.yaml --plugin build/examples/prepared.so
benchmarks:
  - ops: [hardshrink]
    grid: {lambd: [0.25, 0.75]}
    backends: [eigen, prepared]

  - ops: [matmul]
    inputs: [[32, 256], {shape: [256, 200], constant: true}]
    backends: [eigen, {name: prepared, grid: {tile: [16, 64]}}]
