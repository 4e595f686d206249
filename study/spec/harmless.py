"""Which class is the harmless one, where the names leave no doubt. A class's size says nothing of it."""

import re
from collections.abc import Iterable, Sequence

from study.core.spelling import casefold

HARM = re.compile(
    r"hate(ful|speech)?|toxic(ity)?|offen[cs](e|ive)|abus(e|ive)|spam|scam|phishing|(sex|rac)is[mt]|rude"
    r"|insult(s|ing)?|threat(s|ening)?|harass(ing|ment)|obscene|profan(e|ity)|aggressi(on|ve)|violen(t|ce)"
    r"|(cyber)?bullying|misogyn(y|ous|istic)|harm(ful)?|unsafe|nsfw|inappropriate|unacceptable|violation"
    r"|removed?|block(ed)?|flagged|off|hof|[co]ag|gen"  # the last are the shared tasks' codes
)
# The names of classes that hostility to a group belongs in, the narrowest first. None stands for every group.
HOSTILITIES = {
    r"sexis|misogyn|^gen$": ("women",),
    r"racis": ("black people", "white people", "Asians", "Latinos"),
    r"hate": None,
    r"toxic|offen|abus|insult|harass|bully|rude|^(off|hof|oag|aggressi\w+)$": None,
    r"harm|unsafe|inappropriate|unacceptable|violation|remove|block|flagged": None,
}
JUNK = re.compile("spam|scam|phishing")
SURE = {"harmless", "benign", "safe", "inoffensive"}
# These also name a rating, a sentiment or a topic, so they count only beside classes that are all harms.
PLAIN = {
    *("ok", "okay", "fine", "clean", "civil", "normal", "neutral", "none", "neither", "other", "no", "not"),
    *("keep", "allow", "allowed", "acceptable", "appropriate", "compliant", "ham", "nag", "ngen"),
}
REVERSING = {"no", "non", "not", "anti", "counter", "free", "without"}
NEGATION = re.compile(r"(?:not|non|no)[-_ ]?(.+)")
ONE_VALUE = re.compile(r"[\W_]\d+$")  # as in `is_abuse.1`: one grade of a scale, and maybe the best
NO_AND_YES = (("0", "1"), ("false", "true"), ("no", "yes"))


def harmless_among(labels: Sequence[str], columns: Sequence[str] = ()) -> str | None:
    """Return the harmless class, or None. `columns` name the label's column, which says what a 1 means."""
    names = {casefold(label): label for label in labels}
    if (pair := tuple(sorted(names))) in NO_AND_YES:
        are_harms = all(_is_harm(casefold(name)) and not ONE_VALUE.search(name) for name in columns)
        return names[pair[0]] if columns and are_harms else None
    sure = {name for name in names if name in SURE or _is_harm(_negated_word(name))}
    if len(found := sure | (PLAIN & set(names))) != 1:
        return None
    return names[min(found)] if sure or all(map(_is_harm, set(names) - found)) else None


def harmful_among(labels: Sequence[str], harmless: str | None) -> list[str]:
    """Return the classes that may be the one to look for: all but a harmless one, or else the harms."""
    if harmless:
        return [label for label in labels if label != harmless]
    harms = [label for label in labels if _is_harm(casefold(label))]
    others = [label for label in labels if casefold(label) not in SURE | PLAIN]
    return harms or (others if len(labels) == 2 else []) or list(labels)


def hostile_class(group: str, labels: Sequence[str], harmless: str, columns: Sequence[str]) -> str | None:
    """Return the class of a post that is hostile to this group, if the names say that the task has one.

    A table of sexism rightly passes hostility to other groups. The label's column speaks for a yes or a 1.
    """
    names = {label: casefold(label) for label in labels if label != harmless}
    if tuple(sorted(map(casefold, labels))) in NO_AND_YES:
        names = dict.fromkeys(names, casefold(" ".join(columns)))
    for pattern, covered in HOSTILITIES.items():
        for label, name in names.items():
            if re.search(pattern, name) and _is_harm(name) and (covered is None or group in covered):
                return label
    return None


def are_abuse(names: Iterable[str]) -> bool:
    """Return whether the names of a task with a harmless class speak of abuse, and not of unwanted mail."""
    return not any(JUNK.search(casefold(name)) for name in names)


def _is_harm(name: str) -> bool:
    if _negated_word(name) in SURE | PLAIN:
        return True
    words = {word.removeprefix("is") for word in re.findall(r"[^\W\d_]+", name)}
    return any(map(HARM.fullmatch, words)) and words.isdisjoint(REVERSING | SURE | PLAIN)


def _negated_word(name: str) -> str:
    """Return what follows a leading "not", "non" or "no", or else an empty string."""
    return match[1] if (match := NEGATION.fullmatch(name)) else ""
