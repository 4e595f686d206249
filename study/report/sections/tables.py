"""The report's tables, from results.json."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from study.analysis.results import (
    About,
    ArmResults,
    Bag,
    Band,
    ChosenResults,
    ClassScores,
    ClockStep,
    MemberRecord,
    Rate,
    Scores,
    ServedResults,
    Slice,
    SliceRates,
    SplitName,
    TaskResults,
    has_choice,
)
from study.analysis.stats.splits import SCORED
from study.core.metrics import METRIC_TITLES, Metric
from study.core.points import Points
from study.report.cells import Cell, Json, MeanPoints, Rows, Table, estimate, points, score
from study.report.sections.identity import identity
from study.report.sections.names import marked, readable_names
from study.report.sections.routes import routes
from study.report.sections.rules import rules
from study.report.sections.served import differs, served
from study.report.sections.votes import annotators, votes

FLAGGING = ("Flagged", "Rightly", "Posts of the class", "Precision", "Recall")
STEPS = {"add": "{}", "search": "search of {}", "grow": "another {}"}
BY_CLASS = ("Precision", "Recall", "F1", "Average precision")


def summary(tasks: Mapping[str, TaskResults]) -> Table:
    rows: Rows = []
    for name, task in tasks.items():
        metric = task["metric"]
        published = [entry["score"] for entry in task["published"] if entry["metric"] == metric]
        chosen = _chosen_cells(task) if has_choice(task) else [None, None, "", None, None, None, None]
        rows.append([name, METRIC_TITLES[metric], *chosen, points(max(published, default=None))])
    scores = ["Dev", "Test", "Linear, test", "Test with copies", "Best published"]
    header = ["Task", "Metric", "Chosen", "Members", "Notes", *scores]
    return Table("The chosen system of each task, as served", header, rows).trimmed()


def _chosen_cells(task: ChosenResults) -> list[Cell]:
    metric, linear = task["metric"], task["baselines"]["linear"]
    chosen, on_dev = served(task, task["chosen"]), served(task, task["chosen_on_dev"])
    test, cheap = chosen["test"], served(task, linear)["test"] if linear else None
    return [
        *(task["chosen"], chosen["members"], marks(on_dev, on_dev["collapsed"])),
        *(score(on_dev["dev"], metric), score(test, metric), Points(cheap[metric]) if cheap else None),
        Points(test["all_rows"]) if test and test["copies"] else None,
    ]


def marks(system: About, is_collapsed: bool) -> str:
    """List what a reader must know before comparing a system's scores."""
    flags = {
        "collapsed": is_collapsed,
        "transductive": system["transductive"],
        "optimistic": system["optimistic"],
        "out of fold": system["out_of_fold"],
        "rows only": system["resampled"] == "rows",
    }
    return ", ".join(mark for mark, applies in flags.items() if applies)


def _over_seeds(scores: Scores | None, metric: Metric) -> Points | None:
    if scores and (spread := scores["spread"]):
        return MeanPoints(scores[metric], scores["interval"], sd=spread["sd"])
    return score(scores, metric)


def results(task: TaskResults) -> Table:
    """Tabulate the task's metric alone, as a paper's main table does."""

    def cell(scores: Scores | None) -> Cell:
        found = _over_seeds(scores, task["metric"])
        return found and replace(found, interval=None)

    systems = task["systems"]
    rows: Rows = [[name, *(cell(system[split]) for split in SCORED)] for name, system in systems.items()]
    seeds = ", with the standard deviation over seeds" * any(name.endswith("/single") for name in systems)
    caption = f"Scores in {METRIC_TITLES[task['metric']]}{seeds}"
    return Table(caption, ["System", "Dev", "Test"], rows, is_ranked=True)


def scores(task: TaskResults) -> Table:
    metric, title = task["metric"], METRIC_TITLES[task["metric"]]
    others = {key: name for key, name in METRIC_TITLES.items() if key != metric}
    others["label_f1"] = f"F1 of {task['main_label']}"
    last = task["scored"][-1]
    rows: Rows = [
        [
            *(name, system["members"]),
            *(_over_seeds(system[split], metric) for split in SCORED),
            *(score(system[last], measure) for measure in others),
            marks(system, "served" in system and system["served"]["collapsed"]),
        ]
        for name, system in task["systems"].items()
    ]
    measures = [f"Dev {title}", f"Test {title}", *(f"{last.title()} {name}" for name in others.values())]
    header = ["System", "Members", *measures, "Notes"]
    return Table("Scores of every system", header, rows, task["chosen"], is_ranked=True)


