x-both: &both {passes: [forward, backward]}

benchmarks:
  - <<: *both
    ops: [rope]
    grid: {interleaved: [false, true]}
    configs:
      # Hugging Face's [batch, heads, tokens, width], and the queries within a fused product.
      - {inputs: [{shape: [2, 3, 4, 32], strides: [384, 32, 96, 1]}, [2, 3], [9, 32]], dtypes: bf16}
      - {inputs: [{shape: [3, 2, 37], strides: [200, 37, 1]}, {shape: [3], dtype: i32}, [9, 22]]}
      - {inputs: [[3, 2, 40], [3], {shape: [9, 40], dtype: f32}], dtypes: [f16, bf16]}
      - {inputs: [[2, 6], [], [5, 6]], dtypes: f64}

  - <<: *both
    ops: [swiglu]
    configs:
      - {inputs: [[3, 2, 262]], dtypes: [f32, f16, bf16]}
      - {inputs: [{shape: [7, 10], layout: transposed}], dtypes: f64}
      - {inputs: [[3, 6002]], threads: 2}

  - <<: *both
    ops: [add_rms_norm]
    configs:
      - {inputs: [[3, 5, 37], [3, 5, 37]], dtypes: [f32, f16]}
      - {inputs: [[5, 37], {shape: [5, 37], grad: false}, [37]]}
      - {inputs: [{shape: [5, 37], grad: false}, {shape: [5, 37], grad: false}, [37]]}
      - {inputs: [[11, 264], [11, 264], [264]], dtypes: [f32, bf16]}
      - {inputs: [[1, 66001], [1, 66001], [66001]], threads: 2}

  - ops: [top_p_sample]
    configs:
      - {inputs: [[2, 3, 300], {shape: [2, 3], dtype: f32}], args: {top_k: 7, temperature: 0.01}}
      - {inputs: [[1], {shape: [], dtype: f32}]}
      - inputs: [[1, 20011], {shape: [1], dtype: f32}]
        dtypes: bf16
        rows: [{top_k: 20, top_p: 0.95}, {top_k: 0, top_p: 0.9}]
      - inputs: [[3, 99], {shape: [3], dtype: f32, fill: {values: [0, 1, 0.99999994]}}]
        grid: {top_k: [0, 9], top_p: [0.5, 1]}
