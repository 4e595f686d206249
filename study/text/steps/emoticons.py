"""Emoticons, such as :) and <3."""

import regex

from study.text.steps.spacing import join_apart
from study.text.steps.urls import outside_urls

_FACES = {
    "smile": r"[:=]-?\)++ | :-?\] | \^_++\^",
    "sad": r"[:=]-?\(++ | :-?\[",
    "wink": r";-?\)++",
    "laugh": r"[:=]-?D++ | [xX]D++",
    "happy tears": r":['\u2019]-?\)++",
    "cry": r":['\u2019]-?\(++ | T_T",
    "tongue out": r"[:;]-?[pP]",
    "surprise": r":-?[oO] | [oO]_[oO]",
    "skeptical": r":-?[/\\](?![/\\])",
    "straight face": r":-?\|",
    "kiss": r":-?\*(?!\*)",
    "angry": r">:-?\(++",
    "annoyed": r"-_++-",
    "heart": r"<3(?:33++)?(?![.,:/]\d|%)",
    "broken heart": r"</3",
}
_NAMES = tuple(_FACES)
_EMOTICON = regex.compile(
    # Only the unmistakable ones may touch a word: "thanks:)" is a smile, but "Answer:D" and "x<3" are not.
    r"(?: (?<![\w@#]) | (?<=[\p{L}\p{M}]{2}) (?=[:;]'?-?[()]|</?3) | \G )"
    rf"(?: {'|'.join(f'({face})' for face in _FACES.values())} ) (?!\w)",
    regex.VERBOSE,
)


@outside_urls
def name_emoticons(text: str) -> str:
    """Replace each emoticon with its name, set apart from its neighbours."""
    pieces, end = [], 0
    for match in _EMOTICON.finditer(text):
        pieces += [text[end : match.start()], _NAMES[match.lastindex - 1]]
        end = match.end()
    return join_apart([*pieces, text[end:]])
