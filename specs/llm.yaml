# The steps of Llama-3-8B and Qwen3-0.6B, and a mixture of experts, on T tokens: 1 and 16 are
# decoding steps, and 512 is a prompt.
x-decode: &decode {tags: [short], cache: weights, dtypes: [f32, bf16]}
x-prompt: &prompt {passes: [forward, backward], dtypes: [f32, bf16]}

benchmarks:
  # Queries and keys together: Llama has 32 + 8 heads, and Qwen 16 + 8.
  - ops: [rope]
    inputs: [[T, H, 2*R], [T], [P, 2*R]]
    devices: [cpu, cuda]
    configs:
      - {<<: *decode, rows: [{H: 40, R: 64, P: 8192}, {H: 24, R: 64, P: 8192}], grid: {T: [1, 16]}}
      - {<<: *prompt, tags: [short], rows: [{T: 512, H: 24, R: 64, P: 8192}]}
      - {<<: *prompt, tags: [long], rows: [{T: 512, H: 40, R: 64, P: 8192}]}
      # Meta's own code for Llama pairs neighbours.
      - tags: [long]
        dtypes: [bf16]
        args: {interleaved: true}
        rows: [{T: 512, H: 40, R: 64, P: 8192}]

  # One product gives both halves, as in vLLM.
  - ops: [swiglu]
    inputs: [[T, 2*H]]
    devices: [cpu, cuda]
    configs:
      - {<<: *decode, grid: {T: [1, 16], H: [14336, 3072]}}
      - {<<: *prompt, tags: [short], rows: [{T: 512, H: 3072}]}
      - {<<: *prompt, tags: [long], rows: [{T: 512, H: 14336}]}
      # Hugging Face's models have two products.
      - {<<: *prompt, tags: [long], inputs: [[T, H], [T, H]], rows: [{T: 512, H: 3072}]}

  - ops: [add_rms_norm]
    inputs: [[T, H], [T, H], [H]]
    devices: [cpu, cuda]
    configs:
      - {<<: *decode, rows: [{H: 4096, eps: 1e-5}, {H: 1024, eps: 1e-6}], grid: {T: [1, 16]}}
      - {<<: *prompt, tags: [short], rows: [{T: 512, H: 1024, eps: 1e-6}]}
      - {<<: *prompt, tags: [long], rows: [{T: 512, H: 4096}]}

  # Each model's recommended settings, for B sequences. Llama's have no top-k.
  - ops: [top_p_sample]
    inputs: [[B, V], {shape: [B], dtype: f32}]
    devices: [cpu, cuda]
    cache: weights
    args: {temperature: 0.6}
    configs:
      - tags: [short]
        dtypes: [f32, bf16]
        rows:
          - {B: 1, V: 128256, top_k: 0, top_p: 0.9}
          - {B: 1, V: 151936, top_k: 20, top_p: 0.95}
          - {B: 16, V: 151936, top_k: 20, top_p: 0.95}
      - tags: [long]
        rows:
          - {B: 16, V: 128256, top_k: 0, top_p: 0.9}
          - {B: 512, V: 151936, top_k: 20, top_p: 0.95}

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
