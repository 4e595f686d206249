"""Whether a system flags harmless sentences that name a group, and the discount that mends that."""

from dataclasses import replace
from functools import cache

import numpy as np

from study.analysis.candidates import Candidate
from study.analysis.splits import Json, Split
from study.core.metrics import Flags, Floats
from study.core.rates import rate
from study.data.identity import SENTENCES, identity_rows
from study.ensembles.readings import IdentityDiscount
from study.members.probes import IDENTITY

FAILING = 0.1  # of a group's harmless sentences. They are few, so the true share may be twice this
STRENGTHS = (0.25, 0.5, 1, 1.5, 2, 3, 4)
MOST_COST = 0.002  # in dev's score, and more only where that is within one paired standard error


def mended(candidate: Candidate, harmless: int, dev: Split) -> Candidate:
    """With the weakest discount that passes the check, or else the strongest that dev can afford."""
    if not (families := _probed(candidate)) or not candidate.pool.has(candidate.system.members, SENTENCES):
        return candidate
    if _passes(flagged := _flagged(candidate, harmless)) or _is_reversed(flagged):
        return candidate
    found, plain = candidate, dev.estimate(candidate.answers("dev"))
    for strength in STRENGTHS:
        discount = IdentityDiscount(harmless=harmless, families=families, strength=strength)
        probabilities = {
            split: discount.apply(each, candidate.readings(split))
            for split, each in candidate.probabilities.items()
        }
        system = replace(candidate.system, identity=discount)
        rival = replace(candidate, system=system, probabilities=probabilities)
        cost = plain - dev.estimate(rival.answers("dev"))
        if cost.value > max(MOST_COST, cost.standard_error):
            break
        if _passes(_flagged(found := rival, harmless)):
            break
    return found


def identity_results(candidate: Candidate, harmless: int) -> Json | None:
    """At any operating point. None if a member has not answered the sentences."""
    system, rows = candidate.system, identity_rows()
    if not candidate.pool.has(system.members, SENTENCES):
        return None
    before, after = (
        system.decide(each)[0] != harmless
        for each in (system.predict(candidate.votes(SENTENCES)), _probabilities(candidate))
    )

    def rates(some: Flags) -> Json:
        return {
            "flagged": rate(after[some].sum(), some.sum()),
            "before": rate(before[some].sum(), some.sum()),
        }

    return {
        "harmless": candidate.data.labels[harmless],
        "failing": FAILING,
        "mended": system.identity is not None,
        "reversed": _is_reversed(before),
        "mendable": bool(_probed(candidate)),
        "groups": {group: rates(some) for group, some in _groups().items()},
        "hostile": rates(~rows["harmless"].to_numpy()),
    }


def _is_reversed(flagged: Flags) -> bool:
    """If the class only has a harmless name, a discount towards it would get these sentences removed."""
    is_harmless = identity_rows()["harmless"].to_numpy()
    return bool(flagged[is_harmless].mean() > flagged[~is_harmless].mean())


def _probed(candidate: Candidate) -> list[str]:
    """The families that have the probe."""
    readings = candidate.readings(SENTENCES)
    return [family for family, each in readings.items() if each.shape[1] > IDENTITY]


def _probabilities(candidate: Candidate) -> Floats:
    """The sentences are too short for a long post's discount."""
    system = candidate.system
    found = system.predict(candidate.votes(SENTENCES))
    return system.identity.apply(found, candidate.readings(SENTENCES)) if system.identity else found


def _flagged(candidate: Candidate, harmless: int) -> Flags:
    return np.asarray(candidate.system.decision.usual(_probabilities(candidate)) != harmless)


def _passes(flagged: Flags) -> bool:
    return all(flagged[some].mean() <= FAILING for some in _groups().values())


@cache
def _groups() -> dict[str, Flags]:
    rows = identity_rows()
    return {
        group: (rows["group"].eq(group) & rows["harmless"]).to_numpy() for group in rows["group"].unique()
    }
