x-both: &both {passes: [forward, backward], dtypes: [bf16, f32]}
x-nearest: &nearest {mode: [nearest, nearest-exact]}

benchmarks:
  - <<: *both
    ops: [interpolate]
    configs:
      # At these sizes, f32 puts some coordinates on the other side of a boundary.
      - {inputs: [[1, 2, 14, 26]], args: {size: [46, 22]}, grid: *nearest}
      - {inputs: [[1, 2, 2]], args: {size: 82}, grid: *nearest}
      - {inputs: [{shape: [1, 8, 9, 10], layout: channels_last}], args: {scale_factor: 0.7}, grid: *nearest}
      - {inputs: [[1, 2, 3, 4, 5]], args: {scale_factor: 1.5}, grid: {mode: [nearest, trilinear]}}
      - {inputs: [[1, 1, 2003]], args: {size: 1511, mode: linear}, dtypes: [f32, f64]}
      - {inputs: [[1, 2, 7, 40]], args: {size: [17, 9]}, grid: {mode: [bilinear, bicubic], align_corners: [true, false]}}
      - {inputs: [[1, 1, 9, 9]], args: {size: [1, 20], mode: bicubic, align_corners: true}, dtypes: [f16, f64]}
      - {inputs: [{shape: [2, C, 3, 4], layout: channels_last}], args: {mode: bilinear}, grid: {C: [3, 16, 67]}}
      - {inputs: [[1, 2, 1, 1]], args: {size: 40, mode: bilinear}}
      - {inputs: [[1, 2, 3, 5]], args: {size: [3, 5], mode: bicubic}}
  - <<: *both
    ops: [pad]
    grid: {mode: [constant, reflect, replicate, circular]}
    configs:
      - {inputs: [[3, 41]], args: {pad: [40, 19]}}
      - {inputs: [{shape: [2, 5, 4, 3], layout: channels_last}], args: {pad: [2, 1, 0, 3]}}
      - {inputs: [[1, 2, 3, 4, 2]], args: {pad: [1, 1, 0, 0, 2, 2]}, dtypes: f64}
  - <<: *both
    ops: [pad]
    configs:
      - {inputs: [[3, 2, 4, 40]], args: {pad: [-3, 3, 1, -2, 0, 1, 2, 0], value: -0.1}}
      - {inputs: [[2, 0]], args: {pad: [1, 2], value: 3}}
      - {inputs: [[2, 3]], args: {pad: [-3, 2]}}
      - {inputs: [[2, 3]], args: {pad: [0, 0]}}
      - {inputs: [[2, 3]], args: {pad: [3, 3], mode: circular}}
      - {inputs: [[1, 1, 2]], args: {pad: [40, 0, 9, 50], mode: replicate}}
