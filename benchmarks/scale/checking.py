"""How the time that `study check` takes grows with the rows. A fifth of them are near copies."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.commands import cost_on_one_thread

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


def main() -> None:
    for rows in SIZES:
        with TemporaryDirectory() as folder:
            table(rows).to_csv(Path(folder, "posts.csv"), index=False)
            Path(folder, "spec.yaml").write_text(SPEC)
            seconds, megabytes = cost_on_one_thread(Path(folder), "check", "spec.yaml")
        print(f"{rows:,} rows: {seconds:.1f} s, {megabytes / 1000:.1f} GB", flush=True)


if __name__ == "__main__":
    main()
