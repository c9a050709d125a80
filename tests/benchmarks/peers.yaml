# Products and convolutions to set beside oneDNN and OpenBLAS; peers.py makes the table.
# The kernels were tuned on the shapes tagged `tuned`. Keep those tagged `fresh` out of any tuning.
x-plain: &plain {ops: [matmul], inputs: [[M, K], [K, N]]}
x-linear: &linear {ops: [linear], inputs: [[M, K], [N, K]]}
x-constant: &constant {ops: [linear], inputs: [[M, K], {shape: [N, K], constant: true}]}
x-channels-first: &channels_first
  ops: [conv2d]
  args: {groups: G}
  inputs: [[B, C, H, H], [K, C/G, R, R]]
x-channels-last: &channels_last
  ops: [conv2d]
  args: {groups: G}
  inputs:
    - {shape: [B, C, H, H], layout: channels_last}
    - {shape: [K, C/G, R, R], layout: channels_last, constant: true}

benchmarks:
  - {<<: *plain, tags: [tuned, few-rows], grid: {M: [1, 8, 32], K: 1024, N: 1024}}
  - {<<: *linear, tags: [tuned, few-rows], grid: {M: [2, 8], K: 1024, N: 1024}}
  - {<<: *constant, tags: [tuned, few-rows], cache: weights, grid: {M: [1, 4, 16], K: 4096, N: 2048}}
  - <<: *plain
    tags: [tuned, products]
    rows:
      - {M: 64, K: 64, N: 64}
      - {M: 256, K: 256, N: 256}
      - {M: 1024, K: 1024, N: 1024}
      - {M: 1024, K: 8, N: 1024}
      - {M: 64, K: 1024, N: 1024}
  - {<<: *constant, tags: [tuned, products], grid: {M: 128, K: 768, N: 768}}
  - <<: *channels_first
    tags: [tuned, convolutions]
    rows:
      - {B: 1, C: 64, H: 56, K: 64, R: 3, stride: 1, padding: 1, G: 1}
      - {B: 1, C: 256, H: 56, K: 64, R: 1, stride: 1, padding: 0, G: 1}
      - {B: 1, C: 3, H: 224, K: 64, R: 7, stride: 2, padding: 3, G: 1}
      - {B: 1, C: 144, H: 56, K: 144, R: 3, stride: 1, padding: 1, G: 144}
  - <<: *channels_last
    tags: [tuned, convolutions]
    rows:
      - {B: 1, C: 128, H: 28, K: 128, R: 3, stride: 1, padding: 1, G: 1}
      - {B: 1, C: 512, H: 7, K: 512, R: 3, stride: 1, padding: 1, G: 1}
      - {B: 1, C: 96, H: 112, K: 96, R: 3, stride: 2, padding: 1, G: 96}

  - {<<: *plain, tags: [fresh, few-rows], cache: weights, grid: {M: [3, 10, 28], K: 1536, N: 2304}}
  - {<<: *linear, tags: [fresh, few-rows], grid: {M: [5, 20], K: 896, N: 1152}}
  - {<<: *constant, tags: [fresh, few-rows], cache: weights, grid: {M: [1, 6, 24], K: 3072, N: 1280}}
  - <<: *plain
    tags: [fresh, products]
    rows:
      - {M: 96, K: 96, N: 96}
      - {M: 333, K: 555, N: 777}
      - {M: 2000, K: 24, N: 320}
      - {M: 80, K: 1280, N: 1280}
  - {<<: *linear, tags: [fresh, products], grid: {M: 197, K: 384, N: 1536}}
  - {<<: *constant, tags: [fresh, products], grid: {M: 300, K: 2048, N: 512}}
  - <<: *channels_first
    tags: [fresh, convolutions]
    rows:
      - {B: 2, C: 96, H: 35, K: 96, R: 3, stride: 1, padding: 1, G: 1}
      - {B: 1, C: 320, H: 20, K: 192, R: 1, stride: 1, padding: 0, G: 1}
      - {B: 1, C: 48, H: 40, K: 80, R: 5, stride: 2, padding: 2, G: 1}
  - <<: *channels_last
    tags: [fresh, convolutions]
    rows:
      - {B: 2, C: 160, H: 17, K: 224, R: 3, stride: 1, padding: 1, G: 1}
      - {B: 4, C: 40, H: 30, K: 240, R: 1, stride: 1, padding: 0, G: 1}
      - {B: 1, C: 240, H: 30, K: 240, R: 5, stride: 1, padding: 2, G: 240}
      - {B: 1, C: 192, H: 24, K: 192, R: 3, stride: 1, padding: 1, G: 8}