def as_served(task: TaskResults) -> Table:
    """Tabulate the served scores, with no rows if they are the same as those in `scores`."""

    def notes(system: ServedResults) -> str:
        point = "at the operating point" if system["at_point"] else ""
        return ", ".join(filter(None, [point, marks(system, system["collapsed"])]))

    metric, title = task["metric"], METRIC_TITLES[task["metric"]]
    systems = {name: system["served"] for name, system in task["systems"].items() if "served" in system}
    rows: Rows = [
        [
            *(name, system["members"], system["left_out"] or None),
            *(score(system[split], metric) for split in SCORED),
            notes(system),
        ]
        for name, system in systems.items()
    ]
    header = ["System", "Members", "Collapsed, left out", f"Dev {title}", f"Test {title}", "Notes"]
    is_other = any(differs(task, name) for name in systems)
    caption = "Scores of every system as it would be served"
    return Table(caption, header, rows if is_other else [], task["chosen"], is_ranked=True)


def differences(task: TaskResults) -> Table:
    """Tabulate the served systems' differences, but for those that a section of their own answers."""

    def difference(name: str, split: SplitName, rival: str, role: str) -> Cell:
        ours, theirs, aggregation = served(task, name), served(task, rival), task["aggregations"].get(name)
        is_answered = aggregation and list(aggregation["settings"]["families"]) == theirs["families"]
        if not (scores := ours[split]) or is_answered or ours["at_point"] != theirs["at_point"]:
            return None
        return estimate(scores["versus"].get(role), signed=True)

    baselines = {name: role for role, name in (task["baselines"] or {}).items() if name}
    pairs = [(split, name, role) for name, role in baselines.items() for split in SCORED]
    rows: Rows = [
        [marked(name, task), *(difference(name, *pair) for pair in pairs)]
        for name, system in task["systems"].items()
        if "served" in system
    ]
    header = ["System", *(f"Over {name}, {split}" for split, name, _ in pairs)]
    caption = f"Paired differences in {METRIC_TITLES[task['metric']]}, as served"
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
        result = score(task["systems"][name]["test"], metric) if name and name in task["systems"] else None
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
    def at(line: Band | None, place: int) -> Cell:
        if line and place < len(line["mean"]):
            return Points(line["mean"][place], (line["low"][place], line["high"][place]))
        return None

    rows: Rows = [
        [
            *(family, size, at(curve["dev"], place), at(curve["test"], place)),
            points(curve["dev"]["sd"][place]) if size <= curve["half"] else None,
            *(at(line["flips"], place) if (line := curve[split]) else None for split in SCORED),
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
        for family, curve in task["learning"].items()
        for posts, dev in zip(curve["rows"], curve["dev"], strict=True)
    ]
    return Table("The score by the number of labelled posts", ["Family", "Posts, about", "Dev"], rows)


def clock(task: TaskResults) -> Table:
    rows: Rows = [
        [step_name(step), round(step["seconds"]), estimate(step["dev"]), "from the store" * step["reused"]]
        for step in (task["clock"]["steps"] if task["clock"] else ())
    ]
    return Table("The vote after each step", ["Step", "Seconds so far", "Dev", "Notes"], rows)


def step_name(step: ClockStep) -> str:
    return STEPS[step["action"]].format(step["family"])


def ablation(task: TaskResults) -> Table:
    rows: Rows = [
        [
            *(name, arm["title"], arm["pool"], points(arm["dev"]["mean"][0])),
            *(estimate(line["gain"], signed=True) if (line := arm[split]) else None for split in SCORED),
            points(arm["dev"]["flips"]["mean"][0]),
        ]
        for name, arm in arms_of(task).items()
    ]
    header = ["Arm", "What varies", "Members", "Single, dev", "Gain, dev", "Gain, test", "Flips, dev (%)"]
    caption = "Each arm's gain over its own mean single member"
    source = task["ablation"]["source"] if task["ablation"] else None
    return Table(caption, header, rows, source["main"] if source else None)


def class_cells(entry: ClassScores) -> list[Cell]:
    rates = map(estimate, (entry["precision"], entry["recall"], entry["f1"]))
    return [*rates, points(entry.get("average_precision"))]


def classes(task: TaskResults) -> Table:
    thresholds = dict(zip(task["labels"], task["thresholds"] or (), strict=False))
    if (point := task["operating_point"]) and point["label"] and point["threshold"] is not None:
        thresholds[point["label"]] = point["threshold"]
    rows: Rows = [
        [label, split, entry["rows"], *class_cells(entry), points(thresholds.get(label))]
        for number, label in enumerate(task["labels"])
        for split, diagnosis in task["diagnosis"].items()
        if (entry := diagnosis["classes"][number])
    ]
    return Table("The chosen system by class", ["Class", "Split", "Posts", *BY_CLASS, "Threshold (%)"], rows)


def disguises(task: TaskResults) -> Table:
    def counted(rate: Rate | None) -> Cell:
        return f"{rate['hits']:,} of {rate['rows']:,}" if rate else None

    rows: Rows = [
        [
            each["disguise"],
            *map(counted, (each["unchanged"], each["still_caught"], each["flagged_clean"], each["flagged"])),
        ]
        for each in task["disguises"] or ()
    ]
    label = task["positive"]
    wrongly = [f"Wrongly {label}, clean", f"Wrongly {label}, disguised"]
    return Table(
        "Dev posts in disguise", ["Disguise", "Same answer", f"Still found as {label}", *wrongly], rows
    )


def confusion(task: TaskResults) -> Table:
    rows: Rows = [
        [label, split, *counts]
        for split, diagnosis in task["diagnosis"].items()
        if not task["several_labels"]
        for label, counts in zip(task["labels"], diagnosis["confusion"], strict=True)
    ]
    return Table("Posts by true class and predicted class", ["True class", "Split", *task["labels"]], rows)


def slices(task: TaskResults) -> Table:
    def named(part: Slice) -> str:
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


def periods(task: TaskResults) -> Table:
    rows: Rows = [
        [part["value"] or "(no date)", split, part["rows"], estimate(part["score"]), estimate(part["recall"])]
        for split, diagnosis in task["diagnosis"].items()
        for column in diagnosis.get("periods", ())[:1]
        for part in diagnosis["slices"][column]
    ]
    header = ["Period", "Split", "Posts", METRIC_TITLES[task["metric"]], f"Recall of {task['positive']}"]
    return Table("The chosen system by period", header, rows)


def slice_header(positive: str) -> list[str]:
    wanted, others = [f"Posts of {positive}", "Their recall"], ["Other posts", "Their false-positive rate"]
    return ["Posts", "Accuracy", *wanted, *others]


def slice_cells(part: SliceRates) -> list[Cell]:
    found, flagged = part["recall"], part["false_positive_rate"]
    return [
        *(part["rows"], estimate(part["accuracy"])),
        *(
            found["rows"] if found else 0,
            estimate(found),
            flagged["rows"] if flagged else 0,
            estimate(flagged),
        ),
    ]


def _flagging(precision: Rate | None, recall: Rate | None) -> list[Cell]:
    if not precision or not recall:
        return [None] * len(FLAGGING)
    counts = [precision["rows"], precision["hits"], recall["rows"]]
    return [*counts, *(estimate(rate) if rate["rows"] else None for rate in (precision, recall))]


def thresholds(task: TaskResults) -> Table:
    point = task["operating_point"]
    rows: Rows = [
        [f"{each['threshold']:.3f}", *_flagging(each["precision"], each["recall"])]
        for each in (point["thresholds"] or () if point else ())
    ]
    chosen = f"{point['threshold']:.3f}" if point and point["reached"] else None
    return Table("Other thresholds, on dev", ["Threshold", *FLAGGING], rows, chosen)


def operating_point(task: TaskResults) -> Table:
    point = task["operating_point"]
    rows: Rows = [
        [
            split,
            *(*_flagging(outcome.get("precision"), outcome.get("recall")), estimate(outcome["score"])),
            *map(
                points, (outcome.get("reviewed"), outcome.get("errors_caught"), outcome.get("score_of_rest"))
            ),
        ]
        for split in SCORED
        if point and (outcome := point[split])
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
        [name, family["title"], len(family["members"]), points(family["truncated"])]
        for name, family in task["families"].items()
    ]
    rows += [
        [name, "feature aggregation", len(bag["members"]), None] for name, bag in task["aggregations"].items()
    ]
    return Table("Families", ["Family", "Member", "Finished", "Training posts truncated (%)"], rows)


def settings(task: TaskResults) -> Table:
    rows: Rows = [[name, listing(bag["settings"])] for name, bag in bags_of(task).items()]
    return Table("Settings, after any search", ["Family", "Settings"], rows)


def members(task: TaskResults) -> Table:
    def own_score(name: str, member: MemberRecord, split: SplitName) -> Cell:
        """Give a family's only member the score of its system, whose decision may be fitted on dev."""
        is_alone = name in task["families"] and name in task["systems"]
        scores = task["systems"][name][split] if is_alone else None
        return points(scores[task["metric"]] if scores else member[split])

    rows: Rows = [
        [
            *(name, member["index"], *(own_score(name, member, split) for split in SCORED)),
            None if member["train_seconds"] is None else round(member["train_seconds"]),
            *(member["steps"], member["run_id"], "collapsed" if member["collapsed"] else ""),
        ]
        for name, member in every_member(task)
    ]
    header = ["Bag", "Member", "Dev", "Test", "Seconds to train", "Stopped at step", "Run", "Notes"]
    return Table("Members", header, rows)


def bags_of(task: TaskResults) -> dict[str, Bag]:
    return {**task["families"], **task["aggregations"]}


def arms_of(task: TaskResults) -> Mapping[str, ArmResults]:
    return task["ablation"]["arms"] if task["ablation"] else {}


def every_member(task: TaskResults) -> Iterator[tuple[str, MemberRecord]]:
    arms = {f"arm {name}": arm for name, arm in arms_of(task).items()}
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
    *(learning, clock, votes, annotators, results, periods, rules),
)


def tables_of(task: TaskResults) -> dict[str, Table]:
    """Return the tables that the task has rows for, by name."""
    tables = {build.__name__: table.trimmed() for build in BUILDERS if (table := build(task)).rows}
    names = readable_names(task)
    return {
        key: replace(each, names=names) if each.header[0] == "System" else each
        for key, each in tables.items()
    }
