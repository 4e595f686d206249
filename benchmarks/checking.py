"""How the time that `study check` takes grows with the rows. A fifth of them are near copies."""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

SIZES = (10_000, 100_000, 1_000_000)
WORDS = 20  # in a post
SPEC = "{tasks: {posts: {train: posts.csv, test_share: 0.15}}, families: {linear: {kind: linear}}}"


def table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    posts = rng.zipf(1.2, (rows, WORDS)) % 50_000
    copies = rows // 5
    posts[:copies, 1:] = posts[rng.integers(copies, rows, copies), 1:]
    texts = [" ".join(f"w{word}" for word in post) for post in posts.tolist()]
    return pd.DataFrame({"text": texts, "label": rng.choice(["fine", "rude"], rows)})


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    for rows in SIZES:
        with TemporaryDirectory() as folder:
            table(rows).to_csv(Path(folder, "posts.csv"), index=False)
            Path(folder, "spec.yaml").write_text(SPEC)
            before = processor_seconds()
            command = [sys.executable, "-m", "pipelines", "check", "spec.yaml"]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
        print(f"{rows:,} rows: {processor_seconds() - before:.1f} s, {peak:.1f} GB", flush=True)


if __name__ == "__main__":
    main()
