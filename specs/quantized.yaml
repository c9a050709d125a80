# Quantised tensors and their products. M is the tokens, and S the values that share a scale.

# Qwen3-0.6B's feed-forward layer, and one expert of Qwen3-30B-A3B.
x-small-layers: &small-layers
  rows: [{K: 1024, N: 3072}, {K: 2048, N: 768}]
# Llama-3-8B's attention output, and both ends of its feed-forward layer.
x-large-layers: &large-layers
  rows: [{K: 4096, N: 4096}, {K: 4096, N: 14336}, {K: 14336, N: 4096}]

benchmarks:
  # ggml's Q4_0.
  - ops: [quantized_linear]
    inputs:
      - [M, K]
      - {shape: [N, K/2], dtype: i4x2, constant: true}
      - {shape: [N, K/S], dtype: f16, constant: true}
    args: {quantize_input: true}
    devices: [cpu, cuda]
    configs: &groups-of-32
      - {<<: *small-layers, tags: [short], cache: weights, grid: {M: [1, 16], S: 32}}
      - {<<: *large-layers, tags: [long], cache: weights, grid: {M: [1, 16], S: 32}}
      - {tags: [long], rows: [{K: 1024, N: 3072}, {K: 4096, N: 4096}], grid: {M: 512, S: 32}}

  # ggml's Q8_0.
  - ops: [quantized_linear]
    inputs:
      - [M, K]
      - {shape: [N, K], dtype: i8, constant: true}
      - {shape: [N, K/S], dtype: f16, constant: true}
    args: {quantize_input: true}
    devices: [cpu, cuda]
    configs: *groups-of-32

  # MXFP4, on an expert of gpt-oss.
  - ops: [quantized_linear]
    inputs:
      - [M, K]
      - {shape: [N, K/2], dtype: f4x2, constant: true}
      - {shape: [N, K/S], dtype: f8e8m0, constant: true}
    args: {quantize_input: true}
    devices: [cpu, cuda]
    rows: [{K: 2880, N: 2880, S: 32}]
    configs:
      - {tags: [short], cache: weights, grid: {M: 1}}
      - {tags: [long], cache: weights, grid: {M: 16}}
      - {tags: [long], grid: {M: 512}}

  # GPTQ, AWQ and PyTorch's int4: groups of 128 with zero points.
  - ops: [quantized_linear]
    inputs:
      - [M, K]
      - {shape: [N, K/2], dtype: i4x2, constant: true}
      - {shape: [N, K/S], constant: true}
      - {shape: [N, K/S], dtype: i8, constant: true}
    dtypes: [bf16]
    devices: [cpu, cuda]
    configs:
      - tags: [short]
        cache: weights
        grid: {M: [1, 16], K: 1024, N: 3072, S: 128, quantize_input: [false, true]}
      - tags: [long]
        cache: weights
        grid: {M: [1, 16], K: 4096, N: 14336, S: 128, quantize_input: [false, true]}
      - tags: [long]
        grid: {M: 512, K: 4096, N: 4096, S: 128, quantize_input: [false, true]}

  # int8 with a scale for each row.
  - ops: [quantized_linear]
    inputs:
      - [M, K]
      - {shape: [N, K], dtype: i8, constant: true}
      - {shape: [N, 1], constant: true}
    dtypes: [bf16]
    devices: [cpu, cuda]
    configs:
      - tags: [short]
        cache: weights
        grid: {M: [1, 16], K: 1024, N: 3072, quantize_input: [false, true]}
      - tags: [long]
        cache: weights
        grid: {M: [1, 16], K: 4096, N: 14336, quantize_input: [false, true]}
      - tags: [long]
        grid: {M: 512, K: 4096, N: 4096, quantize_input: [false, true]}

  # A scale for each token and each output.
  - ops: [scaled_mm]
    inputs:
      - [M, K]
      - {shape: [K, N], layout: transposed, constant: true}
      - {shape: [M, 1], dtype: f32}
      - {shape: [1, N], dtype: f32, constant: true}
    args: {out_dtype: bf16}
    dtypes: [i8, f8e4m3]
    devices: [cpu, cuda]
    configs:
      - {<<: *small-layers, tags: [short], cache: weights, grid: {M: [1, 16]}}
      - {tags: [long], cache: weights, grid: {M: [1, 16], K: 4096, N: 14336}}
      - {tags: [long], rows: [{K: 1024, N: 3072}, {K: 4096, N: 4096}], grid: {M: 512}}

  # MXFP8.
  - ops: [scaled_mm]
    inputs:
      - [M, K]
      - {shape: [K, N], layout: transposed, constant: true}
      - {shape: [M, K/S], dtype: f8e8m0}
      - {shape: [K/S, N], dtype: f8e8m0, layout: transposed, constant: true}
    args: {out_dtype: bf16}
    dtypes: [f8e4m3]
    devices: [cpu, cuda]
    configs:
      - {tags: [short], cache: weights, grid: {M: 16, K: 2048, N: 768, S: 32}}
      - {tags: [long], grid: {M: 512, K: 4096, N: 4096, S: 32}}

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
