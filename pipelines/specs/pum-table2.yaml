# Table 2 of the PUM team's paper (SemEval-2020 Task 12): two encoders alone, voted, stacked and aggregated.
name: pum-table2
description: The paper's figures are for sub-task A, and it doesn't say which F1 they are.
metric: macro_f1

tasks:
  olid-a:
    dataset: olid/a
    published: {bert: 0.62, xlnet: 0.69, bert+xlnet/soft: 0.68, bert+xlnet/stacking: 0.70, aggregation: 0.73}
  olid-c: {dataset: olid/c}

families:
  bert: {kind: transformer, preset: pum-bert, encoder: google-bert/bert-base-uncased}
  xlnet: {kind: transformer, preset: pum-xlnet, encoder: xlnet/xlnet-base-cased}
  linear: {kind: linear}

combiners:
  - {kind: soft, families: [bert, xlnet]}
  - {kind: stacking, families: [bert, xlnet]}
aggregations:
  aggregation: {families: [bert, xlnet]}
