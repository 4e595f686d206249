"""The names of release 6af2658 that have since moved or changed, forwarded to today's code.

Nothing else in the product uses them. An import hook serves them, so a module is loaded only when asked for.
"""

import sys
from collections.abc import Callable, Sequence
from functools import reduce, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any


def _moved(old: str, new: str, modules: str) -> dict[str, str]:
    return {f"{old}.{name}": f"{new}.{name}" for name in modules.split()}


# Each old module, and the one that has its names now.
MODULES = {
    **_moved("pipelines", "pipelines.commands", "normalize options predict prune score status ui"),
    **_moved("pipelines", "pipelines.stages", "ablate analyze bag check combine distill export member"),
    **_moved("pipelines", "pipelines.stages", "run search"),
    **_moved("study", "study.core", "errors hashing metrics settings terminal"),
    **_moved("study", "study.engine", "estimate inputs plan slots"),
    **_moved("study", "study.spec", "ablation bare_table recipe"),
    **_moved("study.data", "study.data.benchmarks", "catalogue downloads published solid submission"),
    **_moved("study.data", "study.data.tables", "cells columns decoding delimited header records"),
    **_moved("study.data", "study.data.tables", "spreadsheet table workbook writing"),
    **_moved("study.members", "study.members.neural", "hardware heap iterative lstm network recurrent"),
    **_moved("study.members", "study.members.neural", "stopping training"),
    **_moved("study.members", "study.members.sparse", "fast_text linear naive_bayes svc tfidf"),
    **_moved("study.members", "study.members.transformer", "branch classifier encoders int8 kernels"),
    **_moved("study.members", "study.members.transformer", "layers packing padding trunk vocabulary"),
    **_moved("study.tracking", "study.engine", "aggregators attempts bundles evidence launchers"),
    **_moved("study.tracking", "study.engine", "pretrained records searches tasks trunks"),
    "study.analysis.plans": "study.analysis.planned",
    "study.analysis.settings": "study.spec.analysis",
    "study.tracking.credentials": "study.core.credentials",
    "study.tracking.crew": "study.engine.scheduler",
    "study.tracking.orphans": "study.engine.watchdog",
    "study.tracking.plans": "study.engine.tuning",
    "study.tracking.presence": "study.tracking.drivers",
    "study.tracking.seals": "study.tracking.checksums",
    "study.tracking.trials": "study.tracking.drivers",
}

# By today's module, each old name and what it stands for. A bare name is in the same module.
NAMES = {
    "pipelines.stages.analyze": {"analysis_of": "study.released:_analysis_of"},
    "study.analysis.evidence": {"Trial": "study.search.outcome:Trial"},
    "study.analysis.planned": {"Plan": "PlannedSystem", "plans": "planned_systems"},
    "study.analysis.scores": {"Scored": "SystemScores"},
    "study.data.tables.decoding": {
        name: f"study.released:_{name}" for name in ("LEAST_CONFIDENCE", "SAVED_BY_SPREADSHEETS")
    },
    "study.engine.launchers": {name: f"study.tracking.projects:{name}" for name in ("PROJECT", "Projects")},
    "study.engine.plan": {"RECIPE_VERSION": "study.engine.job:RECIPE_VERSION"},
    "study.engine.records": {
        **{name: f"study.engine.format:Artifact.{name}" for name in ("FEATURES", "PREDICTIONS", "WEIGHTS")},
        "log_lesson": "log_soft_labels",
        "read_lesson": "read_soft_labels",
    },
    "study.engine.scheduler": {"Crew": "study.released:_crew()"},
    "study.engine.searches": {"NOTE": "study.engine.format:Tag.NOTE"},
    "study.engine.tasks": {"log_inputs": "study.released:_log_inputs"},
    "study.members.rows": {"Survey": "Profile"},
    "study.members.transformer": {
        name: f"study.members.transformer.member:{name}"
        for name in ("PUM", "PRESETS", "Transformer", "TransformerFamily")
    },
    "study.members.transformer.encoders": {"survey": "profile"},
    "study.report.findings": {"operating_point": "study.report.operating:operating_point"},
    "study.search.trials": {"Bench": "Objective", "Scored": "SeedScore"},
    "study.spec.model": {"Launcher": "LauncherSettings"},
    "study.tracking.checksums": {
        "DAMAGED": "Tag.DAMAGED",
        "TAG": "Tag.CHECKSUMS",
        "Seal": "Checksums",
        "seal_tag": "checksum_tag",
        "sealed": "recorded",
    },
    "study.tracking.drivers": {
        "Presence": "TrackedDriver",
        "presence_tags": "TrackedDriver.tags",
        "kill_if_running": "study.released:_kill_if_running",
        "open_storage": "study.released:_open_storage",
    },
    "study.tracking.progress": {"check_room": "study.engine.room:check_room"},
    "study.tracking.store": {"Store": "MlflowStore"},
    "study.tracking.worker": {
        "LOG": "study.engine.format:Artifact.LOG",
        "train_member": "study.engine.worker:train_member",
    },
}

