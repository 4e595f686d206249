"""Labels as a table's cells spell them.

`cells` defines how a row holds its class or set of labels, and `flags` builds such cells from 0/1 columns.
`mapping` then applies the user's `label_map`, and `spellings` merges the variants of each label.
"""
