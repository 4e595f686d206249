"""The `combine` stage."""

import time

from threadpoolctl import threadpool_limits

from pipelines.command import Command
from study.core.terminal import err, progress_bar
from study.engine import records
from study.engine.aggregators import Planned, planned_aggregators
from study.engine.plan import Plan, seeds_for
from study.ensembles.aggregation import Aggregator


def combine(command: Command) -> None:
    """Fit the aggregators that the store lacks, from its features. No encoder is loaded."""
    planned = [
        (plan, name, aggregator)
        for plan in command.plans()
        for name in plan.spec.aggregations
        for aggregator in planned_aggregators(command.store, plan, name)
    ]
    wanted = [(plan, name, aggregator) for plan, name, aggregator in planned if not aggregator.run]
    with progress_bar("combine", len(wanted)) as bar, threadpool_limits(1):
        for plan, name, aggregator in wanted:
            with command.presence.turn(aggregator.key):
                if not any(
                    map(command.store.files.is_intact, command.store.find(aggregator_key=aggregator.key))
                ):
                    _fit(command, plan, name, aggregator)
            bar.set(aggregator.key, 1)
    err.print(f"combine: {len(wanted)} fitted, {len(planned) - len(wanted)} reused")


def _fit(command: Command, plan: Plan, name: str, planned: Planned) -> None:
    store, data, settings = command.store, plan.data, plan.spec.aggregations[name]
    tags = {
        "study.aggregator_key": planned.key,
        "study.aggregates": plan.fingerprint,
        "study.command": command.run_id,
        "study.task": plan.name,
        "study.stage": "combine",
    }
    title = f"{plan.name} {name} #{planned.index}"
    with store.running(store.start(title, store.folder(plan.name, "combine"), tags)) as run_id:
        store.log_params(
            run_id, settings.model_dump() | {"members": [run.info.run_id for run in planned.members]}
        )
        stored = [records.read_arrays(store, run, records.FEATURES, data.splits) for run in planned.members]
        features = {split: [member[split] for member in stored] for split in data.splits}
        curves, started = records.Curves(store, run_id), time.monotonic()
        aggregator = Aggregator.fit(
            settings,
            (features["train"], data.targets("train")),
            (features["dev"], data.targets("dev")),
            len(data.labels),
            plan.task.metric,
            seeds_for(plan.spec.seed, "aggregation", planned.index),
            curves.add,
        )
        curves.add(0, {"train_seconds": time.monotonic() - started})
        curves.flush()
        probabilities = {
            split: aggregator.predict(features[split]) for split in data.splits if split != "train"
        }
        records.log_predictions(store, run_id, data, probabilities)
        with store.files.writing(run_id, records.WEIGHTS) as folder:
            aggregator.save(folder)
