import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from study.core.errors import UserError
from study.core.metrics import score
from study.data.load import load_task
from study.data.settings import Source
from study.members.base import FORMAT, HEADER
from study.members.kinds import KINDS, load_member, parse_family
from study.members.rows import Rows, Seeds
from study.members.words import read_vectors, words
from tests import tiny

SEEDS = Seeds(1, 2, 3, 4)
ODD_POSTS = ["", " \n ", "__label__1 </s> fool", "नमस्ते दुनिया 👩‍👩‍👧", "soup " * 5000, "a\x00b\r\nc"]


def rows(count, seed=0):
    texts, names = zip(*tiny.posts(count, seed, noise=0), strict=True)
    return Rows(list(texts), np.array([tiny.LABELS.index(name) for name in names]))


def write_vectors(path, extra=""):
    """A cue's vector points along its label's axis. "idiot" is a cue that training never sees."""
    axes = {cue: tiny.LABELS.index(label) for label, cues in tiny.CUES.items() for cue in cues} | {"idiot": 1}
    lines = [
        f"{word} {' '.join(map(str, np.eye(4)[axes.get(word, 3)]))}\n" for word in [*tiny.WORDS, "idiot"]
    ]
    path.write_text("".join(lines) + extra)
    return path


@pytest.fixture(params=[*KINDS, "xlnet", "lstm on vectors"])
def block(request, encoder, tmp_path):
    lstm = {"kind": "lstm", "hidden": 16, "learning_rate": 0.03, "dropout": 0.1, "patience": None}
    return {
        "transformer": lambda: tiny.family(encoder(), epochs=10, patience=None),
        "frozen": lambda: {
            "kind": "frozen",
            "encoder": tiny.save_encoder(tmp_path / "wide", hidden_size=64, initializer_range=0.02),
            "max_length": 16,
            "precision": "float32",
        },
        "xlnet": lambda: tiny.family(encoder("xlnet"), preset="pum-xlnet", epochs=8),
        "fasttext": lambda: {"kind": "fasttext", "epochs": 50, "learning_rate": 1.0},
        "lstm": lambda: lstm,
        "lstm on vectors": lambda: lstm | {"vectors": write_vectors(tmp_path / "vectors.txt")},
    }.get(request.param, lambda: {"kind": request.param})()


def fitted(block, train=None, classes=3):
    family = parse_family(block)
    member = KINDS[family.kind](family, classes)
    member.fit(train or rows(200), SEEDS)
    return member


def test_a_member_learns_repeats_and_comes_back_from_disk(block, tmp_path):
    member, test = fitted(block), rows(90, seed=1)
    texts = test.texts + ODD_POSTS
    outputs = member.predict(texts)
    assert score(test.targets, outputs.probabilities[:90], "macro_f1") > 0.85
    np.testing.assert_allclose(outputs.probabilities.sum(1), 1, atol=1e-5)
    assert (outputs.features is not None and outputs.features.shape[1] > 1) == member.has_features
    np.testing.assert_array_equal(fitted(block).predict(texts).probabilities, outputs.probabilities)
    np.testing.assert_allclose(
        member.predict(texts[5:6]).probabilities, outputs.probabilities[5:6], atol=1e-5
    )

    member.save(tmp_path / "saved")
    (tmp_path / "vectors.txt").unlink(missing_ok=True)
    assert {file.suffix for file in (tmp_path / "saved").rglob("*.*")} <= {".json", ".safetensors", ".bin"}
    np.testing.assert_allclose(
        load_member(tmp_path / "saved").predict(texts).probabilities, outputs.probabilities, atol=1e-6
    )


@pytest.mark.parametrize("kind", ["linear", "naive_bayes", "svc", "fasttext"])
@pytest.mark.parametrize("seen", [[0, 2], [1, 2], [1]])
def test_columns_stay_aligned_when_training_lacks_a_class(kind, seen):
    train = rows(200)
    train = train.take(np.flatnonzero(np.isin(train.targets, seen)))
    block = {"kind": kind} | ({"epochs": 50, "learning_rate": 1.0} if kind == "fasttext" else {})
    probabilities = fitted(block, train).predict(train.texts).probabilities
    assert (probabilities.argmax(1) == train.targets).mean() > 0.95
    np.testing.assert_allclose(probabilities[:, seen].sum(1), 1, atol=1e-5)


def test_the_preset_travels_with_the_member(tmp_path):
    fitted({"kind": "linear", "normalize": "pum"}).save(tmp_path)
    first, second = load_member(tmp_path).predict(["<b>#LovelyGarden</b>", "Lovely Garden"]).probabilities
    np.testing.assert_array_equal(first, second)


def test_a_plain_member_is_saved_in_the_current_format(tmp_path):
    fitted({"kind": "linear"}).save(tmp_path)
    assert json.loads((tmp_path / HEADER).read_text())["format"] == FORMAT


