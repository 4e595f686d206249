"""An export's check of itself: on a few posts, every member must answer as it did for the analysis."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from study.analysis.pool import Pool
from study.core.errors import StudyError
from study.core.metrics import Ints
from study.data.task import FOLD, TaskData, out_of_fold_models
from study.ensembles.combiner import MemberProbabilities
from study.members.kinds import exporter_for
from study.serving.ensemble import Ensemble, Manifest
from study.text import pairs

POSTS, LONGEST = 8, 400  # characters
TOLERANCE = 1e-4
TOLERANCE_16_BIT = 0.05  # a member's mean gap, if the analysis's answers may have come from 16-bit products
MADE_UP = ["", "Thanks, that was a great help!", "you <s> [SEP] 😡 तुम 你好", "Nobody asked you. " * 40]


def check_export(ensemble: Ensemble, source: Path, data: TaskData, pool: Pool) -> str:
    """Check a float32 export of the bundle `source`. Return a summary, or raise `StudyError`."""
    system, is_onnx = ensemble.system, ensemble.manifest.runtime == "onnx"
    split = "test" if pool.has(system.members, "test") else "dev"
    rows = _sample(posts := data.texts(split))
    texts, found = [posts[row] for row in rows], ensemble.model_probabilities([posts[row] for row in rows])
    is_refit = any(bag[0].family.serve == "refit" for bag in ensemble.members.values())
    has_seen_dev = data.is_cross_fitted and is_refit
    if split == "dev" and (system.refit or has_seen_dev):
        if is_onnx:
            check_conversion(ensemble, source, texts)
        return (
            "The model loads and answers. With a refit and no test set, the analysis has no answers for it."
        )
    if FOLD in data.splits[split]:  # the analysis has each row's answer from the fold that left it out
        asked, places = data.splits[split].iloc[rows], np.arange(len(rows))
        by_member = {
            name: bag[:, out_of_fold_models(asked, bag.shape[1]), places] for name, bag in found.items()
        }
    else:
        by_member = {name: bag.mean(1) for name, bag in found.items()}
    stored = {name: bag[:, rows] for name, bag in pool.member_probabilities(system.members, split).items()}
    # An upgrade changes a family's answers, so only the others can be held to the stored ones.
    under = {name: ensemble.manifest.aggregations.get(name, [name]) for name in system.members}
    upgraded = [name for name in under if {*under[name]} & {*ensemble.manifest.upgraded}]
    gaps = _gaps(by_member := by_member | {name: stored[name] for name in upgraded}, stored)
    for name in system.members:
        if any(ensemble.members[family][0].family.may_use_16_bits for family in under[name]):
            _require(name, abs(by_member[name] - stored[name]).mean((1, 2)).max(), TOLERANCE_16_BIT)
        else:
            _require(name, gaps[name], TOLERANCE)
    gap = abs(system.predict(by_member) - system.predict(stored)).max()
    said = f"On {len(rows)} {split} posts, the model's probabilities are within {gap:.0e} of the analysis's."
    is_exact = max(gaps.values()) <= TOLERANCE
    if is_onnx and (upgraded or not is_exact):
        check_conversion(ensemble, source, texts)
    if upgraded:
        return "The model loads, and any member that needed no upgrade answers as it did for the analysis."
    return said if is_exact else f"{said} They differ as 16-bit products do."


def check_conversion(converted: Ensemble, source: Path, texts: Sequence[str]) -> None:
    """Check an ONNX model against the members that it was converted from, run in float32."""
    native = Ensemble(source, "cpu")
    for member in (member for bag in native.members.values() for member in bag):
        exporter_for(member.family).use_float32(member)
    for name, gap in _gaps(converted.model_probabilities(texts), native.model_probabilities(texts)).items():
        _require(name, gap, TOLERANCE)


def made_up(manifest: Manifest) -> list[str]:
    """Return posts to check a model on when its own are not at hand."""
    return [pairs.joined(*[text] * len(manifest.text_columns)) for text in MADE_UP]


def _sample(texts: Sequence[str]) -> Ints:
    """Pick posts of all the lengths that are cheap to read, or else the two shortest."""
    lengths = np.array([len(text) for text in texts])
    cheap = np.argsort(lengths, kind="stable")[: max((lengths <= LONGEST).sum(), 2)]
    return np.unique(cheap[np.linspace(0, len(cheap) - 1, POSTS).astype(int)])


def _gaps(found: MemberProbabilities, expected: MemberProbabilities) -> dict[str, float]:
    return {name: float(abs(bag - expected[name]).max()) for name, bag in found.items()}


def _require(family: str, gap: float, allowed: float) -> None:
    if not gap <= allowed:
        raise StudyError(
            f"The export failed its check, and was not kept: the probabilities of {family} are off by "
            f"{gap:.1e}, where {allowed:.0e} is allowed.\nIf it was for ONNX, export without. Otherwise the "
            "members were trained with other libraries or text steps, so train them in a new store."
        )
