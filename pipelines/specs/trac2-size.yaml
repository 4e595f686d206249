# How many members a bag needs: the size experiment of Risch and Krestel (2020).
name: trac2-size
metric: weighted_f1

tasks:
  eng-a: {dataset: trac2/eng/a}

families:
  bert: {kind: transformer, preset: bagged-bert, encoder: google-bert/bert-base-uncased, members: 100, max_length: 220}
  linear: {kind: linear}

analysis: {max_size: 50, subsets: 1000}
keep_weights: false  # they would take 44 GB
