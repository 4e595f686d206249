import numpy as np
import pandas as pd
import pytest

from study.analysis.evidence import Evidence, Finished
from study.analysis.long_posts import Reader
from study.analysis.selection import select
from study.core.targets import Classes, LabelSets
from study.data.task import TaskData
from study.ensembles.system import System
from study.members.kinds import parse_family
from study.spec.load import build_spec
from study.text.passages import Passages, from_log_odds

WORDS, LABELS = 16, ("a", "b", "c")
SHAPES = {"classes": (Classes(3), 0), "labels": (LabelSets(3), None)}


def posts(count, words):
    return [" ".join(["word"] * words)] * count


class Table:
    """A member whose log-odds are `gap` higher for a row's own label, and noisy."""

    def __init__(self, shape, gap, noise=0.35):
        (self.target, self.harmless), self.gap, self.rng = SHAPES[shape], gap, np.random.default_rng(1)
        self.noise = noise
        self.way = Passages(40, WORDS, 5000, self.harmless, by_odds=True)

    def answers(self, has):
        return from_log_odds(
            self.gap * (has - 0.6 + self.rng.normal(0, self.noise, has.shape)), self.harmless
        )

    def selected(self, tmp_path, kind=Reader, **blocks):
        """Its last ten dev rows are long."""
        names = self.rng.choice(["", "b", "c"] if self.target.several else LABELS, 900, p=[0.6, 0.2, 0.2])
        cells = [f'["{name}"]' if name else "[]" for name in names] if self.target.several else names
        rows = pd.DataFrame({"text": posts(890, WORDS) + posts(10, 400), "label": cells})
        data = TaskData({"train": rows, "dev": rows}, LABELS, separator="," if self.target.several else None)
        self.dev = self.answers(self.target.indicators(data.targets("dev")))
        reading = {"passages": self.way, "normalize": ()} if kind is Reader else {}
        bags = {"linear": [kind(0, "run", {"dev": self.dev}, {}, **reading)]}
        family = {"kind": "linear"}
        blocks |= {"name": "s", "tasks": {"t": {"train": "x"}}, "families": {"linear": family}}
        spec = build_spec(blocks | {"metric": "macro_f1"}, tmp_path / "spec.yaml")
        return select(spec, "t", Evidence(data, {"linear": parse_family(family)}, bags)).candidates["linear"]

    def flagged(self, system, words, abusive=0, count=200):
        """The share of new posts, whose first `abusive` rows have the label b."""
        has = np.zeros((count, words // WORDS, 3))
        has[:, :abusive, 1] = 1
        pooled = np.array([self.way._pooled(rows, self.target) for rows in self.answers(has)])
        found = system.discounted(system.predict({"linear": pooled[None]}), posts(count, words), {})
        return self.target.indicators(system.decide(found)[0])[:, 1:].any(1).mean()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("gap", "point"), [(2, None), (8, None), (8, {"label": "b", "recall": 0.9})])
def test_long_harmless_posts_are_flagged_at_most_five_points_more_often(tmp_path, shape, gap, point):
    table = Table(shape, gap)
    system = System.from_json(table.selected(tmp_path, operating_point=point).system.to_json())
    short = table.flagged(system, WORDS, count=2000)
    for words in (64, 208, 960):
        assert table.flagged(system, words) <= short + 0.05
        assert table.flagged(system, words, abusive=words // WORDS // 2) > 0.6
    assert table.flagged(system, 208, abusive=1) > table.flagged(system, 208) + 0.15


@pytest.mark.parametrize("shape", SHAPES)
def test_dev_is_scored_as_it_is_served_and_short_posts_are_left_alone(tmp_path, shape):
    table = Table(shape, 8)
    candidate = table.selected(tmp_path)
    served = candidate.system.discounted(table.dev, posts(890, WORDS) + posts(10, 400), {})
    assert candidate.probabilities["dev"] == pytest.approx(served)
    assert list(np.flatnonzero((served != table.dev).any(1))) == list(range(890, 900))


def test_no_false_alarm_is_spent_where_all_abuse_is_caught_without(tmp_path):
    table = Table("classes", 8, noise=0.05)
    system = table.selected(tmp_path).system
    assert (table.flagged(system, 208), table.flagged(system, 208, abusive=1)) == (0, 1)
    unusual = from_log_odds(np.array([[0, -3.0, -3.0]]), 0)  # over four deviations from dev's harmless rows
    assert system.decide(system.discounted(unusual, posts(1, 208), {}))[0] == 0


def test_members_that_pool_by_the_fixed_rule_get_no_discount(tmp_path):
    assert Table("classes", 8).selected(tmp_path, Finished).system.discount is None
