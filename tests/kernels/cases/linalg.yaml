x-both: &both {passes: [forward, backward]}

benchmarks:
  - <<: *both
    ops: [cholesky, inverse]
    configs:
      - {inputs: [[131, 131]], threads: 2}
      - {inputs: [{shape: [2, 2, 35, 35], layout: channels_last}], dtypes: f64}
      # Hilbert's matrix, whose condition number is 15,000.
      - inputs: [{shape: [4, 4], fill: {values: [420, 210, 140, 105, 210, 140, 105, 84, 140, 105, 84, 70, 105, 84, 70, 60]}}]
  - {<<: *both, ops: [cholesky], inputs: [[2, 99, 99]], args: {upper: true}}
  - <<: *both
    ops: [solve]
    configs:
      - {inputs: [[131, 131], [131, 50]], threads: 2}
      - {inputs: [[3, 49, 49], [3, 49]], dtypes: f64}
      - inputs: [[2, 5, 5], [2, 5, 0]]
      - inputs: [{shape: [70, 70], fill: {normal: [0, 1]}}, [70, 3]]
