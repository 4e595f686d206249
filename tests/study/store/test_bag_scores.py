import pytest


def test_a_bags_run_sums_up_each_family_on_dev(workspace):
    workspace.spec["families"] = {"linear": {"kind": "linear", "members": 3, "holdout": 0.5}}
    assert workspace.study("bag") == 0
    store, task = workspace.store, workspace.results()
    systems, metric = task["systems"], task["metric"]
    assert store.get(store.folder("mood", "bag")).data.metrics == pytest.approx(
        {
            "linear/members": 3,
            f"linear/dev_{metric}": systems["linear/soft"]["dev"][metric],
            f"linear/member_dev_{metric}": systems["linear/single"]["dev"][metric],
        }
    )
