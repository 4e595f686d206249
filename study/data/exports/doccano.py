"""doccano's exports: a zip with a file for each member of the project, or the annotations of release 1.0."""

from collections import defaultdict

import pandas as pd

from study.data.exports.shape import Annotation, Export, Post, Record

MEMBERS_COLUMNS = frozenset({"id", "text", "label", "Comments", "file"})


def read_post(record: Record) -> Post | None:
    """Read a record of release 1.0, where each label that a user gave is an annotation."""
    annotations = record.get("annotations")
    if "text" not in record or not isinstance(annotations, list):
        return None
    if not all(isinstance(each, dict) and {"label", "user"} <= each.keys() for each in annotations):
        return None
    labels, spans = defaultdict(list), 0
    for each in annotations:
        if "start_offset" in each:
            spans += 1
        else:
            labels[str(each["user"])].append(each["label"])
    kept = [Annotation(user, {"annotations": given}) for user, given in labels.items()]
    return Post(record | {"annotations": None}, kept, ["span"] * spans)


def describe(table: pd.DataFrame, label: str | None) -> Export | None:
    """Read each file as one annotator's. It has every post, whether or not they labelled it."""
    if not MEMBERS_COLUMNS.issubset(table) or table["id"].is_unique or label not in (None, "label"):
        return None
    labels = table["label"].replace("[]", "")
    is_blank = labels.eq("")
    is_skipped = is_blank & table["id"].isin(table["id"][~is_blank])
    return Export(("text",), ("label",), "file", {"that only other annotators labelled": is_skipped}, labels)
