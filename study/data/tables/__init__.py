"""Reading and writing tables, with `table.read_table` and `writing.write_table`.

`table` opens `archives` and `folders`, and picks a format's reader, which yields rows of `cells`:
- `delimited` or `workbook`, in whose output `grid` and `header` find the table;
- `records` for Parquet and JSON, with `documents`, `nesting` and `label_studio`;
- `lines` for plain text and fastText.
`decoding` and `garbling` deal with encodings, and `spreadsheet` with formulas.
"""
