import csv

import pytest


@pytest.fixture
def write(tmp_path):
    """Save text, bytes, or a list of rows as CSV, and give the path."""

    def save(content, name="posts.csv"):
        path = tmp_path / name
        if isinstance(content, list):
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def posts():
    """A header and 40 rows: 30 civil and 10 rude, in 10 threads of 4."""
    rows = [[f"p{n}", f"post number {n}", "civil" if n % 4 else "rude", f"t{n // 4}"] for n in range(40)]
    return [["id", "text", "label", "thread"], *rows]