# By today's module and class or function, the old names of its attributes and keyword arguments.
PARTS = {
    "pipelines.command": {"Command": {"presence": "driver", "crew": "scheduler"}},
    "study.engine.inputs": {"Inputs": {"surveys": "profiles"}},
    "study.engine.plan": {"Plan": {"surveys": "profiles"}},
    "study.engine.scheduler": {"Scheduler": {"presence": "driver"}},
    "study.engine.searches": {"LoggedSearch": {"crew": "scheduler"}},
    "study.search.space": {"search_space": {"survey": "profile"}},
    "study.search.trials": {"run_search": {"bench": "objective"}},
    "study.tracking.artifacts": {"Artifacts.writing": {"seal": "checked"}},
}

_LEAST_CONFIDENCE = 0.02
_SAVED_BY_SPREADSHEETS = (
    *"ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp874 cp932 cp949 gb18030 big5hkscs".split(),  # noqa: SIM905
    *(f"cp{number}" for number in range(1250, 1258)),
)


def _analysis_of(command: Any, plan: Any) -> Any:
    return command.analysis(plan)


def _kill_if_running(store: Any, run_id: str) -> None:
    store.kill_if_running(run_id)


def _log_inputs(store: Any, run_id: str, task: str, data: Any, location: str) -> None:
    store.log_inputs(run_id, task, data, location)


def _open_storage(store: Any) -> Any:
    return store.trial_storage()


def _crew() -> type:
    class Crew(_find("study.engine.scheduler:Scheduler")):  # type: ignore[misc]
        def __init__(self, presence: Any, settings: Any, slots: Any) -> None:
            super().__init__(presence, presence.launcher(settings, slots))

    return Crew


def _adapt_attempts(module: ModuleType) -> None:
    """`cause_of` knew only MLflow's store."""
    plain = module.cause_of
    vars(module)["cause_of"] = lambda error, store=None: plain(
        error, store or _find("study.tracking.store:MlflowStore")
    )


def _adapt_job(module: ModuleType) -> None:
    """`refit` and `lesson` were fields. `Job` itself reads them when it is built, as they are in stores."""
    job, copy = module.Job, module.Job.model_copy

    def model_copy(self: Any, *, update: Any = None, deep: bool = False) -> Any:
        if {"refit", "lesson"} & set(update or ()):
            return job.model_validate(dict(self) | update)
        return copy(self, update=update, deep=deep)

    job.model_copy = model_copy
    job.refit = property(lambda self: "dev" in self.fits)
    job.lesson = property(lambda self: "" if self.targets == module.LABELS else self.targets)


def _adapt_member(module: ModuleType) -> None:
    """`profile` was `survey`, which a caller's own kind may still define."""

    def both_names(kind: Any, /, **options: Any) -> None:
        super(module.Member, kind).__init_subclass__(**options)
        if method := vars(kind).get("survey") or vars(kind).get("profile"):
            kind.survey = kind.profile = method

    module.Member.survey = vars(module.Member)["profile"]
    module.Member.__init_subclass__ = classmethod(both_names)


def _adapt_store(module: ModuleType) -> None:
    """`find` took tags as keywords, without their prefix."""
    plain = module.MlflowStore.find

    def find(
        self: Any, tags: Any = (), /, *, status: str | None = "FINISHED", deleted: bool = False, **hashes: str
    ) -> Any:
        named = {f"study.{tag}": value for tag, value in hashes.items()}
        return plain(self, dict(tags) | named, status=status, deleted=deleted)

    module.MlflowStore.find = find


ADAPTERS = {
    "study.engine.attempts": _adapt_attempts,
    "study.engine.job": _adapt_job,
    "study.members.base": _adapt_member,
    "study.tracking.store": _adapt_store,
}


def _find(place: str, home: str = "") -> Any:
    """What `module:dotted.name` names. With `()` after it, what that returns."""
    module, _, name = place.rpartition(":")
    found: Any = reduce(getattr, name.removesuffix("()").split("."), import_module(module or home))
    return found() if name.endswith("()") else found


def _add_old_names(module: ModuleType) -> None:
    names = NAMES.get(module.__name__, {})

    def old_name(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return vars(module).setdefault(name, _find(names[name], module.__name__))

    vars(module).update(
        {name: _find(names[name], module.__name__) for name in names if name in vars(module)},
        __getattr__=old_name,
    )
    for path, parts in PARTS.get(module.__name__, {}).items():
        *owners, name = path.split(".")
        owner: Any = reduce(getattr, owners, module)
        if isinstance(kind := getattr(owner, name), type):
            owner, name = kind, "__init__"
            for old, new in parts.items():
                setattr(kind, old, property(lambda self, new=new: getattr(self, new)))  # type: ignore[misc]
        setattr(owner, name, _with_keywords(getattr(owner, name), parts))
    if adapt := ADAPTERS.get(module.__name__):
        adapt(module)


def _with_keywords(function: Callable[..., Any], renamed: dict[str, str]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        return function(*args, **{renamed.get(name, name): value for name, value in options.items()})

    return call


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_old_names(module)


class _Finder:
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, cls)  # type: ignore[arg-type]
        spec = (
            PathFinder.find_spec(name, path) if name in NAMES or name in PARTS or name in ADAPTERS else None
        )
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        """The old name stands for the very same module, so a patch through either name reaches both."""
        sys.modules[module.__name__] = import_module(MODULES[module.__name__])


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
