"""Whether a system flags harmless sentences that name a group. No member has trained on these."""

from study.analysis.results import Identity, Rate
from study.analysis.selection.candidates import Candidate
from study.analysis.stats.rates import rate_of
from study.core.metrics import Flags
from study.data.identity import SENTENCES, groups, identity_rows

FAILING = 0.1  # of a group's harmless sentences. They are few, so the true share may be twice this


def identity_results(candidate: Candidate, harmless: int, taught: list[str]) -> Identity | None:
    """Count the flagged sentences at any operating point, unless a member has not answered them."""
    system, rows = candidate.system, identity_rows()
    if not candidate.pool.has(system.members, SENTENCES):
        return None
    flagged = system.decide(candidate.predict(SENTENCES, rows["text"]))[0] != harmless
    is_harmless = rows["harmless"].to_numpy()

    def rates(some: Flags) -> dict[str, Rate]:
        return dict.fromkeys(("flagged", "before"), rate_of(flagged[some]))

    # A task of sexism has no class for hostility to other groups, so there a pass is no miss.
    should_flag = ~is_harmless & rows["group"].isin(taught or groups()).to_numpy()
    return {
        "harmless": candidate.data.labels[harmless],
        "failing": FAILING,
        "taught": taught,
        "reversed": bool(flagged[is_harmless].mean() > flagged[~is_harmless].mean()),
        "groups": {group: rates(is_harmless & rows["group"].eq(group).to_numpy()) for group in groups()},
        "hostile": rates(~is_harmless),
        "missed": rate_of(~flagged[should_flag]),
        # results.json loses no key. These two, and each `before`, described a logit offset that is gone.
        "mended": False,
        "mendable": False,
    }
