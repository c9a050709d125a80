# GPT-2 with its language-model head and no cache, on one sequence of 128 tokens.
# Inference in f32 on one thread of an AMD EPYC, with PyTorch 2.14.1 and transformers 5.27.1:
#
#   python record.py gpt2 gpt2.json.gz
#   opbench import gpt2.json.gz -o gpt2.yaml
#
# gpt2.json.gz has 3 steps, with 445.0 ms of operator time a step. `calls` are those of one step.
#   Operators took 96.6% of the wall time.
#
# covered   99.5%  24 cases
# own ops   99.2%  20 cases: addmm, linear, tanh and 9 more
# aten::     0.3%  4 cases for the torch back end: aten::pow, aten::diff, aten::arange and 1 more
# left out   0.5%  views, allocation, and calls that pass their work on: aten::view,
#                  aten::transpose, aten::split and 13 more

model: {weight_bytes: 515063817, operator_share: 0.966}

benchmarks:
  # 32.5%, 144.7 ms a call
  - ops: [linear]
    inputs: [[1, 128, 768], [50257, 768]]
    cache: weights
    calls: 1
    share: 0.3251

  # 19.5%, 7.226 ms a call
  - ops: [addmm]
    inputs: [[3072], [128, 768], [768, 3072]]
    cache: weights
    calls: 12
    share: 0.1949

  # 18.4%, 6.835 ms a call
  - ops: [addmm]
    inputs: [[768], [128, 3072], [3072, 768]]
    cache: weights
    calls: 12
    share: 0.1843

  # 14.5%, 5.383 ms a call
  - ops: [addmm]
    inputs: [[2304], [128, 768], [768, 2304]]
    cache: weights
    calls: 12
    share: 0.1452

  # 4.7%, 1.754 ms a call
  - ops: [addmm]
    inputs: [[768], [128, 768], [768, 768]]
    cache: weights
    calls: 12
    share: 0.0473

  # 2.8%, 1.027 ms a call
  - ops: [tanh]
    inputs: [[1, 128, 3072]]
    cache: weights
    calls: 12
    share: 0.0277

  # 2.5%, 943.5 µs a call
  - ops: [scaled_dot_product_attention]
    inputs:
      - {shape: [1, 12, 128, 64], strides: [294912, 64, 2304, 1]}
      - {shape: [1, 12, 128, 64], strides: [294912, 64, 2304, 1]}
      - {shape: [1, 12, 128, 64], strides: [294912, 64, 2304, 1]}
    args: {is_causal: true, scale: 0.125}
    cache: weights
    calls: 12
    share: 0.02544

  # 1.5%, 184.0 µs a call
  - ops: [mul]
    inputs: [[1, 128, 3072], []]
    cache: weights
    calls: 36
    share: 0.01489

  # 0.7%, 272.2 µs a call
  - ops: [add]
    inputs: [[1, 128, 3072], []]
    cache: weights
    calls: 12
    share: 0.007341

  # 0.6%, 235.7 µs a call
  - ops: [add]
    inputs: [[1, 128, 3072], [1, 128, 3072]]
    cache: weights
    calls: 12
    share: 0.006356

  # 0.5%, 188.3 µs a call
  - ops: [mul]
    inputs: [[1, 128, 3072], [1, 128, 3072]]
    cache: weights
    calls: 12
    share: 0.005079

  # 0.4%, 79.30 µs a call
  - ops: [layer_norm]
    inputs: [[1, 128, 768], [768], [768]]
    cache: weights
    calls: 25
    share: 0.004455

  # 0.3%, 55.11 µs a call
  - ops: [add]
    inputs: [[1, 128, 768], [1, 128, 768]]
    cache: weights
    calls: 25
    share: 0.003096

  # 0.3%, 104.6 µs a call
  - ops: ["aten::pow"]
    inputs: [[1, 128, 3072]]
    args: {arg1: 3}
    cache: weights
    calls: 12
    share: 0.002822

  # <0.1%, 191.4 µs a call
  - ops: [embedding]
    inputs: [[50257, 768], {shape: [1, 128], dtype: i64}]
    cache: weights
    calls: 1
    share: 0.0004302

  # <0.1%, 83.14 µs a call
  - ops: ["aten::diff"]
    inputs: [{shape: [1, 128], fill: {values: [1]}}, {shape: [1, 1], fill: {values: [1]}}]
    args: {arg1: 1, arg2: -1, arg4: null}
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 0.0001868

  # <0.1%, 58.07 µs a call
  - ops: [embedding]
    inputs: [[1024, 768], {shape: [1, 128], dtype: i64}]
    cache: weights
    calls: 1
    share: 0.0001305

  # <0.1%, 42.12 µs a call
  - ops: [cumsum]
    inputs: [[1, 128]]
    dtypes: [bool]
    cache: weights
    calls: 1
    share: 9.465e-05

  # <0.1%, 35.07 µs a call
  - ops: ["aten::arange"]
    args: {arg0: 128, arg4: false}
    cache: weights
    calls: 1
    share: 7.882e-05

  # <0.1%, 18.02 µs a call
  - ops: ["aten::all"]
    inputs: [[1]]
    dtypes: [bool]
    cache: weights
    calls: 1
    share: 4.051e-05

  # <0.1%, 17.57 µs a call
  - ops: [add]
    inputs: [[128], []]
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 3.949e-05

  # <0.1%, 14.35 µs a call
  - ops: [ne]
    inputs: [[1, 128], []]
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 3.226e-05

  # <0.1%, 11.70 µs a call
  - ops: [sub]
    inputs: [[1, 1], []]
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 2.629e-05

  # <0.1%, 8.222 µs a call
  - ops: [eq]
    inputs: [[1], []]
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 1.848e-05
