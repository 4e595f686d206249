"""`study export --hf` and `save(hf=True)`."""

import json
import pickle
import re
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from study import EnsembleClassifier
from study.data.load import load_task
from study.data.settings import Source
from tests import tiny

WITHOUT_STUDY = """
import json, sys
sys.modules["study"] = None  # so that importing it fails
from transformers import pipeline
classify = pipeline("text-classification", sys.argv[1])
print(json.dumps([answer["label"] for answer in classify(json.load(sys.stdin), truncation=True)]))
"""


def piped(folder, texts):
    command = [sys.executable, "-I", "-c", WITHOUT_STUDY, folder]
    return json.loads(subprocess.check_output(command, input=json.dumps(list(texts)), text=True))


def test_pipeline_gives_the_scores_that_the_command_reported(workspace, capsys):
    test = pd.DataFrame(tiny.posts(60, 2), columns=["text", "label"])
    test["text"] += [f" n{n}" for n in range(60)]  # so that none is a copy of another post
    test.to_csv("test.csv", index=False)
    workspace.spec["families"]["bert"] |= {"pooling": "mean", "epochs": 8, "normalize": "pum"}
    workspace.spec |= {"metric": "macro_f1", "export": {}}
    assert workspace.study("run") == 0
    capsys.readouterr()
    for _ in range(2):  # an earlier checkpoint is replaced
        assert workspace.study("export", "--hf", "--out", "hf") == 0
    said, folder = " ".join(capsys.readouterr().out.split()), workspace.folder / "hf/mood"

    scores = json.loads((folder / "study_scores.json").read_text())["test"]
    new = ~load_task(Source(**workspace.spec["tasks"]["mood"])).repeats("test")
    score = f1_score(test["label"][new], piped(folder, test["text"][new]), average="macro")
    assert score == pytest.approx(scores["score"]["value"]) and score > 0.6
    line = f"On {new.sum()} test rows, it scores {100 * score:.1f} "
    assert line in said and "The difference is" in said and line in (folder / "README.md").read_text()
    assert not re.search(re.escape(str(workspace.folder.parent)), (folder / "config.json").read_text())
    [version] = workspace.store.client.search_model_versions()
    assert version.name == "tiny-mood"


def test_a_student_is_taken_if_it_is_better_and_a_study_without_a_fine_tune_is_told_so(workspace, capsys):
    bert = workspace.spec["families"]["bert"] | {"members": 1, "epochs": 1, "learning_rate": 1e-6}
    workspace.spec["families"]["bert"] = bert
    assert workspace.study("run") == 0
    assert workspace.study("export", "--hf", "--out", "hf") == 2
    said = " ".join(capsys.readouterr().err.split())
    assert "linear: it is tf-idf + logistic regression, and no fine-tune" in said and "would do" in said
    assert not (workspace.folder / "hf/mood").exists()

    workspace.spec["distill"] = {"family": "bert", "settings": {"epochs": 8, "learning_rate": 0.01}}
    assert workspace.study("run") == 0
    assert workspace.study("export", "--hf", "--out", "hf") == 0
    assert "taught by" in (workspace.folder / "hf/mood/README.md").read_text()


@pytest.mark.parametrize("flags", [[], ["--out", "hf", "--onnx"], ["--out", "hf", "--alias", "champion"]])
def test_hf_only_writes_files(workspace, flags):
    assert workspace.study("export", "--hf", *flags) == 2


def test_the_estimator_saves_a_checkpoint_with_the_callers_labels(encoder, tmp_path):
    texts, labels = zip(*tiny.posts(150), strict=True)
    numbers = [{"calm": 10, "rude": 2, "sad": -1}[label] for label in labels]
    model = EnsembleClassifier({"bert": tiny.family(encoder(), epochs=8)}, combiners=["soft"]).fit(
        texts, numbers
    )
    model.save(tmp_path / "hf", hf=True)
    assert piped(tmp_path / "hf", texts) == list(map(str, model.predict(texts)))
    with pytest.raises(ValueError, match="the estimator that was fitted"):
        pickle.loads(pickle.dumps(model)).save(tmp_path / "again", hf=True)
