# Bagged BERT on the six TRAC-2 tasks, each with the settings of Table 4 in Risch and Krestel (2020).
# The authors' code waits for one more score than the table's patience, so each patience here is one higher.
name: trac2
metric: weighted_f1

families:
  bert:
    kind: transformer
    preset: bagged-bert
    encoder: google-bert/bert-base-multilingual-uncased
    members: 15
  linear: {kind: linear}

# The equal vote of the bag and tf-idf
analysis: {choose: all/family}

tasks:
  eng-a:
    dataset: trac2/eng/a
    families: {bert: {encoder: google-bert/bert-base-uncased, members: 20, max_length: 220}}
  eng-b:
    dataset: trac2/eng/b
    families: {bert: {encoder: google-bert/bert-base-cased, normalize: trac-cased, members: 25, max_length: 220}}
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
    families: {bert: {members: 25, max_length: 230}}
