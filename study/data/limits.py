"""Limits well above real use. Input past one is far more often a mistake than a need."""

MEGABYTE = 10**6
LARGEST_TABLE = 500 * MEGABYTE  # of a table that is read whole, on disk and in memory
LARGEST_WORKBOOK = 500 * MEGABYTE  # unpacked; its strings are held in memory even when it is streamed
LONGEST_CELL = 20_000_000  # characters; this stops an unclosed quote from swallowing a whole file
LONGEST_POST = 1_000_000  # characters, in a task's splits
MOST_CLASSES = 500
FEWEST_ROWS = 10  # of a table that a split is carved from
MOSTLY = 0.8  # of a column's cells. The others are then mistakes to name, not a reason to pass it over
TEST_SHARE = 0.15  # of a bare table, or of one that is split by date
