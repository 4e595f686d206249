"""From a user's files, or a benchmark, to a task's rows.

`load.load_task` takes a `settings.Source` through these steps, and returns a `task.TaskData`:
1. `reading` collects each split from `benchmarks/`, or from `user_tables`. That reads a file with `tables/`,
   finds its `columns/`, and parses its labels (`annotations`, `labels/`) or votes (`annotators/`). Each of
   those steps first asks `exports/` what a labelling tool means by the file.
2. `checks` validates the rows, `picks` marks those that may only train, and `splits/` divides the rest.
3. `audit` reports on the result.
`scoring` reads gold labels for an evaluation. `identity` and `disguised` generate rows that test a model.
"""
