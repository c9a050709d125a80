# Elementwise ops of several tensors, which broadcast.
x-common: &common {inputs: [a, b], devices: [cpu, cuda]}
x-one: &one {a: [1, 1, 1], b: [1, 1, 1]}
x-cube: &cube {a: [64, 64, 64], b: [64, 64, 64]}
x-block: &block {a: [64, 64, 128], b: [64, 64, 128]}
x-outer: &outer {a: [64, 1, 64], b: [1, 64, 1]}

benchmarks:
  - ops: [add, mul]
    inputs: [a, b]
    devices: [cpu, cuda]
    configs:
      - tags: [short]
        rows: [*one, *cube, *block, *outer]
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

  # Short rows, and gradients that are sums over rows, over columns and over everything.
  - <<: *common
    ops: [add, mul]
    passes: [forward, backward]
    configs:
      - {tags: [short], rows: [*cube, *outer]}
      - tags: [long]
        rows:
          - {a: [100000, 3], b: [3]}
          - {a: [100000, 3], b: [100000, 1]}
          - {a: [10000, 100], b: [100]}
          - {a: [10000, 100], b: [10000, 1]}
          - {a: [1024, 1024], b: [1024]}
          - {a: [1024, 1024], b: [1024, 1]}
          - {a: [1024, 1024], b: []}

  - <<: *common
    ops: [sub, div, pow, maximum, minimum, remainder, atan2, hypot]
    configs:
      - {tags: [short], passes: [forward, backward], rows: [*cube]}
      - {tags: [short], rows: [*outer]}
      - {tags: [long], rows: [*one, *block]}

  - <<: *common
    ops: [eq, ne, lt, le, gt, ge, logical_and, logical_or, logical_xor]
    configs:
      - {tags: [short], rows: [*cube]}
      - {tags: [long], rows: [*outer]}

  - <<: *common
    ops: [add, lt]
    dtypes: [u8, i32]
    rows: [*block]
    tags: [long]

  - ops: [where]
    inputs: [{shape: a, dtype: bool}, a, b]
    devices: [cpu, cuda]
    passes: [forward, backward]
    configs:
      - {tags: [short], rows: [*cube, *outer]}
      - {tags: [long], rows: [*block]}

  - ops: [weighted_sum]
    inputs: [shape, [1], shape, [1]]
    devices: [cpu, cuda]
    passes: [forward, backward]
    configs:
      - {tags: [short], grid: {shape: [[256], [64, 64, 64]]}}
      - {tags: [long], grid: {shape: [[64, 64, 128]]}}

  - <<: *common
    ops: [add_, sub_, mul_, div_, pow_, remainder_, atan2_, hypot_]
    configs:
      - {tags: [short], passes: [forward, backward], rows: [*cube]}
      - {tags: [long], rows: [*one, {a: [1024, 1024], b: [1024]}]}

  - ops: [addcmul, addcmul_]
    inputs: [a, a, b]
    devices: [cpu, cuda]
    args: {value: 0.5}
    configs:
      - {tags: [short], passes: [forward, backward], rows: [{a: [16, 1024], b: [16, 1024]}]}
      - {tags: [long], dtypes: [f32, bf16], rows: [*block, {a: [1024, 1024], b: [1024]}]}
