"""An evaluation in words and tables, for the terminal and for its page."""

import json
from pathlib import Path

from study.core.files import write_texts
from study.core.metrics import METRIC_TITLES
from study.core.points import Points
from study.data.names import join_quoted, pluralize
from study.data.tables.spreadsheet import to_csv
from study.report.cells import Json, Rows, Table, compares, estimate, in_points
from study.report.frame import template
from study.report.sections.operating import automatic_part, share
from study.report.sections.tables import BY_CLASS, class_cells, slice_cells, slice_header

FORMAT = 1
MOST_CLASSES = 10  # in a whole confusion matrix
MOST_CONFUSIONS = 20
TITLES = METRIC_TITLES | {"accuracy": "accuracy"}


def write(results: Json, folder: Path) -> Path:
    tables = tables_of(results)
    page = template("evaluation.html")
    files = {
        "evaluation.json": json.dumps({"format": FORMAT, **results}, ensure_ascii=False, indent=1) + "\n",
        "evaluation.html": page.render(
            results=results, paragraphs=answer(results), tables=tables, lists=post_lists(results), about=about
        ),
    }
    files |= {f"tables/{name}.csv": to_csv(table.plain()) for name, table in tables.items()}
    write_texts(files, folder)
    return folder / "evaluation.html"


def answer(results: Json) -> list[str]:
    score, accuracy = estimate(results["scores"]["macro_f1"]), results["scores"]["accuracy"]
    assert score
    right = "wholly right" if results["several_labels"] else "right"
    paragraphs = [
        f"The model scores {score.figure} macro F1 on {pluralize(results['rows'], 'post')}, with a "
        f"{results['level']:.0%} interval of {score.bounds}. It gets {accuracy['hits']:,} {right}.",
        _overlap("It", results, results["left_out"]),
    ]
    if found := results["unfamiliar"]:
        paragraphs.append(_unfamiliar(found))
    if results["routing"]:
        label = results["positive"] if len(results["labels"]) <= MOST_CLASSES else None
        paragraphs.append(automatic_part(results["routing"], label, "posts"))
    if other := results["against"]:
        difference = other["difference"]["macro_f1"]
        paragraphs += [
            f"It {compares(difference)} the other model: {in_points(difference)}. They differ on "
            f"{pluralize(other['differing'], 'post')}, of which it has {other['only_this_right']:,} right "
            f"and the other {other['only_other_right']:,}.",
            _overlap("The other model", other, results["left_out"]),
        ]
    return paragraphs


def _unfamiliar(found: Json) -> str:
    if not found["caught"]:
        return f"It finds {share(found['others'])} of the posts unfamiliar."
    return (
        f"It has no class {join_quoted(found['labels'])}, "
        "so those rows are left out of the scores, and should be "
        f"unfamiliar. It marks {share(found['caught'])} of them, and {share(found['others'])} of the others. "
        "If such a label is another name for one of its classes, give a label map."
    )


def _overlap(subject: str, model: Json, left_out: int) -> str:
    if model["trained_on"] is None:
        return f"{subject} doesn't record its training posts, so some of these may be among them."
    tuned = f", and tuned on {model['tuned_on']:,} more" if model["tuned_on"] else ""
    if not model["trained_on"] and not model["tuned_on"]:
        return f"{subject} was trained on none of the file's posts."
    is_left_out = left_out and model["trained_on"]
    effect = "The posts that it trained on are left out." if is_left_out else "That flatters its scores."
    return f"{subject} was trained on {model['trained_on']:,} of the file's posts{tuned}. {effect}"


def tables_of(results: Json) -> dict[str, Table]:
    other = results["against"] or {"scores": {}, "difference": {}}
    scores: Rows = [
        [
            title,
            *(estimate(model["scores"].get(name)) for model in (results, other)),
            estimate(other["difference"].get(name), signed=True),
        ]
        for name, title in TITLES.items()
        if name in results["scores"]
    ]
    classes: Rows = [
        [label, entry["rows"], *class_cells(entry)]
        for label, entry in zip(results["labels"], results["classes"], strict=True)
    ]
    tables = {
        "scores": Table("Scores", ["Measure", "This model", "The other", "Difference"], scores),
        "classes": Table("By class", ["Class", "Posts", *BY_CLASS], classes),
    }
    if not results["several_labels"]:
        tables["confusion"] = _confusion(results["labels"], results["confusion"])
    for number, (column, parts) in enumerate(results["slices"].items(), 1):
        ordered = sorted(parts, key=lambda part: part["accuracy"]["value"])
        rows: Rows = [[part["value"] or "(empty)", *slice_cells(part)] for part in ordered]
        header = [column, *slice_header(results["positive"])]
        tables[f"slices-{number}"] = Table(f"By {column}, worst first", header, rows)
    return {name: table.trimmed() for name, table in tables.items() if table.rows}


def _confusion(labels: list[str], counts: list[list[int]]) -> Table:
    if len(labels) <= MOST_CLASSES:
        rows: Rows = [[label, *row] for label, row in zip(labels, counts, strict=True)]
        return Table("Posts by true class and predicted class", ["True class", *labels], rows)
    cells = [
        (-count, i, j) for i, row in enumerate(counts) for j, count in enumerate(row) if count and i != j
    ]
    rows = [[labels[i], labels[j], -count] for count, i, j in sorted(cells)[:MOST_CONFUSIONS]]
    return Table("The commonest confusions", ["True class", "Predicted class", "Posts"], rows)


def post_lists(results: Json) -> dict[str, list[Json]]:
    lists = {
        "The most confident mistakes": results["mistakes"],
        "Where the two models differ most": results["against"] and results["against"]["posts"],
    }
    return {title: posts for title, posts in lists.items() if posts}


def about(post: Json) -> str:
    other = f", and {post['other']} by the other model" if "other" in post else ""
    return f"labelled {post['label']}, predicted {post['predicted']} at {Points(post['confidence'])}%{other}"
