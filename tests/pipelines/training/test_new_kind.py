"""A new kind of member is one file, and its line in the table of kinds."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pandas as pd
import yaml

import pipelines
import study
from study.serving.ensemble import Manifest
from study.serving.saved import ENSEMBLE
from tests.workspace import free_port, server

TALLY = '''
"""Each word votes for the classes that it was seen with."""

import json

import numpy as np

from study.members.base import Family, Member
from study.members.costs import Cost
from study.members.rows import Outputs


class TallyFamily(Family):
    rounds: int = 1


class Tally(Member[TallyFamily]):
    family_type = TallyFamily
    needs = light_needs = ()

    @classmethod
    def cost(cls, family, work, profile, passages):
        return Cost(each=1000 * family.rounds)

    @classmethod
    def cheaper_forms(cls, family, work):
        return (family.changed({"rounds": rounds}) for rounds in reversed(range(1, family.rounds)))

    def _fit(self, train, holdout, seeds, log):
        self.counts = {}
        for text, target in zip(train.texts, train.targets):
            for word in text.split():
                self.counts.setdefault(word, [1] * self.classes)[target] += self.family.rounds

    def _predict(self, texts):
        shares = {word: np.array(counts) / sum(counts) for word, counts in self.counts.items()}
        none = np.zeros(self.classes)
        logits = [sum((shares.get(word, none) ** 4 for word in text.split()), none) for text in texts]
        return Outputs(self.target.probabilities(np.array(logits)))

    def _save(self, folder):
        (folder / "counts.json").write_text(json.dumps(self.counts))

    def _load(self, folder):
        self.counts = json.loads((folder / "counts.json").read_text())
'''


def add_kind(source):
    """To a copy of the packages, which is what workers import and what an exported model carries."""
    for package in (study, pipelines):
        shutil.copytree(package.__path__[0], source / package.__name__)
    (source / "study/members/tally.py").write_text(TALLY)
    table = source / "study/members/kinds.py"
    line = '    "linear": Linear,\n'
    text = table.read_text().replace(line, f'{line}    "tally": Tally,\n')
    table.write_text(f"from study.members.tally import Tally\n{text}")


def served(model, posts):
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", model, "-p", port]
    body, url = json.dumps({"inputs": {"text": posts}}).encode(), f"http://127.0.0.1:{port}/invocations"
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with server([*command, "--env-manager", "local"], port), urllib.request.urlopen(request) as reply:
        return pd.DataFrame(json.load(reply)["predictions"])


def test_a_made_up_kind_is_planned_trained_exported_and_served(workspace, tmp_path):
    add_kind(source := tmp_path / "source")
    workspace.spec |= {"families": {"votes": {"kind": "tally", "rounds": 9}}, "time": "50m"}
    workspace.spec["launcher"] = {"kind": "processes", "workers": 1}
    for stage, out, *options in (("run", "run"), ("export", "export"), ("export", "light", "--onnx")):
        command = [sys.executable, "-m", "pipelines", stage, workspace.write_spec(), "--out", out, *options]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(source)}, check=True)
    shutil.rmtree(source)

    # By its word, two rounds take 2,000 s, and three would leave no time to spare.
    plan = yaml.safe_load(Path("run/plan.yaml").read_text())
    assert plan["families"]["votes"]["rounds"] == 2
    test, answers = pd.read_csv("test.csv"), pd.read_csv("run/predictions/mood.csv")
    found = served(tmp_path / "export/mood", list(test["text"]))["label"]
    assert list(found) == list(answers.iloc[:, 1])
    assert (found == test["label"]).mean() > 0.7
    assert Manifest.read(tmp_path / "light/mood" / ENSEMBLE).runtime == "onnx"  # its export checked it
