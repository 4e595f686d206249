"""Working on a post's text: normalising it, splitting it into passages and finding its copies.

`normalize`, below, chains the functions in `steps/` on each text of a post, which may be a pair (`pairs`).
`passages` splits a long post, with `filler`, `sentences` and `words`. The other modules stand alone.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from study.text import pairs
from study.text.steps import (
    apostrophes,
    emojis,
    emoticons,
    hashtags,
    letters,
    markup,
    mentions,
    spacing,
    typography,
    undisguise,
)

STEPS: dict[str, Callable[[str], str]] = {
    "lower": letters.lower,
    "space_emoji": emojis.space_emoji,
    "name_emoji": emojis.name_emoji,
    "name_emoticons": emoticons.name_emoticons,
    "strip_tags": markup.strip_tags,
    "decode_entities": markup.decode_entities,
    "strip_accents": letters.strip_accents,
    "split_hashtags": hashtags.split_hashtags,
    "expand_contractions": apostrophes.expand_contractions,
    "cap_mentions": mentions.cap_mentions,
    "collapse_spaces": spacing.collapse_spaces,
    "unify_typography": typography.unify_typography,
    "undisguise": undisguise.undisguise,
}

PRESETS: dict[str, tuple[str, ...]] = {
    "none": (),
    "trac": ("lower", "space_emoji"),
    "trac-cased": ("space_emoji",),
    "trac-emoji-names": ("lower", "name_emoji"),
    "plain": ("unify_typography", "space_emoji", "collapse_spaces"),
    "pum": (
        "strip_tags",  # Before entities, because &lt;b&gt; is text that the author typed.
        "decode_entities",
        "name_emoticons",
        "name_emoji",
        "strip_accents",
        "split_hashtags",  # Before contractions, to reach the one in #I'mWithHer.
        "expand_contractions",
        "cap_mentions",
        "collapse_spaces",
    ),
}


def steps_of(recipe: str | Sequence[str]) -> tuple[str, ...]:
    """Resolve a preset, a step, or a list of either to step names, in order."""
    steps: list[str] = []
    for name in [recipe] if isinstance(recipe, str) else recipe:
        if name not in PRESETS and name not in STEPS:
            raise ValueError(
                f'There is no normalisation preset or step "{name}".\n'
                f"The presets are: {', '.join(PRESETS)}.\n"
                f"The steps are: {', '.join(STEPS)}."
            )
        steps += PRESETS.get(name, (name,))
    return tuple(steps)


def cache_undisguise() -> None:
    """Cache `undisguise`, for a short-lived process that meets the same posts in many members."""
    STEPS["undisguise"] = cache(undisguise.undisguise)


def normalize(texts: Iterable[str], recipe: str | Sequence[str]) -> list[str]:
    """Apply the recipe's steps, in order, to each text."""
    steps = [STEPS[step] for step in steps_of(recipe)]

    def normalized(text: str) -> str:
        for step in steps:
            text = step(text)
        return text

    return [pairs.JOINT.join(map(normalized, pairs.parts(text))) for text in texts]
