# Combiners on unseen threads. docs/results.md has the command and the results.
tasks:
  hin-a: {dataset: trac2/hin/a}

families:
  small:
    kind: transformer
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    pooling: mean
    normalize: [plain, lower, cap_mentions]
    class_weights: false
    learning_rate: 1.0e-4
    batch_size: 32
    epochs: 4
    warmup: 0.1
    patience: 3
    stop_metric: macro_f1
  linear: {kind: linear, normalize: plain}

combiners: [family, stacking, greedy, family+calibration, family+prior_shift]
launcher: {threads: 1}
