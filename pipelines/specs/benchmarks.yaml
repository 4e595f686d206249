# Two encoders and tf-idf on nine shared tasks. `benchmarks.scores.shared_tasks` takes its tasks from here.
name: benchmarks
metric: weighted_f1

families:
  large: &large
    kind: transformer
    encoder: FacebookAI/roberta-base
    frozen_layers: 8
    pooling: token
    normalize: [plain, lower, cap_mentions]
    class_weights: false
    learning_rate: 1.0e-4
    batch_size: 32
    epochs: 4
    warmup: 0.1
    patience: 3
    stop_metric: macro_f1
    members: 1
  small: {<<: *large, encoder: sentence-transformers/all-MiniLM-L6-v2, frozen_layers: 0, pooling: mean}
  linear: {kind: linear, normalize: plain}

tasks:
  olid-a: &offence
    dataset: olid/a
    metric: macro_f1
    families: {large: {class_weights: true, epochs: 2}, small: {class_weights: true, epochs: 2}}
  offenseval2020-a: {<<: *offence, dataset: offenseval2020/a}
  offenseval2020-c:
    dataset: offenseval2020/c
    metric: macro_f1
    families: {large: {class_weights: true}, small: {class_weights: true}}
  trac2-eng-a: {dataset: trac2/eng/a}
  trac2-eng-b: {dataset: trac2/eng/b}
  trac2-hin-a: &multilingual
    dataset: trac2/hin/a
    families:
      large: {encoder: FacebookAI/xlm-roberta-base}
      small: {encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
  trac2-hin-b: {<<: *multilingual, dataset: trac2/hin/b}
  trac2-iben-a: {<<: *multilingual, dataset: trac2/iben/a}
  trac2-iben-b: {<<: *multilingual, dataset: trac2/iben/b}

combiners: [family, {kind: family, families: [large, small]}]
analysis: {choose: best}
launcher: {threads: 1}
