# Copies that may change the dtype. `to` takes its output's from `dtype`, and `copy_` from the case.
x-sizes: &sizes
  - {tags: [short], rows: [{M: 16, N: 1024}]}
  - {tags: [long], rows: [{M: 512, N: 4096}]}

benchmarks:
  - ops: [to]
    devices: [cpu, cuda]
    grid: {dtype: [bf16, f16, f64, i32, f8e4m3]}
    configs: *sizes
  - ops: [to]
    dtypes: [bf16, f16, u8, i64, bool, f8e4m3]
    devices: [cpu, cuda]
    args: {dtype: f32}
    configs: *sizes
  - {ops: [to], dtypes: [i64], devices: [cpu, cuda], args: {dtype: i32}, configs: *sizes}
  - {ops: [to], devices: [cpu, cuda], passes: [backward], configs: *sizes}

  - ops: [copy_]
    devices: [cpu, cuda]
    rows: [{M: 16, N: 1024}]
    tags: [short]
    configs:
      - {inputs: [[M, N], [M, N]], passes: [forward, backward]}
      - {inputs: [[M, N], [N]], passes: [forward, backward]}
      - {inputs: [[M, N], {shape: [M, N], dtype: f32}], dtypes: [bf16]}

  - ops: [copy_]
    devices: [cpu, cuda]
    tags: [long]
    configs:
      - {inputs: [[512, 4096], [512, 4096]]}
      - {inputs: [[512, 4096], {shape: [512, 4096], layout: transposed}]}
      - {inputs: [[512, 4096], {shape: [512, 1], dtype: bf16}]}
      # 512 tokens into a cache of 8 heads that has room for 4096.
      - inputs: [{shape: [8, 512, 128], strides: [524288, 128, 1]}, {shape: [8, 512, 128], strides: [128, 1024, 1]}]
        dtypes: [bf16]
