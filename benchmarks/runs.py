"""Default runs that are kept in `out/runs`, so that several benchmarks can question one model."""

import json
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.commands import STUDY, run_for_a_time
from study.analysis.selection.candidates import Candidate
from study.analysis.selection.select import select
from study.engine.processes.environment import take_over_process
from study.serving.ensemble import Ensemble
from study.serving.saved import ENSEMBLE
from study.spec import load_spec
from study.store.evidence import gather
from study.store.tuning import load_plans

FOLDER = Path("out/runs").resolve()


class KeptRun(NamedTuple):
    folder: Path
    costs: dict[str, Any]

    @property
    def uri(self) -> str:
        return f"sqlite:///{self.folder / 'mlflow.db'}"

    def again(self, name: str, *settings: str) -> "KeptRun":
        """Train the same plan with these settings changed, in a store of its own that is kept."""
        folder = self.folder.with_name(f"{self.folder.name}-{name}")
        if not (folder / "out/results.json").exists():
            folder.mkdir(exist_ok=True)
            words = [
                "run",
                str(self.folder / "out/plan.yaml"),
                "--out",
                "out",
                *(f"--set={each}" for each in settings),
            ]
            subprocess.run([*STUDY, *words], cwd=folder, check=True, stdout=sys.stderr)
        return KeptRun(folder, {})

    def chosen(self) -> Candidate:
        take_over_process()
        from study.tracking.store import MlflowStore  # MLflow reads its settings as it is imported

        spec = load_spec(self.folder / "out/plan.yaml")
        with chdir(self.folder):
            [plan] = load_plans(store := MlflowStore(spec.name, self.uri), spec)
            found = select(plan.spec, plan.name, gather(store, plan)).chosen
        assert found, "a run that finished has a choice"
        return found

    def model(self) -> Ensemble:
        take_over_process()
        from study.tracking.models import model_folder

        with chdir(self.folder), model_folder("models:/train@champion", self.uri) as folder:
            return Ensemble(folder / ENSEMBLE)


def default_run(tables: Path, limit: str, *settings: str) -> KeptRun:
    """On a folder's train.csv and test.csv, unless that run has finished before."""
    folder = FOLDER / "-".join((tables.name, limit, *settings))
    if not (record := folder / "costs.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        record.write_text(json.dumps(run_for_a_time(tables, limit, folder, *settings)))
    return KeptRun(folder, json.loads(record.read_bytes()))
