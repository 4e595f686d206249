# Every stage, on an encoder and a table small enough for a laptop.
name: demo
description: The comments are model-written and model-labelled, so these scores are no benchmark.
metric: weighted_f1

tasks:
  forum: {train: forum.csv, text: text, label: label, id: id, group: thread, slices: [board], dev_share: 0.2, test_share: 0.2}

families:
  bert:
    kind: transformer
    encoder: google/bert_uncased_L-2_H-128_A-2
    members: 6
    normalize: trac
    max_length: 32
    holdout: 0.1
    patience: 4
    pooling: mean
    learning_rate: 5.0e-4
    batch_size: 16
    epochs: 8
  linear: {kind: linear}

search: {family: bert, trials: 4, seeds: 1}
ablation: {family: bert, members: 3, arms: [both, head, split]}
analysis: {choose: safest}  # an ensemble, so that its student has something to speed up
distill: {family: bert}
export: {alias: champion}
aggregations:
  features: {families: [bert]}
