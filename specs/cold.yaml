# The ops that wait for memory, with nothing in a GPU's cache. An H100's L2 holds 50 MB, so the other
# specs' cases mostly run from there. `short` is Llama-3-8B on 512 tokens, and `long` on 8,192.
x-cold: &cold
  devices: [cuda]
  cache: cold
  dtypes: [bf16, f32]
  configs:
    - {tags: [short], grid: {T: 512}}
    - {tags: [long], grid: {T: 8192}}

benchmarks:
  - {<<: *cold, ops: [relu, gelu, exp, clone, sum, softmax, log_softmax], inputs: [[T, 4096]]}
  - {<<: *cold, ops: [add, mul, swiglu], inputs: [[T, 4096], [T, 4096]]}
  - {<<: *cold, ops: [rms_norm], inputs: [[T, 4096], [4096]]}
  - {<<: *cold, ops: [layer_norm], inputs: [[T, 4096], [4096], [4096]]}
  - {<<: *cold, ops: [add_rms_norm], inputs: [[T, 4096], [T, 4096], [4096]]}
  - {<<: *cold, ops: [rope], inputs: [[T, 40, 128], [T], [8192, 128]]}

  # One token meets a layer's weights, which alone would fit in L2.
  - ops: [linear]
    inputs: [[1, 4096], [N, 4096]]
    devices: [cuda]
    cache: cold
    dtypes: [bf16]
    configs:
      - {tags: [short], grid: {N: 4096}}
      - {tags: [long], grid: {N: 14336}}
