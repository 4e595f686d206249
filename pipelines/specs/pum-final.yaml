# The PUM team's submissions to OffensEval 2020. They trained on OLID and SOLID. With your own copy of SOLID:
#   --set tasks.offenseval2020-a.solid.path=/path/to/task_a_distant.tsv --set tasks.offenseval2020-a.solid.rows=100000
name: pum-final
metric: macro_f1

tasks:
  offenseval2020-a: {dataset: offenseval2020/a, published: {aggregation: 0.897}}
  offenseval2020-c: {dataset: offenseval2020/c, published: {aggregation: 0.647}}

families:
  bert: {kind: transformer, preset: pum-bert, encoder: google-bert/bert-large-uncased}
  xlnet: {kind: transformer, preset: pum-xlnet, encoder: xlnet/xlnet-base-cased}
  linear: {kind: linear}

combiners: []
aggregations:
  aggregation: {families: [bert, xlnet]}
