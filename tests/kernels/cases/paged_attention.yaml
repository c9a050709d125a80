x-op: &op
  ops: [paged_attention]
  inputs: [[B, L, G*R, D], [N, P, G, D], [N, P, G, D], [B, T], [B]]

benchmarks:
  # Tiles of one, two and four rows, whole and partly filled; pages that a chunk of keys crosses; a pool that is shared.
  - <<: *op
    dtypes: [f32, bf16]
    rows:
      - {B: 2, L: 1, G: 2, R: 1, D: 96, N: 9, P: 16, T: 3}
      - {B: 3, L: 1, G: 1, R: 2, D: 96, N: 40, P: 1, T: 37}
      - {B: 2, L: 1, G: 2, R: 7, D: 32, N: 12, P: 7, T: 6}
      - {B: 1, L: 16, G: 1, R: 1, D: 32, N: 2, P: 20, T: 2}
  # One sequence among three threads, and several sequences among two.
  - {<<: *op, dtypes: [f16], threads: 3, rows: [{B: 1, L: 2, G: 2, R: 2, D: 32, N: 40, P: 16, T: 40}]}
  - {<<: *op, dtypes: [f32], threads: 2, rows: [{B: 5, L: 1, G: 2, R: 4, D: 32, N: 45, P: 16, T: 9}]}
  # Prefill in several blocks of queries and tiles of keys: a whole prompt, and one that follows cached tokens.
  - {<<: *op, dtypes: [f32], threads: 2, rows: [{B: 1, L: 144, G: 1, R: 2, D: 8, N: 9, P: 16, T: 9}]}
  - {<<: *op, dtypes: [bf16], rows: [{B: 2, L: 27, G: 2, R: 3, D: 8, N: 20, P: 16, T: 10}]}
  # Caches that lie head by head within a page, with room between the pages as when keys and values share a tensor.
  - ops: [paged_attention]
    inputs:
      - [2, 1, 4, 32]
      - &by_head {shape: [6, 16, 2, 32], strides: [2048, 32, 512, 1]}
      - *by_head
      - {shape: [2, 3], layout: transposed}
      - {shape: [2], strides: [3]}
  # Junk past each sequence's end, and scores whose exponentials would overflow.
  - ops: [paged_attention]
    inputs:
      - [3, L, 4, 32]
      - [5, 16, 2, 32]
      - [5, 16, 2, 32]
      - {shape: [3, 3], fill: {values: [4, -1, 2000000000, 1, 0, -2000000000, 1, 3, 2]}}
      - {shape: [3], fill: {values: [16, 17, 48]}}
    grid: {L: [1, 9]}
    args: {scale: 30}
