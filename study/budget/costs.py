"""What a command's parts will take on the clock, with all the workers busy."""

from collections.abc import Sequence
from dataclasses import replace

from study.analysis.passage_sample import PASSAGES, passage_rows
from study.budget.machine import Machine
from study.data.disguised import disguised_rows
from study.data.identity import identity_rows
from study.data.task import TaskData
from study.members.base import Family
from study.members.costs import Cost, Workload
from study.members.kinds import KINDS
from study.members.probes import probed_rows
from study.members.rows import Profile, Rows
from study.plan.parts import Part, Role
from study.spec import Spec
from study.spec.passages import probes_for

# In seconds, on a machine whose slowness is 1
OPENING = 5  # the store
RUN = 0.5  # recording one member
REPORT, EXPORT = 4, 1.5
MEASURING, TIMING = 5, 10  # the exported model and a small one; the others, for a limit on latency
PER_GIGABYTE = 4  # of weights, each time that they are stored or exported
PER_SCORED_ROW, PER_CLASS = 3e-5, 1e-3  # for each system
PER_CONFUSION = 1.5e-5  # for each pair of classes
PER_CHARACTER = 1e-7  # of all the posts, which an exported model has the hashes of

CHECKING, CONVERTING = 0.6, 3.5  # an export's weights, and converting them to ONNX, against storing them


class Costs:
    def __init__(self, spec: Spec, data: TaskData, machine: Machine) -> None:
        self.spec, self.data, self.machine = spec, data, machine
        others = [text for split in data.distinct_splits if split != "train" for text in data.texts(split)]
        disguised = disguised_rows(data)["text"].tolist() if spec.analysis.disguises else []
        check = spec.check(data)
        passages: dict[str, list[str]] = {
            split: passage_rows(check, data, split)["text"].tolist() if check and split in data.splits else []
            for split in PASSAGES
        }
        derived = disguised + passages["dev"]
        train, others = (
            Rows.of(data.texts("train"), data.soft_targets("train")),
            others + derived + passages["test"],
        )
        self.work = Workload(train, others, data.target, data.folds, data.dev_folds, machine)
        self._derived = derived  # from dev's posts

    def opening(self) -> float:
        return OPENING * self.machine.slowness

    def jobs(self, family: Family, parts: Sequence[Part], profile: Profile) -> tuple[float, ...]:
        """Estimate the seconds of each of these models. The first few divide the work that all share."""
        passages = self.spec.passages.for_family(self.data, family, profile) if self.spec.passages else None

        def cost(role: Role | None) -> Cost:
            key = role, family.probes, family.augment, family.models(self.data.folds)
            work = self.work.once(key, lambda: self._work(family, role))
            return KINDS[family.kind].cost(family, work, profile, passages)

        if not parts:
            return ()
        shared, sharing = cost(None), min(len(parts), len(self.machine.slots))
        own = {role: cost(role).each + RUN * self.machine.slowness for role in {part.role for part in parts}}
        share = shared.once + shared.divided / sharing
        return tuple(own[part.role] + share * (at < sharing) for at, part in enumerate(parts))

    def _work(self, family: Family, role: Role | None) -> Workload:
        """Describe what a model in this role reads, or without a role, what the family's trunk does."""
        work, probes = self.work, probes_for(family, self.spec.passages, self.data)
        sentences = list(identity_rows()["text"]) if "identity" in probes else []
        probed = probed_rows(work.train, work.target.size, 0).texts if family.probes else []
        if augmentation := self.spec.augmentation(family, self.data):
            work = replace(work, train=work.train.extended(Rows(*augmentation.rows(self.data)), work.target))
        if role is None:
            return replace(work, others=work.others + sentences)
        if role is Role.OUT_OF_FOLD:
            answerers = min(family.models(work.folds), work.dev_folds)
            return replace(work, others=self._derived[::answerers] + probed)
        work = replace(work, others=work.others + sentences + probed)
        return replace(work, folds=0, dev_folds=0) if role is Role.WHOLE else work

    def closing(self, families: int, weight_bytes: int) -> float:
        """Estimate the seconds of the analysis, the report and any export."""
        rows = sum(len(rows) for split, rows in self.data.splits.items() if split != "train")
        classes = len(self.data.labels)
        seconds = REPORT + PER_CONFUSION * classes**2
        seconds += (families + 2) * (PER_SCORED_ROW * rows + PER_CLASS * classes)
        storing = PER_GIGABYTE * weight_bytes / 1e9
        if export := self.spec.export:
            is_light = export.onnx or export.chooses_form
            seconds += EXPORT + storing * (CHECKING + (CONVERTING if is_light else 0))
            seconds += PER_CHARACTER * float(sum(each.sum() for each in self.work.characters))
            seconds += MEASURING if export.is_measured else 0
            seconds += TIMING if export.max_latency else 0
        return self.machine.slowness * (seconds + storing)
