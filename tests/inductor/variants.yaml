# What an op's default case leaves out: attributes, absent inputs, other dtypes, and expressions.
x-both: &both {passes: [forward, backward]}
x-two: &two {inputs: [[5, 7], [5, 7]], dtypes: [f32, bf16]}

benchmarks:
  - {<<: *both, ops: [elu], inputs: [[9]], args: {alpha: 2, scale: 3, input_scale: 0.5}}
  - {<<: *both, ops: [clamp], inputs: [[9]], args: {min: null, max: 0.5}}
  - {<<: *both, ops: [logit, logit_], inputs: [[9]], args: {eps: 0.1}}
  - <<: *both
    ops: [foreach_clamp, foreach_clamp_min, foreach_exp]
    inputs: [{shape: [9], count: 2}]
    args: {batched: B}
    grid: {B: [true, false]}
  - {ops: [clone, exp_, half, zero_], inputs: [[9]], passes: [backward]}
  - {ops: [add, sub], inputs: [[9], [9]], args: {alpha: 2}, dtypes: [f32, i32]}
  - {ops: [clamp, sum, cumsum, unique], inputs: [[9]], dtypes: [i32]}
  - {ops: [half], inputs: [[9]], dtypes: [f16]}
  - {ops: [random_, uniform_], inputs: [[4096]], args: {from: -3, to: 9}}
  - {<<: *both, ops: [dropout], inputs: [[9]], args: {train: false}}
  - <<: *both
    ops: [amax, amin, logsumexp, mean, norm, prod, sum, var]
    inputs: [[2, 3, 4]]
    args: {dim: D, keepdim: K}
    rows: [{D: [], K: true}, {D: [0], K: false}, {D: [0, 2], K: true}]
  - {<<: *both, ops: [amax, logsumexp, prod, sum], inputs: [[]]}
  - {ops: [argmax], inputs: [[3, 4]], args: {dim: D, keepdim: true}, grid: {D: [null, 0]}}
  - {<<: *both, ops: [batch_norm], inputs: [[4, 3], null, [3]], args: {training: true}}
  - {<<: *both, ops: [layer_norm, rms_norm], inputs: [[2, 3, 4]], args: {normalized_shape: S}, grid: {S: [null, [4], [3, 4]]}}
  - {<<: *both, ops: [conv_transpose2d], inputs: [[2, 5, 5], [2, 3, 3, 3]], args: {stride: [2, 3], output_padding: 1, groups: 2}}
  - {<<: *both, ops: [avg_pool2d, max_pool2d], inputs: [[2, 7, 7]], args: {kernel_size: [3, 2], stride: 2, ceil_mode: true}}
  - {<<: *both, ops: [lstm], inputs: [[2, 2, 3], [1, 2, 4], [1, 2, 4], [16, 3], [16, 4]], args: {premul: P}, grid: {P: [true, false]}}

  - {<<: *two, ops: [{name: numbers, op: fused, args: {expr: "0.1 - x * (010 / 3 + -1e-1) + min(+y, 1 / 0) + pow(x, 2)"}}]}
  - {<<: *two, ops: [{name: names, op: fused, args: {expr: "in = x0 +\n y; if = -in; GELU(if, approximate='tanh'), in, in, x, 2"}}]}
  - {<<: *two, ops: [{name: truths, op: fused, args: {expr: "b = x >= 0.3; where(logical_xor(b, y), b - (y < 0), 2), b, b, sum(b), b == (y > 0)"}}]}
  - {<<: *two, ops: [{name: casts, op: fused, args: {expr: "half(x) * 0.1, sum(long(y), dim=[0, -1], keepdim=True) * 2"}}]}
  - {<<: *two, ops: [{name: lists, op: fused, args: {expr: "layer_norm(cat([x, y], dim=1), null, None), foreach_clamp([x, y], min=null)"}}]}

  - {ops: [to], inputs: [[5, 6]], grid: {dtype: [i32, bool, f8e4m3]}}
  - {ops: [quantize], inputs: [[3, 16], [3, 2]], grid: {dtype: [i4x2, f8e4m3, f4x2]}}
  - {ops: [quantize], inputs: [[3, 16], [], []]}
  - {ops: [dequantize], inputs: [{shape: [3, 8], dtype: i4x2}, [3, 2], [3, 2]], dtypes: [bf16]}
  - {ops: [dequantize], inputs: [{shape: [3, 8], dtype: f4x2}, [3, 1]]}
  - {ops: [sgd_], inputs: [{shape: [9], count: 2}, null, {shape: [9], count: 2}], args: {momentum: 0, maximize: true}}
  - {ops: [sgd_], rows: [{M: 2, N: 5, T: 2}], args: {nesterov: true, weight_decay: 0.1}}
  - {<<: *both, ops: [rope], inputs: [[2, 3, 2, 7], [2, 3], [5, 4]], grid: {interleaved: [true, false]}}
  - {<<: *both, ops: [swiglu], inputs: [[3, 10]]}
  - {ops: [top_p_sample], inputs: [[9, 40], {shape: [9], dtype: f32}], args: {top_k: 5, temperature: 2}}
  - {<<: *both, ops: [interpolate], inputs: [[1, 2, 3, 4]], args: {size: [5, 3], mode: bicubic, align_corners: true}}
  - {<<: *both, ops: [pad], inputs: [[2, 4]], args: {pad: [1, 2], mode: reflect}}
  - {<<: *both, ops: [index_add_], inputs: [[2, 4], [3], [2, 3]], args: {dim: 1, alpha: 2}}
  - {<<: *both, ops: [cholesky], inputs: [[3, 3]], args: {upper: true}}
