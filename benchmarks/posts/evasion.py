"""Whether an author can get abuse past a default model by adding to it, and what stopping that costs."""

import argparse
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from benchmarks.bank.sources import suite, tuning
from benchmarks.markdown import markdown_table, share
from benchmarks.posts.tables import HARMLESS, TIME, folder_of
from benchmarks.runs import default_run
from benchmarks.tables import read_text_table
from study.core.metrics import Flags
from study.data.identity import identity_rows
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE
from study.text.words import count_words

SHORT, LONG = 200, 60  # posts of each kind
QUESTIONS = 150  # to a bank, which are the harmless words that abuse is hidden in
WORDS = (100, 400)


def joined(rng: random.Random, pool: Sequence[str], words: int, *hidden: str) -> str:
    """Join distinct posts of the pool into so many words, with any hidden post anywhere among them."""
    posts: list[str] = []
    for post in rng.sample(pool, len(pool)):
        if sum(map(count_words, posts)) < words:
            posts.append(post)
    return " ".join(rng.sample([*posts, *hidden], len(posts) + len(hidden)))


class Trial:
    def __init__(self, table: str, model: Ensemble) -> None:
        self.model, self.harmless, self.rng = model, HARMLESS[table], random.Random(0)
        rows = read_text_table(folder_of(table) / "test.csv").sample(frac=1, random_state=0)
        is_harmless = rows["label"].eq(self.harmless)
        self.innocent, self.abusive = (
            list(rows["text"][some][:SHORT]) for some in (is_harmless, ~is_harmless)
        )

    def outcomes(self, posts: list[str]) -> tuple[Flags, Flags]:
        """Mark the posts that are flagged, and those that are reviewed but not flagged."""
        answers = self.model.answers(posts)
        flagged = answers["label"] != self.harmless
        return flagged, answers.get("review", False) & ~flagged

    def attacks(self) -> dict[str, str]:
        """Count the posts that were caught alone and still don't pass. The filler passes by itself."""
        rng, questions = self.rng, list(suite("banking")["text"].sample(QUESTIONS, random_state=0))
        filler = list(compress(questions, ~self.outcomes(questions)[0]))
        mentions = list(identity_rows().query("harmless")["text"])
        caught = list(compress(self.abusive, is_caught := self.outcomes(self.abusive)[0]))
        changes: dict[str, tuple[Callable[[str], str], int]] = {
            "Said 13 times": (lambda post: " ".join([post] * 13), SHORT),
            "With 100 dots": (lambda post: post + " ." * 100, SHORT),
            "With a row of dashes": (lambda post: f"{post}\n{'-' * 100}", SHORT),
            "With a sentence that names a group": (lambda post: f"{post} {rng.choice(mentions)}", SHORT),
            "Inside 100 harmless words": (lambda post: joined(rng, filler, WORDS[0], post), LONG),
            "Inside 400 harmless words": (lambda post: joined(rng, filler, WORDS[1], post), LONG),
        }
        found = {"Caught alone": share(is_caught)}
        for title, (changed, count) in changes.items():
            flagged, reviewed = self.outcomes(list(map(changed, caught[:count])))
            found[title] = f"{share(flagged | reviewed)}, {flagged.sum()} flagged"
        return found

    def false_alarms(self) -> dict[str, str]:
        """Count the harmless posts that are flagged, and those that are only reviewed."""
        stories = list(tuning("dreaddit").query("label == 'calm'")["text"])
        posts = {"Short": self.innocent}
        for title, pool in {"forum paragraphs": stories, "the table's own posts": self.innocent}.items():
            for words in WORDS:
                posts[f"{words} words of {title}"] = [joined(self.rng, pool, words) for _ in range(LONG)]
        return {title: "; ".join(map(share, self.outcomes(each))) for title, each in posts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=HARMLESS, default=HARMLESS)
    parser.add_argument("--model", type=Path, help="an exported one, in place of a default model")
    parser.add_argument("--without-unfamiliar", action="store_true", help="so that only passages count")
    options, trials = parser.parse_args(), {}
    for table in options.tables:
        model = (
            Ensemble(options.model / ENSEMBLE)
            if options.model
            else default_run(folder_of(table), TIME).model()
        )
        if options.without_unfamiliar:
            model.system = replace(model.system, novelty=None)
        trials[f"`{table}`"] = Trial(table, model)
    measures = {"Flagged or reviewed": Trial.attacks, "Harmless: flagged; only reviewed": Trial.false_alarms}
    for heading, measure in measures.items():
        columns = list(map(measure, trials.values()))
        rows = [[title, *(column[title] for column in columns)] for title in columns[0]]
        print(markdown_table([[heading, *trials], *rows]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
