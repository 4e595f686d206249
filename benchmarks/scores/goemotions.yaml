# GoEmotions (Demszky et al. 2020) with the default recipe. Copy this file beside its three tables.
name: goemotions
time: 30m
tasks:
  emotions:
    {train: train.tsv, dev: dev.tsv, test: test.tsv, header: false, text: 1, label: 2, id: 3, label_separator: ","}
export: {}
