# The `trac2-search` study at a size for two cores. Each task's search of length, hold-out and patience starts
# from the paper's settings, and its bag takes the ones that win. A member trains the top two layers of a MiniLM.
name: trac2-small
metric: weighted_f1

families:
  bert:
    kind: transformer
    preset: bagged-bert
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
    frozen_layers: 10
    pooling: mean
    learning_rate: 3.0e-4
    members: 5
  linear: {kind: linear}

tasks:
  eng-a:
    dataset: trac2/eng/a
    families: &english
      bert:
        encoder: sentence-transformers/all-MiniLM-L6-v2
        revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
        frozen_layers: 4
        max_length: 220
  eng-b:
    dataset: trac2/eng/b
    families: *english
  hin-a:
    dataset: trac2/hin/a
    families: {bert: {class_weights: false, holdout: 0.2, patience: 2}}
  hin-b:
    dataset: trac2/hin/b
  iben-a:
    dataset: trac2/iben/a
    families: {bert: {holdout: 0.2, patience: 2}}
  iben-b:
    dataset: trac2/iben/b
    families: {bert: {max_length: 230}}

search: {family: bert, trials: 6, seeds: 2}
analysis: {disguises: false}
keep_weights: false  # so that unpacked members count as done
launcher: {threads: 1}
