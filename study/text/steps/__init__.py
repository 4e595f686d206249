"""The normalisation steps, each a function from text to text. `study.text.STEPS` names them.

`undisguise` applies `decorations`, `lookalikes`, `gaps` and `leet` in that order, with `english` as their
word list. `urls` keeps a step away from URLs.
"""
