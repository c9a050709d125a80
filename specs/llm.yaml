# The steps of Llama-3-8B and Qwen3-0.6B between their matrix products, on T tokens: 1 and 16 are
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
