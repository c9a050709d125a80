# SmolLM2-135M, which is built like Llama, on a prompt of 64 tokens.
# Inference in bf16 on one thread of an AMD EPYC, with PyTorch 2.14.1 and transformers 5.27.1:
#
#   python record.py smollm2-prefill smollm2-prefill.json.gz
#   opbench import smollm2-prefill.json.gz -o smollm2-prefill.yaml
#
# smollm2-prefill.json.gz has 3 steps, with 74.45 ms of operator time a step. `calls` are those of
#   one step. Operators took 91.2% of the wall time.
#
# covered   99.1%  22 cases
# own ops   99.0%  21 cases: linear, swiglu, scaled_dot_product_attention and 9 more
# aten::    <0.1%  1 case for the torch back end: aten::arange
# left out   0.9%  views, allocation, and calls that pass their work on: aten::transpose,
#                  aten::reshape, aten::unsqueeze and 9 more
#
# A trace has no dtype for a list, so that of a tensor before it is assumed.
# A trace loses the `eps` of a loose rms_norm, so 1e-6 is assumed.

model: {weight_bytes: 269700224, operator_share: 0.912}

benchmarks:
  # 35.7%, 443.2 µs a call
  - ops: [linear]
    inputs: [[1, 64, 576], [1536, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.3572

  # 14.0%, 348.1 µs a call
  - ops: [linear]
    inputs: [[1, 64, 1536], [576, 1536]]
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.1402

  # 12.8%, 159.0 µs a call
  - ops: [linear]
    inputs: [[1, 64, 576], [576, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.1282

  # 8.2%, 202.9 µs a call
  - ops: [swiglu]
    inputs: [[1, 64, 1536], [1, 64, 1536]]
    args: {loose: true}
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.08174

  # 8.0%, 199.7 µs a call
  - ops: [scaled_dot_product_attention]
    inputs: [{shape: [1, 9, 64, 64], strides: [36864, 64, 576, 1]}, [1, 3, 64, 64], [1, 3, 64, 64]]
    args: {enable_gqa: true, is_causal: true, scale: 0.125}
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.08045

  # 5.8%, 70.22 µs a call
  - ops: [rms_norm]
    inputs: [[1, 64, 576], [576]]
    args: {eps: 1e-06, loose: true}
    dtypes: [bf16]
    cache: weights
    calls: 61
    share: 0.05753

  # 5.4%, 66.70 µs a call
  - ops: [linear]
    inputs: [[1, 64, 576], [192, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.05375

  # 5.1%, 3.817 ms a call
  - ops: [linear]
    inputs: [[1, 1, 576], [49152, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 1
    share: 0.05127

  # 1.9%, 47.65 µs a call
  - ops: [rope]
    inputs:
      - [1, 64, 9, 64]
      - {shape: [1, 64], dtype: i64, constant: true}
      - {shape: [64, 64], constant: true}
    args: {loose: true}
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.0192

  # 0.9%, 21.80 µs a call
  - ops: [rope]
    inputs:
      - [1, 64, 3, 64]
      - {shape: [1, 64], dtype: i64, constant: true}
      - {shape: [64, 64], constant: true}
    args: {loose: true}
    dtypes: [bf16]
    cache: weights
    calls: 30
    share: 0.008784

  # 0.7%, 8.176 µs a call
  - ops: [add]
    inputs: [[1, 64, 576], [1, 64, 576]]
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.006589

  # 0.3%, 4.168 µs a call
  - ops: [cat]
    inputs: [{shape: [1, 3, 64, 64], count: 1, strides: [12288, 64, 192, 1]}]
    args: {dim: 2}
    dtypes: [bf16]
    cache: weights
    calls: 60
    share: 0.003359

  # 0.1%, 68.36 µs a call
  - ops: [embedding]
    inputs: [[49152, 576], {shape: [1, 64], dtype: i64}]
    dtypes: [bf16]
    cache: weights
    calls: 1
    share: 0.0009181

  # <0.1%, 24.33 µs a call
  - ops: [cos]
    inputs: [[1, 64, 64]]
    cache: weights
    calls: 1
    share: 0.0003268

  # <0.1%, 17.81 µs a call
  - ops: ["aten::arange"]
    args: {arg0: 64, arg4: false}
    cache: weights
    calls: 1
    share: 0.0002393

  # <0.1%, 6.537 µs a call
  - ops: [mul]
    inputs: [[1, 64, 64], []]
    cache: weights
    calls: 2
    share: 0.0001756

  # <0.1%, 12.47 µs a call
  - ops: [sin]
    inputs: [[1, 64, 64]]
    cache: weights
    calls: 1
    share: 0.0001675

  # <0.1%, 11.84 µs a call
  - ops: [cat]
    inputs: [{shape: [1, 64, 32], count: 2}]
    args: {dim: 2}
    cache: weights
    calls: 1
    share: 0.000159

  # <0.1%, 11.53 µs a call
  - ops: [to]
    inputs: [[1, 64, 1]]
    args: {dtype: f32}
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 0.0001548

  # <0.1%, 7.461 µs a call
  - ops: [add]
    inputs: [[64], []]
    dtypes: [i64]
    cache: weights
    calls: 1
    share: 0.0001002

  # <0.1%, 3.729 µs a call
  - ops: [to]
    inputs: [[1, 64, 64]]
    cache: weights
    calls: 2
    share: 0.0001002

  # <0.1%, 5.929 µs a call
  - ops: [mul]
    inputs: [[1, 64, 1], [32]]
    cache: weights
    calls: 1
    share: 7.963e-05
