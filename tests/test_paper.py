"""`benchmarks/paper.py`, on the real rows and made-up members."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from benchmarks.paper import main
from pipelines.shipped import resolve
from study.data.load import load_task
from study.members.rows import Profile
from study.plan.inputs import Inputs
from study.plan.plan import Plan
from study.store.packs.file import Header, Packed


def made_up(study, task, indexes, folder):
    """For dev and for test, the weighted F1 of their soft vote and each one's."""
    spec, rng = resolve(study).spec, np.random.default_rng(0)
    data = load_task(spec.tasks[task])
    plan, votes = Plan(spec, task, Inputs(data, {"bert": Profile("0" * 40)})), []
    for index in indexes:
        arrays = {
            split: np.array([rng.dirichlet(1 + row) for row in np.eye(3)[data.targets(split)]], np.float32)
            for split in ("dev", "test")
        }
        Packed(folder / task / f"{index}.npz", Header.of(plan.job("bert", index)), arrays).write()
        votes.append(arrays)
    return [scores(data.targets(split), [each[split] for each in votes]) for split in ("dev", "test")]


def scores(truth, votes):
    bag, *singles = (
        100 * f1_score(truth, each.argmax(1), average="weighted") for each in [np.mean(votes, 0), *votes]
    )
    return bag, singles


def cells(table):
    lines = [line.strip("| ").split(" | ") for line in table.splitlines()]
    return {name: [cell.partition(" (")[0].replace("−", "-") for cell in rest] for name, *rest in lines}


@pytest.mark.usefixtures("real_data")
def test_the_table_and_curve_come_from_whichever_members_there_are(tmp_path, capsys):
    english = made_up("trac2-as-written", "eng-a", [0, 3, 19], tmp_path)
    made_up("trac2", "hin-a", [2, 3], tmp_path)
    made_up("trac2", "iben-a", [2], tmp_path)
    main(["--members", str(tmp_path), "--figure", str(tmp_path / "size.svg")])
    printed = capsys.readouterr().out
    assert (
        "eng-a have the settings of `trac2-as-written`" in printed
        and "hin-a have the settings of `trac2`" in printed
    )
    rows, sizes = map(cells, printed.split("random bags"))
    for split, (bag, singles) in zip(("dev", "test"), english, strict=True):
        single = np.mean(singles)
        assert sizes[f"eng-a, {split}"][::2] == [f"{single:.1f}", f"{bag:.1f}"]
        assert sizes[f"eng-a, {split}"][-1] == f"{bag - single:+z.1f}"
    assert rows["eng-a"] == ["3 of 20", "80.29", "80.29", f"{single:.1f}", f"{bag:.1f}", "Not run", "Not run"]
    assert rows["hin-a"][0] == "2 of 15" and "iben-a" not in rows
    assert "eng-a: 3 members" in (tmp_path / "size.svg").read_text()
