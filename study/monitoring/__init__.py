"""A saved model on new tables: its evaluation, drift, promotion, and the posts to label next."""
