"""What a store holds, and how it is written and found again, whichever store it is."""
