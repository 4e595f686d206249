"""How a system's answers hold when posts are disguised."""

from study.analysis.results import Disguise
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.rates import rate_of, rate_or_none
from study.data.disguised import DISGUISED, disguised_rows


def under_disguise(candidate: Candidate, positive: int) -> list[Disguise] | None:
    """Compare each disguise with the same posts when clean, unless a member has not answered them."""
    system, data, target = candidate.system, candidate.data, candidate.data.target
    if not candidate.pool.has(system.members, DISGUISED):
        return None
    rows = disguised_rows(data)
    places = rows["place"].to_numpy()
    clean = system.decide(candidate.predict("dev", data.texts("dev")))[0][places]
    disguised = system.decide(candidate.predict(DISGUISED, rows["text"]))[0]
    truth = data.targets("dev")[places]
    wanted, before, after = (target.indicators(answers)[:, positive] for answers in (truth, clean, disguised))
    return [
        {
            "disguise": name,
            "unchanged": rate_of(target.agree(clean, disguised)[at]),
            "still_caught": rate_or_none(after[at][(wanted & before)[at]]),
            "flagged_clean": rate_or_none(before[at][~wanted[at]]),
            "flagged": rate_or_none(after[at][~wanted[at]]),
        }
        for name, at in rows.groupby("disguise", sort=False).indices.items()
    ]
