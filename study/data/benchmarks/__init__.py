"""The shared tasks that a spec can name as its `dataset`.

`catalogue` reads a split from the files that `downloads` fetches, and `solid` samples more training rows.
After a run, `published` gives the scores to compare with, and `submission` formats the predictions.
"""
