"""HTML tags and entities."""

import html
import re
from html.entities import html5

# Known names only: people also write <sarcasm> and <https://example.com>, which a parser would drop.
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|q|s|small|span|strike|strong|sub|sup|tt|u|wbr"
_BREAKING = (
    "article|aside|audio|blockquote|body|br|button|caption|center|dd|details|div|dl|dt|figcaption|figure"
    "|footer|form|h[1-6]|head|header|hr|html|iframe|img|input|label|li|link|main|meta|nav|ol|option|p|pre"
    "|script|section|select|source|style|summary|table|tbody|td|textarea|tfoot|th|thead|title|tr|ul|video"
)
# An attribute needs a value or a known name, or "a<b and c>d" would hold a tag.
_ATTRIBUTE = r"""
      [\w:-]++ \s*+ = \s*+ (?: "[^"<]*+" | '[^'<]*+' | [^\s<>"']++ )
    | allowfullscreen | async | autoplay | checked | controls | defer | disabled | hidden | selected
"""
_TAG = re.compile(
    rf"""
      </? (?: (?P<inline>{_INLINE}) | {_BREAKING} ) (?: \s++ (?:{_ATTRIBUTE}) )*+ \s*+ /?>
    | <!-- (?: (?!<!--|-->) . )*+ -->
    | <!doctype [^<>]*+ >
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# The semicolon is required, or "&copy=1" in a URL would be decoded. Digits are bounded, as int() is.
_ENTITY = re.compile(r"&(?:amp;)*+(#[0-9]{1,7};|#x[0-9a-f]{1,6};|[a-z][a-z0-9]*+;)?", re.IGNORECASE)


def strip_tags(text: str) -> str:
    """Remove HTML tags and comments, leaving a space where the tag separated words."""
    return _TAG.sub(lambda tag: "" if tag["inline"] else " ", text)


def decode_entities(text: str) -> str:
    """Decode HTML entities, including those that were escaped more than once."""
    return _ENTITY.sub(_decode, text)


def _decode(entity: re.Match[str]) -> str:
    name = entity[1] or ""
    return html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, f"&{name}")
