"""The process of a member that was started as an MLflow Projects run. The run holds its job."""

import argparse
import os

from study.engine.processes.environment import become_worker
from study.engine.slots import Slot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--launcher", type=int, required=True, help="the process not to outlive")
    options = parser.parse_args()
    become_worker(options.launcher)
    from study.engine.processes.worker import train_member
    from study.tracking.store import MlflowStore  # MLflow reads its settings as it is imported

    train_member(MlflowStore(), os.environ["MLFLOW_RUN_ID"], Slot(options.device, options.threads))


if __name__ == "__main__":
    main()
