benchmarks:
  - ops: [{name: swish, op: fused, args: {expr: "x * (min(relu(x), 6) + 3) / 6"}}]
    inputs: [[5, 19]]
    passes: [forward, compile]
    backends: [eigen, inductor]
  - {ops: [exp_], inputs: [[5, 19]], backends: [inductor]}
  - {ops: [matmul], inputs: [[5, 19], [19, 7]], backends: [inductor]}
  - {ops: [gated], passes: [backward], backends: [inductor]}
  - {ops: [transposed, branching, nothing], backends: [inductor]}
