"""The posts and decisions that `--log` keeps, as JSON Lines that the commands read like any table."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from study.core.errors import StudyError
from study.server.sources import ServedModel
from study.server.tables import Id
from study.serving.ensemble import Prediction
from study.text import pairs

POSTS, DECISIONS = "posts", "decisions.jsonl"  # a folder with a file for each day, and one file


@dataclass(frozen=True)
class Log:
    folder: Path

    def add_posts(
        self, model: ServedModel, posts: Sequence[str], ids: Sequence[Id], found: Prediction
    ) -> None:
        """Keep posts with their answers. The reader of tables never takes `model_label` for a person's."""
        manifest, now = model.ensemble.manifest, _now()
        answers = zip(
            manifest.target.named(found.answers, manifest.labels), found.review.tolist(), strict=True
        )
        rows = [
            _row(model, post, given, now)
            | {"model_label": label, "model_review": review, "model_version": model.version}
            for post, given, (label, review) in zip(posts, ids, answers, strict=True)
        ]
        _append(self.folder / POSTS / f"{now.partition('T')[0]}.jsonl", rows)

    def add_decision(self, model: ServedModel, post: str, given: Id, holds: dict[str, bool]) -> None:
        """Keep a person's decision as a label, with the scores that it came from."""
        scores = " ".join(f"{name}={value:d}" for name, value in holds.items())
        decision = {"label": model.attributes.decided(holds), "scores": scores}
        _append(self.folder / DECISIONS, [_row(model, post, given, _now()) | decision])


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _row(model: ServedModel, post: str, given: Id, now: str) -> dict[str, Any]:
    texts = dict(zip(model.ensemble.manifest.text_columns, pairs.parts(post), strict=True))
    return {"logged_at": now} | ({} if given is None else {"id": given}) | texts


def _append(path: Path, rows: list[dict[str, Any]]) -> None:
    """Add whole lines or none, to a file that only its owner can read."""
    if not (lines := "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)):
        return
    content = lines.encode(errors="backslashreplace")  # which writes half of a pair as JSON would
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if (written := file.write(content)) < len(content):
                file.truncate(file.tell() - written)
                raise OSError(0, "The disk is full")
    except OSError as error:
        raise StudyError(f"The server's log can't be written: {error.strerror}.") from None
