"""Every suggestion, when it is followed, gets further."""

import json
import re

import pandas as pd
import pytest
import yaml

from study.core.errors import UserError
from study.data.load import load_task
from study.data.settings import Source
from tests.label_studio import exported

ROWS = range(90)
POSTS = [f"this is what somebody wrote on day {n}" for n in ROWS]


def cycle(*values):
    return [values[n % len(values)] for n in ROWS]


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


FLAGS = {"toxic": cycle(0, 1), "insult": cycle(0, 0, 1), "threat": cycle(1, 0, 0, 0, 1)}
MOODS, TOPICS = cycle("good", "bad"), cycle("sport", "food", "art")
CONFIDENCES = {f"{name}:confidence": cycle(*[1.0] * 8, 0.8, 0.67) for name in FLAGS}
WITHHELD = {name: [-1 if n % 7 < 2 else flag for n, flag in enumerate(each)] for name, each in FLAGS.items()}
PICKS = {"predicted_label": MOODS, "uncertainty": [n / 100 for n in ROWS]}
TASKS = [{"data": row} for row in pd.DataFrame({"body": POSTS, **PICKS}).to_dict("records")]
CASES = {
    "confidences": [csv(text=POSTS, **FLAGS, **CONFIDENCES)],
    "shares": [csv(text=POSTS, target=[n / 91 for n in ROWS], rating=MOODS)],
    "minus one": [csv(text=POSTS, **WITHHELD)],
    "raters": [csv(text=POSTS, **{f"rater{n}": flags for n, flags in enumerate(FLAGS.values())})],
    "votes in cells": [csv(text=POSTS, marks=[json.dumps({"ann": n % 2, "bo": n % 3 % 2}) for n in ROWS])],
    "names that YAML misreads": [csv(text=POSTS, **{"no": MOODS, "a, b: c": TOPICS, "#1": MOODS})],
    "two texts": [csv(Beitrag=POSTS, Antwort=POSTS[::-1], mood=MOODS, topic=TOPICS)],
    "blanks": [csv(text=POSTS, label=cycle("", "", "spam", "", "scam"))],
    "our own columns": [csv(text=POSTS, mood=MOODS, topic=TOPICS, **PICKS)],
    "an export": [csv(body=POSTS, mood=MOODS, topic=TOPICS), exported(TASKS, [[each] for each in MOODS])],
    "other names": [csv(body=POSTS, mood=MOODS, topic=TOPICS), csv(tweet=POSTS, tone=MOODS, area=TOPICS)],
    "fastText": ["".join(f"__label__{mood},{post}\n" for mood, post in zip(MOODS, POSTS, strict=True))],
    "nothing ticked": [exported(TASKS, cycle(["good"], ["bad"], []))],
}


def follow(keys, asked=()):
    """Follow each suggestion to a task that loads, and return the suggestions that were made."""
    try:
        load_task(Source(**keys))
    except UserError as error:
        message = str(error)
    else:
        return []
    typed = message.replace("label: NAME}", "label: tone}")  # where the user must look at the columns
    found = [each for each in re.findall(r"`(\{?\w+: [^`]+)`", typed) if "NAME" not in each]
    assert found and message not in asked and len(asked) < 4, message
    made = list(found)
    for suggestion in map(yaml.safe_load, found):
        if "path" in suggestion:
            first, last = keys["train"]
            suggestion = {"train": [first, (last if isinstance(last, dict) else {}) | suggestion]}
        made += follow(keys | suggestion, (*asked, message))
    return made


@pytest.mark.parametrize("case", CASES)
def test_every_suggestion_gets_further_and_none_is_our_own_guess(write, case):
    made = follow({"train": [write(content, f"{n}.txt") for n, content in enumerate(CASES[case])]})
    assert made and not any(name in each for each in made for name in PICKS)


@pytest.mark.parametrize(
    ("case", "suggestion"),
    [
        ("confidences", "labels: [toxic, insult, threat]"),
        ("shares", "votes: target"),
        ("raters", "votes: [rater0, rater1, rater2]"),
        ("votes in cells", "votes: marks"),
    ],
)
def test_the_right_reading_is_among_the_choices(write, case, suggestion):
    with pytest.raises(UserError, match=re.escape(f"`{suggestion}`")):
        load_task(Source(train=write(*CASES[case])))


def test_minus_one_across_columns_of_flags_is_a_question_and_alone_a_class(write):
    path = write(*CASES["minus one"])
    with pytest.raises(UserError, match=r"(?s)in 26 of its 90 rows.*`label_map: -1=`"):
        load_task(Source(train=path, label="toxic"))
    for keys in ({"label": "toxic", "label_map": {-1: None}}, {"labels": list(FLAGS)}):
        task = load_task(Source(train=path, folds=2, **keys))
        assert len(task.splits["train"]) == 64 and "-1" not in task.labels
    assert load_task(Source(train=write(csv(text=POSTS, label=cycle(-1, 0, 1))))).labels == ("-1", "0", "1")


def test_a_users_own_score_is_still_a_choice_beside_our_columns(write):
    with pytest.raises(UserError, match=r"`label: score` or `label: source`\.$"):
        load_task(Source(train=write(csv(text=POSTS, score=cycle(1, 2, 3), source=MOODS, **PICKS))))


def test_our_own_guess_is_not_offered_for_a_missing_column(write):
    with pytest.raises(UserError, match="`label: NAME`"):
        load_task(Source(train=write(csv(text=POSTS, **PICKS)), label="label"))
