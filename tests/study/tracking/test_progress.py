import pytest
from mlflow.entities import Metric

from study.tracking.progress import projected_seconds


@pytest.mark.parametrize(
    ("reports", "whole"),
    [
        ([], None),
        ([(60, 0.01), (60, 0.02)], None),
        ([(62, 0.01), (62, 0.02), (64, 0.03), (64, 0.04)], 160),
        ([(70, 0.1), (110, 0.5), (160, 1)], 160),
    ],
)
def test_a_running_members_start_up_counts_once(workspace, reports, whole):
    store = workspace.store
    run = store.get(store.start("member"))
    points = [
        Metric("progress", share, run.info.start_time + 1000 * seconds, step)
        for step, (seconds, share) in enumerate(reports)
    ]
    store.client.log_batch(run.info.run_id, metrics=points)
    assert projected_seconds(store, run) == pytest.approx(whole)
