"""A BERT base member's peak memory at length 230, when every post is that long."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import cost_on_one_thread
from benchmarks.training.workload import BERT_BASE, english_a

ROWS = 16  # several passes a batch, and a longer one only has more of them
SPEC = f"""\
tasks: {{posts: {{train: train.csv, dev: dev.csv}}}}
families:
  bert: {{kind: transformer, encoder: {BERT_BASE}, max_length: 230, epochs: 3, eval_every: 1}}
launcher: {{kind: inline, threads: 1}}
"""


def main() -> None:
    texts = english_a("train").texts
    posts = pd.DataFrame(
        {"text": [" ".join(texts[row::100]) for row in range(ROWS)], "label": ["a", "b"] * (ROWS // 2)}
    )
    with TemporaryDirectory() as scratch:
        Path(scratch, "spec.yaml").write_text(SPEC)
        for split in ("train", "dev"):
            posts.to_csv(Path(scratch, f"{split}.csv"), index=False)
        _, megabytes = cost_on_one_thread(Path(scratch), "member", "spec.yaml")
    print(json.dumps({"peak_megabytes": round(megabytes)}))


if __name__ == "__main__":
    main()