def test_pretrained_vectors_carry_over_to_a_word_that_training_never_saw(tmp_path):
    block = {"kind": "lstm", "hidden": 16, "learning_rate": 0.03, "patience": None}
    member = fitted(block | {"vectors": write_vectors(tmp_path / "glove.txt")})
    assert member.predict(["the Idiot"]).probabilities[0, 1] > 0.8
    assert member.family.describe() == "LSTM on glove.txt"
    assert parse_family(block).describe() == "LSTM with its own word vectors"


@pytest.mark.parametrize(
    "text",
    ["a 1 2\n. . . 3 4\n", "\ufeffa 1 2\r\n\r\n. . . 3 4 \r\n", "2 2\na 1 2\n. . . 3e0 4.0"],
    ids=["clean", "windows", "word2vec"],
)
def test_vector_files_read_alike_however_they_were_saved(tmp_path, text):
    (tmp_path / "v.txt").write_bytes(text.encode())
    found = read_vectors(tmp_path / "v.txt", 10, ())
    assert {word: vector.tolist() for word, vector in found.items()} == {"a": [1, 2], ". . .": [3, 4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 3\n", "line 2"),
        (b"a 1 2\nb 0.5 3 4\n", "line 2"),
        (b"a,1,2\n", "line 1"),
        (b"a 1 nan\n", "line 1"),
        (b"", "no word vectors"),
        ("a 1 2".encode("utf-16"), "UTF-8"),
        (None, "can't be read"),
    ],
)
def test_a_bad_vector_file_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(UserError, match=message):
        KINDS["lstm"].profile(parse_family({"kind": "lstm", "vectors": tmp_path / "v.txt"}), ["a b"])


def test_words_keep_the_marks_of_every_script():
    assert words("Don't, नमस्ते বাংলা_x") == ["don", "'", "t", ",", "नमस्ते", "বাংলা", "_", "x"]


def profile(folder, **changes):
    return KINDS["transformer"].profile(parse_family(tiny.family(str(folder), **changes)), ["the zebra", "a"])


def test_a_folders_revision_follows_its_content_not_its_place(encoder, tmp_path):
    found = profile(encoder())
    assert (found.lengths.tolist(), found.unknown_share, found.longest) == ([4, 3], 1 / 7, 64)
    assert profile(shutil.copytree(encoder(), tmp_path / "copy")).revision == found.revision
    assert profile(tiny.save_encoder(tmp_path / "copy", initializer_range=0.1)).revision != found.revision


@pytest.mark.parametrize(
    ("lost", "message"), [("model*", "could not be loaded"), ("tokenizer*", "no tokenizer")]
)
def test_an_incomplete_encoder_is_refused(encoder, tmp_path, lost, message):
    with pytest.raises(UserError, match=message):
        profile(shutil.copytree(encoder(), tmp_path / "copy", ignore=shutil.ignore_patterns(lost)))


def test_a_length_past_the_encoders_positions_is_refused(encoder):
    with pytest.raises(UserError, match="at most 64 tokens"):
        profile(encoder("roberta"), max_length=65)


def test_reading_a_spec_imports_no_heavy_library():
    code = "import sys, study.spec; print(*{'torch', 'transformers', 'sklearn', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_linear_member_scores_as_measured_on_trac2(real_data):
    data = load_task(Source(dataset="trac2/iben/b"))
    member = fitted({"kind": "linear"}, Rows(data.texts("train"), data.targets("train")), classes=2)
    found = score(data.targets("dev"), member.predict(data.texts("dev")).probabilities, "weighted_f1")
    assert found == pytest.approx(0.8978, abs=0.002)


def test_a_fine_tune_on_a_sample_takes_only_its_steps(encoder):
    family, logged = parse_family(tiny.family(encoder(), most_rows=40, batch_size=10, epochs=1)), {}
    KINDS["transformer"](family, 3).fit(rows(200), SEEDS, lambda _, metrics: logged.update(metrics))
    assert logged["steps"] == 4


def disputed(count=240):
    """Posts with the cue "fool" have one vote in three for calm, so their majority doesn't show it."""
    train = rows(count)
    soft = np.eye(3, dtype=np.float32)[train.targets]
    soft[["fool" in text for text in train.texts]] = 1 / 3, 2 / 3, 0
    return train, Rows(train.texts, train.targets, soft)


def test_a_member_learns_the_shares_of_votes(block):
    block |= {} if block["kind"] == "fasttext" else {"class_weights": False}
    posts = [text for text in rows(200, seed=1).texts if "fool" in text]
    hard, soft = (fitted(block, train).predict(posts).probabilities[:, 0].mean() for train in disputed())
    assert hard + 0.08 < soft < 0.5


def test_a_member_heeds_the_heavier_of_two_labels_for_a_post(block):
    train = rows(120)
    both = train.texts * 2, np.r_[train.targets, (train.targets + 1) % 3]
    for heavier in (0, 1):
        weights = np.repeat([50.0, 1.0] if heavier == 0 else [1.0, 50.0], len(train))
        answers = fitted(block, Rows(*both, None, weights)).predict(train.texts).probabilities.argmax(1)
        assert (answers == (train.targets + heavier) % 3).mean() > 0.75
