"""Letters that are spaced, dotted or dashed apart."""

import re
from string import ascii_lowercase

import regex

from study.text.steps.english import is_familiar, is_word, split_words
from study.text.steps.leet import likeliest_word

HINT_OF_GAPS = re.compile(r"[ ._*/~-]\S[ ._*/~-]{1,3}\S(?![^\W_])")
_SINGLE = r"[\p{Lu}\p{Ll}0-9@$](?![\p{L}\p{M}\p{N}])"
_NEXT = rf"{_SINGLE}(?!(?<=\ .)(?!(?P=gap))[._*/~-]{_SINGLE}(?<!\d))"  # In "I w.o.n", w is not I's neighbour.
# A run is bounded, because regex holds memory for each repeat.
_RUN = regex.compile(
    rf"""
    (?<![\p{{L}}\p{{M}}\p{{N}}]) (?<!\w['’_]) (?!(?<=@)._)   # Not within a word or a mention.
    (?:{_SINGLE}['’])? {_SINGLE} (?P<gap>\.\ (?=.\.\ .)|\ [.-]\ |[ ._*/~-]) {_NEXT}
    (?: (?: (?P=gap) | ['’] | (?P=gap)['’](?P=gap) ) {_NEXT} ){{0,2000}}+
    """,
    regex.VERBOSE,
)
_WIDE_GAP = re.compile(r"( {2,}|[\t\r\n]+)")
_GRADES_OR_VOWELS = re.compile(r"[a-f]+|[aeiouyàéè]+")
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")


def close_gaps(text: str) -> str:
    """Join the runs that are plainly words, and short ones too if the post is mostly runs."""
    if not HINT_OF_GAPS.search(text):
        return text
    runs = list(_RUN.finditer(text))
    sure = {run.start() for run in runs if _is_disguised(run)}
    if not sure:
        return text
    gaps = {run["gap"] for run in runs if run.start() in sure}
    throughout = 2 * sum(sum(map(str.isalpha, run[0])) for run in runs) > sum(map(str.isalpha, text))
    if throughout and gaps == {" "} and len(runs) > 1 and "  " in text.strip():
        return "".join(map(_close_between_wide_gaps, _WIDE_GAP.split(text)))

    def close(run: regex.Match) -> str:
        letters: str = run[0].replace(run["gap"], "")
        if run.start() not in sure and not (throughout and run["gap"] in gaps and letters.lower().islower()):
            return str(run[0])
        words_are_apart = run["gap"] != " " and throughout and len(runs) > 1
        return letters if words_are_apart or is_word(letters) else " ".join(split_words(letters)) or letters

    return str(_RUN.sub(close, text))


def close_every_gap(text: str) -> str:
    """Join each run of single letters, whether or not it then is a word."""
    return str(_RUN.sub(lambda run: run[0].replace(run["gap"], ""), text))


def _close_between_wide_gaps(piece: str) -> str:
    if piece.startswith("  "):
        return " "
    return piece if _TWO_LETTERS.search(piece) else piece.replace(" ", "")


def _is_disguised(run: regex.Match) -> bool:
    """Return whether the run is a word in disguise whatever surrounds it."""
    singles = run[0].split(run["gap"])
    word = "".join(singles)
    letters = "".join(filter(str.isalpha, word)).lower()
    if len(singles) < 3 or len(set(letters)) < 2 or letters in ascii_lowercase:
        return False
    if "." in run["gap"]:
        ends_in_dot = run.string.startswith(".", run.end())
        if len(singles) == 3 and (word.isupper() or ends_in_dot):  # U.S.A and a.k.a.
            return False
    if len(singles) > 4 and 4 * len(letters) > 3 * len(word) and not _GRADES_OR_VOWELS.fullmatch(letters):
        return True
    return len(word) < 30 and is_familiar(likeliest_word(word))
