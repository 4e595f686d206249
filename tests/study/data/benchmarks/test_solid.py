import pytest

from study.core.errors import UserError
from study.data.benchmarks.solid import sample_solid
from study.data.settings import Solid

HEADER = "id\ttext\taverage\tstd\n"


@pytest.mark.parametrize(
    ("level", "keys", "labels"),
    [("a", {}, "NOT OFF OFF"), ("b", {}, "TIN UNT UNT"), ("a", {"threshold": 0.5}, "NOT NOT OFF")],
)
def test_thresholds(write, level, keys, labels):
    path = write(HEADER + '1\t"a\t0.39\t0\n2\tb"\t0.4\t0\n3\t\t0.9\t0\n4\tc\t0.9\t0\n', "solid.tsv")
    notes = []
    rows = sample_solid(Solid(path=path, **keys), level, notes)
    assert rows.to_dict("list") == {
        "id": ["solid:1", "solid:2", "solid:4"],
        "text": ['"a', 'b"', "c"],
        "label": labels.split(),
    }
    assert "solid.tsv: left out 1 row without text." in notes


def test_c_takes_the_largest_average(write):
    header = "id\ttext\taverage_ind\taverage_grp\taverage_oth\tstd_ind\tstd_grp\tstd_oth\n"
    path = write(header + "1\ta\t.2\t.5\t.3\t.9\t0\t0\n2\tb\t.1\t.2\t.3\t0\t0\t0\n", "solid.tsv")
    assert list(sample_solid(Solid(path=path), "c", [])["label"]) == ["GRP", "OTH"]


def test_the_sample_depends_on_the_seed_alone(write):
    path = write(HEADER + "".join(f"{n}\tpost {n}\t0.5\t0\n" for n in range(2000)), "solid.tsv")

    def ids(chunk=5000, rows=100, seed=0):
        sample = sample_solid(Solid(path=path, rows=rows, seed=seed), "a", [], chunk)
        return [int(name.removeprefix("solid:")) for name in sample["id"]]

    sample = ids()
    assert sample == sorted(set(sample)) == ids(chunk=130) != ids(seed=1)
    assert len(sample) == 100
    assert 35 < sum(number < 1000 for number in sample) < 65
    assert set(sample) < set(ids(rows=300))


@pytest.mark.parametrize(
    ("content", "level", "message"),
    [
        ("id\taverage\tstd\n1\t0.5\t0\n", "a", "public release"),
        (HEADER + "1\ta\t0.5\t0\n", "c", "not SOLID's file for sub-task C"),
        (HEADER + "1\ta\thigh\t0\n", "a", 'row 2: an average must be a number from 0 to 1, but got "high"'),
        (HEADER, "a", "no row with text"),
    ],
)
def test_a_wrong_file(write, content, level, message):
    with pytest.raises(UserError, match=message):
        sample_solid(Solid(path=write(content, "solid.tsv")), level, [])
