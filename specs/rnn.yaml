# One LSTM layer: T steps, batch B, I input features and H hidden units. With `premul`, the input's
# product and the bias are done for the whole sequence at once.
benchmarks:
  - ops: [lstm]
    inputs: [[T, B, I], [1, B, H], [1, B, H], [4*H, I], [4*H, H], [4*H], [4*H]]
    devices: [cpu, cuda]
    passes: [forward, backward]
    configs:
      - tags: [short]
        rows: [{T: 20, B: 32, I: 128, H: 128}]
        grid: {premul: [false, true]}
      - tags: [long]
        rows: [{T: 100, B: 64, I: 512, H: 512, premul: true}]
      - tags: [long]
        passes: [forward]
        rows: [{T: 100, B: 64, I: 512, H: 512, premul: false}]
      # cuDNN keeps constant weights in one buffer, and gathers any others in each call.
      - tags: [long]
        devices: [cuda]
        passes: [forward]
        inputs:
          - [T, B, I]
          - [1, B, H]
          - [1, B, H]
          - {shape: [4*H, I], constant: true}
          - {shape: [4*H, H], constant: true}
          - {shape: [4*H], constant: true}
          - {shape: [4*H], constant: true}
        rows: [{T: 100, B: 64, I: 512, H: 512, premul: true}]
