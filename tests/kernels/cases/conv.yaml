x-floats: &floats {dtypes: [f16, bf16, f32, f64], passes: [forward, backward]}
x-single: &single {passes: [forward, backward]}

benchmarks:
  - <<: *floats
    ops: [conv2d]
    configs:
      - {inputs: [[2, 6, 7, 9], [4, 3, 3, 2], [4]], args: {groups: 2, padding: [1, 2], stride: [2, 1]}}
      - {inputs: [[2, 19, 6, 7], [19, 1, 3, 3], [19]], args: {groups: 19, padding: 1}}
      - inputs: [{shape: [2, 5, 6, 7], layout: channels_last}, {shape: [18, 5, 3, 3], layout: channels_last}]
        args: {padding: 1, stride: 2}
  - <<: *single
    ops: [conv2d]
    configs:
      - {inputs: [[3, 5, 6], [4, 3, 2, 2], null], args: {dilation: 2, stride: 2}}
      - {inputs: [[0, 3, 5, 6], [4, 3, 2, 2], [4]]}
      - {inputs: [[2, 3, 6, 5], [6, 1, 3, 3], [6]], args: {groups: 3}}
      - {inputs: [[2, 3, 2, 2], [4, 3, 1, 1], [4]], args: {padding: 3, stride: 3}}
      - {inputs: [[3, 45, 3, 3], [17, 45, 3, 3]], args: {padding: 1}}
      - inputs: [{shape: [1, 70, 7, 6], layout: channels_last}, [70, 1, 5, 5], [70]]
        args: {groups: 70, padding: 2, stride: 2}
      # Padding must not turn an infinity in the input into NaN elsewhere.
      - inputs: [{shape: [1, 2, 4, 5], fill: {values: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, .inf]}}, [3, 2, 2, 2]]
        args: {padding: 1}
        passes: [forward]
      # Bands of an image, and threads that share out positions or channels.
      - {inputs: [[1, 2, 95, 95], [2, 1, 3, 3], [2]], args: {groups: 2, padding: 1}, threads: [2]}
      - {inputs: [[1, 24, 4, 4], [160, 24, 3, 3], [160]], args: {padding: 1}, threads: [2]}
  - <<: *single
    ops: [conv1d]
    configs:
      - {inputs: [[1, 2, 8300], [3, 2, 4], [3]], args: {padding: 5, dilation: 3}, threads: [2]}
      - {inputs: [{shape: [2, 6, 21], layout: transposed}, [6, 1, 4]], args: {groups: 6, stride: 3}}
  - <<: *single
    ops: [conv3d]
    configs:
      - {inputs: [[2, 4, 4, 5, 6], [6, 2, 2, 3, 1], [6]], args: {groups: 2, stride: [2, 1, 2], padding: [1, 0, 1]}}
      - {inputs: [{shape: [1, 3, 4, 5, 6], layout: channels_last}, [3, 1, 3, 3, 3]], args: {groups: 3, padding: 1}}
  - <<: *floats
    ops: [conv_transpose2d]
    inputs: [[2, 4, 5, 3], [4, 3, 3, 4], [6]]
    args: {groups: 2, stride: [2, 3], padding: 1, output_padding: [1, 2]}
  - <<: *single
    ops: [conv_transpose2d]
    configs:
      - {inputs: [{shape: [2, 5, 4, 4], layout: channels_last}, [5, 1, 4, 4], [5]], args: {groups: 5, stride: 2, padding: 1}}
      - {inputs: [[3, 4, 4], [3, 2, 2, 2]], args: {stride: 3}}
  - <<: *single
    ops: [conv_transpose1d]
    inputs: [[2, 3, 9], [3, 5, 3], [5]]
    configs:
      - args: {stride: 4, dilation: 2, output_padding: 3}
      - args: {dilation: 3, output_padding: 2, padding: 4}
  # So few channels that the product reads rows of patches in place, or takes dot products.
  - <<: *single
    ops: [conv2d, conv_transpose2d]
    inputs: [[2, 3, 6, 37], [3, 3, 3, 3], [3]]
  # Constant filters, which are packed beforehand for each group, slice and phase.
  - ops: [conv2d, conv_transpose2d]
    dtypes: [bf16, f32]
    threads: [1, 2]
    inputs: [{shape: [2, 32, 17, 17], layout: channels_last}, {shape: [32, 16, 3, 3], constant: true}, [32]]
    args: {groups: 2, stride: 2, padding: 1}
  # Depthwise with channels last: an overlapping last packet, and taps in the padding.
  - ops: [conv2d]
    dtypes: [bf16, f32, f64]
    threads: [2]
    inputs: [{shape: [2, 37, 19, 23], layout: channels_last}, [37, 1, 3, 5], [37]]
    configs:
      - args: {groups: 37, padding: [1, 2]}
      - args: {groups: 37, padding: [4, 7], stride: [1, 2], dilation: [2, 1]}
