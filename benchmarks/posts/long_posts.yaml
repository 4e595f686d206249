# A small vote in folds, for `benchmarks.posts.long_posts --model`. Add a table with --set tasks.table.train=FILE.
name: long-posts
metric: macro_f1
tasks:
  table: {folds: 4}
families:
  linear: {kind: linear, normalize: [undisguise, plain]}
  frozen:
    kind: frozen
    encoder: sentence-transformers/paraphrase-MiniLM-L3-v2
    normalize: [undisguise, plain, cap_mentions]
passages: true
combiners: [weighted]
analysis: {disguises: false}
export: {system: all/weighted}
launcher: {kind: inline, threads: 1}
