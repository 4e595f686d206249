# Table 3 of the PUM team's paper (SemEval-2020 Task 12): feature aggregation against four baselines.
# For the paper's LSTM, add --set families.lstm.vectors=/path/to/glove.txt
name: pum-table3
description: The paper's figures are for sub-task A, and it doesn't say which F1 they are. Its LSTM read GloVe vectors.
metric: macro_f1

tasks:
  olid-a:
    dataset: olid/a
    published: {bayes: 0.56, svc: 0.60, fasttext: 0.61, lstm: 0.64, bert: 0.67, xlnet: 0.69, aggregation: 0.73}
  olid-c: {dataset: olid/c}

families:
  bayes: {kind: naive_bayes, normalize: pum}
  svc: {kind: svc, normalize: pum}
  fasttext: {kind: fasttext, normalize: pum}
  lstm: {kind: lstm, normalize: pum, stop_metric: macro_f1}
  bert: {kind: transformer, preset: pum-bert, encoder: google-bert/bert-large-uncased}
  xlnet: {kind: transformer, preset: pum-xlnet, encoder: xlnet/xlnet-base-cased}
  linear: {kind: linear}

combiners: []
aggregations:
  aggregation: {families: [bert, xlnet]}
