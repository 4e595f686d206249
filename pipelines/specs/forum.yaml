# The default recipe, on a table that comes with the package.
name: forum
description: The comments are model-written and model-labelled, so these scores are no benchmark.
time: 3m

tasks:
  forum: {train: forum.csv, text: text, label: label, id: id, group: thread, slices: [board], test_share: 0.25}

export: {alias: champion}
