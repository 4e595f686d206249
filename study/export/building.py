"""Building a system's model: in the first of the export's forms that holds it and keeps its answers."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from study.analysis.evidence import retrained_families
from study.analysis.results import Exported, MustPass, Running
from study.analysis.sections.scores import resamples_members
from study.analysis.selection.candidates import Candidate
from study.core.errors import StudyError, UserError
from study.core.files import bytes_in
from study.core.hashing import digest
from study.core.metrics import Floats
from study.core.points import Points
from study.export import timing
from study.export.bundles import bundle
from study.export.checking import check_export
from study.export.coverage import uncovered
from study.export.forms import Form, forms_for
from study.export.int8_effects import MOST_COST, Int8Effect, int8_effects
from study.members.sizes import INT8_SHARE
from study.monitoring.must_pass import check_must_pass
from study.monitoring.seen import seen_in
from study.monitoring.traffic import Baseline
from study.plan.plan import Plan
from study.serving.ensemble import Ensemble, Manifest
from study.serving.seen import Seen
from study.store.contract import Store
from study.store.scratch import scratch_part, temporary_files_in

METADATA_BYTES = 20_000  # of a model's card, signature and requirements, at most


@dataclass(frozen=True)
class Build:
    plan: Plan
    source: Candidate
    form: Form
    folder: Path  # which `Ensemble` loads
    needs: set[str]
    check: str  # how it went, for a float32 form
    int8_effects: list[Int8Effect]  # for an int8 one
    passed_over: tuple[str, ...] = ()

    def probabilities(self, split: str) -> Floats:
        """Return the out-of-sample probabilities for a split, with any changes that int8 is known to make."""
        moves = sum(each.moves for each in self.int8_effects if each.change["posts"] == split)
        return np.asarray(self.source.probabilities[split] + moves)

    @cached_property
    def candidate(self) -> Candidate:
        """The system with this model's probabilities on test. Dev's stay those that made the choice."""
        known = self.source.probabilities
        if not self.int8_effects or "test" not in known or resamples_members(self.source.system):
            return self.source
        return replace(self.source, probabilities=known | {"test": self.probabilities("test")})

    @property
    def size(self) -> int:
        """The size of the whole model's folder, in bytes."""
        package = (file for file in (timing.ROOT / "study").rglob("*") if file.suffix != ".pyc")
        return bytes_in(self.folder) + sum(map(bytes_in, filter(Path.is_file, package))) + METADATA_BYTES

    @cached_property
    def running(self) -> Running:
        return timing.running(self.folder, self.plan.data.texts("dev"), self.plan.spec.launcher.device)

    @cached_property
    def must_pass(self) -> MustPass | None:
        return check_must_pass(self.folder, self.plan.data, self.plan.spec.launcher.device)

    def described(self, scored: Candidate) -> Exported:
        """Describe the model's form, size and latency, for a report that shows the scores of `scored`."""
        return {
            "onnx": self.form.onnx,
            "int8": self.form.int8,
            "passed_over": list(self.passed_over),
            "upgraded": list(Manifest.read(self.folder).upgraded),
            "int8_changes": [each.change for each in self.int8_effects],
            "scored_in_int8": scored is not self.source and scored is self.candidate,
            "bytes": self.size,
            "running": self.running if self.plan.spec.exporting.is_measured else None,
            "must_pass": self.must_pass,
        }


@dataclass(frozen=True)
class Builder:
    """Builds a command's models and keeps them until it ends, so the one that is reported is exported."""

    store: Store
    command: str
    _builds: dict[str, Build] = field(default_factory=dict)
    _files: ExitStack = field(default_factory=ExitStack)

    def build(self, plan: Plan, candidate: Candidate) -> Build:
        system = candidate.system
        if (key := digest(candidate.pool.key(system), system.to_json())) not in self._builds:
            with temporary_files_in(self._files.enter_context(scratch_part(self.command))):
                weights = self._files.enter_context(bundle(self.store, plan, system, candidate.pool))
            self._builds[key] = built = _build_smallest(plan, candidate, weights)
            _seen(built).save(built.folder)
            _baseline(plan, candidate).save(built.folder)
        return self._builds[key]

    def clear(self) -> None:
        self._builds.clear()
        self._files.close()


def _build_smallest(plan: Plan, candidate: Candidate, weights: Path) -> Build:
    """Build the smallest form that holds the system and keeps its answers, or else the last form."""
    *smaller, last = forms_for(plan.spec.exporting)
    reasons = []
    if smaller and (families := uncovered(weights)):
        smaller, reasons = [], [f"An ONNX model can't hold {name}: {why}" for name, why in families.items()]
    if smaller and not plan.spec.exporting.chooses_form:  # the user asked for int8, whatever it costs
        return _build_form(plan, candidate, weights, smaller[0])
    for form in smaller:
        try:
            built = _build_form(plan, candidate, weights, form)
        except (StudyError, UserError) as error:
            reasons.append(f"An ONNX model could not be made. {str(error).splitlines()[0]}")
            break
        if not (reason := _int8_objection(built)):
            return replace(built, passed_over=tuple(reasons))
        reasons.append(reason)
    return replace(_build_form(plan, candidate, weights, last), passed_over=tuple(reasons))


def _build_form(plan: Plan, candidate: Candidate, weights: Path, form: Form) -> Build:
    device = plan.spec.launcher.device
    ensemble = Ensemble(folder := form.of(weights), device)
    if form.int8 and any(bag[0].has_int8 for bag in ensemble.members.values()):
        found = int8_effects(candidate, ensemble, weights, device)
        return Build(plan, candidate, form, folder, ensemble.needs, "", found)
    check = check_export(ensemble, weights, plan.data, candidate.pool)
    return Build(plan, candidate, form._replace(int8=False), folder, ensemble.needs, check, [])


def _int8_objection(built: Build) -> str:
    """Say why int8 costs too much accuracy, or return "" if it doesn't or only int8 meets `max_size`."""
    limit = built.plan.spec.exporting.max_size
    if not built.int8_effects or (limit and built.size / INT8_SHARE > limit):
        return ""
    if (change := built.int8_effects[0].change)["cost"] <= MOST_COST:
        return ""
    return (
        f"In int8, its answers to {change['changed']:,} of {change['rows']:,} {change['posts']} posts would "
        f"change, which would cost about {Points(change['cost'])} points of accuracy."
    )


def _baseline(plan: Plan, candidate: Candidate) -> Baseline:
    refits = retrained_families(plan.families, plan.data, candidate.system.refit)
    return Baseline.of(candidate, plan.spec.operating_point, refits)


def _seen(built: Build) -> Seen:
    """Record the model's rows and dev answers, cross-validated unless int8 or a threshold changes them."""
    source, dev = built.source, built.probabilities("dev")
    decision, known = source.system.decision, source.answers("dev")
    plain = decision.usual(source.probabilities["dev"])
    usual, served = (
        np.where(each == plain, known, each) for each in (decision.usual(dev), decision.apply(dev)[0])
    )
    return seen_in(built.plan.data, usual, source.system.refit, served if source.at_point else None)
