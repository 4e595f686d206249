"""Which column gets which role, and when that is a question."""

import pandas as pd
import pytest

from study.core.errors import UserError
from study.data.columns.roles import roles_of
from study.data.settings import Columns

ROWS = 140
NAMES = ["Ana Silva", "Rui Costa", "Eva Lima", "Ivo Dias", "Lia Rocha", "Tom Melo"]


def cycle(*values):
    return [values[n % len(values)] for n in range(ROWS)]


POSTS = [f"this is what somebody wrote on day {n}" for n in range(ROWS)]
ESSAYS = [f"{post}, and then {post}, and again {post}, {post}" for post in POSTS]
IDS = [f"c{n}" for n in range(ROWS)]
CLASSES, OTHERS = cycle("sport", "food", "art"), cycle("for", "against")
FLAGS, MORE_FLAGS = cycle("0", "1"), cycle("0", "0", "1")
THREADS = [f"t{n // 4}" for n in range(ROWS)]


def roles(stated=None, **columns):
    return roles_of(pd.DataFrame(columns, dtype=str), "posts.csv", Columns(**stated or {}))


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        ({"comentario": POSTS, "account_post": cycle(*NAMES)}, "comentario"),
        ({"comentario": POSTS, "post": cycle(*NAMES)}, "comentario"),
        ({"comentario": POSTS, "text": cycle("yes please", "no thanks")}, "comentario"),
        ({"comentario": ESSAYS, "account_post": [f"Ana Silva{n}" for n in range(ROWS)]}, "comentario"),
        ({"Beitrag": ESSAYS, "Autor": [f"Ann Lee {n}" for n in range(ROWS)]}, "Beitrag"),
        ({"text": POSTS, "notes": ESSAYS}, "text"),
        ({"tweet": POSTS, "user_description": ESSAYS}, "tweet"),
        ({"comment_text": POSTS, "parent_text": ESSAYS}, "comment_text"),
        ({"subject": POSTS, "body": POSTS}, "body"),
    ],
)
def test_the_text(columns, text):
    assert roles(id=IDS, label_final=CLASSES, **columns).text == (text,)


@pytest.mark.parametrize(
    "columns",
    [
        {"Beitrag": POSTS, "Antwort": POSTS},
        {"comment_text": POSTS, "article": ESSAYS},
        {"post": [f"Ana Silva{n}" for n in range(ROWS)], "comentario": ESSAYS},
    ],
)
def test_a_text_that_is_not_plain_is_a_question(columns):
    with pytest.raises(UserError, match="could hold the text") as error:
        roles(label=CLASSES, **columns)
    assert all(f"`text: {name}`" in str(error.value) for name in columns)


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"label_date": cycle("2024-01-05", "2024-01-06"), "topic": CLASSES}, "topic"),
        ({"label_date": cycle("5/1/24 10:30 PM", "6/1/24 9:00 AM"), "topic": CLASSES}, "topic"),
        ({"label": cycle("5 Jan 2024", "6 Jan 2024"), "topic": CLASSES}, "topic"),
        ({"label_final": CLASSES, "account_post": cycle(*NAMES)}, "label_final"),
        ({"label": FLAGS, "label_text": OTHERS, "verified": FLAGS}, "label"),
        ({"toxicity_label": OTHERS, "predicted_label": OTHERS}, "toxicity_label"),
        ({"topic": CLASSES, "author": THREADS}, "topic"),
        ({"target": FLAGS}, "target"),
        ({"topic": CLASSES, "part": cycle("train", "train", "test")}, "topic"),
    ],
)
def test_the_label(columns, label):
    assert roles(text=POSTS, **columns).label == label


@pytest.mark.parametrize(
    "columns",
    [
        {"Target": CLASSES, "Stance": OTHERS},
        {"sentiment": CLASSES, "verified": FLAGS, "edited": MORE_FLAGS},
        {"spam": FLAGS, "premium": MORE_FLAGS},
        {"toxic": FLAGS, "insult": MORE_FLAGS, "is_retweet": FLAGS},
        {"topic": CLASSES, "topic_gold": [label * (n % 7 == 0) for n, label in enumerate(CLASSES)]},
        {"topic": CLASSES, "gold_label": [label * (n % 4 > 0) for n, label in enumerate(CLASSES)]},
        {"label_source": cycle("human", "model"), "topic": CLASSES},
        {"toxicity": [f"0.{n}" for n in range(ROWS)], "source": OTHERS},
    ],
)
def test_a_label_that_is_not_plain_is_a_question(columns):
    with pytest.raises(UserError, match="could hold the label") as error:
        roles(Tweet=POSTS, **columns)
    keys = {name: "votes" if name == "toxicity" else "label" for name in columns}
    assert all(f"`{key}: {name}`" in str(error.value) for name, key in keys.items())


@pytest.mark.parametrize("name", ["author", "thread_id", "forum_id"])
def test_a_table_that_has_lost_its_labels_is_not_trained_on_its_authors(name):
    with pytest.raises(UserError, match="no column that looks like the label"):
        roles(text=POSTS, **{name: cycle(*NAMES)})


def test_a_table_without_posts():
    with pytest.raises(UserError, match="no column that looks like the text"):
        roles(comment_id=IDS, Urteil=OTHERS)


@pytest.mark.parametrize(
    "name", ["thread_id", "conversation_id", "author", "authorId", "User Name", "userid"]
)
def test_a_thread_or_an_author_that_recurs_is_the_group(name):
    columns = {"text": POSTS, "label": CLASSES, name: THREADS}
    assert roles(**columns).group == name
    assert roles({"group": None}, **columns).unused == (name,)
    assert roles(**columns | {name: IDS}).group is None


def test_of_two_groups_the_one_that_holds_the_other_or_else_a_question():
    columns = {"text": POSTS, "label": CLASSES, "thread": THREADS}
    assert roles(**columns, author=[f"a{n // 8}" for n in range(ROWS)]).group == "author"
    with pytest.raises(UserError, match="`group: thread` or `group: author` or `group: null`"):
        roles(**columns, author=cycle(*NAMES))


def test_every_column_has_one_role():
    found = roles(
        {"slices": "board"},
        comment_id=IDS,
        body=POSTS,
        verdict=CLASSES,
        thread=THREADS,
        set=cycle("Train", "val", "test"),
        board=OTHERS,
        likes=FLAGS,
    )
    assert found.by_role() == {
        "text": ("body",),
        "label": ("verdict",),
        "id": ("comment_id",),
        "group": ("thread",),
        "split": ("set",),
        "slices": ("board",),
        "unused": ("likes",),
    }
