"""Which members a spec asks for. A plan follows from the spec and the store, so every stage agrees on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from study.core.hashing import digest, seed_from
from study.data.disguised import DISGUISED
from study.data.task import TaskData
from study.members.base import Family
from study.members.learning import LEARNING
from study.members.rows import Profile, Seeds
from study.plan.inputs import Inputs
from study.plan.job import REFIT, Job, taught
from study.plan.parts import Part, Role
from study.search.outcome import SearchOutcome
from study.search.settings import Search
from study.spec import Spec, Task
from study.spec.ablation import ARMS, REPLICATES
from study.spec.passages import probes_for
from study.text.passages import Passages


def seeds_for(seed: int, purpose: str, index: int, varies: tuple[str, ...] = Seeds._fields) -> Seeds:
    """Derive a member's seeds. A source of randomness that doesn't vary takes member 0's seed."""
    return Seeds(
        *(seed_from(seed, purpose, source, index if source in varies else 0) for source in Seeds._fields)
    )


@dataclass(frozen=True)
class Plan:
    spec: Spec
    name: str  # the task's
    inputs: Inputs
    outcomes: Mapping[str, SearchOutcome] = field(default_factory=dict)  # of the finished searches, by family

    @property
    def data(self) -> TaskData:
        return self.inputs.data

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """Each family's profile. A family that was never profiled has no members."""
        return self.inputs.profiles

    @property
    def task(self) -> Task:
        return self.spec.tasks[self.name]

    @cached_property
    def families(self) -> dict[str, Family]:
        """The families with their searches' best settings, or the spec's until a search finishes."""
        tuned = {
            name: self.task.families[name].changed(found.settings) for name, found in self.outcomes.items()
        }
        return self.task.families | tuned

    @cached_property
    def fingerprint(self) -> str:
        return self.data.fingerprint()

    @cached_property
    def labelled(self) -> str:
        return self.data.fingerprint(with_test=False)

    @property
    def searched(self) -> list[str]:
        return [
            family
            for family in (self.spec.search.family if self.spec.search else ())
            if family in self.profiles
        ]

    @property
    def search(self) -> Search:
        assert self.spec.search, "only a plan with searched families has a search"
        return self.spec.search

    def search_key(self, family: str) -> str:
        """Hash all that a search's trials depend on, which leaves out their number."""
        untuned = self.job(family, 0, family=self.task.families[family])
        return digest(untuned.key, self.task.metric, self.search.model_dump(exclude={"family", "trials"}))

    def job(self, family: str, index: int, /, **changes: Any) -> Job:
        """Describe model `index` of a family's bag, with these changes. A member has one for each fold."""
        variant = changes.get("family", self.families[family])
        member, fold = divmod(index, self._folds(variant)) if self.data.folds else (index, None)
        aggregated = any(family in aggregation.families for aggregation in self.spec.aggregations.values())
        wanted = {"weights": self.spec.keep_weights, "features": aggregated}
        fields = {
            "data": self.fingerprint,
            "labelled": self.labelled,
            "family": self.families[family],
            "revision": self.profiles[family].revision,
            "seeds": seeds_for(self.spec.seed, "bag", index),
            "inputs": self.inputs.location,
            "task": self.name,
            "family_name": family,
            "place": ("bag",),
            "fold": fold,
            "role": Role.WHOLE if fold is None else Role.FOLD,
            "title": f"#{member}" if fold is None else f"#{member} fold {fold}",
            "index": index,
            "keeps": [part for part in wanted if wanted[part]],
        }
        reading = {
            "passages": self.passages(family, variant),
            "augmentation": self.spec.augmentation(variant, self.data),
        }
        return Job.model_validate(fields | reading | changes)

    def passages(self, name: str, variant: Family | None = None) -> Passages | None:
        if not self.spec.passages:
            return None
        return self.spec.passages.for_family(self.data, variant or self.families[name], self.profiles[name])

    def passages_of(self, name: str) -> Passages | None:
        """Return how a family's members read a long post, or how the student does."""
        is_student = name not in self.families and self.spec.distill
        return self.student("").passages if is_student else self.passages(name)

    def models(self, family: str) -> int:
        """Count the models of a member that are served. A student is no family, and never has folds."""
        if not self.data.folds:
            return 1
        return sum(part.role is not Role.OUT_OF_FOLD for part in self.parts(family))

    def members(self, family: str) -> list[list[Job]]:
        """List the jobs of each of the family's members."""
        count = self.families[family].members if family in self.profiles else 0
        return [self._member(family, number) for number in range(count)]

    def parts(self, family: str) -> list[Part]:
        """Lay out the models of one member, with those that are served first."""
        folds = range(self._folds(settings := self.families[family]))
        if self.data.folds and settings.serve == "folds":
            return [Part(Role.FOLD, fold) for fold in folds]
        return [Part(Role.WHOLE), *(Part(Role.OUT_OF_FOLD, fold) for fold in folds if self.data.dev_folds)]

    def _folds(self, family: Family) -> int:
        """Count a member's models that leave a fold out. Only the folds of dev need one."""
        models = family.models(self.data.folds)
        return min(models, self.data.dev_folds or models)

    def _member(self, family: str, number: int) -> list[Job]:
        settings, spec = self.families[family], self.spec
        dev: tuple[str, ...] = ("dev", DISGUISED) if spec.analysis.disguises else ("dev",)
        dev += () if number else (LEARNING,)
        both = ("dev", "test", *dev[1:])
        probes = probes_for(settings, spec.passages, self.data)
        changes: dict[Role, dict[str, Any]] = {
            Role.WHOLE: {"answers": ("test",) if self.data.is_cross_fitted else both, "title": f"#{number}"},
            Role.FOLD: {"answers": both},
            # It is keyed without the test posts, so that a new test file doesn't retrain it.
            Role.OUT_OF_FOLD: {"answers": dev, "keeps": (), "data": self.labelled},
        }
        job = partial(self.job, family, probes=probes, check=spec.check(self.data))
        first = number * self._folds(settings)
        return [
            job(number if fold is None else first + fold, fold=fold, role=role, **changes[role])
            for role, fold in self.parts(family)
        ]

    def bag(self, family: str) -> list[Job]:
        return [job for member in self.members(family) for job in member]

    def refit(self, family: str) -> list[Job]:
        changes = REFIT | {"place": ("refit",)}
        return [
            job.model_copy(
                update=changes | {"title": f"refit {job.title}", "keeps": job.keeps - {"features"}}
            )
            for job in self.bag(family)
        ]

    @property
    def student_family(self) -> Family:
        assert self.spec.distill, "only a spec with `distill` has a student"
        return self.spec.distill.student(self.families[self.spec.distill.family])

    def student(self, teacher: str) -> Job:
        """Describe the model that is distilled from the system with this key."""
        assert self.spec.distill
        return self.job(
            self.spec.distill.family,
            0,
            family=self.student_family,
            **taught(digest(teacher, self.inputs.unlabelled), teacher),
            tags={"teacher": teacher},
            place=("distill",),
            title="student",
            keeps=["weights"],
            check=self.spec.check(self.data),
            probes=probes_for(self.student_family, self.spec.passages, self.data),
        )

    def aggregators(self, aggregation: str) -> int:
        """Count an aggregation's aggregators. Aggregator i takes member i of each of its families."""
        return min(self.families[family].members for family in self.spec.aggregations[aggregation].families)

    def truncated(self) -> dict[str, float]:
        """Return the share of training posts that each family with a `max_length` cuts short."""
        return {
            name: float((profile.lengths > self.families[name].window).mean())
            for name, profile in self.profiles.items()
            if profile.lengths is not None
        }

    def arms(self) -> dict[str, list[Job]]:
        """List the ablation's jobs by arm. One that the bag also has is the bag's, so it trains once."""
        ablation = self.spec.ablation
        if not ablation or ablation.family not in self.profiles:
            return {}
        bag = {job.key: job for job in self.bag(ablation.family)}
        arms = {}
        for name in ablation.arms:
            varies = ARMS[name].varies
            jobs = [
                self.job(
                    ablation.family,
                    index,
                    seeds=seeds_for(self.spec.seed, "bag", index, varies),
                    replicate=0 if varies else index,
                    place=("ablation", name),
                    title=f"arm {name} #{index}",
                    keeps=(),
                )
                for index in range(ablation.members if varies else REPLICATES)
            ]
            arms[name] = [bag.get(job.key, job) for job in jobs]
        return arms
