"""The exports of labelling tools, whose fields have known meanings. Each tool has a file.

`shape` defines what their readers return, and `tools` lists and applies them:
- `read_post` turns a nested record into a post with its answers, which `tables` lays out as a row;
- `describe` says what a table's columns mean, so that `columns` needn't guess, and which rows don't count.
`hugging_face` names numbered classes, and `labelling` builds the tasks that go back to Label Studio.
"""
