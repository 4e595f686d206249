"""Gathering a system's weights from its runs into the folder that `Ensemble` loads."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from study.analysis.pool import Pool
from study.ensembles.system import System
from study.errors import UserError
from study.plan import Plan
from study.serving.ensemble import MANIFEST, SYSTEM, Manifest, weights_folder
from study.tracking.records import WEIGHTS
from study.tracking.store import Store


def manifest_of(plan: Plan, system: System) -> Manifest:
    spec = plan.spec
    aggregations = {
        name: spec.aggregations[name].families for name in system.members if name in spec.aggregations
    }
    members = {
        family: indexes for name, indexes in system.members.items() for family in spec.families_under(name)
    }
    return Manifest(labels=plan.data.labels, members=members, aggregations=aggregations)


@contextmanager
def bundle(store: Store, plan: Plan, system: System, pool: Pool) -> Iterator[Path]:
    """A temporary folder that links to the weights of the very runs that the analysis scored."""
    manifest = manifest_of(plan, system)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory())) / "ensemble"
        for (name, index), run_id in pool.run_ids(manifest.members | system.members).items():
            run = store.client.get_run(run_id)
            if not store.client.list_artifacts(run_id, WEIGHTS):
                raise UserError(
                    f"The store has no weights for {run.info.run_name}. "
                    "Set `keep_weights: true`, and `study run` will train it again."
                )
            link = weights_folder(folder, name, index)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(stack.enter_context(store.files.reading(run, WEIGHTS)))
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
        (folder / SYSTEM).write_text(system.to_json())
        yield folder
