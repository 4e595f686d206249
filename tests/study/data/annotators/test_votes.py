import json
import os
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from study.core.errors import UserError
from study.data.load import load_task
from study.data.reading import read_splits
from study.data.scoring import labelled_rows
from study.data.settings import Columns, Source

RATERS = ["ann", "bo", "cy", "di"]
RNG = random.Random(0)
POSTS = {
    f"a post about thing number {n}": {
        rater: "rude" if RNG.random() < (0.8 if n % 3 == 0 else 0.15) else "ok"
        for rater in RNG.sample(RATERS, RNG.choice([2, 3, 4]))
    }
    for n in range(120)
}
COUNTS = {text: Counter(votes.values()) for text, votes in POSTS.items()}
TIES = [text for text, counts in COUNTS.items() if counts["ok"] == counts["rude"]]


def load(path, **keys):
    return load_task(Source(train=path, **keys))


def table(header, cells):
    return [["id", "text", *header], *([n, text, *cells(text)] for n, text in enumerate(POSTS))]


def long_table():
    rows = [[n, text, by, vote] for n, text in enumerate(POSTS) for by, vote in POSTS[text].items()]
    return [["id", "text", "judge", "label"], *rows]


def label_studio():
    def annotation(by, vote, cancelled=False):
        result = [{"from_name": "tone", "type": "choices", "value": {"choices": [vote]}}]
        return {"completed_by": {"id": 1, "email": by}, "was_cancelled": cancelled, "result": result}

    return [
        {
            "id": n,
            "annotations": [annotation("ed", "rude", True), *(annotation(*vote) for vote in votes.items())],
            "predictions": [annotation("model", "rude")],
            "data": {"text": text},
            "file_upload": "a file of many posts.csv",
        }
        for n, (text, votes) in enumerate(POSTS.items())
    ]


def share(text, name):
    return COUNTS[text][name] / COUNTS[text].total()


