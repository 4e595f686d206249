from typing import get_type_hints

import pytest
from pydantic import TypeAdapter

from study.analysis.results import ChosenResults, TaskResults
from study.analysis.task import analyze_task
from tests.simulation import World, make_spec


@pytest.mark.filterwarnings("ignore:Items? .* `ReadOnly` qualifier")
@pytest.mark.parametrize(("kind", "parts"), [(ChosenResults, {}), (TaskResults, {"bags": {}})])
def test_the_types_declare_every_key_of_the_results(kind, parts):
    spec = make_spec(
        {"dataset": "trac2/eng/a"},
        combiners=["weighted"],
        operating_point={"label": "OAG", "precision": 0.999, "review": 0.1},
        ablation={"family": "bert", "members": 3},
        search={"family": "bert"},
        aggregations={"pum": {"families": ["bert"]}},
    )
    results = analyze_task(spec, "posts", World().evidence(spec, **parts)).results
    assert TypeAdapter(kind).validate_python(results) == results  # it drops any other key
    assert set(get_type_hints(kind)) - set(results) == {"shipping", "speeds", "promotion"}
