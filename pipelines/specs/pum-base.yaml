# The PUM team's comparison at a size that two cores can run: RoBERTa stands in for XLNet, under its head.
name: pum-base
metric: macro_f1

tasks:
  olid-a: &a
    dataset: olid/a
    families: {bert: {epochs: 2}, roberta: {epochs: 2}}
  olid-c: {dataset: olid/c}
  offenseval2020-a: {<<: *a, dataset: offenseval2020/a}
  offenseval2020-c: {dataset: offenseval2020/c}

families:
  bert: {kind: transformer, preset: pum-bert, encoder: google-bert/bert-base-uncased}
  roberta: {kind: transformer, preset: pum-xlnet, encoder: FacebookAI/roberta-base}
  linear: {kind: linear}

combiners:
  - {kind: soft, families: [bert, roberta]}
  - {kind: stacking, families: [bert, roberta]}
aggregations:
  aggregation: {families: [bert, roberta]}
launcher: {threads: 1}
