"""The @USER placeholder, which stands for a mention in OLID and SOLID."""

import re

_LONG_RUN = re.compile(r"(@user(?:\s*+@user){2})(?:\s*+@user\b)++", re.IGNORECASE)


def cap_mentions(text: str) -> str:
    """Keep the first three of each run of @user."""
    return _LONG_RUN.sub(r"\1", text)
