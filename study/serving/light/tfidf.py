"""The tf-idf kinds' answers from their own files, without scikit-learn or scipy."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from study.core.metrics import Floats
from study.members.sparse.linear import Linear
from study.members.sparse.naive_bayes import NaiveBayes
from study.members.sparse.svc import Svc
from study.members.sparse.tfidf import TfidfMember


class Counting(TfidfMember[Any]):
    needs = ()

    def _load(self, folder: Path) -> None:
        arrays = load_file(folder / "weights.safetensors")
        self.weights, self.biases = arrays["weights"], arrays["biases"]
        self._terms = {
            name: (dict(zip(terms, range(len(terms)), strict=True)), arrays[name])
            for name, terms in json.loads((folder / "terms.json").read_text()).items()
        }

    def _vocabularies(self) -> dict[str, tuple[dict[str, int], Floats]]:
        return self._terms

    def _logits(self, texts: list[str]) -> Floats:
        return np.array(list(map(self._counted, texts)))


class LightLinear(Counting, Linear): ...


class LightNaiveBayes(Counting, NaiveBayes): ...


class LightSvc(Counting, Svc): ...
