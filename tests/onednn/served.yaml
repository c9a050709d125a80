benchmarks:
  - {ops: [matmul, bmm], inputs: [[2, 5, 33], [2, 33, 17]]}
  - {ops: [addmm], inputs: [[5, 17], [5, 33], [33, 17]], args: {alpha: 0.5, beta: 2}}
  - ops: [linear]
    tags: [constant]
    inputs: [[2, 5, 33], {shape: [70, 33], constant: true}, [70]]
    threads: [1, 2]
  - {ops: [conv1d, conv_transpose1d], inputs: [[2, 8, 19], [8, 8, 3], [8]], args: {stride: 2}}
  - ops: [conv2d, conv_transpose2d]
    tags: [constant]
    inputs: [{shape: [2, 16, 9, 9], layout: channels_last}, {shape: [16, 8, 3, 3], constant: true}]
    args: {groups: 2, padding: 1}
  - {ops: [conv3d], inputs: [[1, 3, 5, 5, 5], [8, 3, 3, 3, 3]]}
  - {ops: [layer_norm, rms_norm], inputs: [[5, 33], [33]]}
  - {ops: [batch_norm], inputs: [[2, 8, 5, 5], [8], [8], [8], [8]], grid: {training: [false, true]}}
  - {ops: [softmax], inputs: [[2, 5, 33]], grid: {dim: [1, 2]}}
  - {ops: [log_softmax], inputs: [[2, 1000]]}
  - {ops: [max_pool1d, avg_pool1d], inputs: [[5, 33]]}
  - ops: [max_pool2d]
    inputs: [{shape: [2, 9, 12, 11], layout: channels_last}]
    args: {kernel_size: [3, 2], stride: 2, padding: 1, dilation: [1, 2], ceil_mode: true}
  - {ops: [max_pool2d, avg_pool2d, adaptive_avg_pool2d], inputs: [[2, 8, 9, 9]]}
  # Without VNNI its sums saturate on the whole range of i8.
  - ops: [scaled_mm]
    inputs:
      - {shape: [5, 64], fill: {randint: [-64, 64]}}
      - {shape: [64, 17], fill: {randint: [-64, 64]}}
      - {shape: [5, 1], dtype: f32}
      - {shape: [1, 17], dtype: f32}
    tolerance: {domain: [-64, 63]}
