"""Where the cores' time goes in a whole command with a time limit. It needs `pip install py-spy`.

python -m benchmarks.timed train.csv --time 3m --set test=test.csv
"""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

RATE = 10  # samples a second, of each thread that is running
STACKS = Path("stacks.txt")
# The first that matches a stack.
PARTS = {
    "imports": r"_find_and_load ",
    "loading and saving encoders": r"load_encoder |save_encoder ",
    "training and encoding": r"(_computed|_fit|_predict|_run|fit|predict) \(.*members/",
    "the report and the analysis": r"study/(report|analysis)/",
    "the export": r"stages/export",
    "the store": r"mlflow/|sqlalchemy/|study/tracking/",
    "planning and the rest": r"",
}


def main() -> None:
    spy = ["py-spy", "record", "--subprocesses", "--nonblocking", "--full-filenames", "--format", "raw"]
    command = [sys.executable, "-m", "pipelines", "run", *sys.argv[1:]]
    started = time.monotonic()
    subprocess.run([*spy, "--rate", str(RATE), "--output", STACKS, "--", *command], check=False)
    seconds, parts = time.monotonic() - started, Counter[str]()
    for line in STACKS.read_text().splitlines():
        stack, _, samples = line.rpartition(" ")
        own = stack.rpartition("process ")[2]
        parts[next(part for part, pattern in PARTS.items() if re.search(pattern, own))] += int(samples)
    whole = RATE * seconds * (os.cpu_count() or 1)
    shares = {part: round(parts[part] / whole, 3) for part in PARTS}
    print(json.dumps({"seconds": round(seconds), **shares, "idle": round(1 - parts.total() / whole, 3)}))


if __name__ == "__main__":
    main()
