"""Out-of-fold answers for rows that a study has none for, from members that cost little."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from study.analysis.candidates import Candidate
from study.data.folding import with_folds
from study.data.task import TaskData
from study.engine.driver import Driver
from study.engine.engine import Engine
from study.engine.folder_store import FolderStore
from study.engine.inputs import inputs_of
from study.engine.stages.train import train
from study.members.transformer.member import EncoderFamily
from study.spec import Spec
from study.spec.load import build_spec
from study.spec.recipe import FOLDS


def out_of_fold(spec: Spec, name: str, rows: pd.DataFrame, data: TaskData) -> Candidate:
    """A weighted vote of tf-idf and of a head on the task's first encoder, if it has one. Nothing is kept."""
    weights = {"class_weights": not data.target.several}
    task, families = spec.tasks[name], {"linear": {"kind": "linear", "normalize": "plain", **weights}}
    for family in [each for each in task.families.values() if isinstance(each, EncoderFamily)][:1]:
        same = family.model_dump(include={"encoder", "revision", "max_length", "normalize", "precision"})
        families["frozen"] = same | {"kind": "frozen", **weights}
    kind = "inline" if spec.launcher.kind == "inline" or len(families) == 1 else "processes"
    blocks = {
        "name": spec.name,
        "metric": task.metric,
        "tasks": {name: {"train": name}},
        "families": families,
        "combiners": ["weighted"],
        "analysis": {"choose": "safest"},
        "keep_weights": False,
        "launcher": spec.launcher.model_dump(include={"workers", "threads", "device"}) | {"kind": kind},
    }
    quick = build_spec(blocks, Path(name))
    folded = with_folds(pd.concat({name: rows}, names=["file"]), FOLDS).reset_index(drop=True)
    inputs = inputs_of(quick, name, replace(data, splits={"train": folded, "dev": folded}))
    with (
        TemporaryDirectory() as folder,
        Engine.open(quick, FolderStore(spec.name, Path(folder)), Driver, "run", {name: inputs}) as engine,
    ):
        train(engine)
        engine.raise_problems()
        chosen = engine.selection(engine.plans()[0]).chosen
        assert chosen, "with no problem, every member has finished"
        return chosen
