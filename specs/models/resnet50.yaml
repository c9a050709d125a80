# ResNet-50 on one image of 224 by 224.
# Inference in f32 on one thread of an AMD EPYC, with PyTorch 2.14.1 and transformers 5.27.1:
#
#   python record.py resnet50 resnet50.json.gz
#   opbench import resnet50.json.gz -o resnet50.yaml
#
# resnet50.json.gz has 3 steps, with 99.87 ms of operator time a step. `calls` are those of one
#   step. Operators took 95.7% of the wall time.
#
# covered   >99.9%  54 cases
# own ops   >99.9%  54 cases: conv2d, batch_norm, max_pool2d and 4 more
# left out   <0.1%  views, allocation, and calls that pass their work on: aten::view, aten::flatten

model: {weight_bytes: 102228128, operator_share: 0.957}

benchmarks:
  # 7.4%, 1.478 ms a call
  - ops: [conv2d]
    inputs: [[1, 256, 14, 14], [256, 256, 3, 3]]
    args: {padding: 1}
    cache: weights
    calls: 5
    share: 0.07398

  # 7.3%, 1.214 ms a call
  - ops: [conv2d]
    inputs: [[1, 256, 14, 14], [1024, 256, 1, 1]]
    cache: weights
    calls: 6
    share: 0.07293

  # 6.8%, 1.701 ms a call
  - ops: [conv2d]
    inputs: [[1, 64, 56, 56], [256, 64, 1, 1]]
    cache: weights
    calls: 4
    share: 0.06815

  # 5.8%, 1.155 ms a call
  - ops: [conv2d]
    inputs: [[1, 1024, 14, 14], [256, 1024, 1, 1]]
    cache: weights
    calls: 5
    share: 0.05781

  # 5.5%, 2.747 ms a call
  - ops: [conv2d]
    inputs: [[1, 512, 7, 7], [512, 512, 3, 3]]
    args: {padding: 1}
    cache: weights
    calls: 2
    share: 0.05501

  # 5.3%, 5.296 ms a call
  - ops: [conv2d]
    inputs: [[1, 512, 14, 14], [512, 512, 3, 3]]
    args: {padding: 1, stride: 2}
    cache: weights
    calls: 1
    share: 0.05303

  # 5.0%, 4.985 ms a call
  - ops: [max_pool2d]
    inputs: [[1, 64, 112, 112]]
    args: {kernel_size: 3, padding: 1, stride: 2}
    cache: weights
    calls: 1
    share: 0.04992

  # 5.0%, 1.657 ms a call
  - ops: [conv2d]
    inputs: [[1, 512, 7, 7], [2048, 512, 1, 1]]
    cache: weights
    calls: 3
    share: 0.04978

  # 4.7%, 1.163 ms a call
  - ops: [conv2d]
    inputs: [[1, 128, 28, 28], [512, 128, 1, 1]]
    cache: weights
    calls: 4
    share: 0.04659

  # 4.1%, 1.366 ms a call
  - ops: [conv2d]
    inputs: [[1, 64, 56, 56], [64, 64, 3, 3]]
    args: {padding: 1}
    cache: weights
    calls: 3
    share: 0.04104

  # 3.8%, 1.263 ms a call
  - ops: [conv2d]
    inputs: [[1, 128, 28, 28], [128, 128, 3, 3]]
    args: {padding: 1}
    cache: weights
    calls: 3
    share: 0.03793

  # 3.7%, 923.0 µs a call
  - ops: [batch_norm]
    inputs: [[1, 256, 56, 56], [256], [256], [256], [256]]
    cache: weights
    calls: 4
    share: 0.03697

  # 3.3%, 1.105 ms a call
  - ops: [relu]
    inputs: [[1, 256, 56, 56]]
    cache: weights
    calls: 3
    share: 0.03321

  # 3.3%, 1.088 ms a call
  - ops: [conv2d]
    inputs: [[1, 512, 28, 28], [128, 512, 1, 1]]
    cache: weights
    calls: 3
    share: 0.03269

  # 3.1%, 1.553 ms a call
  - ops: [conv2d]
    inputs: [[1, 2048, 7, 7], [512, 2048, 1, 1]]
    cache: weights
    calls: 2
    share: 0.0311

  # 2.6%, 1.313 ms a call
  - ops: [conv2d]
    inputs: [[1, 256, 56, 56], [64, 256, 1, 1]]
    cache: weights
    calls: 2
    share: 0.0263

  # 2.6%, 2.553 ms a call
  - ops: [conv2d]
    inputs: [[1, 256, 56, 56], [512, 256, 1, 1]]
    args: {stride: 2}
    cache: weights
    calls: 1
    share: 0.02557

  # 2.3%, 2.284 ms a call
  - ops: [conv2d]
    inputs: [[1, 256, 56, 56], [128, 256, 1, 1]]
    cache: weights
    calls: 1
    share: 0.02287

  # 2.2%, 2.195 ms a call
  - ops: [conv2d]
    inputs: [[1, 1024, 14, 14], [512, 1024, 1, 1]]
    cache: weights
    calls: 1
    share: 0.02198

  # 2.1%, 2.048 ms a call
  - ops: [conv2d]
    inputs: [[1, 512, 28, 28], [256, 512, 1, 1]]
    cache: weights
    calls: 1
    share: 0.02051

  # 2.0%, 2.005 ms a call
  - ops: [conv2d]
    inputs: [[1, 1024, 14, 14], [2048, 1024, 1, 1]]
    args: {stride: 2}
    cache: weights
    calls: 1
    share: 0.02007

  # 1.7%, 1.731 ms a call
  - ops: [conv2d]
    inputs: [[1, 3, 224, 224], [64, 3, 7, 7]]
    args: {padding: 3, stride: 2}
    cache: weights
    calls: 1
    share: 0.01734

  # 1.7%, 1.726 ms a call
  - ops: [conv2d]
    inputs: [[1, 256, 28, 28], [256, 256, 3, 3]]
    args: {padding: 1, stride: 2}
    cache: weights
    calls: 1
    share: 0.01728

  # 1.5%, 1.540 ms a call
  - ops: [conv2d]
    inputs: [[1, 128, 56, 56], [128, 128, 3, 3]]
    args: {padding: 1, stride: 2}
    cache: weights
    calls: 1
    share: 0.01543

  # 1.5%, 1.478 ms a call
  - ops: [conv2d]
    inputs: [[1, 512, 28, 28], [1024, 512, 1, 1]]
    args: {stride: 2}
    cache: weights
    calls: 1
    share: 0.0148

  # 0.5%, 515.4 µs a call
  - ops: [linear]
    inputs: [[1, 2048], [1000, 2048], [1000]]
    cache: weights
    calls: 1
    share: 0.005161

  # 0.5%, 157.2 µs a call
  - ops: [add_]
    inputs: [[1, 256, 56, 56], [1, 256, 56, 56]]
    cache: weights
    calls: 3
    share: 0.004721

  # 0.5%, 467.5 µs a call
  - ops: [conv2d]
    inputs: [[1, 64, 56, 56], [64, 64, 1, 1]]
    cache: weights
    calls: 1
    share: 0.004682

  # 0.4%, 89.63 µs a call
  - ops: [batch_norm]
    inputs: [[1, 512, 28, 28], [512], [512], [512], [512]]
    cache: weights
    calls: 5
    share: 0.004487

  # 0.4%, 58.46 µs a call
  - ops: [batch_norm]
    inputs: [[1, 64, 56, 56], [64], [64], [64], [64]]
    cache: weights
    calls: 6
    share: 0.003513

  # 0.3%, 48.65 µs a call
  - ops: [batch_norm]
    inputs: [[1, 1024, 14, 14], [1024], [1024], [1024], [1024]]
    cache: weights
    calls: 7
    share: 0.00341

  # 0.3%, 27.23 µs a call
  - ops: [batch_norm]
    inputs: [[1, 256, 14, 14], [256], [256], [256], [256]]
    cache: weights
    calls: 11
    share: 0.003

  # 0.3%, 71.99 µs a call
  - ops: [add_]
    inputs: [[1, 512, 28, 28], [1, 512, 28, 28]]
    cache: weights
    calls: 4
    share: 0.002884

  # 0.3%, 37.15 µs a call
  - ops: [batch_norm]
    inputs: [[1, 128, 28, 28], [128], [128], [128], [128]]
    cache: weights
    calls: 7
    share: 0.002604

  # 0.2%, 38.35 µs a call
  - ops: [add_]
    inputs: [[1, 1024, 14, 14], [1, 1024, 14, 14]]
    cache: weights
    calls: 6
    share: 0.002304

  # 0.2%, 56.20 µs a call
  - ops: [batch_norm]
    inputs: [[1, 2048, 7, 7], [2048], [2048], [2048], [2048]]
    cache: weights
    calls: 4
    share: 0.002251

  # 0.2%, 40.16 µs a call
  - ops: [batch_norm]
    inputs: [[1, 512, 7, 7], [512], [512], [512], [512]]
    cache: weights
    calls: 5
    share: 0.002011

  # 0.2%, 33.26 µs a call
  - ops: [relu]
    inputs: [[1, 64, 56, 56]]
    cache: weights
    calls: 6
    share: 0.001998

  # 0.2%, 42.91 µs a call
  - ops: [relu]
    inputs: [[1, 512, 28, 28]]
    cache: weights
    calls: 4
    share: 0.001719

  # 0.2%, 166.2 µs a call
  - ops: [batch_norm]
    inputs: [[1, 64, 112, 112], [64], [64], [64], [64]]
    cache: weights
    calls: 1
    share: 0.001665

  # 0.1%, 24.55 µs a call
  - ops: [relu]
    inputs: [[1, 1024, 14, 14]]
    cache: weights
    calls: 6
    share: 0.001475

  # 0.1%, 11.32 µs a call
  - ops: [relu]
    inputs: [[1, 256, 14, 14]]
    cache: weights
    calls: 11
    share: 0.001247

  # 0.1%, 119.0 µs a call
  - ops: [batch_norm]
    inputs: [[1, 128, 56, 56], [128], [128], [128], [128]]
    cache: weights
    calls: 1
    share: 0.001191

  # 0.1%, 16.57 µs a call
  - ops: [relu]
    inputs: [[1, 128, 28, 28]]
    cache: weights
    calls: 7
    share: 0.001161

  # 0.1%, 104.1 µs a call
  - ops: [adaptive_avg_pool2d]
    inputs: [[1, 2048, 7, 7]]
    cache: weights
    calls: 1
    share: 0.001042

  # 0.1%, 29.79 µs a call
  - ops: [add_]
    inputs: [[1, 2048, 7, 7], [1, 2048, 7, 7]]
    cache: weights
    calls: 3
    share: 0.000895

  # 0.1%, 88.95 µs a call
  - ops: [relu]
    inputs: [[1, 64, 112, 112]]
    cache: weights
    calls: 1
    share: 0.0008907

  # 0.1%, 13.08 µs a call
  - ops: [relu]
    inputs: [[1, 512, 7, 7]]
    cache: weights
    calls: 5
    share: 0.0006551

  # 0.1%, 60.86 µs a call
  - ops: [batch_norm]
    inputs: [[1, 256, 28, 28], [256], [256], [256], [256]]
    cache: weights
    calls: 1
    share: 0.0006094

  # 0.1%, 19.50 µs a call
  - ops: [relu]
    inputs: [[1, 2048, 7, 7]]
    cache: weights
    calls: 3
    share: 0.0005859

  # 0.1%, 53.18 µs a call
  - ops: [relu]
    inputs: [[1, 128, 56, 56]]
    cache: weights
    calls: 1
    share: 0.0005325

  # <0.1%, 37.05 µs a call
  - ops: [batch_norm]
    inputs: [[1, 512, 14, 14], [512], [512], [512], [512]]
    cache: weights
    calls: 1
    share: 0.000371

  # <0.1%, 34.47 µs a call
  - ops: [relu]
    inputs: [[1, 256, 28, 28]]
    cache: weights
    calls: 1
    share: 0.0003452

  # <0.1%, 16.35 µs a call
  - ops: [relu]
    inputs: [[1, 512, 14, 14]]
    cache: weights
    calls: 1
    share: 0.0001637
