# Attributes, layouts and shapes on which PyTorch and our references must agree.
x-floats: &floats {dtypes: [f16, bf16, f32, f64]}
x-small: &small {<<: *floats, inputs: [[67, 131]]}

benchmarks:
  - {<<: *small, ops: [clamp], rows: [{min: -0.3, max: 2.5}, {min: 0.1, max: 0.7}]}
  - {<<: *small, ops: [clamp], args: {min: null}}
  - {<<: *small, ops: [gelu], args: {approximate: tanh}}
  - {<<: *small, ops: [hardshrink], args: {lambd: 0.3}}
  - {<<: *small, ops: [logit, logit_], args: {eps: 0.1}}
  - {<<: *small, ops: [argsort], args: {dim: 0, descending: true}}
  - {<<: *small, ops: [bernoulli_], args: {p: 0.1}}
  - {<<: *small, ops: [cauchy_], args: {median: 1, sigma: 0.5}}
  - {<<: *small, ops: [exponential_], args: {lambd: 4}}
  - {<<: *small, ops: [normal_], args: {mean: -3, std: 2}}
  - {<<: *small, ops: [random_, uniform_], args: {from: -5, to: 20}}

  - <<: *floats
    ops: [exp, exp_, relu, clone, half, argsort, unique, uniform_]
    configs:
      - inputs: [{shape: [67, 131], layout: transposed}]
      - inputs: [{shape: [67, 131], strides: [300, 2]}]
      - inputs: [[]]
      - inputs: [[0, 3]]

  - {<<: *floats, ops: [add], inputs: [[5, 1, 33], [7, 1]], grid: {alpha: [1, -0.3]}}
  - {<<: *floats, ops: [mul], inputs: [[33], {shape: [7, 33], layout: transposed}]}

  - <<: *floats
    ops: [matmul]
    configs:
      - inputs: [[129], [129]]
      - inputs: [[17, 129], [129]]
      - inputs: [[3, 1, 17, 65], [2, 65, 9]]
      - inputs: [{shape: [17, 65], layout: transposed}, {shape: [65, 9], layout: transposed}]

  - {ops: [exp, relu], inputs: [[512, 512]], threads: [1, all]}
