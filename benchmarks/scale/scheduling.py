"""Scheduling and analysing 1,000 members that cost almost nothing, against 100."""

import io
import json
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines.cli import main as study
from study.tracking.store import MlflowStore

SPEC = """\
tasks: {posts: {train: posts.csv, test_share: 0.2}}
families: {bayes: {kind: naive_bayes, holdout: 0.3}}
launcher: {kind: inline, threads: 1}
keep_weights: false
"""


def seconds(members: int) -> dict[str, float]:
    """CPU time of each stage, in a new store."""
    with (
        TemporaryDirectory() as folder,
        chdir(folder),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        rows = [f"post {n % 7} about thing{n % 5} and thing{n % 11},{'ab'[n % 5 > 1]}\n" for n in range(100)]
        Path("posts.csv").write_text("text,label\n" + "".join(rows))
        Path("spec.yaml").write_text(SPEC)
        MlflowStore()  # its schema is no part of either stage
        times = {}
        for stage in ("bag", "analyze"):
            started = time.process_time()
            study([stage, "spec.yaml", "--set", f"families.bayes.members={members}"])
            times[stage] = time.process_time() - started
        return times


def main() -> None:
    seconds(2)  # imports
    few, many = seconds(100), seconds(1000)
    for stage in few:
        print(f"{stage}: {few[stage]:.1f} s for 100 members, {many[stage]:.1f} s for 1,000")
    ratios = {stage: many[stage] / few[stage] for stage in few} | {
        "both": sum(many.values()) / sum(few.values())
    }
    print(json.dumps({name: round(ratio, 1) for name, ratio in ratios.items()}))


if __name__ == "__main__":
    main()
