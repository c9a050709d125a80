x-every: &every [f16, bf16, f32, f64, i8, u8, i32, i64, bool, f8e4m3, f8e5m2]

benchmarks:
  - {ops: [to], inputs: [[301]], dtypes: *every, grid: {dtype: *every}}
  # What overflows, has no integer, or rounds differently by way of f32.
  - ops: [to]
    inputs: [{shape: [67], fill: {values: [448, 464, 465, -1e6, 61439, 61440, 127.9, 128, -0.9, -1, 3e9, 1e19,
                                           .inf, -.inf, .nan, 1e-300, 1.00390625001, 1.00048828125001]}}]
    dtypes: [f32, f64]
    grid: {dtype: *every}
  - ops: [copy_]
    dtypes: [f32, bf16, i64]
    configs:
      - inputs: [[5, 67], {shape: [67], dtype: f16}]
      - inputs: [[5, 67], {shape: [5, 1], dtype: bool}]
      - inputs: [{shape: [9, 40], strides: [50, 1]}, {shape: [9, 40], dtype: f64, layout: transposed}]
      - inputs: [{shape: [33], strides: [3]}, {shape: [], dtype: f8e4m3}]
      - inputs: [{shape: [3, 40, 64], strides: [5000, 70, 1]}, {shape: [3, 40, 64], layout: transposed}]
      - inputs: [[3, 17, 40], {shape: [17, 40], layout: transposed}]
      - {inputs: [{shape: [300, 257], layout: transposed}, [300, 257]], threads: 2}
  - ops: [copy_]
    passes: [backward]
    dtypes: [f32, bf16]
    configs:
      - inputs: [[5, 67], {shape: [5, 67], dtype: f64}]
      - inputs: [{shape: [5, 67], grad: false}, [5, 1]]
      - inputs: [[5, 67], {shape: [67], dtype: i32}]
