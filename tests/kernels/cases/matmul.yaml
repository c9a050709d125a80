x-floats: &floats {dtypes: [f16, bf16, f32, f64], passes: [forward, backward]}

benchmarks:
  - <<: *floats
    ops: [matmul]
    configs:
      - inputs: [[129], [129]]
      - inputs: [[17, 129], [129]]
      - inputs: [[3, 1, 17, 65], [2, 65, 9]]
      - inputs: [[5], [2, 5, 3]]
      - inputs: [[3, 2, 5], [5]]
      - inputs: [[0, 2, 5], [5, 3]]
      - inputs: [{shape: [17, 65], layout: transposed}, {shape: [65, 19], layout: transposed}]
      - inputs: [[3, 401], {shape: [401, 11], layout: transposed}]
  # Past the edges of the blocks: of depth, of columns, and of a dot product.
  - ops: [matmul]
    dtypes: [bf16, f32]
    configs:
      - inputs: [[19, 391], [391, 70]]
      - inputs: [[8, 37], [37, 1040]]
      - inputs: [[2, 8209], {shape: [8209, 3], layout: transposed}]
      - inputs: [[1, 70], {shape: [70, 515], layout: transposed}]
      - inputs: [{shape: [131, 9], layout: transposed}, [9, 35]]
  - <<: *floats
    ops: [bmm]
    inputs: [{shape: [3, 20, 33], layout: transposed}, [3, 33, 18]]
  - <<: *floats
    ops: [addmm]
    configs:
      - inputs: [[], [7, 5], [5, 19]]
      - {inputs: [[7, 1], [7, 5], [5, 19]], args: {beta: -1}}
      - {inputs: [{shape: [18, 19], layout: transposed}, [18, 5], [5, 19]], args: {alpha: 0.3, beta: 2.6}}
      - {inputs: [{shape: [19], fill: {values: [.nan]}}, [7, 5], [5, 19]], args: {beta: 0}}
  - <<: *floats
    ops: [linear]
    configs:
      - inputs: [[2, 3, 33], [17, 33]]
      - inputs: [[70], [17, 70], [17]]
      - inputs: [{shape: [2, 9, 33], layout: transposed}, {shape: [17, 33], constant: true}, [17]]
      - inputs: [[5, 33], [17, 33], null]
  - ops: [linear, matmul]
    passes: [forward, backward]
    threads: [3]
    inputs: [[2, 45, 90], [90, 90]]
  # Few rows against a large weight in either layout: each height of a pass, and each kind of edge.
  - ops: [addmm]
    dtypes: [bf16, f32, f64]
    args: {alpha: 0.5, beta: -2}
    grid: {M: [1, 2, 7, 19]}
    configs:
      - inputs: [[M, 1], [M, 67], [67, 341]]
      - inputs: [[85], [M, 531], {shape: [531, 85], layout: transposed}]
  - ops: [matmul]
    configs:
      - inputs: [[31, 19], [19, 1001]]
      - inputs: [[3, 4101], [4101, 131]]
      - inputs: [[50, 402], [402, 272]]
  # Constant weights, which are packed beforehand: whole, in threads' parts, and as a batch.
  - ops: [matmul]
    dtypes: [f16, f32]
    threads: [1, 2]
    configs:
      - inputs: [[65, 401], {shape: [401, 263], constant: true}]
      - inputs: [[3, 70, 33], {shape: [3, 33, 47], constant: true, layout: transposed}]
