benchmarks:
  # Activations of Qwen3-0.6B (1024 wide, 3072 in its MLP) and Llama-3-8B (4096 and 14336), with a
  # scale for the tensor, for each token, or for each 128 values.
  - ops: [quantize]
    inputs: [[T, K], {shape: [T, G], dtype: f32}]
    dtypes: [bf16]
    devices: [cpu, cuda]
    configs:
      - tags: [short]
        rows: [{K: 1024, G: 1}, {K: 4096, G: 32}]
        grid: {T: [1, 16], dtype: [i8, f8e4m3]}
      - tags: [long]
        rows: [{K: 3072, G: 1}, {K: 14336, G: 112}]
        grid: {T: 512, dtype: [i8, f8e4m3]}
      - tags: [short]
        inputs: [[T, K], {shape: [], dtype: f32}]
        dtypes: [f32]
        grid: {T: 16, K: 4096, dtype: [i8, f8e5m2]}
      - tags: [long]
        inputs: [[T, K], {shape: [], dtype: f32}]
        dtypes: [f32]
        grid: {T: 512, K: 4096, dtype: [i8, f8e5m2]}

  # Their weights: int8 by row, int4 in groups of 128 with zero points, MXFP4 and NVFP4.
  - ops: [quantize]
    dtypes: [bf16]
    devices: [cpu, cuda]
    rows: [{N: 1024, K: 1024}, {N: 4096, K: 4096}]
    tags: [long]
    configs:
      - {inputs: [[N, K], [N, 1]]}
      - {inputs: [[N, K], [N, K/128], [N, K/128]], args: {dtype: i4x2}}
      - {inputs: [[N, K], {shape: [N, K/32], dtype: f8e8m0}], args: {dtype: f4x2}}
      - {inputs: [[N, K], {shape: [N, K/16], dtype: f8e4m3}], args: {dtype: f4x2}}

  - ops: [dequantize]
    dtypes: [bf16]
    devices: [cpu, cuda]
    rows: [{N: 1024, K: 1024}, {N: 4096, K: 4096}]
    tags: [long]
    configs:
      - {inputs: [[N, K], [N, 1]]}
      - {inputs: [{shape: [N, K/2], dtype: i4x2}, [N, K/128], [N, K/128]]}
      - {inputs: [{shape: [N, K/2], dtype: f4x2}, {shape: [N, K/32], dtype: f8e8m0}]}
      - {inputs: [{shape: [N, K/2], dtype: f4x2}, {shape: [N, K/16], dtype: f8e4m3}]}

  - ops: [dequantize]
    inputs: [{shape: [T, K], dtype: f8e4m3}, {shape: [T, K/128], dtype: f32}]
    dtypes: [bf16]
    devices: [cpu, cuda]
    configs:
      - {tags: [short], grid: {T: [1, 16], K: [1024, 4096]}}
      - {tags: [short], inputs: [[T, K], [T, 1]], dtypes: [f32], grid: {T: [1, 16], K: 4096}}
      - {tags: [long], grid: {T: 512, K: [3072, 14336]}}
