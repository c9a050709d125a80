# Fused expressions: op by op against one compiled loop, and the time that compiling takes.
x-swish: &swish {name: swish, op: fused, args: {expr: "x * (min(relu(x), 6) + 3) / 6"}}
x-bias-gelu: &bias_gelu {name: bias_gelu, op: fused, args: {expr: "gelu(x + y)"}}
# The input, forget, cell and output gates, and the last cell state. It gives h and c.
x-lstm-gates: &lstm_gates
  name: lstm_gates
  op: fused
  args:
    expr: c = sigmoid(x1) * x4 + sigmoid(x0) * tanh(x2); sigmoid(x3) * tanh(c), c
x-short: &short {tags: [short], passes: [forward, compile]}
x-cpu: &cpu {devices: [cpu], backends: [eigen, jit]}
x-cuda: &cuda {devices: [cuda], backends: [cuda, nvrtc]}

benchmarks:
  - ops: [*swish]
    inputs: [[N]]
    configs:
      - &swish_short {<<: [*cpu, *short], grid: {N: [512, 262144]}, dtypes: [f32, bf16]}
      - &swish_long {<<: *cpu, tags: [long], grid: {N: [4194304, 16777216]}}
      - {<<: [*cuda, *swish_short]}
      - {<<: [*cuda, *swish_long]}

  - ops: [*bias_gelu]
    inputs: [[M, N], [N]]
    configs:
      - &gelu_short {<<: [*cpu, *short], rows: [{M: 2, N: 256}, {M: 64, N: 3072}]}
      - &gelu_long {<<: *cpu, tags: [long], rows: [{M: 1024, N: 3072}]}
      - {<<: [*cuda, *gelu_short]}
      - {<<: [*cuda, *gelu_long]}

  - ops: [*lstm_gates]
    inputs: [[B, H], [B, H], [B, H], [B, H], [B, H]]
    configs:
      - &gates_short {<<: [*cpu, *short], rows: [{B: 1, H: 512}, {B: 64, H: 512}]}
      - &gates_long {<<: *cpu, tags: [long], rows: [{B: 512, H: 1024}]}
      - {<<: [*cuda, *gates_short]}
      - {<<: [*cuda, *gates_long]}

  # Not elementwise, so `jit` and `nvrtc` skip it: a baseline for a hand-fused plugin.
  - ops: [{name: add_rms_norm, op: fused, args: {expr: "s = x + y; rms_norm(s, z), s"}}]
    inputs: [[M, N], [M, N], [N]]
    devices: [cpu, cuda]
    configs:
      - {tags: [short], rows: [{M: 8, N: 4096}]}
      - {tags: [long], rows: [{M: 256, N: 4096}]}
