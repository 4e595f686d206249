# Where a bag's gain comes from: the four arms of Risch and Krestel (2020), and the two that isolate
# batch order and the split. The first arm is the bag itself.
name: trac2-ablation
metric: weighted_f1

tasks:
  eng-a: {dataset: trac2/eng/a}

families:
  bert: {kind: transformer, preset: bagged-bert, encoder: google-bert/bert-base-uncased, members: 20, max_length: 220}
  linear: {kind: linear}

ablation: {family: bert, members: 20}
