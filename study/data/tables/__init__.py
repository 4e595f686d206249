"""Reading and writing tables, with `table.read_table` and `writing.write_table`.

`table` opens `archives` and `folders`, `joining` their parts. A format's reader yields rows of `cells`:
- `delimited` or `workbook`, in whose output `grid` and `header` find the table;
- `records` for Parquet and JSON, with `documents` and `nesting`;
- `lines` for plain text and fastText.
`decoding` and `garbling` deal with encodings, and `spreadsheet` with formulas. `tasks` writes for annotators.
"""
