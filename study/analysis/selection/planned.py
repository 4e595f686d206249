"""Which systems a spec asks for among the finished members, and what each is called."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from study.analysis.evidence import Evidence
from study.analysis.pool import Pool, count
from study.analysis.selection.collapse import collapsed_members
from study.ensembles import COMBINERS, STEPS
from study.ensembles.combiner import Members
from study.ensembles.settings import Combination
from study.spec.model import Spec

SOFT = Combination(kind="soft")


@dataclass(frozen=True)
class PlannedSystem:
    name: str
    titles: dict[str, str]  # of one member, by family or aggregation
    combination: Combination
    members: Members
    optimistic: bool  # whether dev has already shaped its members
    base_members: int = 0  # the members that feed its aggregators
    collapsed: bool = False  # whether all of its members have collapsed
    with_collapsed: "PlannedSystem | None" = None  # the same plan with those members, if it has any
    remarks: tuple[str, ...] = ()  # appended to its title
    transductive: bool = False  # whether its members have learnt from test's posts

    def title(self, members: Members, weights: dict[str, float] | None) -> str:
        """Describe the system by the members that its combiner keeps."""
        is_vote = count(members) > 1
        if self.base_members:
            [title] = self.titles.values()
            title += f", by a soft vote of {count(members)} aggregators" if is_vote else ""
        else:
            parts = {name: self._part(name, len(bag)) for name, bag in members.items()}
            if weights and len(weights) > 1:
                parts = {
                    name: f"{parts[name]} ({name}, {weights[name]:.0%} of the weight)" for name in weights
                }
            title = " and ".join(parts.values())
            title = f"{COMBINERS[self.combination.kind].title} over {title}" if is_vote else title
        return ", ".join([title, *self.remarks])

    def among(self, families: Collection[str]) -> "PlannedSystem":
        """Return the same combination over only these families, named as a spec would name it."""
        members = {name: bag for name, bag in self.members.items() if name in families}
        with_collapsed = self.with_collapsed and self.with_collapsed.among(families)
        name = f"{'+'.join(members)}/{self.combination}"
        return replace(
            self,
            name=name,
            members=members,
            with_collapsed=with_collapsed if with_collapsed and with_collapsed.members != members else None,
        )

    def _part(self, name: str, members: int) -> str:
        return f"{members} × {self.titles[name]}" if members > 1 else self.titles[name]


def planned_systems(spec: Spec, evidence: Evidence, pool: Pool) -> list[PlannedSystem]:
    """List each family's own systems, then the combinations of families, then the aggregations."""
    bags = pool.members(list(evidence.families))
    wanted = [(bag_name(name, len(bag)), SOFT, {name: bag}) for name, bag in bags.items()]
    for combination in spec.combiners:
        wanted += [(name, combination, who) for name, who in _scopes(combination, bags)]
    found = {name: _planned(name, how, who, evidence) for name, how, who in wanted}
    place: dict[tuple[str, ...], int] = {(name,): position for position, name in enumerate(bags)}
    ordered = sorted(found.values(), key=lambda plan: place.get(tuple(plan.members), len(place)))
    collapsed = _collapsed(spec, evidence)
    return [_without(collapsed, plan) for plan in [*ordered, *_aggregations(spec, evidence, pool)]]


def bag_name(family: str, members: int) -> str:
    """Return the name of a family's own system: its soft vote, or its only member."""
    return f"{family}/soft" if members > 1 else family


def _scopes(combination: Combination, bags: Members) -> Iterator[tuple[str, Members]]:
    """Yield the combination's systems that have something to combine or to correct, with their members."""
    kind = COMBINERS[combination.kind]
    is_per_bag = kind.per_bag and not combination.families
    for system, families in combination.scopes(bags).items():
        members = {name: bags[name] for name in families}
        voters = len(members) if kind.between_families else count(members)
        if voters > 1 or (combination.steps and not is_per_bag):
            yield system, members


def _planned(name: str, combination: Combination, members: Members, evidence: Evidence) -> PlannedSystem:
    titles = {family: evidence.families[family].describe() for family in members}
    serves_folds = any(evidence.families[family].serve == "folds" for family in members)
    served = evidence.data.dev_folds or evidence.data.folds
    folds = [f"in {served} folds"] if served > 1 and serves_folds else []
    remarks = (*folds, *(STEPS[step].title for step in combination.steps))
    searched = any(family in evidence.searches for family in members)
    return PlannedSystem(name, titles, combination, members, searched, remarks=remarks)


def _aggregations(spec: Spec, evidence: Evidence, pool: Pool) -> Iterator[PlannedSystem]:
    for name, indexes in pool.members(list(spec.aggregations)).items():
        families = spec.aggregations[name].families
        title = "feature aggregation of " + " and ".join(evidence.families[f].describe() for f in families)
        base_members = sum(min(len(indexes), evidence.families[family].members) for family in families)
        yield PlannedSystem(
            name, {name: title}, SOFT, {name: indexes}, optimistic=True, base_members=base_members
        )


def _collapsed(spec: Spec, evidence: Evidence) -> dict[str, set[int]]:
    """Return the collapsed indexes of each bag. An aggregator counts if a member that feeds it does."""
    truth = evidence.data.targets("dev")
    own = {
        name: collapsed_members(bag, truth) for name, bag in (evidence.bags | evidence.aggregators).items()
    }
    return {name: own[name].union(*(own.get(each, ()) for each in spec.families_under(name))) for name in own}


def _without(collapsed: dict[str, set[int]], plan: PlannedSystem) -> PlannedSystem:
    """Return the plan without its collapsed members, as it would be served."""
    sound = {name: [at for at in bag if at not in collapsed[name]] for name, bag in plan.members.items()}
    if sound == plan.members:
        return plan
    if not count(sound):
        return replace(plan, collapsed=True)
    base_members = plan.base_members * count(sound) // count(plan.members)
    return replace(
        plan,
        members={name: bag for name, bag in sound.items() if bag},
        base_members=base_members,
        with_collapsed=plan,
    )
