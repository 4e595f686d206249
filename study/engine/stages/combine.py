"""Fitting feature aggregators."""

import time

from threadpoolctl import threadpool_limits

from study.core.terminal import err, progress_bar
from study.engine.engine import Engine
from study.ensembles.aggregation import Aggregator
from study.plan.plan import Plan, seeds_for
from study.store import records
from study.store.aggregators import PlannedAggregator, planned_aggregators
from study.store.contract import Store
from study.store.format import Artifact, Tag


def combine(engine: Engine[Store]) -> None:
    """Fit the aggregators that the store lacks, from its features. No encoder is loaded."""
    planned = [
        (plan, name, aggregator)
        for plan in engine.plans()
        for name in plan.spec.aggregations
        for aggregator in planned_aggregators(engine.store, plan, name)
    ]
    wanted = [(plan, name, aggregator) for plan, name, aggregator in planned if not aggregator.run]
    with progress_bar("combine", len(wanted)) as bar, threadpool_limits(1):
        for plan, name, aggregator in wanted:
            with engine.driver.holding(aggregator.key):
                if not any(
                    map(engine.store.files.is_intact, engine.store.find({Tag.AGGREGATOR_KEY: aggregator.key}))
                ):
                    _fit(engine, plan, name, aggregator)
            bar.set(aggregator.key, 1)
    err.print(f"combine: {len(wanted)} fitted, {len(planned) - len(wanted)} reused")


def _fit(engine: Engine[Store], plan: Plan, name: str, planned: PlannedAggregator) -> None:
    store, data, settings = engine.store, plan.data, plan.spec.aggregations[name]
    tags = {
        Tag.AGGREGATOR_KEY: planned.key,
        Tag.AGGREGATES: plan.fingerprint,
        Tag.COMMAND: engine.run_id,
        Tag.TASK: plan.name,
        Tag.STAGE: "combine",
    }
    title = f"{plan.name} {name} #{planned.index}"
    with store.running(store.start(title, store.folder(plan.name, "combine"), tags)) as run_id:
        store.log_params(
            run_id, settings.model_dump() | {"members": [run.info.run_id for run in planned.members]}
        )
        stored = [records.read_arrays(store, run, Artifact.FEATURES, data.splits) for run in planned.members]
        features = {split: [member[split] for member in stored] for split in data.splits}
        curves, started = records.Curves(store, run_id), time.monotonic()
        aggregator = Aggregator.fit(
            settings,
            (features["train"], data.soft_targets("train")),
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
        with store.files.writing(run_id, Artifact.WEIGHTS) as folder:
            aggregator.save(folder)
