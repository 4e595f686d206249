"""Gathering a system's weights from its runs into the folder that `Ensemble` loads."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from study.analysis.pool import Pool
from study.analysis.selection.candidates import Candidate
from study.analysis.task import positive_label
from study.core.errors import UserError
from study.ensembles.combiner import Members
from study.ensembles.system import System
from study.export.upgrading import upgrade
from study.members.base import TRUNK
from study.plan.plan import Plan
from study.serving.ensemble import FORMAT, MANIFEST, SYSTEM, Manifest, bag_folder, weights_folder
from study.store.contract import Run, Store
from study.store.format import Artifact
from study.store.records import is_outdated, read_job
from study.store.trunks import find_trunk

COLUMN_ROLES = ("text", "label", "votes", "counts", "annotator")  # the roles whose columns a model knows


def manifest_of(plan: Plan, system: System) -> Manifest:
    spec = plan.spec
    aggregations = {
        name: spec.aggregations[name].families for name in system.members if name in spec.aggregations
    }
    models = {
        family: [
            index * plan.models(family) + fold for index in indexes for fold in range(plan.models(family))
        ]
        for family, indexes in _families(plan, system).items()
    }
    return Manifest(
        format=FORMAT,
        labels=plan.data.labels,
        members=models,
        aggregations=aggregations,
        positive=positive_label(spec, plan.name, plan.data),
        folds=plan.data.folds or 1,
        separator=plan.data.separator,
        text_columns=plan.data.text_columns,
        columns={role: names for role, names in plan.data.columns.items() if role in COLUMN_ROLES},
    )


def _families(plan: Plan, system: System) -> Members:
    """Return the system's members by family, with those beneath an aggregation in its place."""
    return {
        family: indexes
        for name, indexes in system.members.items()
        for family in plan.spec.families_under(name)
    }


def has_weights(store: Store, plan: Plan, candidate: Candidate) -> bool:
    """Return whether the store has all that `bundle` needs. Unpacked and pruned members have no weights."""
    system = candidate.system
    for (name, _), run_id in candidate.pool.run_ids(_families(plan, system) | system.members).items():
        run = store.get(run_id)
        if not (store.files.holds(run, Artifact.WEIGHTS) and store.files.is_intact(run, Artifact.WEIGHTS)):
            return False
        if name in plan.families and (key := read_job(store, run).trunk_key) and not find_trunk(store, key):
            return False
    return True


@contextmanager
def bundle(store: Store, plan: Plan, system: System, pool: Pool) -> Iterator[Path]:
    """Yield a temporary folder that links to the weights of the very runs that the analysis scored."""
    manifest, posts = manifest_of(plan, system), _posts(plan)
    run_ids = pool.run_ids(_families(plan, system) | system.members)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory())) / "ensemble"
        for (name, index), run_id in run_ids.items():
            run = store.get(run_id)
            if not store.files.holds(run, Artifact.WEIGHTS):
                raise UserError(
                    f"The store has no weights for {run.info.run_name}. "
                    "Set `keep_weights: true`, and `study run` will train it again."
                )
            link = weights_folder(folder, name, index)
            link.parent.mkdir(parents=True, exist_ok=True)
            weights = stack.enter_context(store.files.reading(run, Artifact.WEIGHTS))
            if name in manifest.members and is_outdated(store, run):
                copy = folder.with_name("upgraded") / name / str(index)
                if upgrade(weights, copy, posts, plan.passages_of(name)):
                    manifest.upgraded = tuple(sorted({*manifest.upgraded, name}))
                weights = copy
            link.symlink_to(weights)
        for family, trunk in trunks_of(store, plan, system, pool).items():
            link = bag_folder(folder, family) / TRUNK
            link.symlink_to(stack.enter_context(store.files.reading(trunk, Artifact.WEIGHTS)))
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
        (folder / SYSTEM).write_text(system.to_json())
        yield folder


def _posts(plan: Plan) -> list[str]:
    """Return every post that a member may have learnt from."""
    splits = (split for split in plan.data.distinct_splits if split != "test")
    return [*(text for split in splits for text in plan.data.texts(split)), *plan.inputs.unlabelled]


def trunks_of(store: Store, plan: Plan, system: System, pool: Pool) -> dict[str, Run]:
    """Return the run of the trunk of each of the system's families that has one."""
    runs = {family: run_id for (family, _), run_id in pool.run_ids(_families(plan, system)).items()}
    return {family: trunk for family, run_id in runs.items() if (trunk := _trunk_under(store, run_id))}


def _trunk_under(store: Store, run_id: str) -> Run | None:
    member = store.get(run_id)
    if not (key := read_job(store, member).trunk_key):
        return None
    if not (trunk := find_trunk(store, key)):
        raise UserError(f"The store has lost the trunk of {member.info.run_name}. `study run` restores it.")
    return trunk
