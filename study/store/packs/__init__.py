"""Packs: small files that carry finished members and searches between stores.

`file` and `searches` define the two formats. `study pack` calls `writing`. `study unpack` loads files with
`finding`, pairs them with a spec's jobs in `matching`, and records them in the store with `reading`.
"""
