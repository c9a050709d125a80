x-both: &both {passes: [forward, backward]}

benchmarks:
  - <<: *both
    ops: [batch_norm]
    grid: {training: [true, false]}
    configs:
      - {inputs: [{shape: [3, 19, 7, 7], layout: channels_last}, [19], [19], [19], [19]], dtypes: [f32, bf16]}
      - {inputs: [[5, 3, 41], null, null, [3], [3]]}
      - {inputs: [[9, 21], [21], null, [21], [21]], dtypes: f64}
      - {inputs: [{shape: [2, 3, 2, 3, 5], grad: false}, [3], [3], [3], [3]]}
      - {inputs: [{shape: [20, 3, 33, 34], layout: channels_last}, [3], [3], [3], [3]], threads: 2}
  - {<<: *both, ops: [batch_norm], inputs: [{shape: [4, 3, 99], fill: {normal: [1000, 1]}}], args: {training: true}}

  - <<: *both
    ops: [layer_norm, rms_norm]
    configs:
      - {inputs: [[3, 5, 37]], dtypes: [f32, f16]}
      - {inputs: [[3, 5, 37]], args: {normalized_shape: [5, 37]}}
      - {inputs: [[4, 5, 7], {shape: [5, 7], layout: transposed}]}
      - {inputs: [{shape: [19, 21], layout: transposed}, [21]], dtypes: f64}
      - {inputs: [{shape: [5, 300], fill: {normal: [1000, 1]}}, [300]]}
      - {inputs: [[2, 8200], [8200]]}
      - {inputs: [[R, N], [N]], rows: [{R: 11, N: 24}, {R: 3, N: 1032}], dtypes: [f32, bf16]}
      - {inputs: [[1, 66001], [66001]], threads: 2}
  - {<<: *both, ops: [layer_norm], inputs: [[6, 37], null, [37]]}

  - <<: *both
    ops: [group_norm, instance_norm]
    configs:
      - {inputs: [{shape: [3, 38, 5, 7], layout: channels_last}, [38], [38]], dtypes: [f32, bf16]}
      - {inputs: [[2, 6, 41]], dtypes: f16}
      - {inputs: [[3, 4, 2, 3, 5], [4]], dtypes: f64}
      - {inputs: [[3, 4, 9], null, [4]]}
      - {inputs: [{shape: [2, 6, 99], fill: {normal: [1000, 1]}}, [6], [6]]}
      - {inputs: [{shape: [1, 6, 105, 105], layout: channels_last}, [6], [6]], threads: 2}
  - {<<: *both, ops: [group_norm], inputs: [[9, 21], [21], [21]], args: {num_groups: 3}}
  - {<<: *both, ops: [group_norm], inputs: [[1, 12, 2100], [12], [12]], args: {num_groups: 6}}
