# Ops of one tensor. A trailing _ means in place; `half` and `long` are casts to f16 and i64.
benchmarks:
  - ops: [abs, abs_, acos, acos_, argsort, asin, asin_, atan, atan_, ceil, ceil_, clamp, clone,
          cos, cos_, cosh, digamma, erf, erf_, erfc, erfc_, erfinv, exp, exp_, expm1, expm1_,
          floor, floor_, frac, frac_, gelu, hardshrink, lgamma, log, log10, log10_, log1p, log1p_,
          log2, log2_, log_, logit, logit_, neg, neg_, reciprocal, reciprocal_, relu, relu_,
          round, round_, rsqrt, rsqrt_, sigmoid, sigmoid_, sign, sgn, sin, sin_, sinh, sqrt,
          sqrt_, square, square_, tan, tan_, tanh, tanh_, trunc, trunc_, unique, zero_,
          bernoulli_, cauchy_, digamma_, exponential_, normal_, random_, sign_, uniform_, half,
          long]
    inputs: [[M, N]]
    dtypes: [f32]
    devices: [cpu, cuda]
    configs:
      - tags: [short]
        rows: [{M: 512, N: 512}]
      - tags: [long]
        grid: {M: [256, 1024], N: [256, 1024]}
