"""Removing what an author can add to a post without saying anything: rows of marks, and repeats."""

import re
from itertools import islice

import regex

from study.text.words import WORD

MOST_MARKS, KEPT_MARKS = 5, 3  # in a row that is left as it is, and of a longer one
LONGEST_REPEAT = 200  # words
ROUNDS = 3  # since repeats may hold repeats

_MARK = r"[^\s\pL\pN\pM]\pM*+"
_ROW = regex.compile(rf"(?:{_MARK}\s*+){{{MOST_MARKS + 1},}}+")
_ATTACHED = regex.compile(rf"(?:{_MARK}){{0,{KEPT_MARKS}}}")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")
_REPEAT = re.compile(rf"(.{{2,{LONGEST_REPEAT}}}?)\1+", re.DOTALL)


def without_filler(text: str, most: int) -> str:
    """Shorten long rows of punctuation or emoji, keep the `most` first words, and drop their repeats."""
    text = _ROW.sub(_shorten_row, text).strip() or text
    for _ in range(ROUNDS):
        if (shorter := _without_repeats(text, most)) == text:
            break
        text = shorter
    return text


def _shorten_row(row: regex.Match[str]) -> str:
    """Keep the marks that end the word before the row, and the row's first few emoji."""
    marks, text = row[0], row.string
    follows_word = row.start() > 0 and not text[row.start() - 1].isspace()
    precedes_word = row.end() < len(text) and not marks[-1].isspace()
    kept = _ATTACHED.match(marks)[0] if follows_word else ""
    emoji = [each for each in dict.fromkeys(_EMOJI.findall(marks)) if each not in kept][:KEPT_MARKS]
    opening = marks[-1] if precedes_word and marks[-1] in "@#" else ""
    return f"{' '.join([kept, *emoji])}\n{opening}"


def _without_repeats(text: str, most: int) -> str:
    """Drop each run of words that follows itself. A word is coded as one character, for a regex to find."""
    words, numbers = list(islice(WORD.finditer(text), most)), dict[str, int]()
    bare = (word[0].casefold().strip(".,;:!?") for word in words)
    encoded = "".join(chr(numbers.setdefault(word, len(numbers))) for word in bare)
    kept, start = [], 0
    for repeat in _REPEAT.finditer(encoded) if len(numbers) < len(words) - 1 else ():
        kept.append(text[start : words[repeat.end(1) - 1].end()])
        start = words[repeat.end() - 1].end()
    return "".join([*kept, text[start : words[-1].end() if words else None]])
