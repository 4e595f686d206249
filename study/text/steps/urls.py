"""URLs, which hold things that only look like hashtags, emoticons and contractions."""

import re
from collections.abc import Callable
from functools import wraps

_URL = re.compile(
    r"""(
        (?: (?:https?|ftp)://
          | (?<![a-z0-9-]) (?<![a-z0-9-]\.)  # Starting only at a host's first label keeps this linear.
            (?: www\. | (?:[a-z0-9-]++\.)++ [a-z]{2,}+ (?::\d++)? (?: [/#] | \?\w++= ) )
        )
        [^\s<>"\u2600-\u27BF\U0001F000-\U0001FAFF]*+  # An emoji that touches a URL belongs to the post.
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def outside_urls(step: Callable[[str], str]) -> Callable[[str], str]:
    """Make a step apply only to the text between URLs."""

    def before_url(piece: str) -> str:
        result = step(piece)
        # A word that replaces punctuation, as "smile" does ":)", must not run into the URL.
        return f"{result} " if result[-1:].isalnum() and not piece[-1:].isalnum() else result

    @wraps(step)
    def sparing_urls(text: str) -> str:
        *pieces, last = _URL.split(text)
        pieces[::2] = map(before_url, pieces[::2])
        return "".join(pieces) + step(last)

    return sparing_urls
