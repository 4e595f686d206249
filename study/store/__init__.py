"""What a store holds, and how it is written and found again, whichever store it is.

`contract` is the interface, `folder` one implementation, and `format` names the tags and artifacts.
A study splits its rows by their `history`, records them with `tasks`, and gets its plans from `tuning`.
Each job starts as one of its `attempts` and leaves `records`, which `evidence` gathers for the analysis.
The other modules each look after one thing that a study keeps or needs, and `packs/` copies between stores.
"""
