# A small vote in folds, for `benchmarks.posts.evasion --model`. Add a table with --set tasks.table.train=FILE.
name: small-vote
metric: macro_f1
tasks:
  table: {folds: 4}
families:
  linear: {kind: linear, normalize: [undisguise, plain], serve: refit}
  frozen:
    kind: frozen
    encoder: sentence-transformers/all-MiniLM-L6-v2
    int8: true
    normalize: [undisguise, plain, cap_mentions]
    serve: refit
passages: true
combiners: [weighted]
analysis: {disguises: false, decision: balanced}
export: {system: all/weighted, onnx: true}
launcher: {kind: inline}
