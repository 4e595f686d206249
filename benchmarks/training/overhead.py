"""In the store here: the share of the cores' time in which each command's members trained and encoded."""

import json

from benchmarks.commands import training_share
from study.store.format import Tag
from study.tracking.store import MlflowStore


def main() -> None:
    store, shares = MlflowStore.existing(), {}
    for command in store.find({Tag.ROLE: "command"}):
        if runs := store.find({Tag.COMMAND: command.info.run_id}):
            seconds = (command.info.end_time - command.info.start_time) / 1000
            shares[command.info.run_id] = training_share(runs, seconds)
            print(f"{command.info.run_name}: {len(runs)} runs in {seconds:.0f} s")
    print(json.dumps(shares))


if __name__ == "__main__":
    main()
