# Class weights and combiners on unseen threads. docs/results.md has the command and the results.
tasks:
  eng-a: {dataset: trac2/eng/a}

families:
  small: &small
    kind: transformer
    encoder: sentence-transformers/all-MiniLM-L6-v2
    pooling: mean
    normalize: plain
    class_weights: false
    learning_rate: 1.0e-4
    batch_size: 32
    epochs: 3
    warmup: 0.1
    patience: 3
    stop_metric: macro_f1
  weighted: {<<: *small, class_weights: true}
  linear: {kind: linear, normalize: plain}

combiners:
  - {kind: family, families: [weighted, linear]}
  - {kind: family, families: &both [small, linear]}
  - {kind: stacking, families: *both}
  - {kind: greedy, families: *both}
  - {kind: family, steps: calibration, families: *both}
  - {kind: family, steps: prior_shift, families: *both}
launcher: {threads: 1}
