"""The members that count words and characters, and need no torch."""