WIDE = table(RATERS, lambda text: [POSTS[text].get(rater, "") for rater in RATERS])
SHAPES = {
    "a row for each vote": (long_table(), {"annotator": "judge"}),
    "Label Studio's CSV": ([["id", "text", "annotator", "tone"], *long_table()[1:]], {}),
    "gaps as R writes them": (
        [[cell or "NA" if cell != 0 else 0 for cell in row] for row in WIDE],
        {"votes": RATERS},
    ),
    "counts": (
        table(["ok", "rude"], lambda t: [COUNTS[t]["ok"], COUNTS[t]["rude"] or ""]),
        {"counts": ["ok", "rude"]},
    ),
    "shares with decimal commas": (
        table(["ok", "rude"], lambda t: [str(share(t, name)).replace(".", ",") for name in ("ok", "rude")]),
        {"counts": ["ok", "rude"]},
    ),
    "a list": (table(["v"], lambda text: [json.dumps(list(POSTS[text].values()))]), {"votes": "v"}),
    "joined": (table(["v"], lambda text: [", ".join(POSTS[text].values())]), {"votes": "v"}),
    "by class": (table(["v"], lambda t: [{name: share(t, name) for name in COUNTS[t]}]), {"votes": "v"}),
    "by annotator": (table(["v"], lambda text: [json.dumps(POSTS[text])]), {"votes": "v"}),
    "Label Studio's JSON": (json.dumps(label_studio()), {}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_shares_and_the_same_members(write, shape):
    content, keys = SHAPES[shape]
    task = load(write(content), **keys)
    expected = [[share(text, "ok"), share(text, "rude")] for text in task.texts("train")]
    np.testing.assert_allclose(task.soft_targets("train").shares, expected, atol=1e-6)
    assert task.fingerprint() == load(write(WIDE), votes=RATERS).fingerprint()
    assert (task.agreement["posts"], task.agreement["ties"]) == (120, len(TIES))
    assert (task.agreement["alpha"] is None) == (shape in ("shares with decimal commas", "by class"))


def test_ties_are_learnt_from_and_never_scored(write):
    task = load(write(WIDE), votes=RATERS, test_share=0.3, folds=3)
    train, dev, test = (set(task.texts(split)) for split in ("train", "dev", "test"))
    assert train | test == set(POSTS) and train & set(TIES) and dev == train - set(TIES)
    assert set(task.splits["test"]["text"].iloc[task.scored("test")]) == test - set(TIES) != test
    assert f"The votes tie on {len(test & set(TIES))} of the {len(test)} test posts" in " ".join(task.notes)
    assert (
        sum(len(task.for_fold(fold).splits["dev"]) for fold in range(3)) == len(dev) == len(task.leaks("dev"))
    )


def test_test_votes_reach_no_key_and_no_figure_of_agreement(write):
    train = write(WIDE[:91])
    tests = [WIDE[:1] + WIDE[91:], WIDE[:1] + [[*row[:2], "ok", "rude", "ok", "ok"] for row in WIDE[91:]]]
    one, other = (load(train, votes=RATERS, test=write(rows, "test.csv")) for rows in tests)
    assert (one.fingerprint(), one.agreement) == (other.fingerprint(), other.agreement)
    assert list(one.blind().splits["test"]) == ["id", "text"]


def test_the_splits_stay_when_the_same_votes_are_read_again(write):
    source = Source(train=write(WIDE), votes=RATERS, test_share=0.2, dev_share=0.3)
    first = load_task(source)
    assert sum(map(len, first.splits.values())) < 120
    assert load_task(source, [first]).fingerprint() == first.fingerprint()


def test_unanimous_votes_and_equal_weights_keep_the_plain_tables_keys(write, posts):
    plain = load(write(posts)).fingerprint()
    rows = [[*posts[0], "again", "w"], *([*row, row[2], "2"] for row in posts[1:])]
    assert load(write(rows), votes=["label", "again"], weight="w").fingerprint() == plain


def test_a_posts_votes_are_gathered_from_a_file_for_each_annotator(write):
    header, *rows = (row[1:] for row in long_table())
    files = [write([header, *(row for row in rows if row[1] == by)], f"{by}.csv") for by in RATERS]
    found = read_splits(Source(train=files, annotator="judge")).splits["train"]
    assert {
        text: len(json.loads(cell)) for text, cell in zip(found["text"], found["votes"], strict=True)
    } == {text: len(votes) for text, votes in POSTS.items()}


def test_votes_are_respelt_and_mapped_and_an_annotators_last_one_stands(write):
    rows = [["text", "judge", "label"], *(["a b", *vote] for vote in ("1a", "2A", "3b", "3c"))]
    reading = read_splits(Source(train=write(rows), annotator="judge", label_map="c=a"))
    assert [vote[:2] for vote in json.loads(reading.splits["train"]["votes"].item())] == [
        [n, "a"] for n in "123"
    ]
    assert any("1 vote on a post that the same annotator" in note for note in reading.notes)


def test_a_row_of_totals_and_an_odd_space_make_no_post_of_their_own(write):
    expected = load(write(WIDE), votes=RATERS).fingerprint()
    counts, keys = SHAPES["counts"]
    totals = [sum(each[name] for each in COUNTS.values()) for name in ("ok", "rude")]
    assert load(write([*counts, [120, "Total", *totals]]), **keys).fingerprint() == expected
    rows = long_table()
    rows[2][1] = rows[2][1].replace(" ", "\xa0")
    assert load(write(rows), annotator="judge", id="id").fingerprint() == expected


def test_a_column_that_divides_a_posts_votes_is_refused(write):
    header, *rows = long_table()
    rows = [[*row, "test" if n == 1 else "train"] for n, row in enumerate(rows)]
    with pytest.raises(UserError, match="row 3 puts a vote in test"):
        load(write([[*header, "split"], *rows]), annotator="judge")


def test_a_dev_file_may_have_plain_labels(write):
    dev = write([["text", "label"], ["fine words", "ok"], ["harsh words", "rude"]], "dev.csv")
    assert load(write(WIDE), votes=RATERS, dev=dev).targets("dev").tolist() == [0, 1]


def test_several_labels_each_have_their_share(write):
    cells = ['{"choices": ["a", "b"]}', "a", "a", "b", '{"choices": ["b", "a"]}', "b"]
    rows = [[n // 3, f"post number {n // 3}", n % 3, cells[n % 6]] for n in range(60)]
    task = load(write([["id", "text", "annotator", "topics"], *rows]))
    assert task.target.multilabel
    assert {tuple(row) for row in (3 * task.soft_targets("train").shares).round()} == {(3, 1), (1, 3)}


def test_label_studio_with_two_questions_needs_a_choice(write):
    tasks = label_studio()
    for task in tasks:
        task["annotations"][1]["result"].append({"from_name": "topic", "value": {"choices": ["x"]}})
    path = write(json.dumps(tasks), "export.json")
    with pytest.raises(UserError, match=r"`votes: annotations\.tone` or `votes: annotations\.topic`"):
        load(path)
    task = load(path, votes="annotations.tone")
    assert task.columns["text"] == ("data.text",) and "120 cancelled annotations" in " ".join(task.notes)


def test_alpha_is_that_of_krippendorffs_own_example(write):
    """From "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units and gaps."""
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [[f"unit number {n}", *(each[n].strip(".") for each in observers)] for n in range(12)]
    path = write([["text", *RATERS], *rows])
    found = load(path, votes=RATERS, dev=write([["text", "label"], ["a b", "1"]], "dev.csv")).agreement
    assert found["alpha"]["value"] == pytest.approx(0.743, abs=5e-4)


def test_the_ceiling_and_the_annotator_who_departs(write):
    y_true = ["ok", "rude"] * 20
    rows = [[f"post number {n}", label, label, label, "ok"] for n, label in enumerate(y_true)]
    found = load(write([["text", *RATERS], *rows]), votes=RATERS).agreement
    assert (found["ceiling"]["hits"], found["ceiling"]["votes"], found["contested"]) == (140, 160, 20)
    assert found["ceiling"]["macro_f1"]["value"] == pytest.approx((160 / 180 + 120 / 140) / 2)
    assert [(each["name"], each["agrees"]["hits"]) for each in found["annotators"][:2]] == [
        ("di", 20),
        ("ann", 40),
    ]


def test_weights_are_read_and_a_row_without_any_is_left_out(write, posts):
    rows = [
        [*posts[0], "w"],
        *([*row, ["0", "0,5", "200%", "1e1"][n % 5 % 4]] for n, row in enumerate(posts[1:])),
    ]
    task = load(write(rows), weight="w")
    assert (
        set(task.soft_targets("train").weights) == {0.5, 2, 10}
        and len(task.texts("train") + task.texts("dev")) == 24
    )
    assert (
        task.fingerprint()
        != load(write([row for row in rows if row[-1] != "0"]), label="label").fingerprint()
    )


def test_the_weight_of_a_votes_row_weighs_that_vote(write):
    rows = [
        [f"post number {n}", by, "ab"[(n + (by == "x")) % 2], 6 if by == "x" else 1]
        for n in range(20)
        for by in "xyz"
    ]
    task = load(write([["text", "judge", "label", "w"], *rows]), annotator="judge", weight="w")
    np.testing.assert_allclose(
        task.soft_targets("train").shares[np.arange(len(task.texts("train"))), task.targets("train")], 0.25
    )


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        (["-1", "2"], {"counts": ["a", "b"]}, 'row 2 has "-1" under "a"'),
        (["1,234", "2"], {"counts": ["a", "b"]}, 'row 2 has "1,234" under "a"'),
        (["1.234", "2"], {"counts": ["a", "b"]}, 'row 2 has "1.234" under "a"'),
        (["0.9", "0.8"], {"counts": ["a", "b"]}, "row 2 has shares that add up to 1.70"),
        (['[{"start": 0}]', ""], {"votes": "a"}, "row 2 has something else in place of votes"),
        (["150%", ""], {"votes": "a"}, 'row 2 has "150%", but a share is from 0 to 1'),
        (["x", ""], {"label": "a", "weight": "b"}, 'row 2 has nothing under "b"'),
        (["x", "y"], {"votes": ["a", "b"]}, "The votes tie on every post"),
    ],
)
def test_bad_votes_and_weights_are_named(write, cells, keys, message):
    with pytest.raises(UserError, match=message):
        load(write([["text", "a", "b"], *([f"post number {n}", *cells] for n in range(12))]), **keys)


@pytest.mark.parametrize(
    "keys", [{"label": "a", "votes": "b"}, {"counts": "a"}, {"votes": "a", "annotator": "b"}]
)
def test_keys_that_contradict_each_other(keys):
    with pytest.raises(ValidationError):
        Columns(**keys)


def test_a_model_is_evaluated_on_the_majority_of_the_columns_that_it_remembers(write):
    rows, notes = labelled_rows(write(WIDE), Columns(), ["ok", "rude"], None, ["text"], {"votes": RATERS})
    assert dict(zip(rows["text"], rows["label"], strict=True)) == {
        text: counts.most_common(1)[0][0] for text, counts in COUNTS.items() if text not in TIES
    }
    assert f"{len(TIES)} posts whose votes tie" in " ".join(notes)


def test_convabuse_is_read_as_it_is_published(real_data):
    path = Path(os.environ["STUDY_DATA_DIR"], "convabuse/ConvAbuseEMNLPfull.csv")
    task = load(path, text="user", label="is_abuse.1")
    assert (task.columns["annotator"], task.columns["group"]) == (("annotator_id",), ("conv_id",))
    assert (task.agreement["posts"], len(task.agreement["annotators"])) == (4059, 8)


def test_a_weight_may_have_three_decimals(write, posts):
    rows = [[*posts[0], "w"], *([*row, ["1", "1.125", "2"][n % 3]] for n, row in enumerate(posts[1:]))]
    assert set(load(write(rows), weight="w").soft_targets("train").weights) == {1, 1.125, 2}


@pytest.mark.parametrize("spelt", [str, lambda n: str(n).replace(".", ","), lambda n: f"{100 * n}%"])
def test_one_column_of_raters_shares(write, spelt):
    task = load(write(table(["toxic"], lambda text: [spelt(share(text, "rude"))])), votes="toxic")
    expected = [[share(text, "ok"), share(text, "rude")] for text in task.texts("train")]
    assert task.labels == ("0", "1")
    np.testing.assert_allclose(task.soft_targets("train").shares, expected, atol=1e-6)


@pytest.mark.parametrize(
    "cell",
    [
        lambda votes: json.dumps({by: int(vote == "rude") for by, vote in votes.items()}),
        lambda votes: ",".join(str(int(vote == "rude")) for vote in votes.values()),
    ],
)
def test_ones_and_zeros_in_a_cell_are_votes_and_neither_counts_nor_shares(write, cell):
    task = load(write(table(["v"], lambda text: [cell(POSTS[text])])), votes="v", label_map="0=ok,1=rude")
    assert task.fingerprint() == load(write(WIDE), votes=RATERS).fingerprint()
