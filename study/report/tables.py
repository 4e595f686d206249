"""The report's tables, from results.json."""

import json
from collections.abc import Iterator, Mapping

from study.analysis.results import (
    Scores,
    TaskResults,
)
from study.analysis.stats.splits import SCORED
from study.core.metrics import METRIC_TITLES
from study.core.points import Points
from study.report.cells import Cell, Json, Rows, Table, dig, estimate, points, score
from study.report.identity import identity
from study.report.routes import routes
from study.report.served import differs, served
from study.report.votes import annotators, votes

FLAGGING = ("Flagged", "Rightly", "Posts of the class", "Precision", "Recall")
STEPS = {"add": "{}", "search": "search of {}", "grow": "another {}"}
BY_CLASS = ("Precision", "Recall", "F1", "Average precision")


def summary(tasks: Mapping[str, TaskResults]) -> Table:
    rows: Rows = []
    for name, task in tasks.items():
        metric = task["metric"]
        names = task["chosen"], task["chosen_on_dev"], dig(task, "baselines", "linear")
        chosen, on_dev, linear = (served(task, each) if each else {} for each in names)
        published = [entry["score"] for entry in task["published"] if entry["metric"] == metric]
        rows.append(
            [
                *(name, METRIC_TITLES[metric], task["chosen"], dig(chosen, "members"), marks(on_dev)),
                *(score(dig(on_dev, "dev"), metric), score(dig(chosen, "test"), metric)),
                points(dig(linear, "test", metric)),
                points(dig(chosen, "test", "all_rows")) if dig(chosen, "test", "copies") else None,
                points(max(published, default=None)),
            ]
        )
    scores = ["Dev", "Test", "Linear, test", "Test with copies", "Best published"]
    header = ["Task", "Metric", "Chosen", "Members", "Notes", *scores]
    return Table("The chosen system of each task, as served", header, rows).trimmed()


def marks(system: Json) -> str:
    """What a reader must know before comparing a system's scores."""
    flags = {
        "collapsed": system.get("served", system).get("collapsed"),
        "transductive": system.get("transductive"),
        "optimistic": system.get("optimistic"),
        "out of fold": system.get("out_of_fold"),
        "rows only": system.get("resampled") == "rows",
    }
    return ", ".join(mark for mark, applies in flags.items() if applies)


def marked(name: str, task: TaskResults) -> str:
    return f"{name} (transductive)" if dig(task["systems"], name, "transductive") else name


def scores(task: TaskResults) -> Table:
    metric, title = task["metric"], METRIC_TITLES[task["metric"]]
    others = {key: name for key, name in METRIC_TITLES.items() if key != metric}
    others["label_f1"] = f"F1 of {task['main_label']}"
    last = task["scored"][-1]
    rows: Rows = [
        [
            *(name, system["members"]),
            *(score(system[split], metric) for split in SCORED),
            *(score(system[last], measure) for measure in others),
            marks(system),
        ]
        for name, system in task["systems"].items()
    ]
    measures = [f"Dev {title}", f"Test {title}", *(f"{last.title()} {name}" for name in others.values())]
    return Table("Scores of every system", ["System", "Members", *measures, "Notes"], rows, task["chosen"])


def as_served(task: TaskResults) -> Table:
    """Only where that is another table than `scores`."""
    metric, title = task["metric"], METRIC_TITLES[task["metric"]]
    systems = {name: system["served"] for name, system in task["systems"].items() if "served" in system}
    rows: Rows = [
        [
            *(name, system["members"], system["left_out"] or None),
            *(score(system[split], metric) for split in SCORED),
            ", ".join(filter(None, ["at the operating point" if system["at_point"] else "", marks(system)])),
        ]
        for name, system in systems.items()
    ]
    header = ["System", "Members", "Collapsed, left out", f"Dev {title}", f"Test {title}", "Notes"]
    is_other = any(differs(task, name) for name in systems)
    return Table(
        "Scores of every system as it would be served", header, rows if is_other else [], task["chosen"]
    )


def differences(task: TaskResults) -> Table:
    baselines = {name: role for role, name in (task["baselines"] or {}).items() if name}
    pairs = [(split, name, role) for name, role in baselines.items() for split in SCORED]
    rows: Rows = [
        [
            marked(name, task),
            *(estimate(dig(system, split, "versus", role), True) for split, _, role in pairs),
        ]
        for name, system in task["systems"].items()
    ]
    header = ["System", *(f"Over {name}, {split}" for split, name, _ in pairs)]
    caption = f"Paired differences in {METRIC_TITLES[task['metric']]}"
    return Table(caption, header, [row for row in rows if any(row[1:])], task["chosen"])


def groups(task: TaskResults) -> Table:
    def grouped(scores: Scores | None) -> Cell:
        if scores and scores["group_interval"]:
            return Points(scores[task["metric"]], scores["group_interval"])
        return None

    rows: Rows = [
        [marked(name, task), *(grouped(system[split]) for split in SCORED)]
        for name, system in task["systems"].items()
    ]
    caption = "Intervals that resample whole groups of posts"
    return Table(caption, ["System", "Dev", "Test"], [row for row in rows if any(row[1:])], task["chosen"])


