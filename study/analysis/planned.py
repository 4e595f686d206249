"""Which systems a spec asks for among the finished members, and what each is called."""

from collections.abc import Iterator
from dataclasses import dataclass

from study.analysis.evidence import Evidence
from study.analysis.pool import Pool, count
from study.ensembles import COMBINERS, STEPS
from study.ensembles.combiner import Members
from study.ensembles.settings import Combination
from study.spec.model import Spec

SOFT = Combination(kind="soft")


@dataclass(frozen=True)
class PlannedSystem:
    name: str
    title: str
    combination: Combination
    members: Members
    optimistic: bool  # whether dev has already shaped its members
    beneath: int = 0  # the members that feed its aggregators


def planned_systems(spec: Spec, evidence: Evidence, pool: Pool) -> list[PlannedSystem]:
    """Each family's own systems first, then the combinations of families, then the aggregations."""
    bags = pool.members(list(evidence.families))
    wanted = [(bag_name(name, len(bag)), SOFT, {name: bag}) for name, bag in bags.items()]
    for combination in spec.combiners:
        wanted += [(f"{scope}/{combination}", combination, who) for scope, who in _scopes(combination, bags)]
    found = {
        name: PlannedSystem(
            name, _title(how, who, evidence), how, who, any(map(evidence.searches.__contains__, who))
        )
        for name, how, who in wanted
    }
    place: dict[tuple[str, ...], int] = {(name,): position for position, name in enumerate(bags)}
    ordered = sorted(found.values(), key=lambda plan: place.get(tuple(plan.members), len(place)))
    return [*ordered, *_aggregations(spec, evidence, pool)]


def bag_name(family: str, members: int) -> str:
    """The system that stands for a family: its soft vote, or its only member."""
    return f"{family}/soft" if members > 1 else family


def _scopes(combination: Combination, bags: Members) -> Iterator[tuple[str, Members]]:
    kind = COMBINERS[combination.kind]
    if combination.families:
        complete = set(combination.families) <= set(bags)
        scopes = {"+".join(combination.families): combination.families} if complete else {}
    elif kind.per_bag:
        scopes = {name: (name,) for name, bag in bags.items() if len(bag) > 1}
    else:
        scopes = {"all": tuple(bags)} if bags else {}
    for scope, families in scopes.items():
        members = {name: bags[name] for name in families}
        voters = len(members) if kind.between_families else count(members)
        if voters > 1 or combination.steps:
            yield scope, members


def _title(combination: Combination, members: Members, evidence: Evidence) -> str:
    title = " and ".join(
        f"{len(bag)} × " * (len(bag) > 1) + evidence.families[name].describe()
        for name, bag in members.items()
    )
    if count(members) > 1:
        title = f"{COMBINERS[combination.kind].title} over {title}"
    folds = [f"in {evidence.data.folds} folds"] if evidence.data.folds else []
    return ", ".join([title, *folds, *(STEPS[step].title for step in combination.steps)])


def _aggregations(spec: Spec, evidence: Evidence, pool: Pool) -> Iterator[PlannedSystem]:
    for name, indexes in pool.members(list(spec.aggregations)).items():
        families = spec.aggregations[name].families
        title = "feature aggregation of " + " and ".join(evidence.families[f].describe() for f in families)
        if len(indexes) > 1:
            title += f", by a soft vote of {len(indexes)} aggregators"
        beneath = sum(min(len(indexes), evidence.families[family].members) for family in families)
        yield PlannedSystem(name, title, SOFT, {name: indexes}, optimistic=True, beneath=beneath)
