"""How a system's answers hold when posts are disguised."""

from study.analysis.selection.candidates import Candidate
from study.analysis.stats.splits import Json
from study.core.rates import rate
from study.data.disguised import DISGUISED, disguised_rows


def under_disguise(candidate: Candidate, positive: int) -> list[Json] | None:
    """Each disguise against the same posts when clean. None if a member has not answered the copies."""
    system, data, target = candidate.system, candidate.data, candidate.data.target
    if not candidate.pool.has(system.members, DISGUISED):
        return None
    rows = disguised_rows(data)
    places = rows["place"].to_numpy()
    clean = system.decide(system.predict(candidate.member_probabilities("dev")))[0][places]
    disguised = system.decide(system.predict(candidate.member_probabilities(DISGUISED)))[0]
    truth = data.targets("dev")[places]
    wanted, before, after = (target.indicators(answers)[:, positive] for answers in (truth, clean, disguised))
    return [
        {
            "disguise": name,
            "unchanged": rate(target.agree(clean, disguised)[at].sum(), len(at)),
            "still_caught": rate((wanted & before & after)[at].sum(), (wanted & before)[at].sum()),
            "flagged_clean": rate((~wanted & before)[at].sum(), (~wanted)[at].sum()),
            "flagged": rate((~wanted & after)[at].sum(), (~wanted)[at].sum()),
        }
        for name, at in rows.groupby("disguise", sort=False).indices.items()
    ]
