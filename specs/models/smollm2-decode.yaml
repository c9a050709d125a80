# SmolLM2-135M, which is built like Llama, on one token after a prompt of 64.
# Inference in bf16 on one thread of an AMD EPYC, with PyTorch 2.14.1 and transformers 5.27.1:
#
#   python record.py smollm2-decode smollm2-decode.json.gz
#   opbench import smollm2-decode.json.gz -o smollm2-decode.yaml
#
# smollm2-decode.json.gz has 3 steps, with 25.97 ms of operator time a step. `calls` are those of
#   one step. Operators took 85.5% of the wall time.
#
# covered   98.6%  22 cases
# own ops   98.6%  21 cases: linear, rms_norm, scaled_dot_product_attention and 9 more
# aten::     0.1%  1 case for the torch back end: aten::arange
# left out   1.4%  views, allocation, and calls that pass their work on: aten::transpose,
#                  aten::view, aten::as_strided and 5 more
#
# A trace has no dtype for a list, so that of a tensor before it is assumed.
# A trace loses the `eps` of a loose rms_norm, so 1e-6 is assumed.
# Calls that differ only in a growing length share one case for each doubling.

model: {weight_bytes: 270584168, operator_share: 0.855}

benchmarks:
  # 30.4%, 131.5 µs a call
  - ops: [linear]
    inputs: [[1, 1, 576], [1536, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.3038

  # 16.8%, 72.70 µs a call
  - ops: [linear]
    inputs: [[1, 1, 576], [576, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.168

  # 14.2%, 122.5 µs a call
  - ops: [linear]
    inputs: [[1, 1, 1536], [576, 1536]]
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.1415

  # 13.8%, 3.593 ms a call
  - ops: [linear]
    inputs: [[1, 1, 576], [49152, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 1
    share: 0.1383

  # 8.4%, 36.53 µs a call
  - ops: [linear]
    inputs: [[1, 1, 576], [192, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.08439

  # 5.3%, 22.44 µs a call
  - ops: [rms_norm]
    inputs: [[1, 1, 576], [576]]
    args: {eps: 1e-06, loose: true}
    dtypes: [bf16]
    cache: weights
    calls: 61
    share: 0.0527

  # 4.8%, 41.64 µs a call, for lengths from 67 to 69
  - ops: [scaled_dot_product_attention]
    inputs: [[1, 9, 1, 64], [1, 3, 67, 64], [1, 3, 67, 64]]
    args: {enable_gqa: true, scale: 0.125}
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.0481

  # 1.8%, 15.48 µs a call
  - ops: [rope]
    inputs:
      - [1, 1, 9, 64]
      - {shape: [1, 1], dtype: i64, constant: true}
      - {shape: [1, 64], constant: true}
    args: {loose: true}
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.01788

  # 1.1%, 9.928 µs a call
  - ops: [rope]
    inputs:
      - [1, 1, 3, 64]
      - {shape: [1, 1], dtype: i64, constant: true}
      - {shape: [1, 64], constant: true}
    args: {loose: true}
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.01147

  # 0.7%, 3.059 µs a call, for lengths from 66 to 68
  - ops: [cat]
    inputs: [{shapes: [[1, 3, 67, 64], [1, 3, 1, 64]]}]
    args: {dim: 2}
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.007066

  # 0.5%, 4.462 µs a call
  - ops: [swiglu]
    inputs: [[1, 1, 1536], [1, 1, 1536]]
    args: {loose: true}
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.005154

  # 0.4%, 1.786 µs a call
  - ops: [add]
    inputs: [[1, 1, 576], [1, 1, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.004126

  # 0.1%, 32.19 µs a call
  - ops: [embedding]
    inputs: [[49152, 576], {shape: [1, 1], dtype: i64}]
    dtypes: [bf16]
    cache: weights
    calls: 1
    share: 0.00124

  # 0.1%, 14.12 µs a call
  - ops: ["aten::arange"]
    args: {arg0: 1, arg4: false}
    cache: weights
    calls: 1
    share: 0.0005438

  # <0.1%, 12.03 µs a call
  - ops: [cos]
    inputs: [[1, 1, 64]]
    cache: weights
    calls: 1
    share: 0.0004632

  # <0.1%, 4.044 µs a call
  - ops: [mul]
    inputs: [[1, 1, 64], []]
    cache: weights
    calls: 2
    share: 0.0003114

  # <0.1%, 7.017 µs a call
  - ops: [to]
    inputs: [[1, 1, 1]]
    args: {dtype: f32}
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 0.0002702

  # <0.1%, 6.103 µs a call
  - ops: [sin]
    inputs: [[1, 1, 64]]
    cache: weights
    calls: 1
    share: 0.000235

  # <0.1%, 5.011 µs a call
  - ops: [cat]
    inputs: [{shape: [1, 1, 32], count: 2}]
    args: {dim: 2}
    cache: weights
    calls: 1
    share: 0.0001929

  # <0.1%, 2.245 µs a call
  - ops: [to]
    inputs: [[1, 1, 64]]
    cache: weights
    calls: 2
    share: 0.0001729

  # <0.1%, 3.952 µs a call
  - ops: [add]
    inputs: [[1], []]
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 0.0001522

  # <0.1%, 2.580 µs a call
  - ops: [mul]
    inputs: [[1, 1, 1], [32]]
    cache: weights
    calls: 1
    share: 9.935e-05
