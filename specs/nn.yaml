# Layers of ResNet-50, BERT-base and Llama 2 7B.
x-both: &both
  devices: [cpu, cuda]
  passes: [forward, backward]

benchmarks:
  # ResNet-50, on a batch of 8 for `short` and of 32 for `long`.
  - <<: *both
    ops: [batch_norm]
    inputs: [[N, C, H, H], [C], [C], [C], [C]]
    grid: {training: [true, false]}
    configs:
      - tags: [short]
        rows: [{N: 8, C: 128, H: 28}, {N: 8, C: 512, H: 7}]
      - tags: [short]
        inputs: [{shape: [N, C, H, H], layout: channels_last}, [C], [C], [C], [C]]
        rows: [{N: 8, C: 256, H: 14}]
      - tags: [long]
        rows: [{N: 32, C: 64, H: 56}]
      - tags: [long]
        inputs: [{shape: [N, C, H, H], layout: channels_last}, [C], [C], [C], [C]]
        rows: [{N: 32, C: 2048, H: 7}]

  # BERT-base, on sequences of 128 tokens and of 512.
  - <<: *both
    ops: [layer_norm]
    inputs: [[B, T, 768], [768], [768]]
    args: {eps: 1e-12}
    configs:
      - tags: [short]
        rows: [{B: 1, T: 128}, {B: 2, T: 512}]
      - tags: [long]
        rows: [{B: 8, T: 512}]

  # Llama 2 7B, on one token and on a prompt.
  - <<: *both
    ops: [rms_norm]
    inputs: [[T, 4096], [4096]]
    args: {eps: 1e-5}
    configs:
      - tags: [short]
        grid: {T: [1, 128]}
      - tags: [long]
        dtypes: [f32, bf16]
        grid: {T: [512]}

  - <<: *both
    ops: [cross_entropy]
    inputs: [[N, C], [N]]
    configs:
      # ImageNet's classes, and Llama's vocabulary.
      - tags: [short]
        rows: [{N: 256, C: 1000}, {N: 16, C: 32000}]
      - tags: [long]
        rows: [{N: 256, C: 1000, label_smoothing: 0.1}]
      # BERT's vocabulary.
      - tags: [long]
        rows: [{N: 128, C: 30522}]

  - ops: [embedding]
    inputs: [[V, D], [B, T]]
    devices: [cpu, cuda]
    passes: [forward, backward]
    configs:
      # BERT-base's positions, and its words.
      - {tags: [short], rows: [{V: 512, D: 768, B: 4, T: 128}]}
      - {tags: [long], rows: [{V: 30522, D: 768, B: 8, T: 512}], args: {padding_idx: 0}}
      # Llama 2 7B's rows, of a quarter of its vocabulary.
      - {tags: [long], rows: [{V: 8000, D: 4096, B: 1, T: 512}], passes: [forward], dtypes: [bf16]}

  - ops: [embedding_bag]
    inputs: [[V, D], [N], [B]]
    devices: [cpu, cuda]
    passes: [forward, backward]
    configs:
      - {tags: [short], rows: [{V: 4000, D: 64, N: 8192, B: 256}], grid: {mode: [sum, mean, max]}}
      - {tags: [long], rows: [{V: 50000, D: 128, N: 16384, B: 512}], args: {mode: sum}}

  - ops: [dropout]
    inputs: [shape]
    devices: [cpu, cuda]
    passes: [forward, backward]
    args: {p: 0.1}
    configs:
      # BERT-base's hidden states on 512 tokens, and its attention weights.
      - tags: [short]
        grid: {shape: [[512, 768]]}
      - tags: [long]
        grid: {shape: [[12, 512, 512]]}

  # H query heads of L tokens, and G key heads of S tokens.
  - ops: [scaled_dot_product_attention]
    inputs: [[B, H, L, E], [B, G, S, E], [B, G, S, E]]
    devices: [cpu, cuda]
    passes: [forward, backward]
    configs:
      # BERT-base. The longer case has a mask for padding.
      - tags: [short]
        rows: [{B: 1, H: 12, G: 12, L: 128, S: 128, E: 64}]
      - tags: [long]
        inputs: [[B, H, L, E], [B, G, S, E], [B, G, S, E], {shape: [B, 1, 1, S], dtype: bool}]
        rows: [{B: 1, H: 12, G: 12, L: 512, S: 512, E: 64}]
      # Llama 3 8B, on a prompt and then on one token. The short cases have some of its heads.
      - tags: [short]
        args: {is_causal: true, enable_gqa: true}
        rows: [{B: 1, H: 8, G: 2, L: 128, S: 128, E: 128}]
      - tags: [long]
        args: {is_causal: true, enable_gqa: true}
        rows: [{B: 1, H: 32, G: 8, L: 512, S: 512, E: 128}]
      - tags: [short]
        passes: [forward]
        args: {enable_gqa: true}
        rows: [{B: 1, H: 8, G: 2, L: 1, S: 512, E: 128}]
      - tags: [long]
        passes: [forward]
        args: {enable_gqa: true}
        rows: [{B: 1, H: 32, G: 8, L: 1, S: 2048, E: 128}]

  # Stable Diffusion 1.5's U-Net, and for `long` its decoder too.
  - <<: *both
    ops: [group_norm]
    inputs: [[N, C, H, H], [C], [C]]
    args: {num_groups: 32}
    configs:
      - tags: [short]
        rows: [{N: 2, C: 640, H: 32}, {N: 2, C: 1280, H: 8}]
      - tags: [short]
        inputs: [{shape: [N, C, H, H], layout: channels_last}, [C], [C]]
        rows: [{N: 2, C: 1280, H: 16}]
      - tags: [long]
        dtypes: [f32, bf16]
        rows: [{N: 1, C: 512, H: 128}]
      - tags: [long]
        inputs: [{shape: [N, C, H, H], layout: channels_last}, [C], [C]]
        dtypes: [f32, bf16]
        rows: [{N: 2, C: 320, H: 64}]

  # The network of Johnson et al. for style transfer, on an image of 256 by 256.
  - <<: *both
    ops: [instance_norm]
    inputs: [[N, C, H, H], [C], [C]]
    configs:
      - tags: [short]
        rows: [{N: 1, C: 128, H: 64}]
      - tags: [long]
        rows: [{N: 4, C: 32, H: 256}]
      - tags: [long]
        inputs: [{shape: [N, C, H, H], layout: channels_last}, [C], [C]]
        rows: [{N: 4, C: 128, H: 64}]
