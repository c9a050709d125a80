# Factorisations and linear systems: one large matrix, or a batch of small ones as in a Kalman filter.
x-both: &both {devices: [cpu, cuda], passes: [forward, backward]}

benchmarks:
  - <<: *both
    ops: [cholesky, inverse]
    inputs: [[B, N, N]]
    configs:
      - {tags: [short], dtypes: [f32, f64], rows: [{B: 1, N: 128}, {B: 64, N: 16}]}
      - {tags: [long], rows: [{B: 1, N: 768}, {B: 32, N: 96}, {B: 4096, N: 6}]}
      - {tags: [long], dtypes: [f64], rows: [{B: 1, N: 384}]}

  - <<: *both
    ops: [solve]
    inputs: [[B, N, N], [B, N, K]]
    configs:
      - {tags: [short], dtypes: [f32, f64], rows: [{B: 1, N: 128, K: 32}, {B: 64, N: 16, K: 1}]}
      - {tags: [long], rows: [{B: 1, N: 768, K: 1}, {B: 32, N: 96, K: 96}, {B: 4096, N: 6, K: 1}]}
      - {tags: [long], dtypes: [f64], rows: [{B: 1, N: 384, K: 128}]}
