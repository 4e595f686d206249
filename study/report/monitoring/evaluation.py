"""An evaluation in words and tables, for the terminal and for its page."""

import json
from pathlib import Path

from study.core.files import write_texts
from study.core.points import Points
from study.data.names import join_quoted, pluralize
from study.data.tables.spreadsheet import to_csv
from study.report.cells import Json, Rows, Table, estimate
from study.report.frame import template
from study.report.monitoring import audit, comparison
from study.report.monitoring.comparison import TITLES
from study.report.sections.operating import automatic_part, share
from study.report.sections.tables import BY_CLASS, class_cells, slice_cells, slice_header

FORMAT = 1
MOST_CLASSES = 10  # in a whole confusion matrix
MOST_CONFUSIONS = 20


def write(results: Json, folder: Path) -> Path:
    tables = tables_of(results)
    page = template("evaluation.html")
    files = {
        "evaluation.json": json.dumps({"format": FORMAT, **results}, ensure_ascii=False, indent=1) + "\n",
        "evaluation.html": page.render(
            results=results,
            paragraphs=[*required(results), *answer(results)],
            tables=tables,
            lists=post_lists(results),
            about=about,
        ),
    }
    files |= {f"tables/{name}.csv": to_csv(table.plain()) for name, table in tables.items()}
    write_texts(files, folder)
    return folder / "evaluation.html"


def answer(results: Json) -> list[str]:
    """Return the findings, with the one that decides first."""
    if results["audit"]:
        return list(filter(None, [*audit.sentences(results), _overlap("The model", results, 0)]))
    score, other = estimate(results["scores"]["macro_f1"]), results["against"]
    assert score
    paragraphs = [
        f"The model scores {score.figure} macro F1 on {pluralize(results['rows'], 'post')}, with a "
        f"{results['level']:.0%} interval of {score.bounds}.",
        *(comparison.sentences(results) if other else []),
    ]
    if results["routing"] and not (other and other["kind"] == "model"):
        label = results["positive"] if len(results["labels"]) <= MOST_CLASSES else None
        paragraphs.append(automatic_part(results["routing"], label, "posts"))
    if found := results["unfamiliar"]:
        paragraphs.append(_unfamiliar(found))
    paragraphs.append(_overlap("It", results, results["left_out"]))
    if other and other["kind"] == "model":
        paragraphs.append(_overlap("The other model", other, results["left_out"]))
    return list(filter(None, paragraphs))


def required(results: Json) -> list[str]:
    """Say of each required score whether the model reached it."""
    found = []
    for each in sorted(results["required"], key=lambda each: each["passes"]):
        value, least = 100 * each["value"], 100 * each["least"]
        # A score that only rounds up to the least one gets more decimals.
        decimals = next((n for n in range(1, 9) if each["passes"] == (round(value, n) >= round(least, 9))), 1)
        title = TITLES.get(each["measure"]) or f"{each['measure']} on “{results['positive']}”"
        verdict, relation = ("Passed", "reaches") if each["passes"] else ("Failed", "is under")
        found.append(f"{verdict}: {title} is {value:.{decimals}f}, which {relation} the required {least:g}.")
    return found


def _unfamiliar(found: Json) -> str:
    if not found["caught"]:
        return f"It finds {share(found['others'])} of the posts unfamiliar."
    return (
        f"It has no class {join_quoted(found['labels'])}, so those rows are left out of the scores. It finds "
        f"{share(found['caught'])} of them unfamiliar, and {share(found['others'])} of the others. "
        "If such a label is another name for one of its classes, give a label map."
    )


def _overlap(subject: str, model: Json, left_out: int) -> str:
    if model["trained_on"] is None:
        return f"{subject} doesn't record its training posts, so some of these may be among them."
    trained, tuned = model["trained_on"], model["tuned_on"]
    if not trained:
        return f"{subject} was tuned on {tuned:,} of the file's posts, which flatters it." if tuned else ""
    effect = "are left out" if left_out else "flatters it"
    more = f", and tuned on {tuned:,} more" if tuned else ""
    return f"{subject} was trained on {trained:,} of the file's posts, which {effect}{more}."


def tables_of(results: Json) -> dict[str, Table]:
    tables = audit.tables(results) if results["audit"] else _scores(results)
    if not results["several_labels"]:
        tables["confusion"] = _confusion(results["labels"], results["confusion"])
    for number, (column, parts) in enumerate(results["slices"].items(), 1):
        in_time = column in results["periods"]
        ordered = parts if in_time else sorted(parts, key=lambda part: part["accuracy"]["value"])
        width = 3 if results["audit"] else None  # an audit shows no recall
        rows: Rows = [[part["value"] or "(empty)", *slice_cells(part)][:width] for part in ordered]
        header = [column, *slice_header(results["positive"])][:width]
        tables[f"slices-{number}"] = Table(
            f"By {column}, {'oldest' if in_time else 'worst'} first", header, rows
        )
    return {name: table.trimmed() for name, table in tables.items() if table.rows}


def _scores(results: Json) -> dict[str, Table]:
    scores: Rows = [
        [title, estimate(results["scores"][name])]
        for name, title in TITLES.items()
        if name in results["scores"]
    ]
    classes: Rows = [
        [label, entry["rows"], *class_cells(entry)]
        for label, entry in zip(results["labels"], results["classes"], strict=True)
    ]
    return {
        "scores": Table("Scores", ["Measure", "This model"], scores),
        **(comparison.tables(results) if results["against"] else {}),
        "classes": Table("By class", ["Class", "Posts", *BY_CLASS], classes),
    }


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
    lists = {"The most confident mistakes": results["mistakes"]}
    if other := results["against"]:
        right = (
            f"this model has {other['only_this_right']:,} right and the other {other['only_other_right']:,}"
        )
        lists[f"The two differ on {pluralize(other['differing'], 'post')}, of which {right}"] = other["posts"]
    return {title: posts for title, posts in lists.items() if posts}


def about(post: Json) -> str:
    other = f", and {post['other']} by the other" if "other" in post else ""
    return f"labelled {post['label']}, predicted {post['predicted']} at {Points(post['confidence'])}%{other}"
