# A case for each kernel of rivals.cpp. In bf16, two of the faults are below its rounding.
benchmarks:
  - {ops: [aten::cumprod], inputs: [[4, 24]], args: {dim: 1}, dtypes: [f32, bf16]}
  - {ops: [aten::sum, aten::linalg_vector_norm], inputs: [[4, 4000]], args: {dim: 1}}
  - {ops: [aten::sum], inputs: [[16, 100]], args: {dim: 1}, dtypes: [bf16]}
  - {ops: [aten::mm], inputs: [[5, 300], [300, 7]]}
  - {ops: [aten::round, aten::argsort], inputs: [[300]], dtypes: [f32, bf16]}
  - {ops: [aten::gelu], inputs: [[300]]}
  - {ops: [aten::cumsum], inputs: [[4, 50]], args: {dim: 1}, dtypes: [f32, bf16], passes: [backward]}
  - {ops: [aten::mul_], inputs: [[70], [70]], dtypes: [f32, bf16]}
