# BERT-base with a classification head, on one sequence of 128 tokens.
# Inference in f32 on one thread of an AMD EPYC, with PyTorch 2.14.1 and transformers 5.27.1:
#
#   python record.py bert-base bert-base.json.gz
#   opbench import bert-base.json.gz -o bert-base.yaml
#
# bert-base.json.gz has 3 steps, with 288.7 ms of operator time a step. `calls` are those of one
#   step. Operators took 96.2% of the wall time.
#
# covered   99.7%  14 cases
# own ops   99.7%  14 cases: linear, gelu, scaled_dot_product_attention and 5 more
# left out   0.3%  views, allocation, and calls that pass their work on: aten::transpose,
#                  aten::reshape, aten::view and 6 more
#
# A trace loses text, so gelu is assumed to have `approximate: none`.

model: {weight_bytes: 344173576, operator_share: 0.962}

benchmarks:
  # 33.8%, 8.127 ms a call
  - ops: [linear]
    inputs: [[1, 128, 768], [3072, 768], [3072]]
    cache: weights
    calls: 12
    share: 0.3378

  # 28.8%, 1.735 ms a call
  - ops: [linear]
    inputs: [[1, 128, 768], [768, 768], [768]]
    cache: weights
    calls: 48
    share: 0.2885

  # 28.3%, 6.804 ms a call
  - ops: [linear]
    inputs: [[1, 128, 3072], [768, 3072], [768]]
    cache: weights
    calls: 12
    share: 0.2828

  # 3.8%, 910.9 µs a call
  - ops: [gelu]
    inputs: [[1, 128, 3072]]
    cache: weights
    calls: 12
    share: 0.03786

  # 3.7%, 895.2 µs a call
  - ops: [scaled_dot_product_attention]
    inputs:
      - {shape: [1, 12, 128, 64], strides: [98304, 64, 768, 1]}
      - {shape: [1, 12, 128, 64], strides: [98304, 64, 768, 1]}
      - {shape: [1, 12, 128, 64], strides: [98304, 64, 768, 1]}
    args: {scale: 0.125}
    cache: weights
    calls: 12
    share: 0.03721

  # 0.7%, 80.01 µs a call
  - ops: [layer_norm]
    inputs: [[1, 128, 768], [768], [768]]
    args: {eps: 1e-12}
    cache: weights
    calls: 25
    share: 0.006928

  # 0.5%, 51.50 µs a call
  - ops: [add]
    inputs: [[1, 128, 768], [1, 128, 768]]
    cache: weights
    calls: 26
    share: 0.004638

  # 0.1%, 193.8 µs a call
  - ops: [linear]
    inputs: [[1, 768], [768, 768], [768]]
    cache: weights
    calls: 1
    share: 0.0006714

  # <0.1%, 118.7 µs a call
  - ops: [embedding]
    inputs: [[30522, 768], {shape: [1, 128], dtype: i64}]
    args: {padding_idx: 0}
    cache: weights
    calls: 1
    share: 0.0004111

  # <0.1%, 77.87 µs a call
  - ops: [embedding]
    inputs: [[512, 768], {shape: [1, 128], dtype: i64}]
    cache: weights
    calls: 1
    share: 0.0002697

  # <0.1%, 35.77 µs a call
  - ops: [embedding]
    inputs: [[2, 768], {shape: [1, 128], dtype: i64}]
    cache: weights
    calls: 1
    share: 0.0001239

  # <0.1%, 28.75 µs a call
  - ops: [linear]
    inputs: [[1, 768], [2, 768], [2]]
    cache: weights
    calls: 1
    share: 9.957e-05

  # <0.1%, 26.46 µs a call
  - ops: [gather]
    inputs: [[1, 512], [1, 128]]
    args: {dim: 1}
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 9.164e-05

  # <0.1%, 26.00 µs a call
  - ops: [tanh]
    inputs: [[1, 768]]
    cache: weights
    calls: 1
    share: 9.004e-05
