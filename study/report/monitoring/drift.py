"""A change in the traffic in words and tables, for the terminal and for its page."""

import json
from pathlib import Path

from study.core.files import write_texts
from study.data.names import pluralize
from study.report.cells import Json, Rows, Table, estimate
from study.report.frame import template
from study.report.sections.operating import percent, share

FORMAT = 1
MOST_NAMED = 3  # labels, in a sentence
CHECK = "To be sure, label a sample from `study next --audit`."
DOUBTS = {
    "shares": "the labels' shares have moved",
    "unfamiliar": "more posts are unfamiliar",
    "review": "the model is less sure of these posts",
}


def write(results: Json, folder: Path) -> Path:
    page = template("drift.html")
    files = {
        "drift.json": json.dumps({"format": FORMAT, **results}, ensure_ascii=False, indent=1) + "\n",
        "drift.html": page.render(
            results=results, verdict=verdict(results), sentences=sentences(results), table=shares(results)
        ),
    }
    write_texts(files, folder)
    return folder / "drift.html"


def verdict(results: Json) -> str:
    posts = pluralize(results["posts"], "post")
    if results["posts"] < results["rows"]:
        posts = f"{pluralize(results['posts'], 'distinct post')} in {pluralize(results['rows'], 'row')}"
    if results["drift"] is None:
        return (
            f"There are too few posts to tell whether the traffic has changed: {posts} and dev's "
            f"{results['dev_posts']:,}, where each needs {results['fewest_posts']}."
        )
    finding = "The traffic has changed" if results["drift"] else "No change in the traffic was found"
    return f"{finding}, going by {posts} and dev's {results['dev_posts']:,}."


def sentences(results: Json) -> list[str]:
    """Return a sentence each on the labels, the unfamiliar posts and the promise."""
    if results["drift"] is None:
        return []
    return [_labels(results["labels"]), _unfamiliar(results["unfamiliar"]), _promise(results)]


def summary(results: Json) -> list[str]:
    """Return the findings in at most two lines."""
    if results["drift"] is None:
        flags = [
            f"{title}: {share(found['new'])}."
            for name, title in {"unfamiliar": "Unfamiliar", "review": "For review"}.items()
            if (found := results[name]) and found["new"]
        ]
        return list(filter(None, [verdict(results), " ".join(flags)]))
    labels, unfamiliar, promise = sentences(results)
    rest = [
        unfamiliar if results["unfamiliar"] else "",
        promise if results["review"] or results["promise"] else "",
    ]
    return list(filter(None, [f"{verdict(results)} {labels}", " ".join(filter(None, rest))]))


def shares(results: Json) -> Table:
    entries = [(each["label"], each, each["has_moved"]) for each in results["labels"]]
    entries += [
        (f"({name})", each, each["has_risen"]) for name in ("unfamiliar", "review") if (each := results[name])
    ]
    rows: Rows = [
        [
            name,
            *(
                cell
                for side in (entry["new"], entry["dev"])
                for cell in (side and side["hits"], estimate(side))
            ),
            "changed" if has_changed else "",
        ]
        for name, entry, has_changed in entries
    ]
    header = ["Answer", "Posts now", "Now (%)", "Posts on dev", "On dev (%)", "Notes"]
    return Table("The model's answers, the most changed label first", header, rows).trimmed()


def _beside_dev(entry: Json) -> str:
    return f"{share(entry['new'])}, against {share(entry['dev'])} on dev"


def _labels(labels: list[Json]) -> str:
    def given(entry: Json) -> str:
        return f"“{entry['label'][:60]}” is given to {_beside_dev(entry)}"

    if not (moved := [each for each in labels if each["has_moved"]]):
        return f"The labels' shares are much as on dev. The largest change is that {given(labels[0])}."
    named = moved[: 1 if len(labels) == 2 == len(moved) else MOST_NAMED]
    more = f"; and {pluralize(len(moved) - MOST_NAMED, 'more label')}" if moved[MOST_NAMED:] else ""
    return f"The labels' shares have moved: {'; '.join(map(given, named))}{more}."


def _unfamiliar(entry: Json | None) -> str:
    if not entry:
        return "This model doesn't mark unfamiliar posts."
    finding = "More posts are unfamiliar" if entry["has_risen"] else "No more posts are unfamiliar than usual"
    return f"{finding}: {_beside_dev(entry)}."


def _promise(results: Json) -> str:
    review = results["review"]
    load = ""
    if review:
        load = f" Review gets {'more posts: ' if review['has_risen'] else ''}{_beside_dev(review)}."
    if not (promise := results["promise"]):
        return f"The model makes no promise to check.{load}"
    targets = [f"{percent(promise[name])} {name}" for name in ("precision", "recall") if promise[name]]
    aims = [f"{' and '.join(targets)} on “{promise['label']}”"] if targets else []
    aims += [f"at most {percent(promise['error'])} errors"] if promise["error"] else []
    what = f"promise of {' with '.join(aims)}"
    if promise["is_trusted"]:
        return f"These posts raise no doubt about the {what}. {CHECK}{load}"
    *others, last = (DOUBTS[name] for name in promise["doubts"])
    reasons = f"{', '.join(others)} and {last}" if others else last
    return f"The {what} is in doubt, as {reasons}. {CHECK}{load}"