def published(task: TaskResults) -> Table:
    def ours(name: str | None, metric: str) -> list[Cell]:
        if f"{name}/single" in task["systems"]:  # a family that has grown into a bag
            name = f"{name}/single"
        result = score(dig(task["systems"], name or "", "test"), metric)
        return [marked(name, task) if name and result else None, result]

    entries = [
        (entry["system"], entry["source"], entry["metric"], entry["score"], task["chosen"])
        for entry in task["published"]
    ]
    entries += [
        (name, "The spec", task["metric"], f1, name) for name, f1 in task["published_systems"].items()
    ]
    rows: Rows = [
        [system, source, METRIC_TITLES[metric], Points(f1), *ours(name, metric)]
        for system, source, metric, f1, name in entries
    ]
    header = ["Published system", "Source", "Metric", "Published", "Our system", "Ours"]
    caption = "Published test scores beside ours, on every row and before any operating point"
    return Table(caption, header, rows)


def sizes(task: TaskResults) -> Table:
    def at(line: Json | None, place: int) -> Cell:
        if line and place < len(line["mean"]):
            return Points(line["mean"][place], (line["low"][place], line["high"][place]))
        return None

    rows: Rows = [
        [
            *(family, size, at(curve["dev"], place), at(curve["test"], place)),
            points(curve["dev"]["sd"][place]) if size <= curve["half"] else None,
            *(at(dig(curve, split, "flips"), place) for split in SCORED),
            "past half the pool" if size > curve["half"] else "",
        ]
        for family, curve in task["curves"].items()
        for place, size in enumerate(curve["sizes"])
    ]
    header = ["Family", "Members", "Dev", "Test", "SD, dev", "Flips, dev (%)", "Flips, test (%)", "Notes"]
    return Table("Random bags of each size: the mean, and the range of 95% of them", header, rows)


def learning(task: TaskResults) -> Table:
    rows: Rows = [
        [family, posts, estimate(dev)]
        for family, curve in task.get("learning", {}).items()
        for posts, dev in zip(curve["rows"], curve["dev"], strict=True)
    ]
    return Table("The score by the number of labelled posts", ["Family", "Posts, about", "Dev"], rows)


def clock(task: TaskResults) -> Table:
    rows: Rows = [
        [step_name(step), round(step["seconds"]), estimate(step["dev"]), "from the store" * step["reused"]]
        for step in dig(task, "clock", "steps") or ()
    ]
    return Table("The vote after each step", ["Step", "Seconds so far", "Dev", "Notes"], rows)


def step_name(step: Json) -> str:
    return STEPS[step["action"]].format(step["family"])


def ablation(task: TaskResults) -> Table:
    rows: Rows = [
        [
            *(name, arm["title"], arm["pool"], points(arm["dev"]["mean"][0])),
            *(estimate(dig(arm, split, "gain"), True) for split in SCORED),
            points(arm["dev"]["flips"]["mean"][0]),
        ]
        for name, arm in (dig(task, "ablation", "arms") or {}).items()
    ]
    header = ["Arm", "What varies", "Members", "Single, dev", "Gain, dev", "Gain, test", "Flips, dev (%)"]
    caption = "Each arm's gain over its own mean single member"
    return Table(caption, header, rows, dig(task, "ablation", "source", "main"))


def class_cells(entry: Json) -> list[Cell]:
    rates = [estimate(entry[name]) for name in ("precision", "recall", "f1")]
    return [*rates, points(entry.get("average_precision"))]


def classes(task: TaskResults) -> Table:
    thresholds = dict(zip(task["labels"], task["thresholds"] or (), strict=False))
    if (point := task["operating_point"]) and point["reached"]:
        thresholds[point["label"]] = point["threshold"]
    rows: Rows = [
        [label, split, entry["rows"], *class_cells(entry), points(thresholds.get(label))]
        for number, label in enumerate(task["labels"])
        for split, diagnosis in task["diagnosis"].items()
        if (entry := diagnosis["classes"][number])
    ]
    return Table("The chosen system by class", ["Class", "Split", "Posts", *BY_CLASS, "Threshold (%)"], rows)


def disguises(task: TaskResults) -> Table:
    def counted(rate: Json | None) -> Cell:
        return f"{rate['hits']:,} of {rate['rows']:,}" if rate else None

    titles = {
        "unchanged": "Same answer",
        "still_caught": f"Still found as {task['positive']}",
        "flagged_clean": f"Wrongly {task['positive']}, clean",
        "flagged": f"Wrongly {task['positive']}, disguised",
    }
    rows = [[each["disguise"], *(counted(each[key]) for key in titles)] for each in task["disguises"] or ()]
    return Table("Dev posts in disguise", ["Disguise", *titles.values()], rows)


def confusion(task: TaskResults) -> Table:
    rows: Rows = [
        [label, split, *counts]
        for split, diagnosis in task["diagnosis"].items()
        if not task["several_labels"]
        for label, counts in zip(task["labels"], diagnosis["confusion"], strict=True)
    ]
    return Table("Posts by true class and predicted class", ["True class", "Split", *task["labels"]], rows)


