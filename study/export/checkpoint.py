"""Writing a single model as a stock Hugging Face checkpoint, and scoring that as `pipeline` runs it."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.special import logit

from study.analysis.stats.bootstrap import Bootstrap
from study.core.errors import StudyError
from study.core.metrics import Floats
from study.export.checkpoint_card import checkpoint_card
from study.export.singles import MEMBER, ScoredRows, Single
from study.members.kinds import exporter_for, load_member
from study.serving.saved import put_model
from study.text import pairs

SCORES = "study_scores.json"  # which also marks a folder as one that may be replaced
RESAMPLES, BATCH = 1000, 16
PROBES = ("thanks a lot", "you are not very kind, and that is a fact", "no")
TOLERANCE = 0.005  # in probability


def write_checkpoint(source: Path, single: Single, target: Path, device: str) -> dict[str, Any]:
    """Write a checkpoint from the folder that `set_aside` wrote, and return its scores by split."""
    member = load_member(source / MEMBER)
    (exporter := exporter_for(member.family)).use_float32(member)
    member.family, member.passages = member.family.changed({"normalize": ()}), None  # as `pipeline` reads
    probes = [pairs.joined(*[probe] * len(single.text_columns)) for probe in PROBES]
    expected = member.predict(probes).probabilities.astype(float)
    if single.target.multilabel:
        expected = single.target.probabilities(logit(expected) + single.offsets)
    with TemporaryDirectory() as scratch:
        limits = exporter.save_hf(member, folder := Path(scratch), single.labels, single.offsets)
        answer = _pipeline(folder, single.labels, device)
        if not (gap := abs(answer(probes) - expected).max()) <= TOLERANCE:
            raise StudyError(
                f"The checkpoint's probabilities are {gap:.3f} from the member's, so it was not written."
            )
        scores = {name: _scores(rows, answer, single) for name, rows in single.splits.items()}
        (folder / SCORES).write_text(json.dumps({"metric": single.metric} | scores, indent=1))
        (folder / "README.md").write_text(checkpoint_card(single, scores, limits), "utf-8")
        put_model(folder, target, SCORES)
    return scores


def _pipeline(folder: Path, labels: list[str], device: str) -> Callable[[Sequence[str]], Floats]:
    from transformers import pipeline

    from study.members.neural.hardware import pick_device
    from study.members.transformer.quiet import quiet

    where = pick_device(device)
    with quiet():
        classify = pipeline("text-classification", str(folder), device=where, trust_remote_code=False)

    def answer(posts: Sequence[str]) -> Floats:
        order = np.argsort([len(post) for post in posts], kind="stable")  # so that a batch has little padding
        inputs: Any = [dict(zip(("text", "text_pair"), pairs.parts(posts[at]), strict=False)) for at in order]
        found: Any = classify(inputs, top_k=None, truncation=True, batch_size=BATCH)
        scores = [{each["label"]: each["score"] for each in post} for post in found]
        return np.array([[post[label] for label in labels] for post in scores])[np.argsort(order)]

    return answer


def _scores(rows: ScoredRows, answer: Callable[[Sequence[str]], Floats], single: Single) -> dict[str, Any]:
    answers = np.array(rows.out_of_fold) if rows.out_of_fold else single.target.likeliest(answer(rows.posts))
    draws = Bootstrap(np.array(rows.truth), len(single.labels), RESAMPLES, 0)
    own, chosen = (draws.fixed(each)[single.metric] for each in (answers, np.array(rows.chosen)))
    return {
        "rows": len(answers),
        "is_own": not rows.out_of_fold,
        "score": own.as_score(),
        "chosen": chosen.as_score(),
        "difference": (own - chosen).as_difference(),
    }
