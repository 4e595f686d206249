import json
import re
from pathlib import Path

import pytest

from pipelines.shipped import resolve_spec
from tests.workspace import status

DOCS = Path(__file__).parents[1] / "docs"
TASKS = resolve_spec("benchmarks").tasks


@pytest.mark.parametrize("name", TASKS)
def test_the_published_predictions_give_the_published_score(real_data, capsys, name):
    assert status("score", TASKS[name].dataset, DOCS / "results" / f"{name}.csv", "--json") == 0
    found = json.loads(capsys.readouterr().out)[TASKS[name].metric]
    stated = re.search(rf"^\| `{name}` \| ([\d.]+)", (DOCS / "results.md").read_text(encoding="utf-8"), re.M)
    assert stated[1] == f"{100 * found:.2f}"
