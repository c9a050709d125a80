# Ops that move elements without changing them.
x-both: &both {devices: [cpu, cuda], passes: [forward, backward]}

benchmarks:
  - <<: *both
    ops: [cat]
    configs:
      - {tags: [short], inputs: [{shape: [256, 256], count: 4}], grid: {dim: [0, 1]}}
      - {tags: [short], inputs: [{shape: [256, 256], count: 4, layout: transposed}]}
      # An LSTM's gates at each of 100 steps.
      - {tags: [long], inputs: [{shape: [64, 512], count: 100}]}
      - {tags: [long], inputs: [{shape: [64, 512], count: 100, layout: transposed}]}

  - <<: *both
    ops: [stack]
    configs:
      - {tags: [short], inputs: [{shape: [64, 64], count: 64}], args: {dim: 1}}
      - {tags: [long], inputs: [{shape: [3, 224, 224], count: 16}]}

  - <<: *both
    ops: [contiguous]
    configs:
      - {tags: [short], inputs: [{shape: [512, 512], layout: transposed}]}
      - {tags: [short], inputs: [{shape: [8, 64, 28, 28], layout: channels_last}]}
      # BERT-base's heads, put side by side again.
      - {tags: [long], inputs: [{shape: [8, 512, 12, 64], strides: [393216, 64, 32768, 1]}]}
      - {tags: [long], inputs: [{shape: [2000, 1000], layout: transposed}]}

  - <<: *both
    ops: [index_select]
    grid: {dim: [0, 1]}
    configs:
      - {tags: [short], inputs: [[512, 512], [512]]}
      - {tags: [long], inputs: [[2048, 1024], [1024]]}

  - <<: *both
    ops: [gather]
    grid: {dim: [0, 1]}
    configs:
      - {tags: [short], inputs: [[256, 512], [256, 512]]}
      - {tags: [long], inputs: [[1024, 1024], [1024, 1024]]}

  - <<: *both
    ops: [interpolate]
    configs:
      - {tags: [short], inputs: [[2, 32, 32, 32]], grid: {mode: [nearest, bilinear]}}
      - {tags: [short], inputs: [{shape: [2, 32, 32, 32], layout: channels_last}], args: {mode: bilinear}}
      # A U-Net's decoder, a segmentation head, an image on its way to ResNet, a volume and a sound.
      - {tags: [long], inputs: [{shape: [2, 320, 32, 32], layout: channels_last}], dtypes: [f32, bf16]}
      - {tags: [long], inputs: [[1, 21, 65, 65]], args: {size: 257, mode: bilinear, align_corners: true}}
      - {tags: [long], inputs: [[2, 3, 480, 640]], args: {size: 224}, grid: {mode: [nearest-exact, bicubic]}}
      - {tags: [long], inputs: [[1, 16, 24, 24, 24]], args: {mode: trilinear}}
      - {tags: [long], inputs: [[8, 80, 500]], args: {scale_factor: 4, mode: linear}}

  - <<: *both
    ops: [pad]
    configs:
      - {tags: [short], inputs: [[2, 32, 56, 56]], args: {pad: [1, 1, 1, 1]}, grid: {mode: [constant, reflect]}}
      - {tags: [long], inputs: [[8, 3, 256, 256]], args: {pad: [3, 3, 3, 3]}, grid: {mode: [replicate, circular]}}
      - {tags: [long], inputs: [{shape: [4, 64, 64, 64], layout: channels_last}], args: {pad: [1, 1, 1, 1], mode: reflect}}
      # Sequences, filled up to a multiple of 128 tokens.
      - {tags: [long], inputs: [[8, 500, 768]], args: {pad: [0, 0, 0, 12]}, dtypes: [bf16]}

  - <<: *both
    ops: [index_add_]
    configs:
      - {tags: [short], inputs: [[512, 512], [512], [512, 512]], grid: {dim: [0, 1]}}
      # A graph's messages, and an expert's tokens.
      - {tags: [long], inputs: [[10000, 64], [80000], [80000, 64]]}
      - {tags: [long], inputs: [[2048, 2048], [512], [512, 2048]], dtypes: [bf16]}

  - <<: *both
    ops: [scatter_add]
    configs:
      - {tags: [short], inputs: [[256, 512], [256, 512], [256, 512]], grid: {dim: [0, 1]}}
      - {tags: [long], inputs: [[1024, 1024], [1024, 1024], [1024, 1024]], args: {dim: 1}}
      - {tags: [long], inputs: [[10000, 64], {shape: [80000, 64], strides: [1, 0]}, [80000, 64]]}
