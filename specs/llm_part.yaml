benchmarks:
  # B sequences of L new tokens, and G key heads that each serve R query heads. A sequence has up to T pages of P tokens.
  - ops: [paged_attention]
    inputs: [[B, L, G*R, D], [B*T, P, G, D], [B*T, P, G, D], [B, T], [B]]
    devices: [cpu, cuda]
    dtypes: [bf16, f32]
    grid: {P: 16, D: 128}
    configs:
      # Decode: Llama 3 8B, Qwen3-0.6B and Qwen3-30B-A3B.
      - tags: [short]
        cache: weights
        rows:
          - {B: 1, L: 1, G: 8, R: 4, T: 64}
          - {B: 1, L: 1, G: 8, R: 2, T: 64}
          - {B: 1, L: 1, G: 4, R: 8, T: 64}
      - tags: [long]
        cache: weights
        rows:
          - {B: 1, L: 1, G: 8, R: 4, T: 512}
          - {B: 16, L: 1, G: 8, R: 4, T: 128}
          - {B: 16, L: 1, G: 8, R: 2, T: 128}
          - {B: 16, L: 1, G: 4, R: 8, T: 128}
      - tags: [long]
        cache: weights
        dtypes: [f16]
        rows: [{B: 16, L: 1, G: 8, R: 4, T: 128}]
      # Prefill: 16 tokens after some hundreds; a prompt of 512; and 512 more after 1,500.
      - tags: [short]
        rows: [{B: 1, L: 16, G: 8, R: 2, T: 32}]
      - tags: [long]
        rows:
          - {B: 1, L: 512, G: 8, R: 4, T: 32}
          - {B: 1, L: 512, G: 4, R: 8, T: 32}
          - {B: 1, L: 512, G: 8, R: 2, T: 128}

  # Qwen3-30B-A3B's experts, with 16 or 32 of its 128. A token goes to 8 of them, so M is 8 a token. The gate and up
  # projections are one matrix, and weights are stored transposed.
  - ops: [grouped_mm]
    inputs: [[M, K], {shape: [E, K, N], layout: transposed}, [E]]
    devices: [cpu, cuda]
    dtypes: [bf16, f32]
    configs:
      - tags: [short]
        cache: weights
        rows: [{E: 16, M: 8, K: 768, N: 2048}]
      - tags: [short]
        passes: [forward, backward]
        inputs: [[M, K], [E, K, N], [E]]
        rows: [{E: 8, M: 256, K: 256, N: 128}]
      - tags: [long]
        cache: weights
        rows:
          - {E: 32, M: 8, K: 2048, N: 1536}
          - {E: 32, M: 128, K: 2048, N: 1536}
          - {E: 32, M: 128, K: 768, N: 2048}
      - tags: [long]
        rows: [{E: 32, M: 4096, K: 768, N: 2048}]
      - tags: [long]
        dtypes: [f32]
        passes: [backward]
        rows: [{E: 32, M: 4096, K: 768, N: 2048}]
