# One step of an optimiser. The lists are the parameters, each kind of state, and the gradients.
x-small: &small {shape: [{random: [1, 4000]}], count: 32}
x-tiny: &tiny {shape: [{random: [1, 64]}], count: 300}
# A layer of BERT-base.
x-layer: &layer
  shapes: [[768, 768], [768], [768, 768], [768], [768, 768], [768], [768, 768], [768], [768], [768],
           [3072, 768], [3072], [768, 3072], [768], [768], [768]]

benchmarks:
  - ops: [adamw_]
    dtypes: [f32, bf16]
    devices: [cpu, cuda]
    configs:
      - {tags: [short], inputs: [*small, *small, *small, *small]}
      - {tags: [long], inputs: [*tiny, *tiny, *tiny, *tiny]}
      - {tags: [long], inputs: [*layer, *layer, *layer, *layer]}

  - ops: [sgd_]
    dtypes: [f32, bf16]
    devices: [cpu, cuda]
    configs:
      - {tags: [short], inputs: [*small, *small, *small]}
      - {tags: [short], inputs: [*small, null, *small], args: {momentum: 0}}
      - {tags: [long], inputs: [*tiny, *tiny, *tiny]}
      - {tags: [long], inputs: [*layer, *layer, *layer], args: {weight_decay: 0.0001, nesterov: true}}
