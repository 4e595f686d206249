# Bagged BERT as the paper's text describes it, where `trac2` follows the authors' code: Adam keeps its bias
# correction, and patience is that of Table 4. The members in docs/results/members/eng-a have these settings.
name: trac2-as-written
metric: weighted_f1

families:
  bert:
    kind: transformer
    encoder: google-bert/bert-base-uncased
    members: 20
    normalize: trac
    max_length: 220
    pooling: pooler
    dropout: 0.1
    class_weights: true
    epochs: 10
    batch_size: 48
    learning_rate: 5.0e-5
    weight_decay: 0.01
    bias_correction: true
    warmup: 0.3
    holdout: 0.1
    patience: 2
    eval_every: 40
    stop_in_warmup: true
  linear: {kind: linear}

# The equal vote of the bag and tf-idf
analysis: {choose: all/family}

tasks:
  eng-a:
    dataset: trac2/eng/a

keep_weights: false
