x-list: &list {shapes: [[3], [], [0], [5, 70], [2, 0, 3], [128], [4101], [1]]}
x-long: &long {shapes: [[7], [40000], [50], [300], [2]]}
x-turned: &turned {shape: [{random: [1, 40]}, 7], count: 3, layout: transposed}

benchmarks:
  - ops: [addcmul, addcmul_]
    passes: [forward, backward]
    dtypes: [f32, bf16]
    args: {value: -0.3}
    configs:
      - inputs: [[7, 131], [131], [7, 1]]
      - inputs: [{shape: [9, 40], strides: [50, 1]}, [], {shape: [9, 40], layout: transposed}]
  - {ops: [addcmul], inputs: [[33], [5, 1], [3, 1, 1]], passes: [forward, backward]}

  - ops: [adamw_]
    configs:
      - {inputs: [*list, *list, *list, *list], dtypes: [f32, f16, bf16, f64], grid: {step: [1, 500]}}
      - {inputs: [*long, *long, *long, *long], threads: 2}
      - {inputs: [*turned, *turned, *turned, *turned]}
  - ops: [sgd_]
    dtypes: [f32, bf16]
    configs:
      - {inputs: [*list, *list, *list], args: {nesterov: true, weight_decay: 0.1}}
      - {inputs: [*list, null, *list], args: {momentum: 0, dampening: 0.5, weight_decay: 0.1, maximize: true}}
      - {inputs: [*long, null, *long], args: {momentum: 0}, threads: 2}
