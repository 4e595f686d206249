# What a shared trunk costs and scores, against whole members. docs/results/performance.md has the results.
name: trunk
tasks:
  eng-a: {dataset: trac2/eng/a}

families:
  whole: &bert
    kind: transformer
    preset: bagged-bert
    encoder: google-bert/bert-base-uncased
    max_length: 220
    patience: 2
    bias_correction: true
    members: 4
  top: {<<: *bert, frozen_layers: 10, learning_rate: 2.0e-4, members: 15}
  heads: {<<: *bert, encoder: sentence-transformers/all-MiniLM-L6-v2, frozen_layers: all, learning_rate: 1.0e-3}
  linear: {kind: linear}

analysis: {score_test: false}
