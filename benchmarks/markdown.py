"""Tables and cells as the docs show them."""

from study.core.metrics import Flags


def markdown_table(rows: list[list[str]]) -> str:
    """The first row is the header."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def share(flags: Flags, decimals: int = 0) -> str:
    return f"{flags.sum()} of {len(flags)} ({flags.mean():.{decimals}%})"
