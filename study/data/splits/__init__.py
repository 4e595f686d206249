"""Dividing a task's rows into test, dev and folds.

`stratified` splits arrays, and `units` calls it with the rows that must stay together, for a hold-out or
for `folding`. `history` then adjusts that split, so that what earlier runs held out stays held out.
"""
