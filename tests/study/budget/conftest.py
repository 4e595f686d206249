import pytest

from tests import tiny


@pytest.fixture
def blocks(tmp_path, encoder):
    frozen = {"kind": "frozen", "encoder": encoder(), "max_length": 16}
    return {
        "name": "s",
        "time": "10h",
        "tasks": {"t": {"train": str(tiny.write_table(tmp_path / "t.csv", tiny.posts(1400))), "folds": 2}},
        "families": {
            "linear": {"kind": "linear"},
            "frozen": frozen,
            "svc": {"kind": "svc", "members": 3, "holdout": 0.2},
        },
        "combiners": ["weighted"],
        "analysis": {"resamples": 20, "choose": "safest"},
        "launcher": {"kind": "inline", "threads": 1},
    }
