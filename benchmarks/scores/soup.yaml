# A random head, a fitted head, a bag and a soup, out of fold. Add a table with --set tasks.table.train=FILE.
name: soup
metric: macro_f1

families:
  random-head: &plain
    kind: transformer
    encoder: sentence-transformers/all-MiniLM-L6-v2
    normalize: [plain, cap_mentions]
    pooling: mean
    epochs: 3
    batch_size: 32
    learning_rate: 1.0e-4
    warmup: 0.1
    holdout: 0
    patience: null
  fitted-head: {<<: *plain, fitted_head: true, members: 2}
  soup: {<<: *plain, fitted_head: true, soup: 2}

tasks:
  table: {folds: 4}

combiners: [family]
launcher: {kind: processes}
