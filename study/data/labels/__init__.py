"""Labels as cells spell them: classes, sets of labels, flags and mappings."""
