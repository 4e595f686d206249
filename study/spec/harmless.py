"""Which class is the harmless one, where the names leave no doubt. A class's size says nothing of it."""

import re
from collections.abc import Iterable, Sequence

from study.data.names import fold

HARM = re.compile(
    r"hate(ful|speech)?|toxic(ity)?|offen[cs](e|ive)|abus(e|ive)|spam|scam|phishing|(sex|rac)is[mt]|rude"
    r"|insult(s|ing)?|threat(s|ening)?|harass(ing|ment)|obscene|profan(e|ity)|aggressi(on|ve)|violen(t|ce)"
    r"|(cyber)?bullying|misogyn(y|ous|istic)|harm(ful)?|unsafe|nsfw|inappropriate|unacceptable|violation"
    r"|removed?|block(ed)?|flagged|off|hof|[co]ag|gen"  # the last are the shared tasks' codes
)
JUNK = re.compile("spam|scam|phishing")
SURE = {"harmless", "benign", "safe", "inoffensive"}
# These also name a rating, a sentiment or a topic, so they count only beside classes that are all harms.
PLAIN = {
    *("ok", "okay", "fine", "clean", "civil", "normal", "neutral", "none", "neither", "other", "no", "not"),
    *("keep", "allow", "allowed", "acceptable", "appropriate", "compliant", "ham", "nag", "ngen"),
}
REVERSING = {"no", "non", "not", "anti", "counter", "free", "without"}
DENIAL = re.compile(r"(?:not|non|no)[-_ ]?(.+)")
ONE_VALUE = re.compile(
    r"[\W_]\d+$"
)  # as in `is_abuse.1`, which marks one grade of a scale, and maybe the best
NO_AND_YES = (("0", "1"), ("false", "true"), ("no", "yes"))


def harmless_among(labels: Sequence[str], columns: Sequence[str] = ()) -> str | None:
    """`columns` are the names of the label's column, which say what a yes or a 1 means."""
    names = {fold(label): label for label in labels}
    if (pair := tuple(sorted(names))) in NO_AND_YES:
        are_harms = all(_is_harm(fold(name)) and not ONE_VALUE.search(name) for name in columns)
        return names[pair[0]] if columns and are_harms else None
    sure = {name for name in names if name in SURE or _is_harm(_denied(name))}
    if len(found := sure | (PLAIN & set(names))) != 1:
        return None
    return names[min(found)] if sure or all(map(_is_harm, set(names) - found)) else None


def are_abuse(names: Iterable[str]) -> bool:
    """For the names of a task that has a harmless class: whether its harm is more than unwanted mail."""
    return not any(JUNK.search(fold(name)) for name in names)


def _is_harm(name: str) -> bool:
    if _denied(name) in SURE | PLAIN:
        return True
    words = {word.removeprefix("is") for word in re.findall(r"[^\W\d_]+", name)}
    return any(map(HARM.fullmatch, words)) and words.isdisjoint(REVERSING | SURE | PLAIN)


def _denied(name: str) -> str:
    """What follows a "not", or nothing."""
    return match[1] if (match := DENIAL.fullmatch(name)) else ""
