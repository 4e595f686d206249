"""Recording which posts a model has seen, and what it answered to those of dev."""

import numpy as np

from study.core.metrics import Ints
from study.data.labels.cells import cells_of
from study.data.task import TaskData
from study.serving.seen import Seen, hashes


def seen_in(data: TaskData, dev: Ints, refit: bool, served: Ints | None = None) -> Seen:
    """Hash the task's posts, and keep the answers to `dev` before and at any operating point."""
    prints = {split: np.unique(each, axis=0) for split, each in data.prints.items()}
    trained, nothing = [prints["train"], prints["dev"]][: 1 + refit], prints["train"][:0]
    posts = {split: hashes(data.texts(split)) for split in data.splits}
    return Seen(
        np.unique(np.concatenate([posts["train"], posts["dev"]]) if refit else posts["train"]),
        posts["dev"],
        np.unique(posts.get("test", hashes([]))),
        np.array(cells_of(dev, data.labels), str),
        data.target.indicators(data.targets("train")).sum(0),
        None if served is None else np.array(cells_of(served, data.labels), str),
        np.concatenate(trained),
        nothing if data.is_cross_fitted else prints["dev"],
        prints.get("test", nothing),
    )