def slices(task: TaskResults) -> Table:
    def named(part: Json) -> str:
        return f"({part['values']:,} rarer values)" if part["value"] is None else part["value"] or "(empty)"

    rows: Rows = [
        [column, named(part), split, *slice_cells(part)]
        for split, diagnosis in task["diagnosis"].items()
        for column, parts in diagnosis["slices"].items()
        for part in parts
    ]
    rows.sort(key=lambda row: (str(row[0]), str(row[1])))
    return Table(
        "The chosen system by slice", ["Column", "Value", "Split", *slice_header(task["positive"])], rows
    )


def slice_header(positive: str) -> list[str]:
    wanted, others = [f"Posts of {positive}", "Their recall"], ["Other posts", "Their false-positive rate"]
    return ["Posts", "Accuracy", *wanted, *others]


def slice_cells(part: Json) -> list[Cell]:
    found, flagged = part["recall"], part["false_positive_rate"]
    return [
        *(part["rows"], estimate(part["accuracy"])),
        *(dig(found, "rows") or 0, estimate(found), dig(flagged, "rows") or 0, estimate(flagged)),
    ]


def _flagging(outcome: Json) -> list[Cell]:
    precision, recall = (outcome.get(name) for name in ("precision", "recall"))
    counts = [dig(precision, "rows"), dig(precision, "hits"), dig(recall, "rows")]
    return [*counts, *(None if dig(rate, "rows") == 0 else estimate(rate) for rate in (precision, recall))]


def thresholds(task: TaskResults) -> Table:
    point = task["operating_point"]
    rows: Rows = [[f"{each['threshold']:.3f}", *_flagging(each)] for each in dig(point, "thresholds") or ()]
    chosen = f"{point['threshold']:.3f}" if point and point["reached"] else None
    return Table("Other thresholds, on dev", ["Threshold", *FLAGGING], rows, chosen)


def operating_point(task: TaskResults) -> Table:
    point = task["operating_point"]
    rows: Rows = [
        [
            split,
            *(*_flagging(outcome), estimate(outcome["score"])),
            *(points(outcome.get(name)) for name in ("reviewed", "errors_caught", "score_of_rest")),
        ]
        for split in SCORED
        if (outcome := dig(point, split))
    ]
    header = ["Split", *FLAGGING, "Score", "Reviewed (%)", "Errors caught (%)", "Score of the rest"]
    return Table("The chosen system at the operating point", header, rows)


def trials(task: TaskResults) -> Table:
    rows: Rows = []
    for family, search in task["searches"].items():
        for trial in search["trials"]:
            number, seeds = trial["number"], len(trial["scores"])
            note = "pruned" if trial["pruned"] else "best" if number == search["best"] else ""
            rows.append([family, number, listing(trial["settings"]), seeds, points(trial["mean"]), note])
    return Table("The search's trials", ["Family", "Trial", "Settings", "Seeds", "Dev", "Notes"], rows)


def families(task: TaskResults) -> Table:
    rows: Rows = [
        [name, bag.get("title", "feature aggregation"), len(bag["members"]), points(bag.get("truncated"))]
        for name, bag in bags_of(task).items()
    ]
    return Table("Families", ["Family", "Member", "Finished", "Training posts truncated (%)"], rows)


def settings(task: TaskResults) -> Table:
    rows: Rows = [[name, listing(bag["settings"])] for name, bag in bags_of(task).items()]
    return Table("Settings, after any search", ["Family", "Settings"], rows)


def members(task: TaskResults) -> Table:
    rows: Rows = [
        [
            *(name, member["index"], *(points(member[split]) for split in SCORED)),
            None if member["train_seconds"] is None else round(member["train_seconds"]),
            *(member.get("steps"), member["run_id"], "collapsed" if member["collapsed"] else ""),
        ]
        for name, member in every_member(task)
    ]
    header = ["Bag", "Member", "Dev", "Test", "Seconds to train", "Stopped at step", "Run", "Notes"]
    return Table("Members", header, rows)


def bags_of(task: TaskResults) -> dict[str, Json]:
    return {**task["families"], **task["aggregations"]}


def every_member(task: TaskResults) -> Iterator[tuple[str, Json]]:
    arms = {f"arm {name}": arm for name, arm in (dig(task, "ablation", "arms") or {}).items()}
    for name, bag in (bags_of(task) | arms).items():
        yield from ((name, member) for member in bag["members"])


def listing(block: Json) -> str:
    def shown(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.4g}"
        return json.dumps(value, ensure_ascii=False).replace('"', "")

    return ", ".join(f"{key}: {shown(value)}" for key, value in block.items())


BUILDERS = (
    *(scores, as_served, differences, groups, published, sizes, ablation, operating_point, thresholds),
    *(classes, confusion, disguises, slices, trials, families, settings, members, routes, identity),
    *(learning, clock, votes, annotators),
)


def tables_of(task: TaskResults) -> dict[str, Table]:
    """Those that the task has rows for."""
    return {build.__name__: table.trimmed() for build in BUILDERS if (table := build(task)).rows}
