"""The pages about a saved model on new tables: its evaluation and its drift."""
