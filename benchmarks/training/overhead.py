"""In the store here: the share of each command's time that went to neither training steps nor prediction."""

import json

from study.store.format import Tag
from study.tracking.store import MlflowStore


def main() -> None:
    store, shares = MlflowStore.existing(), {}
    for command in store.find({Tag.ROLE: "command"}):
        runs = [run for run in store.find({Tag.COMMAND: command.info.run_id}) if "steps" in run.data.metrics]
        if not runs:
            continue
        spans = [(run.info.start_time, run.info.end_time) for run in runs]
        workers = max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)
        # Before the first member and after the last, all the workers wait.
        outside = (
            min(spans)[0] - command.info.start_time + command.info.end_time - max(end for _, end in spans)
        )
        total = sum(end - start for start, end in spans) + workers * outside
        useful = 0.0
        for run in runs:
            steps = [point.timestamp for point in store.client.get_metric_history(run.info.run_id, "loss")]
            useful += max(steps) - min(steps) + 1000 * run.data.metrics["predict_seconds"]
        shares[command.info.run_id] = round(1 - useful / total, 3)
        print(f"{command.info.run_name}: {len(runs)} members, {total / 60_000:.1f} worker minutes")
    print(json.dumps(shares))


if __name__ == "__main__":
    main()
