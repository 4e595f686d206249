"""The best single model that a stock Hugging Face class can express, and the rows to score it on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy.special import logit

from study.analysis.evidence import Evidence
from study.analysis.pool import Pool
from study.analysis.selection.collapse import collapsed
from study.analysis.stats.splits import SCORED, whole_split, without_copies
from study.analysis.task import TaskAnalysis
from study.core.errors import UserError
from study.core.files import copy_contents
from study.core.metrics import Floats, Ints, Metric
from study.core.targets import Target, target_with
from study.ensembles.decision import Decision, LabelDecision
from study.ensembles.soft import Soft
from study.ensembles.system import System
from study.export.bundles import bundle
from study.members.base import TRUNK, Family
from study.members.kinds import exporter_for
from study.plan.plan import Plan
from study.serving.ensemble import bag_folder, weights_folder
from study.spec.model import STUDENT
from study.store.contract import Store

Answers = list[int] | list[list[int]]

MEMBER, FACTS = "member", "single.json"
WOULD_DO = (
    "A fine-tune of BERT, RoBERTa or DistilBERT with no `head` would do. Train one, as with the family "
    "`bert: {kind: transformer, encoder: google-bert/bert-base-uncased}`, or with a longer `time`."
)


class ScoredRows(BaseModel):
    """A split's rows that are new to the model."""

    posts: list[str]
    truth: Answers
    chosen: Answers  # those of the study's system
    out_of_fold: Answers | None  # answers to score if the model itself has learnt the rows


class Single(BaseModel):
    """The facts about a chosen member. With its weights, they are all that a checkpoint is made from."""

    name: str  # of the study and the task
    title: str
    base: str | None  # the encoder's name on the hub
    labels: list[str]
    separator: str | None
    text_columns: list[str]
    offsets: list[float]  # to its logits, which put each of several labels' thresholds at one half
    metric: Metric
    chosen: str
    train_rows: int
    splits: dict[str, ScoredRows]
    passed_over: list[str]  # why each better model was not taken

    @property
    def target(self) -> Target:
        return target_with(len(self.labels), self.separator)

    @classmethod
    def read(cls, folder: Path) -> "Single":
        return cls.model_validate(json.loads((folder / FACTS).read_bytes()))


class ComparedModel(NamedTuple):
    name: str  # of its family, or the student's
    number: int  # in its bag
    family: Family
    pool: Pool

    @property
    def dev(self) -> Floats:
        return np.asarray(self.pool.member_probabilities({self.name: [self.number]}, "dev")[self.name][0])


def set_aside(store: Store, plan: Plan, evidence: Evidence, analysis: TaskAnalysis, folder: Path) -> None:
    """Write the member that is best on dev, of those that a checkpoint can express, with its `Single`."""
    if not analysis.chosen:
        raise UserError(f"{plan.name} has no finished member to export. Train them with `study run`.")
    dev = whole_split(plan.spec, plan.name, evidence.data, "dev")
    reasons: dict[str, str] = {}

    def decision(each: ComparedModel) -> Decision:
        return LabelDecision.fit(each.dev, dev.truth) if dev.target.multilabel else Decision()

    ranked = [(each, decision(each)) for each in _contenders(plan, evidence, analysis)]
    for each, rule in sorted(ranked, key=lambda pair: -float(dev.score(pair[1].usual(pair[0].dev)))):
        answers, reason = rule.usual(each.dev), exporter_for(each.family).hf_export_error(each.family)
        if not reason and collapsed(answers, dev.truth, dev.target.size):
            reason = "it has collapsed, and on dev does hardly better than a guess."
        if not (reason := reason or _copy_weights(store, plan, each, folder / MEMBER)):
            single = _single(plan, evidence, analysis, each, rule, answers)
            single.passed_over = [f"{name}: {why}" for name, why in reasons.items()]
            (folder / FACTS).write_text(json.dumps(single.model_dump()))
            return
        reasons[each.name] = reason
    lines = [f"  {name}: {why}" for name, why in reasons.items()]
    raise UserError(
        "\n".join([f"No stock Hugging Face class can express a member of {plan.name}.", *lines, WOULD_DO])
    )


def _contenders(plan: Plan, evidence: Evidence, analysis: TaskAnalysis) -> Iterator[ComparedModel]:
    pool = Pool(evidence.bags)
    for name, bag in evidence.bags.items():
        yield from (ComparedModel(name, member.index, evidence.families[name], pool) for member in bag)
    if student := analysis.candidates.get(STUDENT):
        yield ComparedModel(STUDENT, student.system.members[STUDENT][0], plan.student_family, student.pool)


def _copy_weights(store: Store, plan: Plan, each: ComparedModel, target: Path) -> str | None:
    """Copy the member's weights, or its first fold's. Return why it can't be a checkpoint, or None."""
    system = System(each.name, {each.name: [each.number]}, "soft", Soft())
    with bundle(store, plan, system, each.pool) as weights:
        own = weights_folder(weights, each.name, each.number * plan.models(each.name))
        trunk = bag_folder(weights, each.name) / TRUNK
        if reason := exporter_for(each.family).hf_export_error(each.family, trunk if trunk.is_dir() else own):
            return reason
        copy_contents(own, target)
        if trunk.is_dir():
            copy_contents(trunk, target / TRUNK)
    return None


def _single(
    plan: Plan,
    evidence: Evidence,
    analysis: TaskAnalysis,
    each: ComparedModel,
    rule: Decision,
    dev_answers: Ints,
) -> Single:
    data, splits, results = evidence.data, {}, analysis.results
    chosen = analysis.candidates[str(results["chosen"])]
    for name in filter(data.is_labelled, SCORED):
        split = without_copies(data, name, whole_split(plan.spec, plan.name, data, name))
        has_learnt = name == "dev" and data.is_cross_fitted
        splits[name] = ScoredRows(
            posts=[] if has_learnt else data.splits[name]["text"].iloc[split.rows].tolist(),
            truth=split.truth.tolist(),
            chosen=chosen.answers(name)[split.rows].tolist(),
            out_of_fold=dev_answers[split.rows].tolist() if has_learnt else None,
        )
    thresholds = np.array(getattr(rule, "thresholds", [0.5] * len(data.labels)))
    is_part = bool(data.folds) and each.family.serve == "folds"
    learnt = data.for_fold(0 if is_part else None, each.family.models(data.folds))
    title = f"{'the first fold of ' * is_part}member {each.number} of {each.name}: {each.family.describe()}"
    return Single(
        name=f"{plan.spec.name}: {plan.name}",
        title=analysis.candidates[STUDENT].title if each.name == STUDENT else title,
        base=each.family.hub_name,
        labels=list(data.labels),
        separator=data.separator,
        text_columns=list(data.text_columns),
        offsets=(-logit(thresholds)).tolist(),
        metric=results["metric"],
        chosen=chosen.plan.name,
        train_rows=len(learnt.splits["train"]),
        splits=splits,
        passed_over=[],
    )
