"""What changed in a task's rows since an earlier run."""

from collections import Counter, defaultdict

from study.analysis.results import Changes
from study.data.task import TaskData


def changes(before: TaskData, now: TaskData) -> Changes:
    """Count the changed rows. They are matched by text, so an edited post is removed and added."""
    (old, old_labels), (new, new_labels) = _tally(before), _tally(now)
    old_test, new_test = (Counter(data.posts.get("test", ())) for data in (before, now))
    return {
        "added": (new - old).total(),
        "removed": (old - new).total(),
        "relabelled": sum(
            min((labels - old_labels[post]).total(), (old_labels[post] - labels).total())
            for post, labels in new_labels.items()
        ),
        "new_classes": sorted(set(now.labels) - set(before.labels)),
        "lost_classes": sorted(set(before.labels) - set(now.labels)),
        "test": {"before": old_test.total(), "kept": (old_test & new_test).total(), "now": new_test.total()},
    }


def _tally(data: TaskData) -> tuple[Counter[str], dict[str, Counter[str]]]:
    """Count how often each post occurs, and with which labels."""
    posts: Counter[str] = Counter()
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for split in data.distinct_splits:
        posts.update(data.posts[split])
        for post, label in zip(data.posts[split], data.splits[split].get("label", ()), strict=False):
            labels[post][label] += 1
    return posts, labels
