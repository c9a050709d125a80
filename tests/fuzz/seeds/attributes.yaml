benchmarks:
  - ops: [topk, clamp, {name: inc, op: fused, args: {expr: "x + 1"}}]
    grid: {k: 1, D: -1}
    args: {dim: D, min: -1e-3, max: D/3}
    passes: backward
    threads: all
    cache: cold
    params: {layer: 0.5}
    tolerance: {abs: 1e-3}
    backends: [torch, {name: mine, grid: {tile: [64, 128], block: [[1, 2]], scale: 1.5}}]
  - {ops: sum, args: {dim: [0, M-513], keepdim: on}}
